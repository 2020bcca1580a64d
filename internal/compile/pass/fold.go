package pass

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
)

// interval holds every value that something can take.
type interval struct{ lo, hi int64 }

var anyInt8 = interval{math.MinInt8, math.MaxInt8}

func (i interval) constant() bool { return i.lo == i.hi }

func (i interval) clamp(c graph.Clamp) interval {
	limit := func(v int64) int64 { return int64(min(max(float64(v), c.Min), c.Max)) }
	return interval{limit(i.lo), limit(i.hi)}
}

// rescale maps sums to stored values. Multiplier.Apply is monotonic as long as nothing wraps.
func (i interval) rescale(m graph.Multiplier, zero int32) interval {
	if limit := int64(math.MaxInt32-256) >> max(m.Shift, 0); i.lo < -limit || i.hi > limit {
		return anyInt8
	}
	at := func(sum int64) int64 { return min(max(int64(m.Apply(int32(sum))+zero), anyInt8.lo), anyInt8.hi) }
	return interval{at(i.lo), at(i.hi)}
}

// bounds holds an interval for each channel of the tensors about which something is known.
type bounds map[*graph.Tensor][]interval

func (b bounds) of(t *graph.Tensor) []interval {
	if known, ok := b[t]; ok {
		return known
	}
	return slices.Repeat([]interval{anyInt8}, channels(t))
}

// foldConstantChannels finds the channels that have one value whatever the model's input. It zeroes the weights that
// make them and the weights that read them, with biases changed to match, which leaves most such channels unread.
func foldConstantChannels(g *graph.Graph) {
	known := bounds{}
	for _, n := range g.Nodes {
		if f := filterOf(n); f != nil {
			known[n.Outputs[0]] = f.fold(known.of(n.Inputs[0]))
		} else if keepsChannels(n) {
			for _, x := range known.of(n.Inputs[0]) {
				known[n.Outputs[0]] = append(known[n.Outputs[0]], carry(n, x))
			}
		}
	}
}

// carry follows a channel's interval through a node that keepsChannels.
func carry(n *graph.Node, x interval) interval {
	switch op := n.Op.(type) {
	case *graph.Reshape:
		return x
	case *graph.Clip:
		return x.clamp(op.Clamp)
	case *graph.Pool:
		return x.clamp(op.Clamp)
	case *graph.Add:
		return anyInt8.clamp(op.Clamp)
	case *graph.Mean:
		in, out := n.Inputs[0], n.Outputs[0]
		count, zero := int64(in.Shape.Count()/out.Shape.Count()), int64(in.ZeroPoint())
		return interval{count * (x.lo - zero), count * (x.hi - zero)}.rescale(op.Rescale, out.ZeroPoint())
	}
	return anyInt8
}

// fold simplifies the layer for inputs within x, and returns the intervals of its output.
func (f *filter) fold(x []interval) []interval {
	y := make([]interval, f.out)
	for o := range y {
		y[o] = f.output(f.sums(o, x), f.rescale[o])
	}
	if !slices.ContainsFunc(slices.Concat(x, y), interval.constant) {
		return y
	}

	varying := slices.IndexFunc(y, func(i interval) bool { return !i.constant() })
	for o := range y {
		if y[o].constant() {
			f.emit(o, y[o].lo, f.rescale[max(varying, 0)])
		} else {
			f.foldInputs(o, x)
		}
	}
	f.store()
	return y
}

// sums bounds the accumulator of output channel o.
func (f *filter) sums(o int, x []interval) interval {
	zero := int64(f.node.Inputs[0].ZeroPoint())
	sum := interval{int64(f.bias[o]), int64(f.bias[o])}
	f.each(o, func(c int, weight *byte) {
		w := int64(int8(*weight))
		a, b := w*(x[c].lo-zero), w*(x[c].hi-zero)
		lo, hi := min(a, b), max(a, b)
		if f.padded {
			lo, hi = min(lo, 0), max(hi, 0)
		}
		sum = interval{sum.lo + lo, sum.hi + hi}
	})
	return sum
}

func (f *filter) output(sums interval, m graph.Multiplier) interval {
	return sums.rescale(m, f.node.Outputs[0].ZeroPoint()).clamp(f.clamp)
}

// foldInputs moves the constant inputs of output channel o into its bias, which wraps as the accumulator does.
// Beside a border some taps add nothing, so there a constant can go only if it adds nothing anywhere.
func (f *filter) foldInputs(o int, x []interval) {
	zero := int64(f.node.Inputs[0].ZeroPoint())
	f.each(o, func(c int, weight *byte) {
		if x[c].constant() && (!f.padded || x[c].lo == zero) {
			f.bias[o] += int32(int8(*weight)) * int32(x[c].lo-zero)
			*weight = 0
		}
	})
}

// emit makes output channel o give a value with no weights. Such a channel often has an extreme bias and multiplier,
// which would keep the layer from the fastest kernels, so it takes an ordinary multiplier where that can give the value.
func (f *filter) emit(o int, value int64, ordinary graph.Multiplier) {
	scale := math.Ldexp(float64(ordinary.M), ordinary.Shift-31)
	bias := math.Round(float64(value-int64(f.node.Outputs[0].ZeroPoint())) / scale)
	if math.Abs(bias) < 1<<30 && f.output(interval{int64(bias), int64(bias)}, ordinary) == (interval{value, value}) {
		f.bias[o], f.rescale[o] = int32(bias), ordinary
		f.each(o, func(_ int, weight *byte) { *weight = 0 })
	}
}
