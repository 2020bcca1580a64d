package tensor

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryHalfFloatSurvivesARoundTrip(t *testing.T) {
	for _, element := range []Type{Float16, BFloat16} {
		from, to := New(element, Shape{}), New(element, Shape{})
		for bits := range uint64(1 << 16) {
			from.SetBits(0, bits)
			to.SetFloat(0, from.Float(0))
			if math.IsNaN(from.Float(0)) {
				require.True(t, math.IsNaN(to.Float(0)))
			} else {
				require.Equal(t, bits, to.Bits(0))
			}
		}
	}
}

func TestBFloat16TiesGoToEven(t *testing.T) {
	x := New(BFloat16, Shape{2})
	x.SetFloat(0, 1+1.0/256)
	x.SetFloat(1, 1+3.0/256)
	assert.Equal(t, []float64{1, 1 + 4.0/256}, []float64{x.Float(0), x.Float(1)})
}

func TestIntegersKeepTheirSign(t *testing.T) {
	for element, want := range map[Type]string{
		Int8: "-1", Uint8: "255", Int16: "-1", Uint16: "65535", Int32: "-1", Uint32: "4294967295", Int64: "-1", Uint64: "18446744073709551615",
	} {
		x := New(element, Shape{1})
		x.SetBits(0, math.MaxUint64)
		assert.Equal(t, want, x.Text(0), element)
	}
}

func TestQuantiseRoundsAwayFromZeroAndClips(t *testing.T) {
	spec := Spec{Type: Int8, Scale: 0.5, ZeroPoint: 3}
	for x, want := range map[float64]int64{0: 3, 0.25: 4, -0.25: 2, 62: 127, 63: 127, math.Inf(-1): -128} {
		got, clipped := spec.Quantise(x)
		assert.Equal(t, want, got, x)
		assert.Equal(t, math.Abs(x) > 62, clipped, x)
	}
}
