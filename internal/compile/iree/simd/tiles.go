package simd

import (
	"math"

	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// tiling is how a layer's sums are made: in tiles of some rows by some columns of pixels, by a block of channels.
// The last tile along each axis overlaps the one before it, rather than need code of its own.
type tiling struct {
	*filter
	Packing  Packing
	products products
	finisher *finisher

	lanes                  int
	rows, columns, vectors int

	spilled place // a tile's sums, if the layer has a tail

	// In the staged image:
	down, across int     // from an output pixel's inputs to the next one's
	levels       []level // the loops over a pixel's inputs, of which the last has the steps
}

// level is a loop over inputs.
type level struct{ count, stride int }

func newTiling(f *filter, p Packing, e encoding, how products, unit Unit) *tiling {
	return &tiling{filter: f, Packing: p, products: how, finisher: newFinisher(f, p, e, unit), lanes: min(unit.Lanes, p.Panel)}
}

func (t *tiling) block() int { return t.vectors * t.lanes }

// shape picks the tile, of up to so many rows, that takes the fewest cycles.
func (t *tiling) shape(mostRows int, unit Unit) {
	const (
		perTile, perStep = 12, 0.5 // cycles of loops and addresses
		perFetch         = 40      // to fetch a sum's code, which a call runs through once
		mostPixels       = 14
	)
	all, steps, best := ceilDiv(t.channels, t.lanes), float64(t.Packing.Runs*t.Packing.steps()), math.Inf(1)
	for rows := 1; rows <= min(t.Y.Out, mostRows); rows++ {
		for columns := 1; columns <= min(t.X.Out, mostPixels/rows); columns++ {
			pixels, tiles := rows*columns, float64(t.groups*t.Batch*ceilDiv(t.Y.Out, rows)*ceilDiv(t.X.Out, columns))
			cycles := func(vectors int) float64 {
				_, step := t.products.cost(pixels, vectors)
				loading := 0.2 * float64(vectors) // weights that may come from the second cache
				return tiles*(perTile+steps*(step+perStep+loading)+t.finisher.cycles(pixels*vectors)) + perFetch*float64(pixels*vectors)
			}
			for vectors := 1; vectors <= min(all, 8); vectors++ {
				total := float64(all/vectors) * cycles(vectors)
				if all%vectors > 0 {
					total += cycles(all % vectors)
				}
				if registers, _ := t.products.cost(pixels, vectors); registers <= unit.Registers && total < best {
					best, t.rows, t.columns, t.vectors = total, rows, columns, vectors
				}
			}
		}
	}
}

// begin starts a kernel.
func (t *tiling) begin(c code, m Memories) {
	if t.finisher.others = m.Others; t.tail.Nodes != nil {
		t.spilled = c.stack(t.rows*t.columns*t.block(), mlir.F32)
	}
}

// panelsOf finds the first weights of each vector of a block, given the block's first column.
func (t *tiling) panelsOf(c code, weights place, column value, count int) (starts []place) {
	p := t.Packing
	if t.block()%p.Panel == 0 {
		weights = c.stride(weights, column, p.depth())
	}
	for lane := 0; lane < count; lane += t.lanes {
		if t.block()%p.Panel == 0 {
			starts = append(starts, weights.plus(lane/p.Panel*p.Panel*p.depth()+lane%p.Panel*p.Step))
		} else {
			panel, within := c.divide(c.add(column, c.index(lane)), p.Panel)
			starts = append(starts, c.stride(c.stride(weights, panel, p.Panel*p.depth()), within, p.Step))
		}
	}
	return starts
}

// tile computes count channels, given where its first pixel's inputs and outputs start, and its share of the table.
func (t *tiling) tile(c code, in place, weights []place, table, out place, count int) {
	starts := make([]value, len(weights))
	for v := range starts {
		if starts[v] = c.zeros(t.lanes, mlir.F32); t.whole != nil {
			starts[v] = c.load(table.plus(v*t.lanes), t.lanes)
		}
	}
	var pixels []place
	for p := range t.rows * t.columns {
		pixels = append(pixels, in.plus(p/t.columns*t.down+p%t.columns*t.across))
	}
	sums := t.sum(c, t.levels, t.products.begin(c, starts, len(pixels)), pixels, weights)
	t.finish(c, t.products.end(c, sums, len(pixels)), table, out, count)
}

// finish turns a tile's sums into count channels of its pixels.
func (t *tiling) finish(c code, sums []value, table, out place, count int) {
	vectors := ceilDiv(count, t.lanes)
	write := func(sums []value, out place) {
		var results []result
		for i, sum := range sums {
			p, lane := i/vectors, i%vectors*t.lanes
			results = append(results, result{sum, table.plus(lane), out.plus((p/t.columns*t.X.Out+p%t.columns)*t.OutChannels + lane), min(t.lanes, count-lane)})
		}
		t.finisher.write(c, results)
	}
	if t.tail.Nodes == nil {
		write(sums, out)
		return
	}
	// A tail can be long, so it is written once, for one pixel.
	for i, sum := range sums {
		c.store(sum, t.spilled.plus(i*t.lanes))
	}
	c.each(t.rows*t.columns, func(p value) {
		own := make([]value, vectors)
		for v := range own {
			own[v] = c.load(c.stride(t.spilled, p, len(own)*t.lanes).plus(v*t.lanes), sums[v].Lanes())
		}
		y, x := c.divide(p, t.columns)
		write(own, c.stride(c.stride(out, y, t.X.Out*t.OutChannels), x, t.OutChannels))
	})
}

// sum writes the loops over a tile's inputs. Those with little in them are unrolled.
func (t *tiling) sum(c code, levels []level, sums []value, pixels, weights []place) []value {
	const mostUnrolled = 80 // products
	l, span, steps := levels[0], 1, 1
	for _, inner := range levels[1:] {
		steps *= inner.count
	}
	stride := steps * t.Packing.Panel * t.Packing.Step
	body := func(sums []value, pixels, weights []place, _ int) []value {
		return t.sum(c, levels[1:], sums, pixels, weights)
	}
	if len(levels) == 1 {
		span = t.products.span()
		body = func(sums []value, pixels, weights []place, steps int) []value {
			return t.products.step(c, sums, pixels, weights, steps)
		}
	}
	done := 0
	if l.count > span && l.count*steps*len(sums) > mostUnrolled {
		done = l.count / span * span
		sums = c.fold(l.count/span, sums, func(i value, sums []value) []value {
			return body(sums, c.strideAll(pixels, i, span*l.stride), c.strideAll(weights, i, span*stride), span)
		})
	}
	for ; done < l.count; done += span {
		sums = body(sums, plusAll(pixels, done*l.stride), plusAll(weights, done*stride), min(span, l.count-done))
	}
	return sums
}

func (c code) strideAll(places []place, i value, elements int) (moved []place) {
	for n, p := range places {
		if n > 0 && p.at.Name == places[n-1].at.Name {
			p.at = moved[n-1].at
		} else {
			p = c.stride(p, i, elements)
		}
		moved = append(moved, p)
	}
	return moved
}

func plusAll(places []place, n int) (moved []place) {
	for _, p := range places {
		moved = append(moved, p.plus(n))
	}
	return moved
}
