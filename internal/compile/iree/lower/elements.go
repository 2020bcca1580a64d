package lower

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// This file turns the elements that memory holds into values, and back.

// decode is the value of an element that a node has read from an array.
func decode(b *mlir.Builder, element mlir.Value, a *expr.Array, n *backend.Node) mlir.Value {
	kind := mlir.TypeOf(expr.TypeOf(a.Type))
	switch {
	case a.Type == tensor.Bool:
		return b.Compare("arith.cmpi", "ne", element, b.Splat(element, 0))
	case a.Data == nil && n.Inputs[a.Input].Flipped:
		stored := b.Cast("arith.extui", element, kind)
		return b.Apply("arith.subi", stored, b.Splat(stored, 128))
	case a.Type.IsUnsigned():
		return b.Cast("arith.extui", element, kind)
	}
	return b.Cast("arith.extsi", element, kind)
}

// encode is the element that holds x in a tensor.
func encode(b *mlir.Builder, x mlir.Value, t *backend.Tensor) mlir.Value {
	if t.Flipped {
		x = b.Apply("arith.addi", x, b.Splat(x, 128))
	}
	return b.Convert(x, mlir.ElementType(t.Type))
}
