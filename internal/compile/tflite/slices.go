package tflite

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// This file has the operators that take tensors apart and put them together.

// span is the indices that a slice takes along one axis.
type span struct{ start, count, step int }

func wholeSpans(shape tensor.Shape) []span {
	spans := make([]span, len(shape))
	for axis, size := range shape {
		spans[axis] = span{0, size, 1}
	}
	return spans
}

// slice fills out, which may have any shape of the right size, with a part of x.
func (l *layer) slice(x *graph.Tensor, spans []span, out *graph.Tensor) *graph.Tensor {
	if out.Size() == x.Size() && !slices.ContainsFunc(spans, func(s span) bool { return s.step < 0 && s.count > 1 }) {
		return l.relabel(x, out)
	}
	// A span that continues where the next one ends makes one loop with it.
	var counts tensor.Shape
	var strides []int
	first := 0
	for axis, s := range spans {
		stride := x.Shape[axis+1:].Count()
		first += s.start * stride
		if last := len(counts) - 1; s.count > 1 && last >= 0 && strides[last] == s.count*s.step*stride {
			counts[last], strides[last] = counts[last]*s.count, s.step*stride
		} else if s.count > 1 {
			counts, strides = append(counts, s.count), append(strides, s.step*stride)
		}
	}
	if out.Size() > 0 && (len(strides) == 0 || slices.Equal(strides, []int{1})) { // one run of elements
		if x.IsConstant() {
			out.Data = x.Data[first*x.Type.Size():][:out.Size():out.Size()]
			return out
		}
		pieces := l.cut(x, first, out.Shape.Count())
		if whole := pieces[0].of; len(pieces) == 1 && whole.Size() == out.Size() {
			return l.relabel(whole, out)
		}
		l.pieces[out] = pieces
	}
	return l.formulaOver(counts, "slice", out, list(x), func(at []*expr.Expr) *expr.Expr {
		position := expr.Parameter(first)
		for i, stride := range strides {
			position = position.Add(at[i].Mul(stride))
		}
		return x.Array(0).View(x.Shape.Count()).At(position)
	})
}

// sliceAlong is slice for a run of indices along one axis.
func (l *layer) sliceAlong(x *graph.Tensor, axis, start, count int, out *graph.Tensor) *graph.Tensor {
	return l.slice(x, replaced(wholeSpans(x.Shape), axis, span{start, count, 1}), out)
}

func sliceBySize(l *layer) *graph.Tensor {
	x := l.in(0)
	starts, shape := l.counted(1, len(x.Shape)), tensor.Shape(l.counted(2, len(x.Shape)))
	spans := make([]span, len(shape))
	for axis, start := range starts {
		if shape[axis] == -1 {
			shape[axis] = x.Shape[axis] - start
		}
		l.require(start >= 0 && shape[axis] >= 0 && start+shape[axis] <= x.Shape[axis], "its slice lies outside tensor %s along axis %d", x, axis)
		spans[axis] = span{start, shape[axis], 1}
	}
	return l.slice(x, spans, l.moved(x, shape))
}

func stridedSlice(l *layer) *graph.Tensor {
	x, begins := l.in(0), l.ints(1)
	ends, steps := l.counted(2, len(begins)), l.counted(3, len(begins))
	l.require(len(begins) <= 2*MaxRank, "it has %d indices", len(begins))
	const openBegin, openEnd, ellipsis, newAxis, shrink, endIsOffset = 0, 1, 2, 3, 4, 5
	marked := func(mask, i int) bool { return l.options.int(mask)>>i&1 != 0 }

	spans, shape, axis := wholeSpans(x.Shape), tensor.Shape{}, 0
	for i, step := range steps {
		if marked(ellipsis, i) {
			end := len(x.Shape)
			for later := i + 1; later < len(steps); later++ {
				if !marked(newAxis, later) {
					end--
				}
			}
			end = max(end, axis)
			shape, axis = append(shape, x.Shape[axis:end]...), end
			continue
		}
		if marked(newAxis, i) {
			shape = append(shape, 1)
			continue
		}
		l.require(axis < len(x.Shape) && step != 0, "its indices do not suit tensor %s", x)
		size := x.Shape[axis]
		if marked(shrink, i) {
			start := boundary(begins[i], marked(openBegin, i), 0, size, 0, size)
			l.require(start < size && begins[i] >= -size, "index %d lies outside tensor %s along axis %d", begins[i], x, axis)
			spans[axis] = span{start, 1, 1}
		} else {
			spans[axis] = pythonSlice(begins[i], ends[i], step, size, marked(openBegin, i), marked(openEnd, i), l.options.bool(endIsOffset))
			shape = append(shape, spans[axis].count)
		}
		axis++
	}
	return l.slice(x, spans, l.moved(x, append(shape, x.Shape[axis:]...)))
}

