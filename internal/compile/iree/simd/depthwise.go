package simd

import (
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// depthwise is a convolution in which each channel reads only its own.
//
// The instructions that add products in pairs or fours add neighbours in memory, which here are other channels. So for
// each row of the output, the rows that it reads are first woven together, and a lane then holds a column of taps:
//
//	a0 a1 a2 ...
//	b0 b1 b2 ...     ->     a0 b0 c0 0   a1 b1 c1 0   a2 b2 c2 0 ...
//	c0 c1 c2 ...
//
// That is a strip. A 3x3 filter on bytes needs one, and three steps. With floats, a strip is a row with its borders.
type depthwise struct {
	*tiling
	encoding encoding
	unit     Unit
	woven    int // rows in a strip
	strip    int // its elements
	parts    int
}

func newDepthwise(f *filter, unit Unit) *depthwise {
	p, e := f.packing(), encoding{flipped: f.multipliesBytes() && unit.Dot == VNNI}
	switch {
	case f.whole == nil, f.multipliesBytes() && unit.Dot != "":
	case unit.Pairs:
		p.Type = tensor.Int16
	default:
		p.Type = tensor.Int32
	}
	e.element = mlir.ElementType(p.Type)
	woven := 4 / p.Type.Size()
	d := &depthwise{encoding: e, unit: unit, woven: woven, strip: roundUp(stagedSize(f.X)*f.InChannels*woven, 64)}
	taps, strips := level{f.X.Taps, f.X.Dilation * f.InChannels * woven}, level{ceilDiv(f.Y.Taps, woven), d.strip}
	levels := []level{strips, taps}
	if f.whole != nil {
		p.Runs, p.Run, p.Step, levels = f.X.Taps, f.Y.Taps, woven, []level{taps, strips}
	}
	d.tiling = newTiling(f, p, e, lanewise{depthwise: true}, unit)
	d.across, d.levels = f.X.Stride*f.InChannels*woven, levels
	d.shape(1, unit)
	d.parts = min(f.threads(4), f.Batch*f.Y.Out)
	return d
}

func (d *depthwise) strips() int { return ceilDiv(d.Y.Taps, d.woven) }

func (d *depthwise) dispatches() []Dispatch {
	order := inOrder
	if d.whole != nil {
		order = func(k int) int { return k%d.Y.Taps*d.X.Taps + k/d.Y.Taps }
	}
	// The last vector of a pixel may reach past the last strip's end.
	scratch := d.strips()*d.strip + 64
	return []Dispatch{{
		Constants: []Constant{d.pack(d.Packing, order), d.finisher.table()}, Others: d.tail.Others,
		Scratch: Buffer{d.encoding.element, d.parts * scratch}, Workgroups: d.parts,
		Write: func(b *mlir.Builder, m Memories) {
			c := code{b, d.unit}
			d.begin(c, m)
			part := c.workgroup(d.parts)
			strips := c.stride(c.start(m.Scratch), part, scratch)
			d.fillBorders(c, strips)
			from, to := c.share(d.Batch*d.Y.Out, part, d.parts)
			c.between(from, to, func(row value) {
				d.weave(c, c.start(m.In), row, strips)
				d.row(c, strips, c.start(m.Constants[0]), c.start(m.Constants[1]), c.stride(c.start(m.Out), row, d.X.Out*d.OutChannels))
			})
		},
	}}
}

// fillBorders writes what is the same in the strips of every row.
func (d *depthwise) fillBorders(c code, strips place) {
	left, inside := d.X.Pad*d.InChannels*d.woven, d.RowSize()*d.woven
	c.each(d.strips(), func(strip value) {
		fill := func(first, count int) {
			c.cover(count, d.unit.Lanes*d.woven, func(i value, lanes int) {
				c.store(d.encoding.of(c, d.nothing(c, lanes)), c.stride(c.stride(strips, strip, d.strip), i, 1).plus(first))
			})
		}
		fill(0, left)
		fill(left+inside, d.strip-left-inside)
	})
}

// weave fills the strips for one of the rows of all images.
func (d *depthwise) weave(c code, in place, row value, strips place) {
	image, y := c.divide(row, d.Y.Out)
	in, top := c.stride(in, image, d.ImageSize()), c.add(c.times(y, d.Y.Stride), c.index(-d.Y.Pad))
	c.each(d.strips(), func(strip value) {
		var sources []place
		var inside []value
		for tap := range min(d.woven, d.Y.Taps) { // a row past the filter's last has weights of 0
			y := c.add(top, c.times(c.add(c.times(strip, d.woven), c.index(tap)), d.Y.Dilation))
			sources, inside = append(sources, c.stride(in, c.atMost(y, d.Y.In-1), d.RowSize())), append(inside, c.below(y, d.Y.In))
		}
		out := c.stride(strips, strip, d.strip).plus(d.X.Pad * d.InChannels * d.woven)
		c.cover(d.RowSize(), d.unit.Lanes*d.woven, func(i value, lanes int) {
			rows := make([]value, d.woven)
			for tap := range rows {
				if rows[tap] = c.zeros(lanes, d.encoding.element); tap < len(sources) {
					rows[tap] = d.encoding.of(c, c.Select(inside[tap], c.load(c.stride(sources[tap], i, 1), lanes), d.nothing(c, lanes)))
				}
			}
			for j, x := range c.weave(rows) {
				c.store(x, c.stride(out, i, d.woven).plus(j*lanes))
			}
		})
	})
}

// weave takes a lane of each of one, two or four vectors in turn, and returns as many. x86 does that cheaply only within each
// 128 bits, so what the j'th result will find there is first moved to the j'th part of each.
func (c code) weave(rows []value) []value {
	n, element := len(rows), rows[0].Element
	size := rows[0].Lanes() * element.Size()
	if n == 1 {
		return rows
	}
	within := min(size, 16)
	if parts := size / within; parts > 1 {
		for i, row := range rows {
			x := c.Bitcast(row, map[int]mlir.Type{2: mlir.I64, 4: mlir.I32}[n])
			rows[i] = c.Bitcast(c.Shuffle(x, x, x.Lanes(), func(i int) int { return i%n*parts + i/n }), element)
		}
	}
	// mix takes so many bytes of x and of y in turn.
	mix := func(x, y value, bytes int) (halves []value) {
		run, lanes, all := bytes/element.Size(), within/element.Size(), x.Lanes()
		for half := range 2 {
			halves = append(halves, c.Shuffle(x, y, all, func(i int) int {
				at := half*lanes + i%lanes // in the two halves, laid end to end
				return at/run%2*all + i/lanes*lanes + at/(2*run)*run + at%run
			}))
		}
		return halves
	}
	first := mix(rows[0], rows[1], element.Size())
	if n == 2 {
		return first
	}
	second := mix(rows[2], rows[3], 1)
	return append(mix(first[0], second[0], 2), mix(first[1], second[1], 2)...)
}

func (d *depthwise) row(c code, strips, weights, table, out place) {
	c.allBlocks(d.channels, d.block(), func(channel value, count int) {
		weights, table := d.panelsOf(c, weights, channel, count), c.stride(table, channel, 1)
		strips, out := c.stride(strips, channel, d.woven), c.stride(out, channel, 1)
		c.each(ceilDiv(d.X.Out, d.columns), func(tile value) {
			x := c.atMost(c.times(tile, d.columns), d.X.Out-d.columns)
			d.tile(c, c.stride(strips, x, d.across), weights, table, c.stride(out, x, d.OutChannels), count)
		})
	})
}
