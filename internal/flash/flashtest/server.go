package flashtest

import (
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/session"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// background runs a program for the length of the test, and returns the rest of its first line that holds marker.
func background(t testing.TB, command toolchain.Command, marker string) (rest string) {
	t.Helper()
	process, err := testenv.Toolchain(t).Start(t.Context(), command)
	require.NoError(t, err)
	t.Cleanup(func() {
		process.Stop()
		if t.Failed() {
			t.Logf("%s printed:\n%s", command.Tool.Name, process.Output())
		}
	})
	for limit := time.After(2 * time.Minute); ; {
		_, after, _ := strings.Cut(process.Output(), marker)
		if rest, _, whole := strings.Cut(after, "\n"); whole {
			return rest
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-process.Done():
		case <-limit:
		}
		t.Fatalf("%s did not start:\n%s", command.Tool.Name, process.Output())
	}
}

// Microbit starts a blank micro:bit v1 behind a simulated probe, and returns the OpenOCD adapter configuration for it.
func Microbit(t testing.TB) string {
	t.Helper()
	return background(t, toolchain.Command{
		Tool: toolchain.Tool{Name: testenv.Shared(t, "tools", "dapsim", "with-microbit")},
		Args: []string{"sh", "-c", `echo "config=$PROBE_CFG"; exec sleep 3600`},
	}, "config=")
}

// OpenOCD starts OpenOCD in front of a Microbit, as a user would, and returns its address.
func OpenOCD(t testing.TB) string {
	t.Helper()
	port := background(t, toolchain.Command{Tool: session.ProbeTool(target.OpenOCD), Args: []string{
		"-c", "bindto 127.0.0.1; gdb_port 0; tcl_port disabled; telnet_port disabled", "-f", Microbit(t), "-f", "target/nrf51.cfg",
	}}, "Listening on port ")
	return "127.0.0.1:" + strings.Fields(port)[0]
}

// QEMU starts a blank emulated board with a GDB server, as a user would, and returns its address.
func QEMU(t testing.TB, board *target.Board) string {
	t.Helper()
	// It says where it listens only when it waits for its first client.
	said := background(t, toolchain.Command{Tool: session.EmulatorTool(board), Args: append([]string{
		"-M", board.Emulator.Machine, "-S", "-display", "none", "-monitor", "none", "-serial", "null", "-nic", "none",
		"-chardev", "socket,id=gdb,host=127.0.0.1,port=0,server=on,wait=on,nodelay=on", "-gdb", "chardev:gdb",
	}, board.Emulator.Args...)}, "tcp:127.0.0.1:")
	var port int
	_, err := fmt.Sscanf(said, "%d", &port)
	require.NoError(t, err)
	return net.JoinHostPort("127.0.0.1", fmt.Sprint(port))
}
