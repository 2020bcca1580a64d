package run_test

import (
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

const renodeScript = `mach create
machine LoadPlatformDescription @%[1]s/chip.repl
%[2]s CreateFileBackend @%[1]s/uart.txt true
sysbus LoadELF @%[3]s
cpu VectorTableOffset %#[4]x
emulation RunFor "0.05"
quit
`

// Renode is driven from its console, since its servers listen on every interface.
func TestRealBoardsBootInRenode(t *testing.T) {
	renode, err := exec.LookPath("renode")
	if err != nil || os.Getenv("IREEGO_TEST_FULL") == "" {
		t.Skip("needs IREEGO_TEST_FULL=1, in a conda environment with renode-cli")
	}
	tools, source := testenv.Toolchain(t), compile.File(filepath.Join(testenv.Root(t), "examples", "digits", "digits.tflite"))
	for name, c := range map[string]struct{ chip, uart string }{
		"microbit-v2": {"nrf52840", "uart0"}, "nano33ble": {"nrf52840", "uart0"}, "nrf52840-dk": {"nrf52840", "uart0"},
		"nucleo-f446re": {"stm32f4", "usart2"}, "nucleo-h743zi": {"stm32h743", "usart3"},
	} {
		t.Run(name, func(t *testing.T) {
			profile, dir := flashtest.Profile(t, name), t.TempDir()
			build, err := compile.Library(t.Context(), tools, source, compile.Options{Codegen: profile.Codegen()})
			require.NoError(t, err)
			firmware := flashtest.Build(t, flash.Spec{Board: profile.Board(), Codegen: profile.Codegen(), Libraries: []*compile.Build{build}})
			test := run.SelfTest{Manifest: build.Manifest}
			require.NoError(t, test.Expect(t.Context(), tools, source, run.Options{}))

			platform, err := os.ReadFile(filepath.Join(renode, "../../share/renode-cli/platforms/cpus", c.chip+".repl"))
			require.NoError(t, err)
			// It would fetch register names, and its nRF52 is either the UART or the UARTE.
			platform = regexp.MustCompile(`ApplySVD .*`).ReplaceAll(platform, []byte(`Tag <0x0 1> "none"`))
			platform = regexp.MustCompile(`easyDMA: true`).ReplaceAll(platform, []byte("easyDMA: false"))
			require.NoError(t, os.WriteFile(filepath.Join(dir, "chip.repl"), platform, 0o644))
			script := fmt.Appendf(nil, renodeScript, dir, c.uart, firmware.Path, profile.Board().Flash.Origin)
			require.NoError(t, os.WriteFile(filepath.Join(dir, "boot.resc"), script, 0o644))

			log, err := tools.Run(t.Context(), toolchain.Command{
				Tool: toolchain.Tool{Name: renode}, Args: []string{"--console", "--disable-gui", "--plain", filepath.Join(dir, "boot.resc")},
			})
			require.NoError(t, err)
			uart, _ := os.ReadFile(filepath.Join(dir, "uart.txt"))
			checksum, _ := test.Checksum()
			assert.Contains(t, string(uart), fmt.Sprintf("digits: status 0, checksum %08x", checksum), "%.3000s", log)
		})
	}
}
