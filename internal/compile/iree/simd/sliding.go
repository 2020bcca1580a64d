package simd

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// sliding is a depthwise layer of floats, which has so little arithmetic that a copy of its input would double its time.
// It reads the input where it lies, and loads each vector once for all the pixels of a tile whose windows hold it.
//
//	for each row, each tile along it, and each vector of channels:
//		for each row of the filter that lies inside the image:
//			for each column that the tile reads: its pixels' sums += input x their taps
//
// A tile at an edge has code of its own, which leaves out the columns beyond it.
type sliding struct {
	*tiling
	unit  Unit
	spans []span
}

// span is tiles side by side, from some pixel on, which share their code.
type span struct{ first, tiles int }

// newSliding returns nil for integers, and where taps or edges are too many.
func newSliding(f *filter, unit Unit) *sliding {
	const mostTaps, mostPixels, mostSpans = 7, 14, 4
	if f.whole != nil || f.X.Taps > mostTaps {
		return nil
	}
	s := &sliding{tiling: newTiling(f, f.packing(), encoding{element: mlir.F32}, nil, unit), unit: unit}
	tiles := ceilDiv(f.X.Out, min(mostPixels, unit.Registers-2*f.X.Taps+2))
	s.rows, s.columns, s.vectors = 1, ceilDiv(f.X.Out, tiles), 1
	for tile := range tiles {
		first := min(tile*s.columns, f.X.Out-s.columns)
		if last := len(s.spans) - 1; last >= 0 && s.isInside(first) && s.isInside(s.spans[last].first) && first == tile*s.columns {
			s.spans[last].tiles++
		} else {
			s.spans = append(s.spans, span{first, 1})
		}
	}
	if len(s.spans) > mostSpans {
		return nil
	}
	return s
}

func (s *sliding) isInside(first int) bool {
	return s.X.Start(first) >= 0 && s.X.Start(first+s.columns-1)+s.X.Span() <= s.X.In
}

func (s *sliding) dispatches() []Dispatch {
	parts := min(s.threads(4), s.Batch*s.Y.Out)
	return []Dispatch{{
		Constants: []Constant{s.pack(s.Packing, inOrder), s.finisher.table()}, Others: s.tail.Others, Workgroups: parts,
		Write: func(b *mlir.Builder, m Memories) {
			c := code{b, s.unit}
			s.begin(c, m)
			from, to := c.share(s.Batch*s.Y.Out, c.workgroup(parts), parts)
			c.between(from, to, func(row value) { s.row(c, m, row) })
		},
	}}
}

func (s *sliding) row(c code, m Memories, row value) {
	image, y := c.divide(row, s.Y.Out)
	top := c.add(c.times(y, s.Y.Stride), c.index(-s.Y.Pad))
	tapsBefore := func(limit int) value { // as layer.Axis.Inside has it
		distance := c.Apply("arith.maxsi", c.Apply("arith.subi", c.index(limit+s.Y.Dilation-1), top), c.index(0))
		return c.atMost(c.Apply("arith.divui", distance, c.index(s.Y.Dilation)), s.Y.Taps)
	}
	firstTap, endTap := tapsBefore(0), tapsBefore(s.Y.In)
	in, out := c.stride(c.stride(c.start(m.In), image, s.ImageSize()), top, s.RowSize()), c.stride(c.start(m.Out), row, s.X.Out*s.OutChannels)
	for _, along := range s.spans {
		c.each(along.tiles, func(tile value) {
			in, out := c.stride(in, tile, s.columns*s.X.Stride*s.InChannels), c.stride(out, tile, s.columns*s.OutChannels).plus(along.first*s.OutChannels)
			c.allBlocks(s.channels, s.lanes, func(channel value, count int) {
				in, weights, sums := c.stride(in, channel, 1), s.panelsOf(c, c.start(m.Constants[0]), channel, count)[0], make([]value, s.columns)
				for p := range sums {
					sums[p] = c.zeros(count, mlir.F32)
				}
				sums = c.Loop(firstTap, endTap, 1, sums, func(tap value, sums []value) []value {
					return s.slide(c, sums, along.first, c.stride(in, tap, s.Y.Dilation*s.RowSize()), c.stride(weights, tap, s.X.Taps*s.Packing.Panel))
				})
				s.finish(c, sums, c.stride(c.start(m.Constants[1]), channel, 1), c.stride(out, channel, 1), count)
			})
		})
	}
}

// slide adds one row of the filter to the sums of a tile that starts at some pixel.
func (s *sliding) slide(c code, before []value, first int, row, weights place) []value {
	sums, lanes, taps := slices.Clone(before), before[0].Lanes(), make([]value, s.X.Taps)
	for tap := range taps {
		taps[tap] = c.load(weights.plus(tap*s.Packing.Panel), lanes)
	}
	inputs := map[int]value{}
	for p := range sums {
		for tap, end := s.X.Inside(first + p); tap < end; tap++ {
			column := s.X.Start(first+p) + tap*s.X.Dilation
			if inputs[column].Name == "" {
				inputs[column] = c.load(row.plus(column*s.InChannels), lanes)
			}
			sums[p] = c.Apply("vector.fma", inputs[column], taps[tap], sums[p])
		}
	}
	return sums
}
