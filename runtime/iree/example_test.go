package iree_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/ireego/ireego/runtime/iree"
)

func Example() {
	module, err := iree.Open(compiled("testdata/basic.mlir"))
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	multiply, err := module.Function("multiply")
	if err != nil {
		log.Fatal(err)
	}

	inputs := []iree.Tensor{
		iree.NewTensor([]float32{1, 2, 3, 4}, 4),
		iree.NewTensor([]float32{10, 10, 10, 10}, 4),
	}
	outputs := make([]iree.Tensor, 1)
	if err := multiply.Run(context.Background(), inputs, outputs); err != nil {
		log.Fatal(err)
	}
	products, err := iree.Values[float32](outputs[0])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(products)
	// Output: [10 20 30 40]
}

func ExampleModule_Functions() {
	module, err := iree.Open(compiled("testdata/basic.mlir"))
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	for _, f := range module.Functions() {
		fmt.Println(f.Name(), f.Inputs(), "->", f.Outputs())
	}
	// Output:
	// multiply [{input0 float32 [4]} {input1 float32 [4]}] -> [{output0 float32 [4]}]
	// lookup [{table float32 [8]} {ids int64 [-1]}] -> [{output0 float32 [-1]}]
}

// A loop that reuses its tensors allocates nothing.
func ExampleFunction_Run() {
	module, err := iree.Open(compiled("testdata/basic.mlir"), iree.WithThreads(1))
	if err != nil {
		log.Fatal(err)
	}
	defer module.Close()
	multiply, err := module.Function("multiply")
	if err != nil {
		log.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	x, squares := make([]float32, 4), make([]float32, 4)
	inputs := []iree.Tensor{iree.NewTensor(x, 4), iree.NewTensor(x, 4)}
	outputs := []iree.Tensor{iree.NewTensor(squares, 4)}
	for i := range 3 {
		x[i] = float32(i + 2)
		if err := multiply.Run(ctx, inputs, outputs); err != nil {
			log.Fatal(err)
		}
		fmt.Println(squares)
	}
	// Output:
	// [4 0 0 0]
	// [4 9 0 0]
	// [4 9 16 0]
}
