package iree

import (
	"context"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/runtime/internal/native"
)

// frame is the memory of one running call. It grows to suit any recording of its function.
type frame struct {
	native.Memory
	arena  []byte
	spares map[int][]byte // for outputs with a buffer of their own, when the caller's memory is not aligned
}

func newFrame() any { return &frame{spares: map[int][]byte{}} }

func (f *frame) bytes(r plan.Range) []byte { return f.Buffers[r.Buffer][r.Offset:][:r.Size] }

func (r *recording) run(ctx context.Context, f *frame, inputs, outputs []Tensor) error {
	f.arena, f.Buffers = resized(f.arena, r.arenaSize), append(f.Buffers[:0], r.buffers...)
	f.Buffers[0] = f.arena
	// Inputs are always copied: compiled code may overwrite its arguments, and the bytecode does not say when.
	for i := range inputs {
		start := r.inputs[i].Range.Offset
		end := start + copy(f.arena[start:], inputs[i].Data)
		clear(f.arena[start-inputMargin : start])
		clear(f.arena[end : end+inputMargin])
	}
	for i := range outputs {
		output, value := &outputs[i], &r.outputs[i]
		output.Type, output.Shape = Type(value.Type), hal.Reshaped(output.Shape, value.Shape)
		output.Data = resized(output.Data, value.Range.Size)
		if r.direct(i) {
			f.Buffers[value.Range.Buffer] = f.aligned(i, output.Data)
		}
	}
	err := r.program.Run(ctx, &f.Memory, nil)
	for i := range outputs {
		if data := outputs[i].Data; !r.direct(i) || !hal.Aligned(data) {
			copy(data, f.bytes(r.outputs[i].Range))
		}
	}
	clear(f.Buffers[1:])
	return err
}

// direct reports whether an output has a buffer of its own.
func (r *recording) direct(output int) bool {
	buffer := r.outputs[output].Range.Buffer
	return buffer != 0 && r.buffers[buffer] == nil
}

// aligned returns the caller's memory for an output if kernels can write to it, or else a spare.
func (f *frame) aligned(output int, data []byte) []byte {
	if hal.Aligned(data) {
		return data
	}
	f.spares[output] = resized(f.spares[output], len(data))
	return f.spares[output]
}

func resized(data []byte, size int) []byte {
	if cap(data) < size {
		return hal.Allocate(size)
	}
	return data[:size]
}
