package main

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// TestONNXChecks holds what ireego takes and refuses in a call to what ONNX Runtime does.
// It runs the common cases and the host kernels' in testdata/onnx-checks, or with IREEGO_TEST_FULL=1 all of them.
func TestONNXChecks(t *testing.T) {
	python, err := testenv.Toolchain(t).Find(t.Context(), toolchain.Python("onnx-runtime", "onnxruntime==1.32.0", "onnx==1.24.0"))
	require.NoError(t, err)
	driver := filepath.Join(testenv.Root(t), "testdata", "onnx-checks")
	files := []string{filepath.Join(driver, "common.txt"), filepath.Join(driver, "kernels.txt"), filepath.Join(driver, "integers.txt")}
	if testenv.Full() {
		files, err = filepath.Glob(filepath.Join(driver, "*.txt"))
		require.NoError(t, err)
	}
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			cmd := exec.CommandContext(t.Context(), python, "-B", driver, file)
			cmd.Dir = t.TempDir()
			printed, err := cmd.CombinedOutput()
			require.NoError(t, err, "%s", printed)
		})
	}
}
