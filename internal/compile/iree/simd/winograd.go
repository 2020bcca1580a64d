package simd

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// winograd is a 3x3 convolution of floats by Winograd's F(2x2, 3x3), which makes a square of four pixels with 16
// products for each pair of channels, not 36. Along one axis, inputs d and weights g give two outputs so:
//
//	m0 = (d0 - d2) g0                m2 = (d2 - d1) (g0 - g1 + g2)       y0 = m0 + (m1 + m2)/2
//	m1 = (d1 + d2) (g0 + g1 + g2)    m3 = (d1 - d3) g2                   y1 = (m1 - m2)/2 - m3
//
// Along both there are 16 such terms, and the sum of each over the input's channels is a product of matrices.
//
//	for each band of squares:
//		mix its inputs
//		for each block of output channels:
//			for each row of four terms, and each chunk of input channels:
//				mix those weights, and add the band's products with them to the sums
//			unmix the sums
//
// Weights that were mixed beforehand would take 16/9 of the room, and of the time to fetch, which bounds deep layers.
// An output depends only on its own window, as it does otherwise, but an infinity there can give a NaN.
type winograd struct {
	*tiling
	unit Unit

	down, across, squares int // in an image, and in all
	pixels, band          int // squares in a tile, and in a band
	chunk                 int
}

// The sums of a band, and a chunk's mixed weights, are on the stack, of which IREE's own workers have 128 KiB.
const (
	mostSums  = 16 << 10
	mostChunk = 32
)

// hasWinogradWindow reports whether a layer has the shape that both forms take.
func (f *filter) hasWinogradWindow() bool {
	suits := func(a layer.Axis) bool { return a.Taps == 3 && a.Stride == 1 && a.Dilation == 1 && a.Out >= 4 }
	return f.Groups == 1 && suits(f.Y) && suits(f.X)
}

func (f *filter) suitsWinograd() bool {
	return f.whole == nil && f.hasWinogradWindow() && f.Batch*f.Pixels() >= 36 &&
		f.InChannels%16 == 0 && min(f.InChannels, f.OutChannels) >= 32
}

func newWinograd(f *filter, unit Unit) *winograd {
	w := &winograd{tiling: newTiling(f, f.packing(), encoding{element: mlir.F32}, lanewise{}, unit), unit: unit}
	w.down, w.across, w.chunk = ceilDiv(f.Y.Out, 2), ceilDiv(f.X.Out, 2), layer.GCD(f.InChannels, mostChunk)
	w.squares, w.vectors = f.Batch*w.down*w.across, max(2, 16/w.lanes)

	const mixing = 25 // cycles for a vector of weights
	best := math.Inf(1)
	for pixels := 1; pixels <= 14; pixels++ {
		registers, step := w.products.cost(pixels, w.vectors)
		for band := pixels; registers <= unit.Registers && 16*band*w.block() <= mostSums; band += pixels {
			cycles := float64(ceilDiv(w.squares, band)) * (float64(16*band/pixels)*(step+0.5) + float64(mixing*w.vectors))
			if cycles < best {
				best, w.pixels, w.band = cycles, pixels, band
			}
		}
	}
	return w
}

func (w *winograd) bands() int  { return ceilDiv(w.squares, w.band) }
func (w *winograd) blocks() int { return ceilDiv(w.channels, w.block()) }
func (w *winograd) chunks() int { return w.InChannels / w.chunk }

// A band's mixed inputs lie as they are read: by row of terms, chunk, term, square and channel.
// A line between terms keeps them to different sets of the cache.
func (w *winograd) term() int  { return w.band*w.chunk + 16 }
func (w *winograd) mixed() int { return w.chunks() * 16 * w.term() }

// sharesInputs reports whether all the mixed inputs fit a second cache. Workgroups then divide the blocks, and otherwise the bands.
func (w *winograd) sharesInputs() bool { return w.bands() == 1 || w.bands()*w.mixed() <= 1<<18 }

func (w *winograd) dispatches() []Dispatch {
	kernel := Dispatch{Constants: []Constant{w.pack(w.Packing, inOrder), w.finisher.table()}, Others: w.tail.Others}
	if w.sharesInputs() {
		kernel.Workgroups = min(w.threads(0.5), w.blocks())
		kernel.Write = func(b *mlir.Builder, m Memories) { w.byBlocks(w.newWriter(b, m), kernel.Workgroups) }
		return []Dispatch{{Result: Buffer{mlir.F32, w.bands() * w.mixed()}, Workgroups: w.bands(), Write: func(b *mlir.Builder, m Memories) {
			c := code{b, w.unit}
			band := c.workgroup(w.bands())
			w.mixInputs(c, c.start(m.In), band, c.stride(c.start(m.Out), band, w.mixed()))
		}}, kernel}
	}
	// A workgroup's scratch comes cold, so each is to use it more than once.
	kernel.Workgroups = min(w.threads(0.5), max(w.bands()/3, 2), 16)
	kernel.Scratch = Buffer{mlir.F32, kernel.Workgroups * w.mixed()}
	kernel.Write = func(b *mlir.Builder, m Memories) { w.byBands(w.newWriter(b, m), m.Scratch, kernel.Workgroups) }
	return []Dispatch{kernel}
}

