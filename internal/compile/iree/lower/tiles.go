package lower

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/tensor"
)

// dispatch writes a kernel whose body sees the operands, and then the result, as flat memory, and calls it.
func (f *function) dispatch(result value, workgroups int, operands []value, body func(b *builder, memories []value)) value {
	b := &builder{depth: 2}
	var bindings, memories []value
	for _, t := range append(slices.Clone(operands), result) {
		binding, memory := b.bind(t)
		bindings, memories = append(bindings, binding), append(memories, memory)
	}
	body(b, memories)
	return f.call(b, bindings, workgroups, operands, result)
}

// tiled computes a layer with vectors.
func (f *function) tiled(t *tiling) value {
	operands := []value{f.stage(t), f.data(t.packWeights()), f.data(t.packChannels())}
	return f.dispatch(f.tensor(t.Out.Shape, elementType(t.Out.Type)), t.threads, operands, func(b *builder, m []value) {
		k := &tiles{builder: b, tiling: t, image: m[0], weights: m[1], table: m[2], out: m[3]}
		b.each(t.groups, func(group value) {
			b.blocks(t.channels, t.vectors*t.lanes, func(first value, count int) { k.block(group, first, count) })
		})
	})
}

// stage returns the staged image.
func (f *function) stage(t *tiling) value {
	element, in := i16, f.value(t.In.Tensor)
	if t.filter == nil {
		if element = f32; !t.Padded() && (!t.depthwise || t.channels == t.padded()) {
			return in
		}
	}
	// The last step or vector may reach past the end, for values that count for nothing.
	size, lanes := t.Batch*t.height*t.width*t.InChannels, simd.UnitOf(f.options.Codegen).Lanes
	return f.dispatch(f.tensor(tensor.Shape{size + t.lanes}, element), 1, []value{in}, func(b *builder, m []value) {
		convert := func(from, to value, count int) {
			b.blocks(count, 2*lanes, func(i value, lanes int) {
				x := b.load(m[0], b.apply("arith.addi", from, i), lanes)
				if t.filter != nil {
					x = b.recast("arith.extsi", x, i16)
					x = b.lanewise("arith.subi", x, b.splat(x, int64(t.In.ZeroPoint())))
				}
				b.store(x, lanes, m[1], b.apply("arith.addi", to, i))
			})
		}
		if !t.Padded() {
			convert(b.index(0), b.index(0), size)
			return
		}
		b.blocks(size, 2*lanes, func(i value, lanes int) { b.store(b.broadcast(b.constant(element, 0), lanes), lanes, m[1], i) })
		row := t.width * t.InChannels
		b.each(t.Batch, func(image value) {
			from, to := b.offset(b.index(0), image, t.ImageSize()), b.offset(b.index(t.Y.Pad*row+t.X.Pad*t.InChannels), image, t.height*row)
			b.each(t.Y.In, func(y value) { convert(b.offset(from, y, t.RowSize()), b.offset(to, y, row), t.RowSize()) })
		})
	})
}

// tiles writes the kernel of a tiling.
type tiles struct {
	*builder
	*tiling
	image, weights, table, out value
}

// block computes some channels of a group, for this workgroup's share of the pixels. Their weights stay in the cache.
func (k *tiles) block(group, first value, count int) {
	from, to := k.index(0), k.index(k.tiles())
	if k.threads > 1 {
		id := k.define(k.scalar(index), "stream.dispatch.workgroup.id[0] : index")
		bound := func(id value) value { return k.apply("arith.divui", k.apply("arith.muli", id, to), k.index(k.threads)) }
		from, to = bound(id), bound(k.plus(id, 1))
	}
	column, channel := k.offset(first, group, k.padded()), k.offset(first, group, k.channels)
	inChannel := k.offset(k.index(0), group, k.InChannels/k.groups)
	if k.depthwise {
		inChannel = first
	}
	vectors, last := ceilDiv(count, k.lanes), k.index(k.Batch*k.Pixels()-k.pixels)
	k.loop(from, to, 1, nil, func(tile value, _ []value) []value {
		// The last tile overlaps the one before it, rather than need code of its own.
		pixel := k.apply("arith.minui", k.offset(k.index(0), tile, k.pixels), last)
		sums := k.accumulate(k.corners(pixel, inChannel), k.offset(k.index(0), column, k.packedDepth()), vectors)
		at := k.offset(channel, pixel, k.OutChannels)
		for i, sum := range sums {
			p, lane := i%k.pixels, i/k.pixels*k.lanes
			k.store(k.finish(sum, k.plus(column, lane)), min(k.lanes, count-lane), k.out, k.plus(at, p*k.OutChannels+lane))
		}
		return nil
	})
}

