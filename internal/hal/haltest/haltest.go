// Package haltest compiles modules for the tests of the runtime, and runs them on IREE's own for comparison.
package haltest

import (
	"context"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// CPU returns the compiler's flags for any CPU of this machine's architecture, and more.
func CPU(more ...string) []string {
	return append([]string{
		"--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu",
		"--iree-llvmcpu-target-cpu=generic", "--iree-input-demote-f64-to-f32=false",
	}, more...)
}

// Static returns the flags for a static library, whose object is written beside the module as "module.o".
func Static(more ...string) []string {
	return CPU(append([]string{
		"--iree-llvmcpu-link-embedded=false", "--iree-llvmcpu-link-static", "--iree-llvmcpu-static-library-output-path=module.o",
	}, more...)...)
}

// Read returns the contents of a file.
func Read(t testing.TB, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// Compile returns the path of a .vmfb in the cache. Other files that the flags name lie beside it.
func Compile(t testing.TB, mlir []byte, flags ...string) string {
	t.Helper()
	return CompileWith(t, toolchain.IREECompile, mlir, flags...)
}

// CompileWith is Compile with another release of the compiler.
func CompileWith(t testing.TB, compiler toolchain.Tool, mlir []byte, flags ...string) string {
	t.Helper()
	vmfb, err := Build(t.Context(), testenv.Toolchain(t), compiler, mlir, flags)
	if err != nil {
		require.Fail(t, err.Error(), diag.From(err).Notes)
	}
	return vmfb
}

// Build is CompileWith for examples, which have no test to fail.
func Build(ctx context.Context, tools *toolchain.Toolchain, compiler toolchain.Tool, mlir []byte, flags []string) (string, error) {
	dir, err := tools.Cached(ctx, toolchain.Key("test-module", compiler, mlir, flags), func(dir string) error {
		if err := os.WriteFile(filepath.Join(dir, "module.mlir"), mlir, 0o644); err != nil {
			return err
		}
		_, err := tools.Run(ctx, toolchain.Command{Tool: compiler, Dir: dir, Args: slices.Concat(flags, []string{"module.mlir", "-o", "module.vmfb"})})
		return err
	})
	return filepath.Join(dir, "module.vmfb"), err
}

// Oracle runs a function with iree-run-module, which must succeed, and returns what it prints.
func Oracle(t testing.TB, vmfb, function string, flags ...string) string {
	t.Helper()
	return Run(t, toolchain.IREERunModule, append([]string{"--device=local-sync", "--module=" + vmfb, "--function=" + function}, flags...)...)
}

// Run runs a tool, which must succeed, and returns what it prints.
func Run(t testing.TB, tool toolchain.Tool, args ...string) string {
	t.Helper()
	process, err := testenv.Toolchain(t).Start(t.Context(), toolchain.Command{Tool: tool, Args: args})
	require.NoError(t, err)
	err = process.Wait()
	require.NoError(t, err, process.Output())
	return process.Output()
}

// Damage returns a copy of data with a few bytes changed, as often by a little as by a lot.
func Damage(data []byte, random *rand.Rand) []byte {
	data = slices.Clone(data)
	for range 1 + random.IntN(3) {
		data[random.IntN(len(data))] += []byte{1, 0xff, byte(random.Uint32()), 0x80}[random.IntN(4)]
	}
	return data
}
