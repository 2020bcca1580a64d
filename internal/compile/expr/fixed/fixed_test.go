package fixed

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/expr"
)

func realOf(n int, x *expr.Expr) float64 { return math.Ldexp(float64(x.Bits), n-31) }

// The reader's tests hold these functions to the reference bit for bit. This one covers their whole domains.
func TestNearTheRealFunctions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		x := expr.Int(max(random.Int32()>>random.IntN(31), 1))
		require.InDelta(t, math.Exp(-realOf(5, x)), realOf(0, Exp(x.Neg(), 5)), 1e-6)
		require.InDelta(t, 1/(1+math.Exp(realOf(4, x))), realOf(0, Logistic(x.Neg())), 1e-6)
		require.InDelta(t, math.Tanh(realOf(4, x)), realOf(0, Tanh(x)), 1e-6)

		reciprocal, shift := Reciprocal(x, 31)
		require.InEpsilon(t, 1/float64(x.Bits), realOf(-int(shift.Bits), reciprocal), 1e-6)
		inverse, shift := InverseSqrt(x)
		require.InEpsilon(t, 1/math.Sqrt(float64(x.Bits)), realOf(-int(shift.Bits), inverse), 1e-5)
		if realOf(12, x) >= 1 {
			require.InDelta(t, math.Log(realOf(12, x)), realOf(5, Log(x)), 1e-5)
		}
	}
}
