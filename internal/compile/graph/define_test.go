package graph

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/expr"
)

func TestMultiplierAsAnExpression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		m, x := NewMultiplier(math.Exp2(40*random.Float64()-34)), int32(random.Uint32())>>random.IntN(32)
		require.EqualValues(t, m.Apply(x), m.Of(expr.Int(x)).Bits, "%v of %d", m, x)
	}
}
