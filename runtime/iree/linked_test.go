package iree_test

import (
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// program runs a tool with more in its environment, and returns its standard output.
func program(t *testing.T, tool toolchain.Tool, env []string, args ...string) string {
	t.Helper()
	out, err := testenv.Toolchain(t).Run(t.Context(), toolchain.Command{Tool: tool, Env: env, Args: args})
	if err != nil {
		require.Fail(t, err.Error(), diag.From(err).Notes)
	}
	return string(out)
}

var goTool = toolchain.Tool{Name: "go"}

// TestProgramWithKernelsLinkedIn also stands for the whole runtime on arm64, and on a CPU that lacks features.
func TestProgramWithKernelsLinkedIn(t *testing.T) {
	if runtime.GOOS+"/"+runtime.GOARCH != "linux/amd64" {
		t.Skip("the cross compiler and the emulators are those for linux/amd64")
	}
	for _, machine := range []struct {
		arch, llvm, gnu string
		emulator        []string
		better, lacking string
	}{
		{"amd64", "x86_64", "", []string{"-cpu", "Nehalem"}, "x86-64-v3", "avx, avx2, bmi, bmi2, f16c, fma, lzcnt, movbe"},
		{"arm64", "aarch64", "aarch64-linux-gnu-", []string{"-cpu", "cortex-a53", "-L", "/usr/aarch64-linux-gnu"}, "cortex-a76", "dotprod"},
	} {
		t.Run(machine.arch, func(t *testing.T) {
			triple := "--iree-llvmcpu-target-triple=" + machine.llvm + "-unknown-linux-gnu"
			basic, weights := haltest.Compile(t, source(t, "basic"), haltest.Static(triple)...), haltest.Compile(t, source(t, "weights"), haltest.Static(triple)...)
			objects := []string{beside(basic, "module.o"), beside(weights, "module.o"), cc(t, machine.gnu, "answer.o", "-c", "testdata/answer.c")}
			binary := filepath.Join(t.TempDir(), "linked")
			program(t, goTool, []string{"CGO_ENABLED=1", "GOARCH=" + machine.arch, "CC=" + machine.gnu + "gcc"},
				"build", "-o", binary, "-ldflags=-s -extldflags '"+strings.Join(objects, " ")+"'", "./testdata/linked")

			printed := program(t, toolchain.Packaged("qemu-"+machine.llvm, "qemu-user"), nil, append(machine.emulator, binary, weights, basic,
				compile(t, "imports", triple), compile(t, "basic", triple), compile(t, "basic", triple, "--iree-llvmcpu-target-cpu="+machine.better))...)
			basicLines := `multiply \[4 4 4 4]\nthe model's kernel "lookup\S+" touched memory out of bounds.*\n`
			assert.Regexp(t, `^affine \[2.5 4.25 6.5 8.25]\n`+basicLines+`ask \[1 0 0 0 1 0 0 0 1 0 0 0]\n`+basicLines+
				`.*CPU features that this machine lacks: .*`+machine.lacking, printed)
		})
	}
}

func beside(path, name string) string { return filepath.Join(filepath.Dir(path), name) }

func TestWithoutCgoLoadingSaysWhy(t *testing.T) {
	printed := program(t, goTool, []string{"CGO_ENABLED=0"}, "run", "./testdata/open", compile(t, "basic"))
	assert.Contains(t, printed, "needs cgo, and this program was built with CGO_ENABLED=0")
}

func TestImportsNeitherTheCompilerNorTheCommandLine(t *testing.T) {
	packages := program(t, goTool, nil, "list", "-deps", ".")
	require.Contains(t, packages, "internal/vm")
	assert.NotRegexp(t, `cobra|viper|lipgloss|ireego/internal/(compile|toolchain|cli)`, packages)
}
