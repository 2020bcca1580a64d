package requant_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/backend/requant"
	"github.com/ireego/ireego/internal/compile/graph"
)

func clamp(value int32, out requant.Output) int { return min(max(int(value), out.Min), out.Max) }

// compute does in 32 bits what a kernel does with a Scaling.
func compute(s requant.Scaling, channel int, sum int64, out requant.Output) int {
	c := s.Channels[channel]
	acc := int32(s.Gain)*int32(sum) + c.Start
	if s.Linear {
		return clamp((int32(int64(acc)*int64(c.M)>>32)+c.C)>>s.Shift+int32(out.Base), out)
	}
	x := acc << 1
	if s.Gain == 256 {
		x = acc >> 7
	}
	return clamp((int32((int64(x)*int64(c.M)+1<<31)>>32)+c.C+x>>31)>>c.Shift+int32(out.Base), out)
}

func drawOutput(random *rand.Rand) requant.Output {
	out := requant.Output{ZeroPoint: random.IntN(200) - 128, Min: -128, Max: 127 - random.IntN(2)*random.IntN(50)}
	if random.IntN(2) == 0 {
		out.Min = out.ZeroPoint
	}
	out.Base = out.Min * random.IntN(2)
	return out
}

func drawChannel(random *rand.Rand, scale float64) requant.Channel {
	scale *= math.Exp2(3 * random.Float64())
	if random.IntN(4) == 0 { // powers of two meet ties in both roundings
		scale = math.Exp2(math.Round(math.Log2(scale)))
	}
	centre := int64(min(100*random.NormFloat64()/scale, 1<<30))
	rescale := graph.NewMultiplier(scale)
	if scale < 0.5 && random.IntN(4) == 0 { // one that rounds once
		rescale = graph.Multiplier{M: int32(scale * (1 << 31))}
	}
	return requant.Channel{Rescale: rescale, Low: centre - random.Int64N(40_000), High: centre + random.Int64N(40_000)}
}

func TestScalingsGiveTheReferenceResultForEveryReachableSum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	found, moved := map[bool]int{}, 0
	for range 400 {
		out, gain, scale := drawOutput(random), []int{1, 256}[random.IntN(2)], math.Exp2(-20*random.Float64())
		channels := []requant.Channel{drawChannel(random, scale), drawChannel(random, scale)}
		s, ok := requant.Find(channels, out, gain)
		if !ok {
			continue
		}
		found[s.Linear]++
		if s.Linear { // the second channel is tried with another start
			by := uint16(random.Uint32())
			if other, ok := s.Channels[1].Moved(by); ok {
				require.Equal(t, by, uint16(other.Start-s.Channels[1].Start))
				s.Channels[1] = other
				moved++
			}
		}
		for i, c := range channels {
			for sum := c.Low; sum <= c.High; sum++ {
				if got, want := compute(s, i, sum, out), clamp(c.Rescale.Apply(int32(sum))+int32(out.ZeroPoint), out); got != want {
					require.Equal(t, want, got, "sum %d of %+v into %+v by %+v", sum, c, out, s)
				}
			}
		}
	}
	assert.Greater(t, found[true], 200, "linear forms")
	assert.Greater(t, found[false], 20, "exact forms")
	assert.Greater(t, moved, 180, "moved starts")
}

var afterReLU = requant.Output{ZeroPoint: -128, Min: -128, Max: 127, Base: -128}

func TestOrdinaryLayersWithReLUAreLinear(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	channels := make([]requant.Channel, 256)
	for i := range channels {
		channels[i] = requant.Channel{Rescale: graph.NewMultiplier(0.001 + 0.007*random.Float64()), Low: -900_000, High: 700_000}
	}
	s, ok := requant.Find(channels, afterReLU, 256)
	assert.True(t, ok && s.Linear)
}

func TestOverflowIsRefusedUnlessItCannotMatter(t *testing.T) {
	small := graph.NewMultiplier(1e-4)
	for name, c := range map[string]struct {
		channel requant.Channel
		gain    int
		ok      bool
	}{
		"25 bits, times 256":   {requant.Channel{Rescale: small, Low: -1 << 24, High: 1 << 24}, 256, false},
		"25 bits":              {requant.Channel{Rescale: small, Low: -1 << 24, High: 1 << 24}, 1, true},
		"33 bits":              {requant.Channel{Rescale: small, Low: 0, High: 1 << 31}, 1, false},
		"a left shift":         {requant.Channel{Rescale: graph.NewMultiplier(1000), Low: 0, High: 1 << 22}, 256, false},
		"always at the top":    {requant.Channel{Rescale: small, Low: 1 << 30, High: 1<<30 + 1<<25}, 256, true},
		"a huge bias, centred": {requant.Channel{Rescale: graph.NewMultiplier(1e-6), Low: 1 << 26, High: 1<<26 + 1<<22}, 256, true},
	} {
		_, ok := requant.Find([]requant.Channel{c.channel}, afterReLU, c.gain)
		assert.Equal(t, c.ok, ok, name)
	}
}

func TestPlanesGiveTheReferenceResultForEveryPair(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	found := 0
	for range 60 {
		op := &graph.Add{
			Subtract: random.IntN(3) == 0, LeftShift: 20,
			In:  [2]graph.Multiplier{graph.NewMultiplier(0.5), graph.NewMultiplier(0.05 + 0.45*random.Float64())},
			Out: graph.NewMultiplier((0.7 + 2*random.Float64()) / (1 << 20)),
		}
		zeroA, zeroB, out := random.Int32N(256)-128, random.Int32N(256)-128, drawOutput(random)
		plane, ok := requant.FitAdd(op, zeroA, zeroB, out)
		if !ok {
			continue
		}
		found++
		for pair := range 1 << 16 {
			a, b := int32(int8(pair)), int32(int8(pair>>8))
			second := op.In[1].Apply((b - zeroB) << 20)
			if op.Subtract {
				second = -second
			}
			want := clamp(op.Out.Apply(op.In[0].Apply((a-zeroA)<<20)+second)+int32(out.ZeroPoint), out)
			if got := clamp((a*plane.A+b*plane.B+plane.C)>>plane.Shift+int32(out.Base), out); got != want {
				require.Equal(t, want, got, "%d and %d by %+v", a, b, op)
			}
		}
	}
	assert.Greater(t, found, 50)
}

func TestRealsGiveTheReferenceResultForEveryReachableSum(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	found := map[bool]int{}
	for range 400 {
		out, c := drawOutput(random), drawChannel(random, math.Exp2(-14*random.Float64()))
		signed := out.Min < out.ZeroPoint
		reals := requant.Reals([]requant.Channel{c}, out, signed)
		if reals == nil {
			continue
		}
		found[signed]++
		for r, sum := reals[0], c.Low; sum <= c.High; sum++ {
			x, term := int32(sum)+r.Start, r.C
			if x < r.Start {
				term = r.Below
			}
			y := math.RoundToEven(float64(float32(math.FMA(float64(float32(x)), float64(r.M), float64(term)))))
			if got, want := clamp(int32(y), out), clamp(c.Rescale.Apply(int32(sum))+int32(out.ZeroPoint), out); got != want {
				require.Equal(t, want, got, "sum %d of %+v into %+v by %+v", sum, c, out, r)
			}
		}
		require.True(t, signed || reals[0].Below == reals[0].C)
	}
	assert.Greater(t, found[false], 150)
	assert.Greater(t, found[true], 150)
}
