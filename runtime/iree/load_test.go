package iree_test

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
	"github.com/ireego/ireego/runtime/iree"
)

// padded returns a copy of a file that is large enough to be mapped.
func padded(t *testing.T, path string) string {
	large := filepath.Join(t.TempDir(), "large"+filepath.Ext(path))
	require.NoError(t, os.WriteFile(large, append(haltest.Read(t, path), make([]byte, 1<<20)...), 0o644))
	return large
}

func TestLargeFileIsMappedAndNoPageIsWritableCode(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	path := padded(t, compile(t, "basic"))
	m := open(t, path)
	checkBasic(t, m)
	maps := string(haltest.Read(t, "/proc/self/maps"))
	assert.Contains(t, maps, path)
	assert.NotRegexp(t, ` .wx. `, maps)
	require.NoError(t, m.Close())
	assert.NotContains(t, string(haltest.Read(t, "/proc/self/maps")), path)
}

func TestLoadFromUnalignedBytes(t *testing.T) {
	m, err := iree.Load(append([]byte{0}, haltest.Read(t, compile(t, "weights"))...)[1:])
	require.NoError(t, err)
	defer m.Close()
	assert.Equal(t, vector[float32](-4.5, -7.75, -8.5, -7.75), run(t, function(t, m, ""), ramp(4))[0])
}

func TestOtherFormsOfModule(t *testing.T) {
	for name, flags := range map[string][]string{
		"system library":      {"--iree-llvmcpu-link-embedded=false"},
		"bare FlatBuffer":     {"--iree-vm-emit-polyglot-zip=false", "--iree-vm-bytecode-module-strip-debug-ops"},
		"one-shot commands":   {"--iree-hal-memoization=false", "--iree-hal-indirect-command-buffers=false"},
		"executables apart":   {"--iree-hal-link-executables=false"},
		"fences in signature": {"--iree-execution-model=async-external"},
	} {
		t.Run(name, func(t *testing.T) { checkBasic(t, open(t, compile(t, "basic", flags...))) })
	}
}

func TestOlderCompilers(t *testing.T) {
	versions := []string{"3.11.0"} // the one whose imports differ
	if testenv.Full() {
		versions = append(versions, "3.12.0", "3.13.0")
	}
	for _, version := range versions {
		compiler := toolchain.Tool{Name: "iree-compile", Wheels: []string{"iree-base-compiler==" + version}, Glob: toolchain.IREECompile.Glob}
		old := open(t, haltest.CompileWith(t, compiler, source(t, "programs"), haltest.CPU()...))
		current := open(t, compile(t, "programs"))
		for name, inputs := range map[string][]iree.Tensor{
			"dense":   {ramp(70, 64), ramp(64, 9)},
			"aliases": {vector[int32](1, 2, 3, 4)},
			"grow":    {vector[int32](3, -1), scalar[int32](100)},
			"numbers": {ramp(4), scalar[float32](1.5), scalar[int32](1)},
		} {
			assert.Equal(t, run(t, function(t, current, name), inputs...), run(t, function(t, old, name), inputs...), "%s from %s", name, version)
		}
	}
}

func TestModulesForSomethingElseAreRefused(t *testing.T) {
	const ours = `"embedded-elf-`
	for _, c := range []struct{ flags, want []string }{
		{[]string{"--iree-hal-target-device=vulkan"}, []string{`compiled for "vulkan"`, "only CPU code", ours}},
		{[]string{"--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=vmvx"}, []string{`"vmvx-bytecode-fb"`, ours}},
		{haltest.CPU("--iree-llvmcpu-target-triple=riscv64", "--iree-llvmcpu-target-cpu-features=+m,+f,+d", "--iree-llvmcpu-target-abi=lp64d"), []string{`compiled for "embedded-elf-riscv_64", and`, ours}},
		{haltest.CPU("--iree-execution-model=inline-dynamic"), []string{`needs the host module "hal_`}},
		{haltest.Static(), []string{`it is the static library "affine_dispatch_0"`}},
	} {
		_, err := iree.Open(haltest.Compile(t, source(t, "weights"), append(c.flags, "--iree-opt-const-eval=false")...))
		for _, want := range c.want {
			require.ErrorContains(t, err, want)
		}
		assert.Equal(t, diag.Input, diag.From(err).Kind)
	}
}

func TestBadPathsAndOptions(t *testing.T) {
	_, err := iree.Open("testdata/absent.vmfb")
	assert.ErrorIs(t, err, os.ErrNotExist)
	_, err = iree.Open("testdata")
	assert.EqualError(t, err, "testdata is not a regular file")
	_, err = iree.Open("testdata/basic.mlir")
	assert.EqualError(t, err, "testdata/basic.mlir: this is not an IREE module")
	_, err = iree.Open(compile(t, "basic"), iree.WithThreads(-1))
	assert.ErrorContains(t, err, "from 1 to 255, not -1")
}

var exportWeights = []string{
	"--iree-parameter-export=model=weights.irpa", "--iree-parameter-export-minimum-size=0", "--iree-parameter-splat=zeros.irpa",
}

func TestParameters(t *testing.T) {
	vmfb := compile(t, "weights", exportWeights...)
	archive, zeros := beside(vmfb, "weights.irpa"), beside(vmfb, "zeros.irpa")
	affine := func(options ...iree.Option) iree.Tensor {
		return run(t, function(t, open(t, vmfb, options...), ""), ramp(4))[0]
	}
	want := vector[float32](-4.5, -7.75, -8.5, -7.75)
	assert.Equal(t, want, affine(iree.WithParameters("model", archive)))
	assert.Equal(t, want, affine(iree.WithParameters("", padded(t, archive))))
	assert.Equal(t, vector[float32](0, 0, 0, 0), affine(iree.WithParameters("model", archive), iree.WithParameters("model", zeros)))

	_, err := iree.Open(vmfb, iree.WithParameters("other", archive))
	assert.ErrorContains(t, err, `of scope "model", and no archive has it`)
	_, err = iree.Open(vmfb, iree.WithParameters("model", vmfb))
	assert.ErrorContains(t, err, "not a parameter archive")
}

// Only the bytecode's side is damaged: damaged machine code can do anything, and its loader has a fuzzer of its own.
func TestDamagedModuleIsAnErrorOrHarmless(t *testing.T) {
	vmfb := haltest.Read(t, compile(t, "basic"))
	code, random, refused := strings.Index(string(vmfb), "\x7fELF"), rand.New(rand.NewPCG(3, 4)), 0
	for range 2000 {
		m, err := iree.Load(slices.Concat(haltest.Damage(vmfb[:code], random), vmfb[code:]), iree.WithThreads(1))
		if err != nil {
			refused++
			continue
		}
		require.NoError(t, m.Close())
	}
	assert.InDelta(t, 1000, refused, 900)
}