// winogradWriter has a kernel's memories.
type winogradWriter struct {
	code
	in, weights, table, out place
	factors, sums           place // mixed weights, by term of a row, channel and column; sums, by term, square and column
}

func (w *winograd) newWriter(b *mlir.Builder, m Memories) winogradWriter {
	c := code{b, w.unit}
	w.finisher.others = m.Others
	return winogradWriter{c, c.start(m.In), c.start(m.Constants[0]), c.start(m.Constants[1]), c.start(m.Out), c.stack(4*w.chunk*w.block(), mlir.F32), c.stack(16*w.band*w.block(), mlir.F32)}
}

func (w *winograd) byBlocks(c winogradWriter, parts int) {
	from, to := c.share(w.blocks(), c.workgroup(parts), parts)
	c.blocks(w.channels, w.block(), from, to, func(channel value, count int) {
		c.each(w.bands(), func(band value) { w.convolve(c, c.stride(c.in, band, w.mixed()), band, channel, count) })
	})
}

func (w *winograd) byBands(c winogradWriter, scratch value, parts int) {
	part := c.workgroup(parts)
	mixed := c.stride(c.start(scratch), part, w.mixed())
	from, to := c.share(w.bands(), part, parts)
	c.between(from, to, func(band value) {
		w.mixInputs(c.code, c.in, band, mixed)
		c.allBlocks(w.channels, w.block(), func(channel value, count int) { w.convolve(c, mixed, band, channel, count) })
	})
}

// eachSquare visits a band. The last one repeats its last square.
func (w *winograd) eachSquare(c code, band value, body func(i, image, y, x value)) {
	c.each(w.band, func(i value) {
		row, x := c.divide(c.atMost(c.add(c.times(band, w.band), i), w.squares-1), w.across)
		image, y := c.divide(row, w.down)
		body(i, image, c.times(y, 2), c.times(x, 2))
	})
}

// bothWays applies a function of a line to the rows of a square of values, and then to its columns.
func bothWays(square []value, side int, f func(line []value) []value) []value {
	for range 2 {
		var lines [][]value
		for line := range slices.Chunk(square, side) {
			lines = append(lines, f(line))
		}
		square = nil
		for i := range lines[0] {
			for _, line := range lines {
				square = append(square, line[i])
			}
		}
	}
	return square
}

func (c code) sum(x, y value) value        { return c.Apply("arith.addf", x, y) }
func (c code) difference(x, y value) value { return c.Apply("arith.subf", x, y) }

// around gives the four places along an axis that a square reads, and masks that clear those outside the image.
func (w *winograd) around(c code, a layer.Axis, first value) (places, masks []value) {
	for tap := range 4 {
		at := c.add(first, c.index(tap-a.Pad))
		places = append(places, c.atMost(at, a.In-1))
		masks = append(masks, c.Broadcast(c.Cast("arith.extsi", c.below(at, a.In), mlir.I32), w.lanes))
	}
	return places, masks
}

func (w *winograd) mixInputs(c code, image place, band value, mixed place) {
	w.eachSquare(c, band, func(i, n, y, x value) {
		rows, rowMasks := w.around(c, w.Y, y)
		columns, columnMasks := w.around(c, w.X, x)
		c.each(w.InChannels/w.lanes, func(vector value) {
			chunk, lane := c.divide(c.times(vector, w.lanes), w.chunk)
			from, to := c.stride(c.stride(image, n, w.ImageSize()), vector, w.lanes), c.stride(c.stride(c.stride(mixed, chunk, 4*w.term()), i, w.chunk), lane, 1)
			var square []value
			for tap := range 16 {
				bits := c.Bitcast(c.load(c.stride(c.stride(from, rows[tap/4], w.RowSize()), columns[tap%4], w.InChannels), w.lanes), mlir.I32)
				square = append(square, c.Bitcast(c.Apply("arith.andi", c.Apply("arith.andi", bits, rowMasks[tap/4]), columnMasks[tap%4]), mlir.F32))
			}
			for term, x := range bothWays(square, 4, func(d []value) []value {
				return []value{c.difference(d[0], d[2]), c.sum(d[1], d[2]), c.difference(d[2], d[1]), c.difference(d[1], d[3])}
			}) {
				c.store(x, to.plus((term/4*4*w.chunks()+term%4)*w.term()))
			}
		})
	})
}

// convolve computes a block of a band.
func (w *winograd) convolve(c winogradWriter, mixed place, band, channel value, count int) {
	weights, terms := w.panelsOf(c.code, c.weights, channel, count), w.band*w.block()
	c.each(4, func(row value) {
		sums := c.stride(c.sums, row, 4*terms)
		c.cover(4*terms, w.block(), func(i value, lanes int) { c.store(c.zeros(lanes, mlir.F32), c.stride(sums, i, 1)) })
		c.each(w.chunks(), func(chunk value) {
			w.mixWeights(c, c.strideAll(weights, chunk, w.chunk*w.Packing.Panel), row)
			c.each(4, func(column value) {
				turn := c.add(c.times(c.add(c.times(row, w.chunks()), chunk), 4), column)
				next := c.stride(weights[0].plus(w.block()*w.Packing.depth()), c.add(c.times(band, 16*w.chunks()), turn), w.band/w.pixels*w.chunk*w.fetched())
				w.multiply(c.code, c.stride(mixed, turn, w.term()), c.stride(c.factors, column, w.chunk*w.block()), c.stride(sums, column, terms), next, len(weights))
			})
		})
	})
	w.unmix(c, band, channel, count)
}

