package iree_test

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/runtime/iree"
)

// The bytes of a go:embed can start anywhere.
func TestWeightsThatAreCopiedStayOutOfTheHeapAndAreFreed(t *testing.T) {
	const count = 1 << 20
	mlir := fmt.Sprintf(`func.func @f(%%x: %[1]s) -> %[1]s {
		%%weights = arith.constant dense<"0x%[2]s"> : %[1]s
		%%sum = arith.addf %%x, %%weights : %[1]s
		return %%sum : %[1]s
	}`, fmt.Sprintf("tensor<%dxf32>", count), hex.EncodeToString(ramp(count).Data))
	vmfb := haltest.Read(t, haltest.Compile(t, []byte(mlir), haltest.CPU()...))
	unaligned := append(hal.Allocate(len(vmfb) + 8)[8:8], vmfb...)
	inputs, outputs, want := []iree.Tensor{vector(make([]float32, count)...)}, []iree.Tensor{ramp(count)}, ramp(count)
	round := func() {
		clear(outputs[0].Data)
		m, err := iree.Load(unaligned)
		require.NoError(t, err)
		require.NoError(t, function(t, m, "").Run(t.Context(), inputs, outputs))
		require.NoError(t, m.Close())
	}
	assert.Less(t, heapTaken(round), count)
	assert.Equal(t, want, outputs[0])
	checkNoLeak(t, 10, round)
}
