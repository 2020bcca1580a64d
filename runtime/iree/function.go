package iree

import (
	"context"
	"sync"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/tensor"
)

// Function is an entry point of a [Module].
type Function struct {
	module *Module
	code   *hal.Function
	record sync.Once
	static *staticCall // nil if the function needs the interpreter
}

// Name returns the function's name.
func (f *Function) Name() string { return f.code.Name }

// Inputs describes the function's arguments.
func (f *Function) Inputs() []Spec { return publicSpecs(f.code.Inputs) }

// Outputs describes the function's results.
func (f *Function) Outputs() []Spec { return publicSpecs(f.code.Outputs) }

// Run calls the function. It only reads the inputs, and keeps no reference to any tensor.
//
// outputs must have a tensor for each result. Run sets its type, shape and data, in the memory that it already has if
// there is room, so a zero Tensor will do, and passing the same outputs again saves allocating them. A function with
// static shapes and no state then allocates nothing. After an error the outputs' contents are undefined.
//
// Calls may overlap, and run in parallel unless the module keeps state. When ctx ends, Run returns its cause after the
// kernel that is running.
func (f *Function) Run(ctx context.Context, inputs, outputs []Tensor) error {
	if err := f.check(inputs, len(outputs)); err != nil {
		return err
	}
	m := f.module
	if err := m.enter(ctx); err != nil {
		return err
	}
	defer m.leave()
	f.record.Do(func() { f.static = newStaticCall(m, f.code) })
	if f.static != nil {
		return f.static.run(ctx, inputs, outputs)
	}
	_, err := f.interpret(ctx, m.execute, inputs, outputs)
	return err
}

func (f *Function) check(inputs []Tensor, outputs int) error {
	if code := f.code; len(inputs) != len(code.Inputs) || outputs != len(code.Outputs) {
		return diag.Errorf(diag.Input, "function %q has %d inputs and %d outputs, and was given %d and %d",
			code.Name, len(code.Inputs), len(code.Outputs), len(inputs), outputs)
	}
	for i, input := range inputs {
		if err := f.code.CheckInput(i, input.internal()); err != nil {
			return err
		}
	}
	return nil
}

func (f *Function) interpret(ctx context.Context, executor hal.Executor, inputs, outputs []Tensor) (peak int, err error) {
	tensors := make([]tensor.Tensor, 0, len(inputs)+len(outputs))
	for _, group := range [][]Tensor{inputs, outputs} {
		for _, t := range group {
			tensors = append(tensors, t.internal())
		}
	}
	peak, err = f.module.instance.Invoke(ctx, executor, f.code, tensors[:len(inputs)], tensors[len(inputs):])
	for i, t := range tensors[len(inputs):] {
		outputs[i] = Tensor{Type(t.Type), t.Shape, t.Data}
	}
	return peak, err
}