// fetched is how many of the next block's weights each step asks for, so that all have come when this one ends.
func (w *winograd) fetched() int {
	const cached = 1 << 17 // weights
	if w.Packing.Count() <= cached || !w.sharesInputs() {
		return 0
	}
	return ceilDiv(9*w.block(), 16*w.bands()*w.band/w.pixels)
}

// mixWeights makes the factors of one row of terms.
func (w *winograd) mixWeights(c winogradWriter, weights []place, row value) {
	tap := w.InChannels * w.Packing.Panel
	mix := func(line func(p place) value) {
		c.each(w.chunk, func(depth value) {
			for v, p := range c.strideAll(weights, depth, w.Packing.Panel) {
				g0, g1, g2 := line(p), line(p.plus(tap)), line(p.plus(2*tap))
				ends := c.sum(g0, g2)
				for term, x := range []value{g0, c.sum(ends, g1), c.difference(ends, g1), g2} {
					c.store(x, c.stride(c.factors, depth, w.block()).plus(term*w.chunk*w.block()+v*w.lanes))
				}
			}
		})
	}
	c.If(c.below(c.add(row, c.index(-1)), 2), func() {
		sign := c.Broadcast(c.Select(c.below(row, 2), c.real(1), c.real(-1)), w.lanes)
		mix(func(p place) value {
			return c.Apply("vector.fma", c.load(p.plus(3*tap), w.lanes), sign, c.sum(c.load(p, w.lanes), c.load(p.plus(6*tap), w.lanes)))
		})
	}, func() {
		mix(func(p place) value { return c.load(c.stride(p, row, 2*tap), w.lanes) }) // rows 0 and 3 are the filter's 0 and 2
	})
}

func (c code) real(x float32) value { return c.Constant(mlir.F32, int64(math.Float32bits(x))) }

// multiply adds one term of a chunk to a band's sums.
func (w *winograd) multiply(c code, inputs, factors, sums, next place, vectors int) {
	c.each(w.band/w.pixels, func(tile value) {
		inputs, sums := c.stride(inputs, tile, w.pixels*w.chunk), c.stride(sums, tile, w.pixels*w.block())
		var pixels, weights, places []place
		var running []value
		for i := range w.pixels * vectors {
			places = append(places, sums.plus(i/vectors*w.block()+i%vectors*w.lanes))
			running = append(running, c.load(places[i], w.lanes))
		}
		for p := range w.pixels {
			pixels = append(pixels, inputs.plus(p*w.chunk))
		}
		for v := range vectors {
			weights = append(weights, factors.plus(v*w.lanes))
		}
		for i, sum := range c.fold(w.chunk, running, func(depth value, running []value) []value {
			for line := 0; line < w.fetched(); line += 16 {
				c.prefetch(c.stride(c.stride(next, tile, w.chunk*w.fetched()), depth, w.fetched()).plus(line))
			}
			return w.products.step(c, running, c.strideAll(pixels, depth, 1), c.strideAll(weights, depth, w.block()), 1)
		}) {
			c.store(sum, places[i])
		}
	})
}

func (w *winograd) unmix(c winogradWriter, band, channel value, count int) {
	w.eachSquare(c.code, band, func(i, n, y, x value) {
		c.allBlocks(count, w.lanes, func(lane value, count int) {
			var square []value
			for term := range 16 {
				square = append(square, c.load(c.stride(c.stride(c.sums, i, w.block()), lane, 1).plus(term*w.band*w.block()), w.lanes))
			}
			half, column := c.Broadcast(c.real(0.5), w.lanes), c.add(channel, lane)
			var results []result
			// A pixel past the image's edge goes where its neighbour will, and so goes first.
			for pixel, sum := range slices.Backward(bothWays(square, 4, func(m []value) []value {
				return []value{c.Apply("vector.fma", c.sum(m[1], m[2]), half, m[0]), c.Apply("vector.fma", c.difference(m[1], m[2]), half, c.Apply("arith.negf", m[3]))}
			})) {
				y, x := c.atMost(c.add(y, c.index(pixel/2)), w.Y.Out-1), c.atMost(c.add(x, c.index(pixel%2)), w.X.Out-1)
				out := c.stride(c.stride(c.stride(c.out, n, w.Pixels()*w.OutChannels), y, w.X.Out*w.OutChannels), x, w.OutChannels)
				results = append(results, result{sum, c.stride(c.table, column, 1), c.stride(out, column, 1), count})
			}
			w.finisher.write(c.code, results)
		})
	})
}
