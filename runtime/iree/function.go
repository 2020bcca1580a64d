package iree

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
)

// Function is an entry point of a [Module].
type Function struct {
	module *Module
	code   *hal.Function

	recordings  atomic.Pointer[[]*recording] // newest first; the slice never changes
	interpreted atomic.Bool                  // it cannot be recorded
	frames      *sync.Pool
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
// function that keeps no state and does not branch on its data then allocates nothing while the shapes stay the same.
// An output may share its memory with an input, but not with another output.
// After an error the outputs' contents are undefined.
//
// Calls may overlap: as many as [WithConcurrency] allows run in parallel, and the others wait. When ctx ends, Run returns
// its cause, at once if it is waiting and otherwise after the kernel that is running.
func (f *Function) Run(ctx context.Context, inputs, outputs []Tensor) error {
	if err := f.check(inputs, len(outputs)); err != nil {
		return err
	}
	m := f.module
	if err := m.gate.enter(ctx); err != nil {
		return err
	}
	defer m.gate.leave()
	if r := f.recording(ctx, inputs); r != nil {
		frame := f.frames.Get().(*frame)
		defer f.frames.Put(frame)
		return r.run(ctx, frame, inputs, outputs)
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
	results := internalTensors(outputs)
	peak, err = f.module.instance.Invoke(ctx, executor, f.code, internalTensors(inputs), results)
	for i, t := range results {
		outputs[i] = Tensor{Type(t.Type), t.Shape, t.Data}
	}
	return peak, err
}
