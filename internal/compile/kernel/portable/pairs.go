package portable

import (
	"cmp"
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/nest"
	"github.com/ireego/ireego/internal/target"
)

// A dense layer uses each weight once, so blocks save it no loads. Instead it loads four weights as a word and gives two
// channels a half each of one multiply. A half holds the sum of a run of products if their weights' magnitudes add up
// to runLimit at most. The few weights that break the limit are taken out, and listed after the block as outliers.
const (
	runLength      = 8
	runLimit       = 255
	pairedChannels = 12 // in a block

	// An outlier costs as much as this many weights save.
	outlierCost = 24
)

// pairs is the kernel that does so.
type pairs struct {
	*nest.Blocks
	weights  [][]int16 // with 0 for each outlier
	outliers [][]int   // of each channel, the items that have one
}

// paired returns nil if the layer is better off with one multiply for each product.
func paired(l *nest.Int8, c target.Codegen) *kernel.Choice {
	if l.Pixels() > 1 || l.Groups > 1 || l.In.Flipped || l.OutChannels < 4 || l.Depth() < runLength || l.Depth() > math.MaxUint16 {
		return nil
	}
	p := pairs{Blocks: &nest.Blocks{Nest: nest.New(l.Layer, l.PlainStage(1, c)), Channels: min(l.OutChannels&^3, pairedChannels)}}
	for _, weights := range l.Filter.Weights {
		kept, outliers := withinLimit(weights)
		p.weights, p.outliers = append(p.weights, kept), append(p.outliers, outliers)
	}
	p.Trailer = func(first int) (list []byte) {
		for c, items := range p.outliers[first:][:p.Channels] {
			for _, k := range items {
				list = append(list, byte(k), byte(k>>8), byte(c), l.Weight(first+c, k))
			}
		}
		return append(list, 0, 0, 0, 0)
	}
	for first := range l.OutChannels - p.Channels + 1 {
		if len(slices.Concat(p.outliers[first:][:p.Channels]...))*outlierCost > p.Channels*l.Depth() {
			return nil
		}
	}

	p.AddPlainCopy(c)
	reason := AddFinish(&p.Source, l, c)
	p.Add(templates, "pairs", map[string]int{"Pairs": p.Channels / 2, "Depth": l.Depth(), "Run": runLength, "Runs": (l.Depth() + runLength - 1) / runLength})
	weight := func(o, k int) []byte { return []byte{byte(p.weights[o][k] + 128)} }
	return &kernel.Choice{Kernel: p.Kernel("portable paired", Constants(l, int(l.In.ZeroPoint())), weight), Reason: reason}
}

// withinLimit takes the largest weights out of each run until it is within the limit.
func withinLimit(weights []int16) (kept []int16, outliers []int) {
	magnitude := func(w int16) int16 { return max(w, -w) }
	kept = slices.Clone(weights)
	for first := 0; first < len(kept); first += runLength {
		run, total := kept[first:min(first+runLength, len(kept))], int16(0)
		for _, w := range run {
			total += magnitude(w)
		}
		for total > runLimit {
			largest := slices.Index(run, slices.MaxFunc(run, func(a, b int16) int { return cmp.Compare(magnitude(a), magnitude(b)) }))
			total -= magnitude(run[largest])
			run[largest], outliers = 0, append(outliers, first+largest)
		}
	}
	return kept, outliers
}
