package profile

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/session"
	"github.com/ireego/ireego/internal/session/image"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

//go:embed plugin/count.c
var pluginSource []byte

// The plugin reports a mark by its index in marks.
var marks = [...]string{markStart: session.MarkStart, markLayer: session.MarkLayer, markResume: session.MarkResume, markStop: session.MarkStop}

const (
	markStart = iota
	markLayer
	markResume
	markStop
)

// hasCycleModel reports whether the plugin knows what a core's instructions cost.
func hasCycleModel(core target.Core) bool { return core.CPU == "cortex-m4" }

// counter is the plugin, built for one board's emulator.
type counter struct {
	path string
	core target.Core
}

func newCounter(ctx context.Context, tools *toolchain.Toolchain, board *target.Board) (counter, error) {
	path, err := buildPlugin(ctx, tools, session.EmulatorTool(board))
	return counter{path, board.Core}, err
}

// emulatorArgs make QEMU count between the marks in an image.
func (c counter) emulatorArgs(firmware *image.Image) []string {
	options := []string{"file=" + strings.ReplaceAll(c.path, ",", ",,")}
	for _, mark := range marks {
		options = append(options, fmt.Sprintf("mark=%x", firmware.Symbols[mark].Address))
	}
	if hasCycleModel(c.core) {
		options = append(options, "m4=on")
	}
	return []string{"-plugin", strings.Join(options, ",")}
}

func buildPlugin(ctx context.Context, tools *toolchain.Toolchain, emulator toolchain.Tool) (string, error) {
	stamp, err := tools.StampOf(ctx, emulator)
	if err != nil {
		return "", err
	}
	dir, err := tools.Cached(ctx, toolchain.Key("counter", pluginSource, stamp), func(dir string) error {
		version, err := interfaceVersion(ctx, tools, emulator)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, "count.c"), pluginSource, 0o644); err != nil {
			return err
		}
		_, err = tools.Run(ctx, toolchain.Command{
			Tool: toolchain.GNU("", "cc"), Dir: dir, Hint: "counting in the emulator needs this machine's C compiler; `ireego doctor` checks it",
			Args: []string{"-O2", "-Wall", "-Wextra", "-shared", "-fPIC", fmt.Sprint("-DINTERFACE_VERSION=", version), "count.c", "-o", "count.so"},
		})
		return err
	})
	return filepath.Join(dir, "count.so"), err
}

// interfaceVersion is the version that a plugin must declare: QEMU 9 refuses the first, and its elders know no other.
func interfaceVersion(ctx context.Context, tools *toolchain.Toolchain, emulator toolchain.Tool) (int, error) {
	banner, err := tools.Run(ctx, toolchain.Command{Tool: emulator, Args: []string{"--version"}})
	if err != nil {
		return 0, err
	}
	var major int
	if _, err := fmt.Sscanf(string(banner), "QEMU emulator version %d", &major); err != nil {
		return 0, diag.Errorf(diag.Tool, "%s does not say which version of QEMU it is", emulator.Name).Hintf("%s", emulator.Install)
	}
	if major < 9 {
		return 1, nil
	}
	return 2, nil
}

// spans holds what passed between the marks of one call. With the layer hook there is a span up to the end of each layer
// and one for the return, and the hook itself is left out. Without it there is one span.
type spans struct {
	instructions, cycles []int64
}

// readCounts finds each call in what the emulator printed.
func readCounts(output string) (calls []spans) {
	var call spans
	for line := range strings.Lines(output) {
		var mark int
		var instructions, cycles int64
		if _, err := fmt.Sscanf(line, "ireego-count %d %d %d\n", &mark, &instructions, &cycles); err != nil {
			continue
		}
		if mark == markLayer || mark == markStop {
			call.instructions, call.cycles = append(call.instructions, instructions), append(call.cycles, cycles)
		}
		if mark == markStop {
			calls, call = append(calls, call), spans{}
		}
	}
	return calls
}
