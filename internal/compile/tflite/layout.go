package tflite

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// This file has the operators that reorder, repeat or surround a tensor's elements.

func transpose(l *layer) *graph.Tensor {
	x := l.in(0)
	order := l.counted(1, len(x.Shape))
	for i, axis := range order {
		order[i] = l.axis(axis, len(x.Shape))
	}
	l.require(slices.Equal(slices.Sorted(slices.Values(order)), axesBelow(len(order))), "%v is not an order of the axes of %s", order, x)
	return l.permuteInto(l.moved(x, permuted(x.Shape, order)), x, x.Shape, order)
}

func permuted(shape tensor.Shape, order []int) tensor.Shape {
	result := make(tensor.Shape, len(order))
	for i, axis := range order {
		result[i] = shape[axis]
	}
	return result
}

func (l *layer) permute(x *graph.Tensor, order []int) *graph.Tensor {
	return l.permuteInto(l.like(x, permuted(x.Shape, order)...), x, x.Shape, order)
}

// permuteInto sees x in the shape view, and fills out with those axes in the given order.
func (l *layer) permuteInto(out, x *graph.Tensor, view tensor.Shape, order []int) *graph.Tensor {
	if slices.IsSorted(slices.DeleteFunc(slices.Clone(order), func(axis int) bool { return view[axis] == 1 })) {
		return l.relabel(x, out)
	}
	return l.formulaOver(permuted(view, order), "transpose", out, list(x), func(at []*expr.Expr) *expr.Expr {
		source := make([]*expr.Expr, len(at))
		for i, axis := range order {
			source[axis] = at[i]
		}
		return x.Array(0).View(view...).At(source...)
	})
}

func spaceToDepth(l *layer) *graph.Tensor {
	x, block := l.ranked(0, 4), l.options.int(0)
	s := x.Shape
	l.require(block > 0 && s[1]%block == 0 && s[2]%block == 0, "tensor %s does not divide into blocks of %d", x, block)
	out := l.moved(x, tensor.Shape{s[0], s[1] / block, s[2] / block, s[3] * block * block})
	return l.permuteInto(out, x, tensor.Shape{s[0] * s[1] / block, block, s[2] / block, block * s[3]}, []int{0, 2, 1, 3})
}

func depthToSpace(l *layer) *graph.Tensor {
	x, block := l.ranked(0, 4), l.options.int(0)
	s := x.Shape
	l.require(block > 0 && s[3]%(block*block) == 0, "tensor %s does not divide into blocks of %d", x, block)
	out := l.moved(x, tensor.Shape{s[0], s[1] * block, s[2] * block, s[3] / (block * block)})
	return l.permuteInto(out, x, tensor.Shape{s[0] * s[1], s[2], block, s[3] / block}, []int{0, 2, 1, 3})
}

func tile(l *layer) *graph.Tensor {
	x := l.in(0)
	var shape, view, source tensor.Shape
	for axis, copies := range l.counted(1, len(x.Shape)) {
		size := x.Shape[axis]
		l.require(copies >= 0, "it asks for %d copies", copies)
		shape, view, source = append(shape, copies*size), append(view, copies, size), append(source, 1, size)
	}
	out := l.moved(x, shape)
	if out.Size() == x.Size() {
		return l.relabel(x, out)
	}
	return l.formulaOver(view, "tile", out, list(x), func(at []*expr.Expr) *expr.Expr { return x.Array(0).View(source...).At(at...) })
}

// margins is an input that holds a pair of sizes for each of some axes.
func (l *layer) margins(i, axes int) (before, after []int) {
	for pair := range slices.Chunk(l.counted(i, 2*axes), 2) {
		l.require(min(pair[0], pair[1]) >= 0, "tensor %s holds a negative size", l.stored(i))
		before, after = append(before, pair[0]), append(after, pair[1])
	}
	return before, after
}

// padded gives the margins of a padding operator, and its output.
func (l *layer) padded(x *graph.Tensor) (before, after []int, out *graph.Tensor) {
	before, after = l.margins(1, len(x.Shape))
	shape := slices.Clone(x.Shape)
	for axis := range shape {
		shape[axis] += before[axis] + after[axis]
	}
	return before, after, l.moved(x, shape)
}

func pad(l *layer) *graph.Tensor {
	x := l.in(0)
	before, after, out := l.padded(x)
	if out.Size() == x.Size() {
		return l.relabel(x, out)
	}
	if !l.has(2) {
		return l.emit(&graph.Pad{Before: before, After: after, Value: float64(out.ZeroPoint())}, out, x)
	}
	filler := l.in(2)
	l.require(filler.Type == x.Type && filler.Shape.Count() == 1 && x.Size() > 0, "tensor %s must be one value of the type of %s", filler, x)
	if filler.IsConstant() && x.Type != tensor.Int64 {
		element := filler.Array(0).Element(0)
		value := float64(element.Bits)
		if element.Type == expr.F32 {
			value = float64(element.Float())
		}
		return l.emit(&graph.Pad{Before: before, After: after, Value: value}, out, x)
	}
	kernel := expr.Map(tensor.Shape{out.Shape.Count()}, func([]*expr.Expr) *expr.Expr { return filler.Array(1).View().At() })
	return l.emit(&graph.Formula{Name: "pad", Kernel: append(kernel, graph.Place(x.Array(0), out.Shape, before))}, out, x, filler)
}

func mirrorPad(l *layer) *graph.Tensor {
	x, edge := l.in(0), min(l.options.byte(0), 1) // 1 if the edge itself is repeated
	before, after, out := l.padded(x)
	for axis, size := range x.Shape {
		l.require(max(before[axis], after[axis]) < size+edge, "its margins are too wide for tensor %s along axis %d", x, axis)
	}
	return l.formula("mirror pad", out, list(x), func(at []*expr.Expr) *expr.Expr {
		source := slices.Clone(at)
		for axis, size := range x.Shape {
			if out.Shape[axis] != size {
				i := at[axis].Sub(before[axis])
				source[axis] = i.Less(0).Select(i.Neg().Sub(edge), i.Less(size).Select(i, expr.Int(2*size-2+edge).Sub(i)))
			}
		}
		return x.Array(0).At(source...)
	})
}
