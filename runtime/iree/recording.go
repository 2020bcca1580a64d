package iree

import (
	"context"
	"errors"
	"slices"
	"unsafe"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/runtime/internal/native"
)

// recording is what a function does for one set of input shapes, ready to run without the interpreter. If the function
// reads values back, it holds only for the values that it expects.
//
// All that it writes lies in one arena, its buffer 0, except that a large output may have a buffer of its own, for
// which the caller's memory stands in. The other buffers are constants.
type recording struct {
	program         native.Program
	inputs, outputs []plan.Value
	buffers         [][]byte
	arenaSize       int
	reads           hal.Reads
	// For each output with a buffer of its own, where in the arena that lies when the caller's memory is not aligned; else 0.
	spares []int
	// How many of the first commands are so little work that running them in vain does not matter.
	cheap int
}

// What is cheap: commands, and the bytes of tensors that they name.
const cheapCommands, cheapBytes = 32, 256 << 10

var errUnwieldy = errors.New("the call's tensors cannot be laid out")

func (f *Function) record(ctx context.Context, inputs []tensor.Tensor, reads hal.Reads) (*recording, error) {
	p, err := f.module.instance.Record(ctx, f.code, inputs, reads)
	if err != nil {
		return nil, err
	}
	cheap := cheapStart(p)
	r := layOut(p)
	if r == nil {
		return nil, errUnwieldy
	}
	r.cheap, r.reads = cheap, reads
	f.module.device.Compile(&r.program, p.Commands)
	return r, nil
}

func cheapStart(p *plan.Plan) int {
	bytes := 0
	for at, command := range p.Commands {
		for _, r := range command.Ranges() {
			if p.Buffers[r.Buffer].Writable() {
				bytes += r.Size
			}
		}
		if at == cheapCommands || bytes > cheapBytes {
			return at
		}
	}
	return len(p.Commands)
}

// size is about the bytes that it takes to keep the recording.
func (r *recording) size() int {
	return r.program.Size() + cap(r.buffers)*int(unsafe.Sizeof(r.buffers))
}

func (r *recording) takes(inputs []Tensor) bool {
	if len(inputs) != len(r.inputs) {
		return false
	}
	for i := range inputs {
		have, want := &inputs[i], &r.inputs[i]
		if have.Type != Type(want.Type) || len(have.Data) != want.Range.Size || !slices.Equal(have.Shape, want.Shape) {
			return false
		}
	}
	return true
}

func (r *recording) isLike(other *recording) bool {
	return slices.Equal(r.reads, other.reads) &&
		slices.EqualFunc(r.inputs, other.inputs, func(a, b plan.Value) bool { return a.Type == b.Type && slices.Equal(a.Shape, b.Shape) })
}

// run leaves the inputs and outputs as they were if its error is a native.Unexpected.
func (r *recording) run(ctx context.Context, f *frame, inputs, outputs []Tensor) error {
	arena, err := f.arena(r.arenaSize)
	if err != nil {
		return err
	}
	buffers := append(f.memory.Buffers[:0], r.buffers...)
	f.memory.Buffers, buffers[0] = buffers, arena
	// Inputs are always copied: compiled code may overwrite its arguments, and the bytecode does not say when.
	for i := range inputs {
		start := r.inputs[i].Range.Offset
		end := start + copy(arena[start:], inputs[i].Data)
		clear(arena[start-inputMargin : start])
		clear(arena[end : end+inputMargin])
	}
	for i, spare := range r.spares {
		if place := &r.outputs[i].Range; spare != 0 {
			outputs[i].Data = resized(outputs[i].Data, place.Size)
			if buffers[place.Buffer] = outputs[i].Data; !hal.Aligned(outputs[i].Data) {
				buffers[place.Buffer] = arena[spare:]
			}
		}
	}
	if err = r.program.Run(ctx, &f.memory, nil); err == nil {
		for i := range outputs {
			output, value := &outputs[i], &r.outputs[i]
			output.Type, output.Shape = Type(value.Type), hal.Reshaped(output.Shape, value.Shape)
			if output.Data = resized(output.Data, value.Range.Size); r.spares[i] == 0 || !hal.Aligned(output.Data) {
				copy(output.Data, buffers[value.Range.Buffer][value.Range.Offset:])
			}
		}
	}
	clear(buffers)
	return err
}

func resized(data []byte, size int) []byte {
	if cap(data) < size {
		return hal.Allocate(size)
	}
	return data[:size]
}
