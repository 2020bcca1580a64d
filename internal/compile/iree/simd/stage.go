package simd

import (
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// encoding is how a staged image holds the input's values.
type encoding struct {
	element mlir.Type
	flipped bool // a byte holds its value + 128, which has no sign
}

// of encodes lanes of the input.
func (e encoding) of(c code, x value) value {
	if e.flipped {
		return c.Apply("arith.xori", x, c.Splat(x, -128))
	}
	return c.Cast("arith.extsi", x, e.element)
}

// offset is what a staged integer is more than its value.
func (e encoding) offset() int32 {
	if e.flipped {
		return 128
	}
	return 0
}

// nothing is lanes of the input that stand for 0.
func (f *filter) nothing(c code, lanes int) value {
	return c.Broadcast(c.Constant(mlir.ElementType(f.In.Type), int64(f.In.ZeroPoint())), lanes)
}

// stage is a copy of the input with its borders filled in, so that tiles need not test for them.
type stage struct {
	*filter
	encoding
	height, width int
}

func newStage(f *filter, e encoding) stage { return stage{f, e, stagedSize(f.Y), stagedSize(f.X)} }

func stagedSize(a layer.Axis) int { return max(a.In, a.Start(a.Out-1)+a.Span()) + a.Pad }

func (s stage) row() int { return s.width * s.InChannels }

// buffer has room for a last step that reaches past the end, for values whose weights are 0.
func (s stage) buffer() Buffer { return Buffer{s.element, s.Batch*s.height*s.row() + 8} }

func (s stage) hasBorders() bool { return s.height > s.Y.In || s.width > s.X.In }

// isInput reports whether the copy would change nothing.
func (s stage) isInput() bool {
	return !s.hasBorders() && s.encoding == encoding{element: mlir.ElementType(s.In.Type)}
}

// before completes a kernel that reads the copy, or else the input in place. One of a single workgroup makes its own.
func (s stage) before(kernel Dispatch, unit Unit, inPlace bool, write func(c code, image place, m Memories)) (list []Dispatch) {
	switch {
	case inPlace:
	case kernel.Workgroups == 1:
		kernel.Scratch = s.buffer()
	default:
		list = append(list, s.dispatch(unit))
	}
	kernel.Write = func(b *mlir.Builder, m Memories) {
		c := code{b, unit}
		image := c.start(m.In)
		if kernel.Scratch.Count > 0 {
			s.write(c, image, c.start(m.Scratch), 1)
			image = c.start(m.Scratch)
		}
		write(c, image, m)
	}
	return append(list, kernel)
}

// dispatch makes the copy for a kernel with several workgroups.
func (s stage) dispatch(unit Unit) Dispatch {
	const worthOneThread = 1 << 16 // elements
	parts := 1
	if s.hasBorders() {
		parts = min(ceilDiv(s.buffer().Count, worthOneThread), s.Batch*s.height, 8)
	}
	return Dispatch{Result: s.buffer(), Workgroups: parts, Write: func(b *mlir.Builder, m Memories) {
		c := code{b, unit}
		s.write(c, c.start(m.In), c.start(m.Out), parts)
	}}
}

// write copies a workgroup's share of the rows.
func (s stage) write(c code, in, out place, parts int) {
	lanes := 4 * c.unit.Lanes / s.element.Size()
	convert := func(from, to place, count int) {
		c.cover(count, lanes, func(i value, lanes int) { c.store(s.of(c, c.load(c.stride(from, i, 1), lanes)), c.stride(to, i, 1)) })
	}
	fill := func(to place, count int) {
		c.cover(count, lanes, func(i value, lanes int) { c.store(s.of(c, s.nothing(c, lanes)), c.stride(to, i, 1)) })
	}
	if !s.hasBorders() {
		convert(in, out, s.Batch*s.ImageSize())
		return
	}
	from, to := c.share(s.Batch*s.height, c.workgroup(parts), parts)
	c.between(from, to, func(i value) {
		image, y := c.divide(i, s.height)
		y, row, left := c.add(y, c.index(-s.Y.Pad)), c.stride(out, i, s.row()), s.X.Pad*s.InChannels
		c.If(c.below(y, s.Y.In), func() {
			fill(row, left)
			convert(c.stride(c.stride(in, image, s.ImageSize()), y, s.RowSize()), row.plus(left), s.RowSize())
			fill(row.plus(left+s.RowSize()), s.row()-left-s.RowSize())
		}, func() { fill(row, s.row()) })
	})
}
