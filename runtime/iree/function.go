package iree

import (
	"context"
	"sync/atomic"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
)

// Function is an entry point of a [Module].
type Function struct {
	module *Module
	code   *hal.Function

	shelf     shelf       // closed once the function is left to the interpreter
	mustLearn atomic.Bool // only a call that has been interpreted can be recorded
}

// Name returns the function's name.
func (f *Function) Name() string { return f.code.Name }

// Inputs describes the function's arguments.
func (f *Function) Inputs() []Spec { return publicSpecs(f.code.Inputs) }

// Outputs describes the function's results.
func (f *Function) Outputs() []Spec { return publicSpecs(f.code.Outputs) }

// Run calls the function. It only reads the inputs, and keeps no reference to any tensor.
//
// outputs must have a tensor for each result. Run sets its type and shape, and writes its data into the memory that it
// already has if there is room. So a zero Tensor will do, and passing the same outputs again saves allocating them: a
// function that keeps no state then allocates nothing while the shapes, and the branches that it takes, stay the same.
// An output may share its memory with an input, but not with another output.
// After an error the outputs' contents are undefined.
//
// Calls may overlap: as many as [WithConcurrency] allows run in parallel, and the others wait. When ctx ends, Run returns
// its cause, at once if it is waiting and otherwise after the kernel that is running.
func (f *Function) Run(ctx context.Context, inputs, outputs []Tensor) error {
	// Tensors that a recording takes need no other check.
	known := f.shelf.from(inputs)
	if len(known) == 0 || len(outputs) != len(f.code.Outputs) {
		if err := f.check(inputs, len(outputs)); err != nil {
			return err
		}
	}
	gate := &f.module.gate
	frame, err := gate.enter(ctx)
	if err != nil {
		return err
	}
	defer gate.leave(frame)
	return f.call(ctx, frame, known, inputs, outputs)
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
