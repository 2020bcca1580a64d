package iree_test

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/toolchain"
	"github.com/ireego/ireego/runtime/iree"
)

const example = "../../examples/plugin/"

var (
	exampleSources = []string{example + "plugin.c", example + "despike.c"}
	standalone     = []string{"-nostdlib", "-ffreestanding", "-fno-stack-protector", "-Wl,--hash-style=sysv"}
)

// cc runs the C compiler with the given prefix, and returns the path of its output.
func cc(t *testing.T, prefix, name string, args ...string) string {
	path := filepath.Join(t.TempDir(), name)
	haltest.Run(t, toolchain.GNU(prefix, "gcc"), append([]string{"-O2", "-Wall", "-Wextra", "-Werror", "-fPIC", "-I", example, "-o", path}, args...)...)
	return path
}

// answerPlugin builds testdata/answer.c.
func answerPlugin(t *testing.T, name string, flags ...string) string {
	return cc(t, "", name, append(flags, "-shared", "testdata/answer.c")...)
}

// fat wraps a plugin in a FatELF, after a record for another machine.
func fat(t *testing.T, path string) string {
	thin := haltest.Read(t, path)
	file, err := elf.NewFile(bytes.NewReader(thin))
	require.NoError(t, err)
	header, err := binary.Append(nil, binary.LittleEndian, []uint64{
		0x0002_0001_1f0e70fa, uint64(elf.EM_RISCV), 0, 0, uint64(file.Machine), 56, uint64(len(thin)),
	})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path+".sos", append(header, thin...), 0o644))
	return path + ".sos"
}

func TestExamplePlugin(t *testing.T) {
	vmfb := haltest.Compile(t, haltest.Read(t, example+"model.mlir"), haltest.CPU()...)
	system := cc(t, "", "despike.so", append([]string{"-shared"}, exampleSources...)...)
	embedded := cc(t, "", "despike.sos", slices.Concat([]string{"-shared"}, standalone, exampleSources)...)
	readings := vector[int16](10, 12, 11, 900, 13, 14, 40, 15, -700, 16, 17, 18, 20, 19, 21, 22)
	want := vector[int16](20, 24, 22, 26, 26, 28, 80, 30, 30, 32, 34, 36, 40, 38, 42, 44)
	for _, plugin := range []string{system, embedded, "embedded:" + embedded, fat(t, embedded)} {
		assert.Equal(t, want, run(t, function(t, open(t, vmfb, iree.WithPlugin(plugin)), ""), readings)[0], plugin)

		strict, err := iree.Values[int16](run(t, function(t, open(t, vmfb, iree.WithPlugin(plugin, "threshold=20")), ""), readings)[0])
		require.NoError(t, err)
		assert.EqualValues(t, 30, strict[6], plugin)
	}
	for _, plugin := range []string{system, embedded} {
		assert.Contains(t, haltest.Oracle(t, vmfb, "main", "--executable_plugin="+plugin,
			oracleFlags(t, "input", []iree.Tensor{readings})[0], oracleFlags(t, "expected_output", []iree.Tensor{want})[0]), "[SUCCESS]")
	}
	_, err := iree.Open(vmfb, iree.WithPlugin(system, "threshold=high"))
	assert.ErrorContains(t, err, "its load function returned status 3")
	_, err = iree.Open(vmfb, iree.WithPlugin(system, "threshold"))
	assert.ErrorContains(t, err, "not of the form key=value")
}

func TestLastPluginIsAskedFirst(t *testing.T) {
	vmfb := compile(t, "imports")
	all := iree.WithPlugin(answerPlugin(t, "all.sos", standalone...))
	required := iree.WithPlugin(answerPlugin(t, "required.so", "-DANSWER=2", `-DOFFERS="fs"`))
	second := iree.WithPlugin(answerPlugin(t, "second.so", "-DANSWER=3", `-DOFFERS="s"`))
	assert.Equal(t, vector[int32](2, 3, 1), run(t, function(t, open(t, vmfb, all, required, second), ""), vector[int32](1))[0])
	assert.Equal(t, vector[int32](1, 1, 1), run(t, function(t, open(t, vmfb, second, all), ""), vector[int32](1))[0])

	withoutOptional := function(t, open(t, vmfb, required), "")
	assert.Equal(t, vector[int32](2, 2, 0), run(t, withoutOptional, vector[int32](0))[0])
	_, err := try(t, withoutOptional, vector[int32](1))
	assert.ErrorContains(t, err, `kernel "ask"`, "it calls the import that is missing")

	_, err = iree.Open(vmfb, second)
	assert.ErrorContains(t, err, `no plugin provides its imports ["first"]`)
}

func TestCloseUnloadsPlugins(t *testing.T) {
	trace := filepath.Join(t.TempDir(), "unloaded")
	m := open(t, compile(t, "imports"), iree.WithPlugin(answerPlugin(t, "p.so", "-DTRACE_UNLOAD"), "trace="+trace))
	assert.NoFileExists(t, trace)
	require.NoError(t, m.Close())
	assert.FileExists(t, trace)
}

func TestFailingImportFailsTheRun(t *testing.T) {
	m := open(t, compile(t, "imports"), iree.WithPlugin(answerPlugin(t, "p.so", "-DSTATUS=7")))
	_, err := try(t, function(t, m, ""), vector[int32](0))
	assert.EqualError(t, err, `the model's kernel "ask" failed with status 7`)
}

func TestUnfitPluginsAreRefused(t *testing.T) {
	for want, path := range map[string]string{
		"does not offer version 0.1":          answerPlugin(t, "p.so", "-DHEADER=.version=2"),
		"needs features (0x2)":                answerPlugin(t, "p.so", "-DHEADER=.version=1,.features=3"),
		"built with the address sanitizer":    answerPlugin(t, "p.so", "-DHEADER=.version=1,.sanitizer=1"),
		"resolve function returned status 13": answerPlugin(t, "p.so", "-DRESOLVE=13"),
		"its code touched memory":             answerPlugin(t, "p.so", "-DRESOLVE=*(volatile int *)self"),
		"does not export iree_hal_executable": answerPlugin(t, "p.so", "-Diree_hal_executable_plugin_query=other"),
		"an embedded ELF can import nothing":  answerPlugin(t, "p.sos", append([]string{"-DTRACE_UNLOAD"}, standalone...)...),
		"both writable and executable":        answerPlugin(t, "p.sos", append([]string{"-Wl,-N,--no-warn-rwx-segments"}, standalone...)...),
		"it is not an ELF file":               "embedded:testdata/answer.c",
		"absent.so":                           "absent.so",
	} {
		_, err := iree.Open(compile(t, "imports"), iree.WithPlugin(path))
		require.ErrorContains(t, err, want)
		assert.Equal(t, diag.Input, diag.From(err).Kind, want)
	}
}
