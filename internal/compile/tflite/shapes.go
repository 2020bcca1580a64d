package tflite

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// This file has the operators that change or tell a shape, and those that make a tensor from one.

func ones(rank int) tensor.Shape { return slices.Repeat(tensor.Shape{1}, rank) }

func axesBelow(rank int) []int {
	axes := make([]int, rank)
	for i := range axes {
		axes[i] = i
	}
	return axes
}

// moved is the output of an operator that only moves the elements of x, in the given shape.
func (l *layer) moved(x *graph.Tensor, shape tensor.Shape) *graph.Tensor {
	return l.movedTo(0, x, shape)
}

// movedTo is moved for any output. A file may leave the scale off either side, and then the values keep theirs.
func (l *layer) movedTo(i int, x *graph.Tensor, shape tensor.Shape) *graph.Tensor {
	out := l.declared(i, shape)
	if x.Quant != nil && out.Quant == nil && (out.Type == x.Type || out.Type == tensor.Uint8 && x.Type == tensor.Int8) {
		out.Type, out.Quant = x.Type, x.Quant
	} else if x.Type == tensor.Int8 {
		out = asSigned(out)
	}
	l.require(x.Type == out.Type, "tensors %s and %s must have one type", x, out)
	return out
}

func reshape(l *layer) *graph.Tensor {
	x := l.in(0)
	shape := tensor.Shape(l.options.ints(0))
	switch {
	case l.has(1) && len(l.stored(1).Shape) == 1 && l.stored(1).IsConstant():
		shape = l.ints(1)
	case len(shape) == 0:
		shape = l.declaredShape()
	case slices.Equal(shape, tensor.Shape{0}): // how old files write a scalar
		shape = nil
	}
	if open := slices.Index(shape, -1); open >= 0 {
		shape = replaced(shape, open, 1)
		checkShape(l.name(), shape, x.Type)
		shape[open] = x.Shape.Count() / max(shape.Count(), 1)
	}
	out := l.moved(x, shape)
	l.require(shape.Count() == x.Shape.Count(), "tensor %s cannot take the shape %s", x, shape)
	return l.relabel(x, out)
}

func expandDims(l *layer) *graph.Tensor {
	x := l.in(0)
	axis := l.axis(l.counted(1, 1)[0], len(x.Shape)+1)
	return l.relabel(x, l.moved(x, slices.Insert(slices.Clone(x.Shape), axis, 1)))
}

func squeeze(l *layer) *graph.Tensor {
	x, axes := l.in(0), l.options.ints(0)
	for i, axis := range axes {
		axes[i] = l.axis(axis, len(x.Shape))
		l.require(x.Shape[axes[i]] == 1, "axis %d of tensor %s cannot be squeezed", axis, x)
	}
	shape := tensor.Shape{}
	for axis, size := range x.Shape {
		if size != 1 || len(axes) > 0 && !slices.Contains(axes, axis) {
			shape = append(shape, size)
		}
	}
	return l.relabel(x, l.moved(x, shape))
}

// integers makes the output a constant that holds the given values.
func (l *layer) integers(shape tensor.Shape, values ...int) *graph.Tensor {
	out := l.declared(0, shape)
	l.require(out.Type == tensor.Int32 || out.Type == tensor.Int64, "tensor %s must be int32 or int64", out)
	out.Data = expr.Table(out.Type, len(values), func(i int) *expr.Expr { return expr.Int(values[i]) }).Data
	return out
}

func shapeOf(l *layer) *graph.Tensor {
	shape := l.stored(0).Shape
	return l.integers(tensor.Shape{len(shape)}, shape...)
}

func rankOf(l *layer) *graph.Tensor { return l.integers(nil, len(l.stored(0).Shape)) }

func broadcastArgs(l *layer) *graph.Tensor {
	shape, ok := broadcast(l.ints(0), l.ints(1))
	l.require(ok, "the shapes %v and %v do not broadcast", l.ints(0), l.ints(1))
	return l.integers(tensor.Shape{len(shape)}, shape...)
}

func broadcastTo(l *layer) *graph.Tensor { return l.repeat(l.in(0), l.ints(1)) }
func fill(l *layer) *graph.Tensor        { return l.repeat(l.in(1), l.ints(0)) }

func (l *layer) repeat(x *graph.Tensor, shape tensor.Shape) *graph.Tensor {
	out := l.moved(x, shape)
	l.require(slices.Equal(l.broadcast(x, out), shape), "tensor %s does not broadcast to %s", x, shape)
	if x.Size() == out.Size() {
		return l.relabel(x, out)
	}
	return l.pointwise("broadcast", out, list(x), func(v ...*expr.Expr) *expr.Expr { return v[0] })
}

// zerosLike gives stored zeros, whatever the zero point, as the reference does.
func zerosLike(l *layer) *graph.Tensor {
	out := l.declared(0, l.stored(0).Shape)
	l.require(out.Type == l.inputs[0].kind.held, "tensors %s and %s must have one type", l.stored(0), out)
	return l.pointwise("fill", out, nil, func(...*expr.Expr) *expr.Expr { return expr.Constant(expr.TypeOf(out.Type), 0) })
}

func rangeOf(l *layer) *graph.Tensor {
	start, end, step := l.counted(0, 1)[0], l.counted(1, 1)[0], l.counted(2, 1)[0]
	l.require(step != 0, "its step is 0")
	out := l.moved(l.in(0), tensor.Shape{stepsBetween(start, end, step)})
	return l.formula("range", out, nil, func(at []*expr.Expr) *expr.Expr { return at[0].Mul(step).Add(start) })
}

// stepsBetween counts start, start+step and so on, before end is reached.
func stepsBetween(start, end, step int) int {
	if step < 0 {
		start, end, step = -start, -end, -step
	}
	return max(end-start+step-1, 0) / step
}
