package simd

import (
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// direct is any convolution, or a dense layer.
//
//	for each group, and each block of channels:     whose weights stay in the cache
//		for each tile of pixels:
//			for each step of the filter: sums += inputs x weights
//
// Workgroups divide the blocks if the weights are larger than the image, and otherwise the pixels.
type direct struct {
	*tiling
	stage                  stage
	unit                   Unit
	blockParts, pixelParts int
}

func newDirect(f *filter, unit Unit) *direct {
	p, e, how, weight := f.packing(), encoding{element: mlir.I8}, products(lanewise{}), 0.5
	switch {
	case f.whole == nil:
		e.element, weight = mlir.F32, 1
	case f.multipliesBytes() && f.whole.low > -128 && unit.Dot == "" && unit.Lanes == 8 && p.Panel >= 8 && f.Batch*f.Pixels() == 1:
		// Widening each weight for just one pixel would cost more than moving signs does.
	case unit.Dot == "" || !f.multipliesBytes():
		if how, weight = (halves{}), 1; unit.Pairs || f.In.Type == tensor.Int16 {
			e.element = mlir.I16
		}
	case unit.Dot == VNNI:
		e.flipped = true
	case unit.Dot == I8MM && f.Pixels() > 1:
		how = squares{stride: p.Panel * p.Step}
	}
	d := directBy(f, e, how, unit)
	threads := f.threads(weight)
	if p.Count() > d.stage.buffer().Count {
		d.blockParts = min(threads, d.blocks())
	}
	d.pixelParts = min(threads/d.blockParts, d.tiles())
	return d
}

// directBy is for one workgroup.
func directBy(f *filter, e encoding, how products, unit Unit) *direct {
	p := f.packing()
	d := &direct{tiling: newTiling(f, p, e, how, unit), stage: newStage(f, e), unit: unit, blockParts: 1, pixelParts: 1}
	row := d.stage.row()
	d.down, d.across = f.Y.Stride*row, f.X.Stride*f.InChannels
	d.levels = []level{{f.Y.Taps, f.Y.Dilation * row}, {p.Runs / f.Y.Taps, f.X.Dilation * f.InChannels}, {p.steps(), p.Step}}
	d.shape(f.Y.Out, unit)
	return d
}

func (d *direct) blocks() int { return ceilDiv(d.channels, d.block()) }
func (d *direct) tiles() int  { return d.Batch * ceilDiv(d.Y.Out, d.rows) * ceilDiv(d.X.Out, d.columns) }

func (d *direct) dispatches() []Dispatch {
	kernel := Dispatch{Constants: []Constant{d.pack(d.Packing, inOrder), d.finisher.table()}, Others: d.tail.Others, Workgroups: d.blockParts * d.pixelParts}
	inPlace := d.stage.isInput() && d.Packing.Run%d.Packing.Step == 0 // or the last step would read past the input's end
	return d.stage.before(kernel, d.unit, inPlace, func(c code, image place, m Memories) {
		d.begin(c, m)
		d.write(c, image, c.start(m.Constants[0]), c.start(m.Constants[1]), c.start(m.Out))
	})
}

func (d *direct) write(c code, image, weights, table, out place) {
	blockPart, pixelPart := c.divide(c.workgroup(d.blockParts*d.pixelParts), d.pixelParts)
	firstBlock, endBlock := c.share(d.blocks(), blockPart, d.blockParts)
	firstTile, endTile := c.share(d.tiles(), pixelPart, d.pixelParts)
	c.each(d.groups, func(group value) {
		c.blocks(d.channels, d.block(), firstBlock, endBlock, func(channel value, count int) {
			column := c.add(c.times(group, d.Packing.columns()), channel)
			weights, table := d.panelsOf(c, weights, column, count), c.stride(table, column, 1)
			image, out := c.stride(image, group, d.InChannels/d.groups), c.stride(c.stride(out, group, d.channels), channel, 1)
			c.between(firstTile, endTile, func(tile value) {
				in, out := d.corner(c, tile, image, out)
				d.tile(c, in, weights, table, out, count)
			})
		})
	})
}

// corner moves from the first pixel to a tile's first.
func (d *direct) corner(c code, tile value, in, out place) (_, _ place) {
	axes := []struct{ size, tile, in, out int }{
		{d.X.Out, d.columns, d.across, d.OutChannels},
		{d.Y.Out, d.rows, d.down, d.X.Out * d.OutChannels},
		{d.Batch, 1, d.stage.height * d.stage.row(), d.Pixels() * d.OutChannels},
	}
	left := d.tiles()
	for _, a := range axes {
		tiles, number := ceilDiv(a.size, a.tile), tile
		if tiles == 1 {
			continue
		}
		if left /= tiles; left > 1 {
			tile, number = c.divide(tile, tiles)
		}
		first := c.times(number, a.tile)
		if a.size%a.tile != 0 {
			first = c.atMost(first, a.size-a.tile)
		}
		in, out = c.stride(in, first, a.in), c.stride(out, first, a.out)
	}
	return in, out
}
