package requant

import (
	"math"
	"sort"
)

// Real holds a channel's constants for a form that takes three instructions where vectors have a fused multiply-add:
//
//	x = sum + Start;  roundToEven(fma(float32(x), M, C)), with Below for C if x < Start
//
// A float has 24 bits and the reference's multiplier 31. But the result only has to change at the same 255 sums, and each
// of those leaves the room between two whole numbers, so most channels have such constants.
type Real struct {
	Start       int32
	M, C, Below float32
}

// Reals returns the constants of all channels, or nil if one has none. Below equals C unless signed is set, which a layer
// needs if its clamp lets negative sums through: the reference rounds those the other way.
func Reals(channels []Channel, out Output, signed bool) (all []Real) {
	for _, c := range channels {
		r, ok := c.real(out, signed)
		if !ok {
			return nil
		}
		all = append(all, r)
	}
	return all
}

// A run is neighbouring sums that have one result. Since the form never falls either, it is right if it is at their ends.
type run struct {
	first, last int64
	result      int
}

func (c Channel) runs(low, high int64, out Output) (runs []run) {
	for low <= high {
		result := c.result(low, out)
		count := sort.Search(int(high-low+1), func(i int) bool { return c.result(low+int64(i), out) > result })
		runs, low = append(runs, run{low, low + int64(count) - 1, result}), low+int64(count)
	}
	return runs
}

func (c Channel) real(out Output, signed bool) (Real, bool) {
	if c.Wraps() {
		return Real{}, false
	} else if c.isConstant(out) {
		result := float32(c.result(c.Low, out))
		return Real{C: result, Below: result}, true
	}
	above := c.runs(c.Low, c.High, out)
	// With x near 0 in the middle of the steps, C is small and has bits to spare.
	start, scale := -(above[0].last+above[len(above)-1].first)/2, math.Ldexp(float64(c.Rescale.M), c.Rescale.Shift-31)
	if far := max(-c.Low-start, c.High+start); !fits(far) || float64(far)*scale > 1<<30 {
		return Real{}, false
	}
	below := above
	if signed {
		below, above = c.runs(c.Low, min(c.High, -1), out), c.runs(max(c.Low, 0), c.High, out)
	}
	for _, ulps := range []int{0, 1, -1, 2, -2, 3, -3} {
		r := Real{Start: int32(start), M: math.Float32frombits(uint32(int(math.Float32bits(float32(scale))) + ulps))}
		var fitsAbove, fitsBelow bool
		r.C, fitsAbove = r.term(above, out)
		if r.Below, fitsBelow = r.term(below, out); fitsAbove && fitsBelow {
			return r, true
		}
	}
	return Real{}, false
}

// term looks for a C with which each run gets its result.
func (r Real) term(runs []run, out Output) (float32, bool) {
	product := func(sum int64) float64 { return float64(float32(sum+int64(r.Start))) * float64(r.M) } // exact, in 48 bits
	low, high := -1024.0, 1024.0
	for _, each := range runs {
		if each.result > out.Min {
			low = max(low, float64(each.result)-0.5-product(each.first))
		}
		if each.result < out.Max {
			high = min(high, float64(each.result)+0.5-product(each.last))
		}
	}
	// The processor rounds the exact sum once. That lies between the neighbours of ours, so the worse of those is tried.
	rounded := func(sum int64, term float32, towards int) int {
		return int(math.RoundToEven(float64(float32(math.Nextafter(product(sum)+float64(term), math.Inf(towards))))))
	}
	for _, share := range []float64{0.5, 0.25, 0.75, 0.1, 0.9} {
		term, right := float32(low+(high-low)*share), low < high
		for _, each := range runs {
			right = right && (each.result == out.Min || rounded(each.first, term, -1) >= each.result) &&
				(each.result == out.Max || rounded(each.last, term, 1) <= each.result)
		}
		if right {
			return term, true
		}
	}
	return 0, false
}
