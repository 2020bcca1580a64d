package hal

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/vm"
)

// Outcome is what the interpreter saw of a call.
type Outcome struct {
	Peak  int // the most bytes that its tensors took at one time
	Reads Reads
}

// Invoke interprets one call, whose inputs have passed CheckInput. It overwrites each of the outputs, reusing the room
// that it has. The scratch may be nil.
func (i *Instance) Invoke(ctx context.Context, executor Executor, scratch *Scratch, f *Function, inputs, outputs []tensor.Tensor) (_ Outcome, err error) {
	defer vm.Catch(&err)
	c := i.newCall(ctx, executor)
	if scratch != nil && !i.Stateful { // or the module may keep a tensor
		c.scratch = scratch
		defer scratch.reset()
	}
	arguments := c.arguments(f, inputs)
	results, err := c.run(f.code, arguments)
	if c.misfitted {
		return Outcome{}, i.explainMisfit(ctx, f, inputs, err)
	} else if err != nil {
		return Outcome{}, i.explainStop(ctx, executor, f, inputs, err)
	}
	for n, result := range results {
		output := &outputs[n]
		if f.code.Signature.Results[n] != 'r' {
			output.Type, output.Shape = f.Outputs[n].Type, nil
			output.Data = append(output.Data[:0], binary.LittleEndian.AppendUint64(make([]byte, 0, 8), result.Bits)[:f.Outputs[n].Type.Size()]...)
			continue
		}
		v, t, size := f.result(n, result)
		output.Type, output.Shape = t, Reshaped(output.Shape, v.shape)
		output.Data = append(output.Data[:0], v.buffer.bytes(0, size)...)
	}
	if !i.Stateful {
		c.releaseViews(arguments)
		c.releaseViews(results)
	}
	defer i.calls.Put(c)
	return Outcome{c.peak, c.reads}, nil
}

// Reshaped gives an output its shape. It never writes to the old one, which callers often share among tensors.
func Reshaped(old, shape []int) []int {
	if slices.Equal(old, shape) {
		return old
	}
	return slices.Clone(shape)
}

// arguments copies the inputs: compiled code may overwrite its arguments, and expects them aligned.
func (c *call) arguments(f *Function, inputs []tensor.Tensor) []vm.Value {
	arguments := make([]vm.Value, len(f.sources))
	for n, from := range f.sources {
		switch {
		case from.kind == fromFence:
			arguments[n].Ref = &fence{}
		case from.kind == fromOutput:
			spec := f.Outputs[from.index]
			size, ok := byteSize(spec.Type, spec.Shape)
			if !ok {
				vm.Failf("function %q wants a buffer for output %d, whose size is not known beforehand", f.Name, from.index)
			}
			arguments[n].Ref = c.allocate(size)
		case f.code.Signature.Arguments[n] != 'r':
			arguments[n].Bits = scalarBits(inputs[from.index])
		default:
			input := inputs[from.index]
			size, _ := byteSize(input.Type, input.Shape)
			v := &view{buffer: c.allocate(size), element: elementTypes[input.Type], shape: input.Shape}
			if c.instance.Stateful {
				v.shape = append(tensor.Shape{}, v.shape...) // the module may keep the view
			}
			copy(v.buffer.memory.data, input.Data)
			arguments[n].Ref = v
		}
	}
	return arguments
}

func scalarBits(t tensor.Tensor) uint64 {
	var word [8]byte
	copy(word[:], t.Data)
	bits, spare := binary.LittleEndian.Uint64(word[:]), 64-8*len(t.Data)
	if t.Type.IsUnsigned() {
		return bits
	}
	return uint64(int64(bits) << spare >> spare)
}

// result returns a result that must be a tensor, with its type and size.
func (f *Function) result(n int, result vm.Value) (*view, tensor.Type, int) {
	v, ok := result.Ref.(*view)
	if !ok {
		vm.Failf("result %d of function %q is not a tensor or a number", n, f.Name)
	}
	t := v.element.tensorType()
	size, ok := byteSize(t, v.shape)
	if !ok {
		vm.Failf("result %d of function %q has %s and shape %s", n, f.Name, v.element, v.shape)
	}
	if declared := f.Outputs[n].Type; sameIntegers(t, declared) {
		t = declared
	}
	return v, t, size
}

func (c *call) releaseViews(values []vm.Value) {
	for _, value := range values {
		if v, ok := value.Ref.(*view); ok {
			c.release(v.buffer.memory)
		}
	}
}
