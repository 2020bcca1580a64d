package simd

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/backend/requant"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// product multiplies two tensors of matrices. For each pair it packs the right one as if it were weights, and is then a
// dense layer. Integers lose their zero points on the way, and so take 16 bits.
type product struct {
	*layer.Product
	dense *direct
}

// newProduct returns nil for other nodes, and where a few rows would not repay the packing.
func newProduct(n *backend.Node, unit Unit) *product {
	p := layer.ProductOf(n)
	if p == nil || n.MACs() < worthVectors || p.Rows < 4 {
		return nil
	}
	line := func(size int) layer.Axis { return layer.Axis{In: size, Out: size, Taps: 1, Stride: 1, Dilation: 1} }
	f := &filter{
		Convolution: &layer.Convolution{
			Geometry: layer.Geometry{Batch: 1, Y: line(1), X: line(p.Rows), InChannels: p.Depth, OutChannels: p.Columns},
			Groups:   1, In: p.Left.Tensor, Out: p.Out.Tensor, Clamp: graph.FullRange(p.Out.Type),
		},
		bias: tensor.New(tensor.Int32, tensor.Shape{p.Columns}), macs: n.MACs(), groups: 1, channels: p.Columns,
	}
	all := func(t tensor.Type) bool {
		return !slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), func(x *backend.Tensor) bool {
			return x.Type != t || x.Flipped || x.Quant != nil && len(x.Quant.ZeroPoints) > 1
		})
	}
	switch reach := int64(255 * 255 * p.Depth); {
	case all(tensor.Float32):
		return &product{p, directBy(f, encoding{element: mlir.F32}, lanewise{}, unit)}
	case all(tensor.Int8):
		f.Rescale = slices.Repeat([]graph.Multiplier{p.Rescale}, p.Columns)
		f.whole = &integers{
			weights: make([][]int16, p.Columns), low: -255, high: 255,
			sums: slices.Repeat([]requant.Channel{{Rescale: p.Rescale, Low: -reach, High: reach}}, p.Columns),
		}
		return &product{p, directBy(f, encoding{element: mlir.I16}, halves{}, unit)}
	}
	return nil
}

func (p *product) dispatches() []Dispatch {
	d := p.dense
	parts, packed := min(d.threads(1), p.Batches.Count(), 8), roundUp(d.Packing.Count(), 32)
	scratch := packed + roundUp(d.stage.buffer().Count, 32)
	return []Dispatch{{
		Constants: []Constant{d.finisher.table()}, Others: []*backend.Tensor{p.Right.Tensor},
		Scratch: Buffer{d.stage.element, parts * scratch}, Workgroups: parts,
		Write: func(b *mlir.Builder, m Memories) {
			c := code{b, d.unit}
			part := c.workgroup(parts)
			weights := c.stride(c.start(m.Scratch), part, scratch)
			rows := weights.plus(packed)
			c.cover(packed, 32, func(i value, lanes int) { c.store(c.zeros(lanes, d.stage.element), c.stride(weights, i, 1)) })
			from, to := c.share(p.Batches.Count(), part, parts)
			c.between(from, to, func(batch value) {
				p.copyRows(c, p.matrix(c, m.In, p.Left, batch), rows)
				p.packColumns(c, p.matrix(c, m.Others[0], p.Right, batch), weights)
				d.write(c, rows, weights, c.start(m.Constants[0]), p.matrix(c, m.Out, p.Out, batch))
			})
		},
	}}
}

// matrix finds one of an operand's, or of the result's.
func (p *product) matrix(c code, memory value, m layer.Matrices, batch value) place {
	at := c.start(memory)
	for axis, stride := range slices.Backward(m.BatchStrides()) {
		var i value
		batch, i = c.divide(batch, p.Batches[axis])
		at = c.stride(at, i, stride)
	}
	return at
}

// move copies so many neighbours of an operand.
func (p *product) move(c code, m layer.Matrices, from, to place, count int) {
	x := c.load(from, count)
	if x.Element != mlir.F32 {
		x = c.Cast("arith.extsi", x, mlir.I16)
		x = c.Apply("arith.subi", x, c.Splat(x, int64(m.ZeroPoint())))
	}
	c.store(x, to)
}

// neighbours is how many values to move at once along an axis with a stride.
func neighbours(stride, most int) int {
	if stride == 1 {
		return most
	}
	return 1
}

func (p *product) copyRows(c code, from, to place) {
	c.each(p.Rows, func(row value) {
		from, to := c.stride(from, row, p.Left.Line), c.stride(to, row, p.Depth)
		c.cover(p.Depth, neighbours(p.Left.Along, c.unit.Lanes), func(k value, count int) {
			p.move(c, p.Left, c.stride(from, k, p.Left.Along), c.stride(to, k, 1), count)
		})
	})
}

func (p *product) packColumns(c code, from, to place) {
	packing := p.dense.Packing
	across, along := neighbours(p.Right.Line*packing.Step, packing.Panel), neighbours(p.Right.Along, packing.Step)
	c.allBlocks(p.Columns, across, func(column value, columns int) {
		panel, within := c.divide(column, packing.Panel)
		from, to := c.stride(from, column, p.Right.Line), c.stride(c.stride(to, panel, packing.Panel*packing.depth()), within, packing.Step)
		c.allBlocks(p.Depth, along, func(k value, depths int) {
			step, rest := c.divide(k, packing.Step)
			p.move(c, p.Right, c.stride(from, k, p.Right.Along), c.stride(c.stride(to, step, packing.Panel*packing.Step), rest, 1), columns*depths)
		})
	})
}
