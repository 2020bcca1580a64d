package iree

import (
	"context"
	"errors"
	"time"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/runtime/internal/native"
)

// A call runs a recording where it can, and is interpreted otherwise.
//
// A function that reads values back has a recording for each outcome that has been seen, and they are tried in turn.
// One that does not fit stops at the read, and the call starts again: without state, that changes nothing. It pays for a
// switch among the inputs, or for sizes that follow from their shapes. It does not if the values differ late in the
// call, as a count of detections does, or in many ways; the first sign of either leaves the function to the interpreter.

// maxOutcomes is for one set of shapes.
const maxOutcomes = 8

func (f *Function) call(ctx context.Context, frame *frame, known []entry, inputs, outputs []Tensor) error {
	if len(known) == 0 {
		known = f.shelf.from(inputs) // another call may have recorded it while this one waited
	}
	misses, wasteful := 0, false
	for ; len(known) > 0; known = skipTo(known[1:], inputs) {
		r := known[0].recording
		err := r.run(ctx, frame, inputs, outputs)
		at, missed := errors.AsType[native.Unexpected](err)
		if !missed {
			return err
		}
		if misses++; int(at) > r.cheap || misses == maxOutcomes {
			wasteful = true
			break
		}
	}
	if !f.shelf.closed.Load() && !f.mustLearn.Load() {
		r, err := f.record(ctx, internalTensors(inputs), nil)
		switch {
		case err == nil:
			f.shelf.add(shapeKey(inputs), r)
			return r.run(ctx, frame, inputs, outputs)
		case errors.Is(err, hal.ErrNotStatic), errors.Is(err, errUnwieldy):
			f.mustLearn.Store(true)
		}
	}
	// If the call is broken, the interpreter will say how.
	if f.shelf.closed.Load() || !f.mustLearn.Load() {
		_, err := f.interpret(ctx, frame, f.module.executor(frame), inputs, outputs)
		return err
	}
	return f.learn(ctx, frame, inputs, outputs, wasteful)
}

// learn interprets a call, and records it with the values that it read. A call that fails teaches nothing, so bad input
// does not slow the calls after it.
func (f *Function) learn(ctx context.Context, frame *frame, inputs, outputs []Tensor, wasteful bool) error {
	key, given := shapeKey(inputs), internalTensors(inputs) // the outputs may replace them
	outcome, err := f.interpret(ctx, frame, f.module.executor(frame), inputs, outputs)
	switch {
	case err != nil:
		return err
	case wasteful || f.module.plugged:
		f.shelf.close()
	default:
		if r, err := f.record(ctx, given, outcome.Reads); err == nil {
			f.shelf.add(key, r)
		} else if ctx.Err() == nil {
			f.shelf.close()
		}
	}
	return nil
}

func (f *Function) interpret(ctx context.Context, frame *frame, executor hal.Executor, inputs, outputs []Tensor) (hal.Outcome, error) {
	scratch, results := &frame.scratch, internalTensors(outputs)
	scratch.Block, scratch.Wanted = frame.block[:max(cap(frame.block)-inputMargin, 0)], 0
	outcome, err := f.module.instance.Invoke(ctx, executor, scratch, f.code, internalTensors(inputs), results)
	for i, t := range results {
		outputs[i] = Tensor{Type(t.Type), t.Shape, t.Data}
	}
	if scratch.Block = nil; scratch.Wanted > 0 {
		_, _ = frame.arena(scratch.Wanted + inputMargin) // for the next call, which can do without
	}
	return outcome, err
}

func (m *Module) executor(f *frame) hal.Executor {
	return func(ctx context.Context, p *plan.Plan) error { return m.execute(ctx, f, p, nil) }
}

// execute runs one submission of the interpreter.
func (m *Module) execute(ctx context.Context, f *frame, p *plan.Plan, times []time.Duration) error {
	f.memory.Buffers = f.memory.Buffers[:0]
	for _, buffer := range p.Buffers {
		f.memory.Buffers = append(f.memory.Buffers, buffer.Data)
	}
	defer clear(f.memory.Buffers)
	m.device.Compile(&f.program, p.Commands)
	return f.program.Run(ctx, &f.memory, times)
}
