// Command runner calls a module once, with tensors in JSON. It is small enough to build for another architecture.
package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/ireego/ireego/runtime/iree"
)

func main() {
	module, err := iree.Open(os.Args[1])
	check(err)
	function, err := module.Function("")
	check(err)
	var inputs []iree.Tensor
	check(json.NewDecoder(os.Stdin).Decode(&inputs))
	for i, port := range function.Inputs() {
		inputs[i].Type = port.Type
	}
	outputs, named := make([]iree.Tensor, len(function.Outputs())), map[string]any{}
	check(function.Run(context.Background(), inputs, outputs))
	for i, port := range function.Outputs() {
		named[port.Name] = map[string]any{"Type": port.Type.String(), "Shape": outputs[i].Shape, "Data": outputs[i].Data}
	}
	check(json.NewEncoder(os.Stdout).Encode(named))
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