// pythonSlice is the span that begin:end:step takes from size elements.
func pythonSlice(begin, end, step, size int, openBegin, openEnd, endIsOffset bool) span {
	first, last := 0, size
	if step < 0 {
		first, last = size-1, -1
	}
	low, high := min(first, last), max(first, last)
	begin = boundary(begin, openBegin, first, size, low, high)
	if endIsOffset {
		end += begin
	}
	return span{begin, stepsBetween(begin, boundary(end, openEnd, last, size, low, high), step), step}
}

// boundary resolves an index that may be left open or count from the end, and keeps it from low to high.
func boundary(index int, open bool, standard, size, low, high int) int {
	if open {
		return standard
	}
	if index < 0 {
		index += size
	}
	return min(max(index, low), high)
}

func reverse(l *layer) *graph.Tensor {
	x := l.in(0)
	spans := wholeSpans(x.Shape)
	for _, axis := range l.ints(1) {
		axis = l.axis(axis, len(x.Shape))
		spans[axis] = span{x.Shape[axis] - 1, x.Shape[axis], -1}
	}
	return l.slice(x, spans, l.moved(x, x.Shape))
}

func split(l *layer) []*graph.Tensor {
	x := l.in(1)
	axis := l.axis(l.counted(0, 1)[0], len(x.Shape))
	return l.splitInto(x, axis, slices.Repeat([]int{x.Shape[axis] / max(len(l.outputs), 1)}, len(l.outputs)))
}

func splitBySizes(l *layer) []*graph.Tensor {
	x, sizes := l.in(0), l.counted(1, len(l.outputs))
	axis := l.axis(l.counted(2, 1)[0], len(x.Shape))
	if open := slices.Index(sizes, -1); open >= 0 {
		sizes[open] = x.Shape[axis] - (total(sizes) + 1)
	}
	return l.splitInto(x, axis, sizes)
}

func total(sizes []int) (sum int) {
	for _, size := range sizes {
		sum += size
	}
	return sum
}

func (l *layer) splitInto(x *graph.Tensor, axis int, sizes []int) (parts []*graph.Tensor) {
	l.require(len(sizes) > 0 && slices.Min(sizes) >= 0 && total(sizes) == x.Shape[axis], "axis %d of tensor %s does not split into %v", axis, x, sizes)
	start := 0
	for i, size := range sizes {
		parts = append(parts, l.sliceAlong(x, axis, start, size, l.movedTo(i, x, replaced(x.Shape, axis, size))))
		start += size
	}
	return parts
}

func unpack(l *layer) (parts []*graph.Tensor) {
	x := l.in(0)
	axis := l.axis(l.options.int(1), len(x.Shape))
	l.require(x.Shape[axis] == len(l.outputs), "axis %d of tensor %s does not give %d outputs", axis, x, len(l.outputs))
	for i := range l.outputs {
		parts = append(parts, l.sliceAlong(x, axis, i, 1, l.movedTo(i, x, slices.Delete(slices.Clone(x.Shape), axis, axis+1))))
	}
	return parts
}

func concatenation(l *layer) *graph.Tensor {
	first := l.in(0)
	axis := l.axis(l.options.int(0), len(first.Shape))
	shape := replaced(first.Shape, axis, 0)
	var parts []*graph.Tensor
	for i := range l.inputs {
		x := l.in(i)
		l.require(len(x.Shape) == len(shape) && slices.Equal(replaced(x.Shape, axis, shape[axis]), shape),
			"tensors %s and %s cannot be joined along axis %d", first, x, axis)
		parts, shape[axis] = append(parts, x), shape[axis]+x.Shape[axis]
	}
	l.support(l.options.byte(1) == noActivation, "a fused activation here", "make the activation a layer of its own")
	return l.join(parts, axis, l.moved(first, shape))
}

