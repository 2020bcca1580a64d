package flashtest

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// Microbit starts a blank micro:bit v1 behind a simulated probe, for the length of the test. It returns the OpenOCD
// adapter configuration that reaches it.
func Microbit(t testing.TB) string {
	t.Helper()
	process, err := testenv.Toolchain(t).Start(t.Context(), toolchain.Command{
		Tool: toolchain.Tool{Name: testenv.Shared(t, "tools", "dapsim", "with-microbit")},
		Args: []string{"sh", "-c", `echo "config=$PROBE_CFG"; exec sleep 3600`},
	})
	require.NoError(t, err)
	t.Cleanup(process.Stop)
	var config string
	require.Eventually(t, func() bool {
		_, rest, _ := strings.Cut(process.Output(), "config=")
		var whole bool
		config, _, whole = strings.Cut(rest, "\n")
		return whole
	}, 2*time.Minute, 50*time.Millisecond, "the simulator did not start")
	return config
}
