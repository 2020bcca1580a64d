// Package requant finds short instruction sequences that turn sums into int8 outputs, and proves at compile time that
// they equal the reference arithmetic for every value that the layer can reach.
package requant

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
)

// Channel is one output channel, whose sums lie from Low to High.
type Channel struct {
	Rescale   graph.Multiplier
	Low, High int64
}

// Output is how results are stored. The forms here compute a result less Base, and leave the clamp to their user.
type Output struct {
	ZeroPoint int
	Min, Max  int
	Base      int
}

// Scaling holds the constants of one form for all of a layer's channels.
// A kernel accumulates acc = Gain*sum + Start, wrapping at 32 bits, and then computes one of
//
//	linear:  (acc*M >> 32 + C) >> Scaling.Shift
//	exact:   x = 2*acc/Gain;  ((x*M + 2^31) >> 32 + C + x>>31) >> Constants.Shift
//
// No step of either overflows 32 bits, except in a channel whose M is 0.
type Scaling struct {
	Gain     int // 1 or 256
	Linear   bool
	Shift    int
	Shared   bool // all channels have the same Constants
	Channels []Constants
}

// Constants are the numbers of a Scaling that belong to one channel.
type Constants struct {
	Start, M, C, Shift int32

	play play // of the linear form
}

// maxShift leaves room in 32 bits for any output, shifted left, beside the high half of a product.
const maxShift = 21

// Find returns the linear form if it can be proved for every channel, or else the exact one.
// It fails if Gain*sum may overflow, or where a rescale of a half or more rules out the exact form.
func Find(channels []Channel, out Output, gain int) (Scaling, bool) {
	for _, c := range channels {
		if c.Wraps() {
			return Scaling{}, false
		}
	}
	if all, ok := merge(channels); ok {
		if s, ok := find([]Channel{all}, out, gain); ok {
			s.Shared, s.Channels = true, slices.Repeat(s.Channels, len(channels))
			return s, true
		}
	}
	return find(channels, out, gain)
}

// Exact returns the exact form's constants for a Gain of 1, or nil where Find would not get that form.
func Exact(channels []Channel, out Output) []Constants {
	if slices.ContainsFunc(channels, Channel.Wraps) {
		return nil
	}
	s, _ := exact(channels, out, 1)
	return s.Channels
}

// merge gives one channel that reaches all of the channels' sums, if they have one multiplier.
func merge(channels []Channel) (Channel, bool) {
	all := channels[0]
	for _, c := range channels {
		if c.Rescale != all.Rescale {
			return Channel{}, false
		}
		all.Low, all.High = min(all.Low, c.Low), max(all.High, c.High)
	}
	return all, true
}

func find(channels []Channel, out Output, gain int) (Scaling, bool) {
	if s, ok := linear(channels, out, gain); ok {
		return s, true
	}
	return exact(channels, out, gain)
}

// Wraps reports whether a sum may overflow in the reference arithmetic itself.
func (c Channel) Wraps() bool {
	left := max(c.Rescale.Shift, 0)
	return left > 31 || c.Low < math.MinInt32>>left || c.High > math.MaxInt32>>left
}

// result is the reference arithmetic. It never falls as the sum rises.
func (c Channel) result(sum int64, out Output) int {
	return min(max(int(c.Rescale.Apply(int32(sum)))+out.ZeroPoint, out.Min), out.Max)
}

func (c Channel) isConstant(out Output) bool { return c.result(c.Low, out) == c.result(c.High, out) }

// exact is the reference arithmetic, rearranged: the second rounding's half and the zero point are both part of C.
func exact(channels []Channel, out Output, gain int) (Scaling, bool) {
	s := Scaling{Gain: gain}
	for _, c := range channels {
		if c.isConstant(out) {
			s.Channels = append(s.Channels, Constants{C: int32(2*(c.result(c.Low, out)-out.Base) + 1), Shift: 1})
			continue
		}
		right, headroom := -c.Rescale.Shift, int64(max(gain, 2))
		if right < 1 || right > maxShift || !fits(c.Low*headroom) || !fits(c.High*headroom) {
			return Scaling{}, false
		}
		offset := 1<<(right-1) + (out.ZeroPoint-out.Base)<<right
		s.Channels = append(s.Channels, Constants{M: c.Rescale.M, C: int32(offset), Shift: int32(right)})
	}
	return s, true
}

func fits(v int64) bool { return v == int64(int32(v)) }