func pack(l *layer) *graph.Tensor {
	first := l.in(0)
	axis := l.axis(l.options.int(1), len(first.Shape)+1)
	shape := slices.Insert(slices.Clone(first.Shape), axis, 1)
	var parts []*graph.Tensor
	for i := range l.inputs {
		x := l.in(i)
		l.require(slices.Equal(x.Shape, first.Shape), "tensors %s and %s must have one shape", first, x)
		parts = append(parts, x)
	}
	return l.join(parts, axis, l.moved(first, replaced(shape, axis, len(parts))))
}

// join fills out with parts that follow each other along an axis. Only a part's size matters, not its shape.
func (l *layer) join(parts []*graph.Tensor, axis int, out *graph.Tensor) *graph.Tensor {
	for _, x := range parts {
		l.require(x.Type == out.Type, "tensors %s and %s must have one type", x, out)
	}
	if out.Size() == 0 {
		return l.emit(nil, out)
	}
	rows := out.Shape[:axis].Count()
	parts = slices.DeleteFunc(slices.Clone(parts), isEmpty)
	if rows == 1 {
		l.noteJoin(out, parts)
	}
	const maxInputs = 16 // IREE limits the buffers of a dispatch
	for len(parts) > maxInputs {
		var groups []*graph.Tensor
		for group := range slices.Chunk(parts, maxInputs) {
			count := 0
			for _, x := range group {
				count += x.Shape.Count()
			}
			groups = append(groups, l.joinRows(group, rows, l.like(out, count)))
		}
		parts = groups
	}
	return l.joinRows(parts, rows, out)
}

func (l *layer) joinRows(parts []*graph.Tensor, rows int, out *graph.Tensor) *graph.Tensor {
	if len(parts) == 1 && sameQuant(parts[0], out) {
		return l.relabel(parts[0], out)
	}
	op := &graph.Concat{Rows: rows}
	rescaled := func(x *graph.Tensor) bool { // as old uint8 models have it
		return x.Type == tensor.Int8 && x.Quant != nil && out.Quant != nil && !sameQuant(x, out)
	}
	if !slices.ContainsFunc(parts, rescaled) {
		return l.emit(op, out, parts...)
	}
	stores := (&graph.Node{Op: op, Inputs: parts, Outputs: list(out)}).Kernel()
	for i, x := range parts {
		if rescaled(x) {
			stores[i].Value = rounded(stores[i].Value.Sub(x.ZeroPoint()).To(expr.F32).Mul(l.scale(x)*(1/l.scale(out))), out)
		}
	}
	return l.emit(&graph.Formula{Name: op.Kind(), Kernel: stores}, out, parts...)
}

func dynamicUpdateSlice(l *layer) *graph.Tensor {
	x, update, starts := l.in(0), l.in(1), l.stored(2)
	l.require(x.Type == update.Type && len(x.Shape) == len(update.Shape) && starts.Shape.Count() == len(x.Shape) && isIndex(starts) && update.Size() > 0,
		"tensors %s, %s and %s do not suit each other", x, update, starts)
	for axis, size := range update.Shape {
		l.require(size <= x.Shape[axis], "tensor %s does not fit in %s", update, x)
	}
	out := l.moved(x, x.Shape)
	kernel := graph.Pointwise(x.Shape, list(x), func(v ...*expr.Expr) *expr.Expr { return v[0] })
	kernel = append(kernel, expr.Scatter(update.Shape, func(at []*expr.Expr) (position, value *expr.Expr) {
		target := slices.Clone(at)
		for axis := range at {
			start := starts.Array(2).View(len(at)).At(expr.Int(axis))
			target[axis] = at[axis].Add(start.Clamp(0, x.Shape[axis]-update.Shape[axis]).To(expr.I32))
		}
		return expr.Flatten(x.Shape, target), update.Array(1).At(at...)
	}))
	return l.emit(&graph.Formula{Name: "update slice", Kernel: kernel}, out, x, update, starts)
}
