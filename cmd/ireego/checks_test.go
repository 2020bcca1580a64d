package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// TestONNXChecks holds what ireego takes and refuses in a call to what ONNX Runtime does.
// It runs the common cases and the host kernels' in testdata/onnx-checks, or with IREEGO_TEST_FULL=1 all of them.
func TestONNXChecks(t *testing.T) {
	driver := filepath.Join(testenv.Root(t), "testdata", "onnx-checks")
	files := []string{filepath.Join(driver, "common.txt"), filepath.Join(driver, "kernels.txt"), filepath.Join(driver, "integers.txt")}
	if testenv.Full() {
		var err error
		files, err = filepath.Glob(filepath.Join(driver, "*.txt"))
		require.NoError(t, err)
	}
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			runChecks(t, file)
		})
	}
}

// TestONNXKernelForms runs the host kernels' cases on the code for each kind of processor: Arm's in an emulator, and
// those for x86-64 if this machine has their instructions. TestONNXChecks has the form for this machine itself.
func TestONNXKernelForms(t *testing.T) {
	testenv.SkipIfShort(t)
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the cross compiler and the emulator are those of Linux on x86-64")
	}
	driver := filepath.Join(testenv.Root(t), "testdata", "onnx-checks")
	runners := map[string][]string{"amd64": nil, "arm64": {"qemu-aarch64", "-cpu", "max", "-L", "/usr/aarch64-linux-gnu"}}
	for arch, cc := range map[string]string{"amd64": "cc", "arm64": "aarch64-linux-gnu-gcc"} {
		runner := filepath.Join(t.TempDir(), "runner")
		build := exec.CommandContext(t.Context(), "go", "build", "-o", runner, filepath.Join(driver, "runner"))
		build.Env = append(os.Environ(), "CGO_ENABLED=1", "GOARCH="+arch, "CC="+cc)
		printed, err := build.CombinedOutput()
		require.NoError(t, err, "%s", printed)
		runners[arch] = append(runners[arch], runner)
	}
	for _, form := range []struct {
		arch, cpu, file string
		runs, usual     bool
	}{
		{"amd64", "x86-64", "integers", true, false},
		{"amd64", "x86-64", "kernels", true, false},
		{"amd64", "x86-64-v3", "integers", cpu.X86.HasAVX2, true},
		{"amd64", "x86-64-v3", "kernels", cpu.X86.HasAVX2, false},
		{"amd64", "x86-64-v3+avxvnni", "integers", cpu.X86.HasAVXVNNI, true},
		{"amd64", "x86-64-v4", "integers", cpu.X86.HasAVX512BW, false},
		{"amd64", "x86-64-v4", "kernels", cpu.X86.HasAVX512BW, false},
		{"amd64", "x86-64-v4+avx512vnni", "integers", cpu.X86.HasAVX512VNNI, false},
		{"arm64", "generic", "integers", true, true},
		{"arm64", "generic", "kernels", true, true},
		{"arm64", "generic+dotprod", "integers", true, false}, // I8MM's code has it too, for depths that are not in eights
		{"arm64", "generic+dotprod+i8mm", "integers", true, true},
	} {
		if form.runs && (form.usual || testenv.Full()) {
			t.Run(form.cpu+"/"+form.file, func(t *testing.T) {
				t.Parallel()
				flags := []string{filepath.Join(driver, form.file+".txt"), "--target=linux-" + form.arch, "--cpu=" + form.cpu, "--runner"}
				runChecks(t, append(flags, runners[form.arch]...)...)
			})
		}
	}
}

func runChecks(t *testing.T, args ...string) {
	python, err := testenv.Toolchain(t).Find(t.Context(), toolchain.Python("onnx-runtime", "onnxruntime==1.32.0", "onnx==1.24.0"))
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), python, append([]string{"-B", filepath.Join(testenv.Root(t), "testdata", "onnx-checks")}, args...)...)
	cmd.Dir = t.TempDir()
	printed, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", printed)
}
