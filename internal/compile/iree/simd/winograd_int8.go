package simd

import (
	"encoding/binary"
	"math"

	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// wholeWinograd is a 3x3 convolution of bytes by Winograd's F(4x4, 3x3), for x86. It makes a square of 16 pixels with 36
// products for each pair of channels, not 144. Those are of 16-bit values, so half as fast as VNNI's, and as fast as any other's.
//
//	for each band of squares:
//		mix its inputs                                       at most 100 * 128, so 16 bits hold them
//		for each block of output channels:
//			for each of the 36 terms: sum inputs x weights   which were mixed beforehand: at most 144 * 128
//			unmix the sums
//
// It is exact. The weights are scaled so that they stay whole, and the results are then 576 = 9 * 64 times too large.
// Those may wrap, but 9 has an inverse modulo 2^32, which leaves 64 times a sum that has 26 bits.
type wholeWinograd struct {
	*tiling
	stage stage
	unit  Unit

	squares, band int // in all, and in a tile
	parts         int
}

const (
	side, patch = 4, 6 // of a square, and of its inputs
	terms       = patch * patch

	// Mixed weights take eight times the room, and must come from the cache. 9 * 128 channels * 128 * 128 is below 2^25, too.
	mostMixedChannels = 128
)

func (f *filter) countSquares() int { return f.Batch * ceilDiv(f.Y.Out, side) * ceilDiv(f.X.Out, side) }

func (f *filter) suitsWholeWinograd(unit Unit) bool {
	if !f.multipliesBytes() || !unit.Pairs || !f.hasWinogradWindow() {
		return false
	} else if min(f.InChannels, f.OutChannels) < 8 || max(f.InChannels, f.OutChannels) > mostMixedChannels || f.countSquares() < 4 {
		return false
	}
	// These count instructions for a vector of the output.
	const mixing, unmixing = 6, 11
	depth := float64(f.InChannels)
	pairs, plain := 2*depth/2, 2*9*depth/2
	if unit.Dot == VNNI {
		pairs, plain = depth/2, 9*depth/4
	}
	each := terms*pairs/(side*side) + unmixing + mixing*depth/float64(f.OutChannels)
	return each*float64(side*side*f.countSquares()) < plain*float64(f.Batch*f.Pixels())
}

func newWholeWinograd(f *filter, unit Unit) *wholeWinograd {
	p, e := f.packing(), encoding{element: mlir.I8}
	p.Type, p.Runs, p.Run, p.Step = tensor.Int16, terms, f.InChannels, 2
	w := &wholeWinograd{tiling: newTiling(f, p, e, lanewise{}, unit), stage: newStage(f, e), unit: unit, squares: f.countSquares()}
	w.rows, w.columns, w.vectors = 1, side, min(2, ceilDiv(f.channels, w.lanes))
	best := math.Inf(1)
	for band := 4; band <= 6; band++ {
		registers, step := w.products.cost(band, w.vectors)
		if cycles := float64(ceilDiv(w.squares, band)) * (step + 0.5); registers < unit.Registers && cycles < best {
			best, w.band = cycles, band
		}
	}
	w.parts = min(f.threads(0.5), w.bands())
	return w
}

func (w *wholeWinograd) bands() int { return ceilDiv(w.squares, w.band) }

// depth is from a square's mixed inputs to the next one's. An odd last channel's partner has weights of 0.
func (w *wholeWinograd) depth() int { return w.Packing.steps() * w.Packing.Step }

// mixedWeights is 24 times Winograd's, but for the last along each axis, which would pass 16 bits. It is a quarter of that.
func (w *wholeWinograd) mixedWeights() Constant {
	factors := [patch][3]int16{{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}
	data := make([]byte, 2*w.Packing.Count())
	for channel, weights := range w.whole.weights {
		for k := range terms * w.InChannels {
			term, sum := k/w.InChannels, int16(0)
			for tap := range 9 {
				sum += factors[term/patch][tap/3] * factors[term%patch][tap%3] * weights[tap*w.InChannels+k%w.InChannels]
			}
			binary.LittleEndian.PutUint16(data[2*w.Packing.Place(channel, k):], uint16(sum))
		}
	}
	return Constant{tensor.Int16, data}
}

func (w *wholeWinograd) dispatches() []Dispatch {
	kernel := Dispatch{Constants: []Constant{w.mixedWeights(), w.finisher.table()}, Workgroups: w.parts}
	return w.stage.before(kernel, w.unit, w.stage.isInput(), w.write)
}

func (w *wholeWinograd) write(c code, image place, m Memories) {
	mixed, sums := c.stack(terms*w.band*w.depth(), mlir.I16), c.stack(terms*w.band*w.block(), mlir.I32)
	from, to := c.share(w.bands(), c.workgroup(w.parts), w.parts)
	c.between(from, to, func(band value) {
		w.eachSquare(c, band, image, c.start(m.Out), func(i value, in, _ place) { w.mix(c, in, c.stride(mixed, i, w.depth())) })
		c.allBlocks(w.channels, w.block(), func(channel value, count int) {
			w.multiply(c, mixed, w.panelsOf(c, c.start(m.Constants[0]), channel, count), sums)
			table, out := c.stride(c.start(m.Constants[1]), channel, 1), c.stride(c.start(m.Out), channel, 1)
			w.eachSquare(c, band, image, out, func(i value, _, out place) {
				c.allBlocks(count, w.lanes, func(lane value, count int) {
					w.unmix(c, c.stride(c.stride(sums, i, w.block()), lane, 1), c.stride(table, lane, 1), c.stride(out, lane, 1), count)
				})
			})
		})
	})
}

// eachSquare visits a band's. The last along each axis overlaps the one before it.
func (w *wholeWinograd) eachSquare(c code, band value, image, out place, body func(i value, in, out place)) {
	first := c.times(band, w.band)
	c.between(c.index(0), c.atMost(c.less(c.index(w.squares), first), w.band), func(i value) {
		rest, x := c.divide(c.add(first, i), ceilDiv(w.X.Out, side))
		n, y := c.divide(rest, ceilDiv(w.Y.Out, side))
		y, x = c.atMost(c.times(y, side), w.Y.Out-side), c.atMost(c.times(x, side), w.X.Out-side)
		at := func(p place, height, width, channels int) place {
			return c.stride(p, c.add(c.times(c.add(c.times(n, height), y), width), x), channels)
		}
		body(i, at(image, w.stage.height, w.stage.width, w.InChannels), at(out, w.Y.Out, w.X.Out, w.OutChannels))
	})
}

func (c code) less(x, y value) value { return c.Apply("arith.subi", x, y) }

func (c code) fourTimes(x value) value { return c.Apply("arith.shli", x, c.Splat(x, 2)) }

// overPatch applies a step along one axis to each of a patch's columns, and then to each row of the results.
func overPatch(load func(y, x int) value, step func([]value) []value, use func(y int, row []value)) {
	var columns [patch][]value
	for x := range columns {
		for y := range patch {
			columns[x] = append(columns[x], load(y, x))
		}
		columns[x] = step(columns[x])
	}
	for y := range columns[0] {
		var row []value
		for _, column := range columns {
			row = append(row, column[y])
		}
		use(y, step(row))
	}
}

func (w *wholeWinograd) mix(c code, in, mixed place) {
	c.cover(w.InChannels, 2*w.unit.Lanes, func(channel value, lanes int) {
		in, mixed := c.stride(in, channel, 1), c.stride(mixed, channel, 1)
		overPatch(func(y, x int) value {
			return c.Cast("arith.extsi", c.load(in.plus(y*w.stage.row()+x*w.InChannels), lanes), mlir.I16)
		}, func(d []value) []value {
			a, b := c.less(d[4], c.fourTimes(d[2])), c.less(d[3], c.fourTimes(d[1]))
			even, odd := c.less(d[4], d[2]), c.less(d[3], d[1])
			twice := c.add(odd, odd)
			return []value{
				c.add(c.fourTimes(c.less(d[0], d[2])), even), c.add(a, b), c.less(a, b),
				c.add(even, twice), c.less(even, twice), c.less(c.less(d[5], d[3]), c.fourTimes(odd)),
			}
		}, func(y int, row []value) {
			for x, v := range row {
				c.store(v, mixed.plus((y*patch+x)*w.band*w.depth()))
			}
		})
	})
}

// multiply also computes the squares that a last band lacks, from whatever is there.
func (w *wholeWinograd) multiply(c code, mixed place, weights []place, sums place) {
	c.each(terms, func(term value) {
		inputs, sums := c.stride(mixed, term, w.band*w.depth()), c.stride(sums, term, w.band*w.block())
		var squares []place
		var zeros []value
		for i := range w.band {
			squares = append(squares, inputs.plus(i*w.depth()))
			for range weights {
				zeros = append(zeros, c.zeros(w.lanes, mlir.I32))
			}
		}
		steps := []level{{w.Packing.steps(), w.Packing.Step}}
		for i, sum := range w.sum(c, steps, zeros, squares, c.strideAll(weights, term, w.depth()*w.Packing.Panel)) {
			c.store(sum, sums.plus(i/len(weights)*w.block()+i%len(weights)*w.lanes))
		}
	})
}

func (w *wholeWinograd) unmix(c code, sums, table, out place, count int) {
	const ninth = 0x38e38e39 // 9 times it is 1, modulo 2^32
	overPatch(func(y, x int) value {
		return c.load(sums.plus((y*patch+x)*w.band*w.block()), w.lanes)
	}, func(m []value) []value {
		near, nearOdd, far, farOdd := c.add(m[1], m[2]), c.less(m[1], m[2]), c.add(m[3], m[4]), c.less(m[3], m[4])
		twice := c.add(farOdd, farOdd)
		return []value{c.add(c.add(m[0], near), far), c.add(nearOdd, twice), c.add(near, c.fourTimes(far)), c.add(nearOdd, c.fourTimes(c.add(twice, m[5])))}
	}, func(y int, row []value) {
		for x, v := range row {
			v = c.Apply("arith.shrsi", c.Apply("arith.muli", v, c.Splat(v, ninth)), c.Splat(v, 6))
			row[x] = c.add(v, c.load(table, w.lanes))
		}
		w.finish(c, row, table, out.plus(y*w.X.Out*w.OutChannels), count)
	})
}
