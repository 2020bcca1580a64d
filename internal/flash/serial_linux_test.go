package flash_test

import (
	"fmt"
	"io"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/flash"
)

// terminal makes a pseudo-terminal, and returns the board's end and the name of the host's.
func terminal(t *testing.T) (board *os.File, port string) {
	board, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	require.NoError(t, err)
	t.Cleanup(func() { board.Close() })
	require.NoError(t, unix.IoctlSetPointerInt(int(board.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(board.Fd()), unix.TIOCGPTN)
	require.NoError(t, err)
	return board, fmt.Sprint("/dev/pts/", number)
}

func speedOf(t *testing.T, board *os.File) uint32 {
	settings, err := unix.IoctlGetTermios(int(board.Fd()), unix.TCGETS)
	require.NoError(t, err)
	return settings.Cflag & unix.CBAUD
}

func TestBossacTouchesARunningBoardAt1200Baud(t *testing.T) {
	defer flash.SetSettleTime(0)()
	board, port := terminal(t)
	b := newBench(t, "bossac", fakeBossac)
	options := b.options("")
	options.Port = port
	_, err := send(t, "nano33ble", options)
	require.NoError(t, err)
	assert.EqualValues(t, unix.B1200, speedOf(t, board))
	assertHolds(t, b.path("chip"), fileOf(t, "nano33ble", "bin"))
}

func TestMonitorCopiesUntilThePortGoesAway(t *testing.T) {
	board, port := terminal(t)
	shown, to := io.Pipe()
	monitor, err := flash.OpenMonitor(port, to)
	require.NoError(t, err)
	defer monitor.Close()
	assert.EqualValues(t, unix.B115200, speedOf(t, board))

	fmt.Fprint(board, "hello")
	got := make([]byte, 5)
	_, err = io.ReadFull(shown, got)
	require.NoError(t, err)
	assert.Equal(t, "hello", string(got))
	assert.NoError(t, monitor.Wait(t.Context(), 1))

	board.Close()
	assert.Contains(t, told(t, monitor.Wait(t.Context(), 0), diag.Tool), "dropped")
}
