package mlir

import (
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// Tensor is a new value of a tensor's type.
func (b *Builder) Tensor(shape tensor.Shape, element Type) Value {
	v := b.Scalar(TensorType(shape, element))
	v.Shape, v.Element = shape, element
	return v
}

// Reshape gives a tensor another shape, in a form that IREE can fuse across.
func (b *Builder) Reshape(x Value, shape ...int) Value {
	if x.Type == TensorType(shape, x.Element) {
		return x
	}
	all := func(rank int) string { return Join(upTo(rank), decimal) }
	switch result := b.Tensor(shape, x.Element); {
	case len(x.Shape) == 0 || len(shape) == 0:
		return b.Define(result, "flow.tensor.reshape %s : %s -> %s", x, x.Type, result.Type)
	case len(shape) == 1:
		return b.Define(result, "tensor.collapse_shape %s [[%s]] : %s into %s", x, all(len(x.Shape)), x.Type, result.Type)
	default:
		x = b.Reshape(x, x.Shape.Count())
		return b.Define(result, "tensor.expand_shape %s [[%s]] output_shape [%s] : %s into %s", x, all(len(shape)), Join(shape, decimal), x.Type, result.Type)
	}
}

// Operand is a tensor of a linalg.generic, with the loop that indexes each of its dimensions.
type Operand struct {
	Value Value
	Loops []int
}

// Generic writes a linalg.generic whose loops, all parallel, are the dimensions of its result.
func (b *Builder) Generic(shape tensor.Shape, element Type, inputs []Operand, body func(elements []Value) Value) Value {
	empty := b.Tensor(shape, element)
	b.Define(empty, "tensor.empty() : %s", empty.Type)
	loops := upTo(len(shape))
	dimensions := func(loops []int) string { return Join(loops, func(i int) string { return fmt.Sprint("d", i) }) }
	var maps []string
	var tensors, elements []Value
	for _, o := range append(inputs, Operand{empty, loops}) {
		maps = append(maps, fmt.Sprintf("affine_map<(%s) -> (%s)>", dimensions(loops), dimensions(o.Loops)))
		tensors, elements = append(tensors, o.Value), append(elements, b.Scalar(o.Value.Element))
	}
	ins := ""
	if tensors = tensors[:len(inputs)]; len(inputs) > 0 {
		ins = fmt.Sprintf("ins(%s : %s) ", Names(tensors), Types(tensors))
	}
	result := b.Define(b.Tensor(shape, element), "linalg.generic {indexing_maps = [%s], iterator_types = [%s]} %souts(%s : %s) {",
		strings.Join(maps, ", "), Join(loops, func(int) string { return `"parallel"` }), ins, empty, empty.Type)
	b.Line("^element(%s):", Join(elements, Value.Typed))
	b.Region(func() { b.Line("linalg.yield %s : %s", body(elements), element) }, "} -> "+string(result.Type))
	return result
}

// Workgroup is the number of the one that runs a kernel.
func (b *Builder) Workgroup() Value {
	return b.Define(b.Scalar(Index), "stream.dispatch.workgroup.id[0] : index")
}

// Bind declares an argument through which a kernel sees a tensor as flat memory.
func (b *Builder) Bind(t Value) (binding, memory Value) {
	binding = b.Scalar("!stream.binding")
	memory = b.Scalar(Type(fmt.Sprintf("memref<%dx%s, strided<[1], offset: ?>>", t.Shape.Count(), t.Element)))
	memory.Element = t.Element
	return binding, b.Define(memory, "stream.binding.subspan %s[%s] : %s -> %s", binding, b.Constant(Index, 0), binding.Type, memory.Type)
}