// corners finds where the window of each of a tile's pixels starts in the staged image.
func (k *tiles) corners(first, channel value) []value {
	corners := make([]value, k.pixels)
	for p := range corners {
		corners[p] = channel
		rest, strides := k.plus(first, p), []int{k.X.Stride, k.Y.Stride * k.width, k.height * k.width}
		for axis, size := range []int{k.X.Out, k.Y.Out, k.Batch} {
			position := rest
			if size == 1 {
				continue
			} else if axis == 0 && k.Y.Out*k.Batch > 1 || axis == 1 && k.Batch > 1 {
				position, rest = k.apply("arith.remui", rest, k.index(size)), k.apply("arith.divui", rest, k.index(size))
			}
			corners[p] = k.offset(corners[p], position, strides[axis]*k.InChannels)
		}
	}
	return corners
}

// accumulate returns the sums of a tile, by vector and then by pixel.
func (k *tiles) accumulate(corners []value, weights value, vectors int) []value {
	zero, lanes := k.broadcast(k.constant(k.table.element, 0), k.lanes), k.step*k.lanes
	step := func(tap, weights value, sums []value) []value {
		sums = slices.Clone(sums)
		factors := make([]value, vectors)
		for v := range factors {
			factors[v] = k.load(k.weights, k.plus(weights, v*lanes), lanes)
		}
		for p, corner := range corners {
			at := k.apply("arith.addi", corner, tap)
			var x value
			for v, w := range factors {
				if k.depthwise {
					x = k.load(k.image, k.plus(at, v*lanes), lanes)
				} else if v == 0 {
					x = k.loadRepeated(k.image, at, k.step, k.lanes)
				}
				sums[v*k.pixels+p] = k.multiplyAdd(sums[v*k.pixels+p], x, w)
			}
		}
		return sums
	}
	return k.repeat(k.Y.Taps, slices.Repeat([]value{zero}, vectors*k.pixels), func(y value, sums []value) []value {
		return k.repeat(k.runs, sums, func(run value, sums []value) []value {
			tap := k.offset(k.offset(k.index(0), y, k.Y.Dilation*k.width*k.InChannels), run, k.X.Dilation*k.InChannels)
			weights := k.offset(weights, k.offset(run, y, k.runs), k.steps()*vectors*lanes)
			return k.repeat(k.steps(), sums, func(i value, sums []value) []value {
				return step(k.offset(tap, i, k.step), k.offset(weights, i, vectors*lanes), sums)
			})
		})
	})
}

// finish turns sums into the elements of the output.
func (k *tiles) finish(x, column value) value {
	row := func(row int) value { return k.load(k.table, k.plus(column, row*k.groups*k.padded()), k.lanes) }
	bits := func(limit float64) int64 { return int64(limit) }
	if k.filter == nil {
		x, bits = k.lanewise("arith.addf", x, row(biasRow)), func(limit float64) int64 { return int64(math.Float32bits(float32(limit))) }
	} else {
		x = k.lanewise("arith.addi", x, row(biasRow))
		if slices.ContainsFunc(k.Rescale, func(m graph.Multiplier) bool { return m.Shift > 0 }) {
			x = k.lanewise("arith.shli", x, row(leftShiftRow))
		}
		x = k.lanewise("arith.addi", k.rescale(x, row(multiplierRow), row(rightShiftRow)), k.splat(x, int64(k.Out.ZeroPoint())))
	}
	low, high := k.splat(x, bits(k.Clamp.Min)), k.splat(x, bits(k.Clamp.Max))
	x = k.choose(x, low, low, x)
	return k.recast("arith.trunci", k.choose(high, x, high, x), k.out.element)
}
