package iree

import (
	"context"
	"slices"
	"sync"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/runtime/internal/native"
)

const (
	// A recorded loop has buffers for each trip, which the interpreter would reuse.
	maxTemporaries = 64
	// From this size, writing straight into the caller's output beats copying to it.
	directThreshold = 8 << 10
)

// staticCall is a function as a recorded plan, which needs no interpreter.
//
// All that it writes lies in one arena, its buffer 0, except that a large output may have a buffer of its own, for
// which the caller's memory can stand in. The other buffers are constants.
type staticCall struct {
	program         *native.Program
	inputs, outputs []plan.Value
	buffers         [][]byte
	arenaSize       int
	frames          sync.Pool
}

// frame is the memory of one running call.
type frame struct {
	buffers   [][]byte
	addresses []uintptr
	spares    [][]byte // for each output with a buffer of its own, when the caller's memory is not aligned
}

// newStaticCall returns nil if the function is better interpreted. If it is broken, the interpreter will say how.
func newStaticCall(m *Module, f *hal.Function) *staticCall {
	p, err := m.instance.Record(f)
	if err != nil {
		return nil
	}
	s := &staticCall{inputs: p.Inputs, outputs: p.Outputs, buffers: [][]byte{nil}}
	places, writable := make([]plan.Range, len(p.Buffers)), 0
	for i, buffer := range p.Buffers {
		if !buffer.Writable() || standsAlone(p, i) {
			places[i].Buffer, s.buffers = len(s.buffers), append(s.buffers, buffer.Data)
		} else {
			places[i].Offset = s.arenaSize
			s.arenaSize += (buffer.Size + hal.Alignment - 1) &^ (hal.Alignment - 1)
			writable++
		}
		if max(s.arenaSize, buffer.Size) > hal.MaxAllocation || writable > len(p.Inputs)+len(p.Outputs)+maxTemporaries {
			return nil
		}
	}
	move := func(r plan.Range) plan.Range {
		return plan.Range{Buffer: places[r.Buffer].Buffer, Offset: places[r.Buffer].Offset + r.Offset, Size: r.Size}
	}
	for i, command := range p.Commands {
		p.Commands[i] = plan.Moved(command, move)
	}
	for _, values := range [][]plan.Value{s.inputs, s.outputs} {
		for i := range values {
			values[i].Range = move(values[i].Range)
		}
	}
	s.program = m.device.Compile(p.Commands)
	return s
}

// standsAlone reports whether a buffer is exactly one large output, and no other input or output.
func standsAlone(p *plan.Plan, buffer int) bool {
	elsewhere := func(v plan.Value) bool { return v.Range.Buffer != buffer }
	size, users := p.Buffers[buffer].Size, slices.DeleteFunc(slices.Clone(p.Outputs), elsewhere)
	return size >= directThreshold && buffer >= len(p.Inputs) && len(users) == 1 && users[0].Range.Size == size
}

// direct reports whether an output has a buffer of its own.
func (s *staticCall) direct(r plan.Range) bool { return r.Buffer != 0 && s.buffers[r.Buffer] == nil }

func (s *staticCall) takeFrame() *frame {
	if f, ok := s.frames.Get().(*frame); ok {
		return f
	}
	f := &frame{slices.Clone(s.buffers), make([]uintptr, len(s.buffers)), make([][]byte, len(s.outputs))}
	f.buffers[0] = hal.Allocate(s.arenaSize)
	return f
}

func (f *frame) bytes(r plan.Range) []byte { return f.buffers[r.Buffer][r.Offset:][:r.Size] }

func (s *staticCall) run(ctx context.Context, inputs, outputs []Tensor) error {
	f := s.takeFrame()
	// Inputs are always copied: compiled code may overwrite its arguments, and the bytecode does not say when.
	for i := range inputs {
		copy(f.bytes(s.inputs[i].Range), inputs[i].Data)
	}
	for i := range outputs {
		output, value := &outputs[i], &s.outputs[i]
		output.Type, output.Shape = Type(value.Type), append(output.Shape[:0], value.Shape...)
		output.Data = resized(output.Data, value.Range.Size)
		if s.direct(value.Range) {
			f.buffers[value.Range.Buffer] = f.aligned(i, output.Data)
		}
	}
	err := s.program.Run(ctx, f.buffers, f.addresses, nil)
	for i := range outputs {
		r := s.outputs[i].Range
		if !s.direct(r) || !hal.Aligned(outputs[i].Data) {
			copy(outputs[i].Data, f.bytes(r))
		}
		if s.direct(r) {
			f.buffers[r.Buffer] = nil
		}
	}
	s.frames.Put(f)
	return err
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
