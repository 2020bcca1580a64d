package run_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/flash"
	"github.com/ireego/ireego/internal/flash/flashtest"
	"github.com/ireego/ireego/internal/run"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

const renodeMachine = `mach create
logLevel 3
machine LoadPlatformDescription @%[1]s.repl
%[2]s CreateFileBackend @%[1]s.txt true
sysbus LoadELF @%[3]s
cpu VectorTableOffset %#[4]x
emulation RunFor "%[5]v"
Clear
`

// A board's seconds allow for the waits that run out on registers which Renode lacks.
var renodeBoards = []struct {
	name, chip, uart string
	seconds          float64
}{
	{"microbit-v2", "nrf52840", "uart0", 0.004}, {"nano33ble", "nrf52840", "uart0", 0.004}, {"nrf52840-dk", "nrf52840", "uart0", 0.004},
	{"nucleo-f446re", "stm32f4", "usart2", 0.04}, {"nucleo-h743zi", "stm32h743", "usart3", 0.04},
	{"nucleo-l4r5zi", "stm32l4r5", "lpuart1", 0.06}, {"pico2", "rp2350", "uart0", 0.1},
}

// Renode is driven from its console, since its servers listen on every interface. It is slow to start, so it starts once.
func TestRealBoardsBootInRenode(t *testing.T) {
	renode, err := exec.LookPath("renode")
	if err != nil || !testenv.Full() {
		t.Skip("needs IREEGO_TEST_FULL=1, in a conda environment with renode-cli")
	}
	tools, source := testenv.Toolchain(t), compile.File(filepath.Join(testenv.Root(t), "examples", "digits", "digits.tflite"))
	dir := t.TempDir()
	var script []byte
	var test run.SelfTest
	for _, board := range renodeBoards {
		profile, stem := flashtest.Profile(t, board.name), filepath.Join(dir, board.name)
		build, err := compile.Library(t.Context(), tools, source, compile.Options{Codegen: profile.Codegen()})
		require.NoError(t, err)
		test.Manifest = build.Manifest
		firmware := flashtest.Build(t, flash.Spec{Board: profile.Board(), Codegen: profile.Codegen(), Libraries: []*compile.Build{build}})
		require.NoError(t, os.WriteFile(stem+".repl", renodePlatform(t, renode, board.chip), 0o644))
		script = fmt.Appendf(script, renodeMachine, stem, board.uart, firmware.Path, profile.Board().Flash.Origin, board.seconds)
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, "boot.resc"), append(script, "quit\n"...), 0o644))
	log, err := tools.Run(t.Context(), toolchain.Command{
		Tool: toolchain.Tool{Name: renode}, Args: []string{"--console", "--disable-gui", "--plain", filepath.Join(dir, "boot.resc")},
	})
	require.NoError(t, err)
	t.Logf("%.3000s", log)

	require.NoError(t, test.Expect(t.Context(), tools, source, run.Options{}))
	checksum, _ := test.Checksum()
	for _, board := range renodeBoards {
		uart, _ := os.ReadFile(filepath.Join(dir, board.name+".txt"))
		assert.Contains(t, string(uart), fmt.Sprintf("digits: status 0, checksum %08x", checksum), board.name)
	}
}

// renodePlatform leaves out the download of register names, and picks the nRF52's UART rather than its UARTE.
func renodePlatform(t *testing.T, renode, chip string) []byte {
	if ours, err := os.ReadFile(filepath.Join("testdata", chip+".repl")); err == nil {
		return ours
	}
	platform, err := os.ReadFile(filepath.Join(renode, "../../share/renode-cli/platforms/cpus", chip+".repl"))
	require.NoError(t, err)
	platform = regexp.MustCompile(`ApplySVD .*`).ReplaceAll(platform, []byte(`Tag <0x0 1> "none"`))
	return bytes.ReplaceAll(platform, []byte("easyDMA: true"), []byte("easyDMA: false"))
}
