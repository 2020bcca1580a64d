package main

import (
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

func init() {
	commands["python"] = python
	commands["onnx"] = writeONNX
}

func python(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) > 0, "python ARG...")
	t := ts.Value(testKey{}).(*testing.T)
	path, err := testenv.Toolchain(t).Find(t.Context(), toolchain.ONNXImporter)
	ts.Check(err)
	ts.Check(ts.Exec(path, args...))
}

func writeONNX(ts *testscript.TestScript, negated bool, args []string) {
	usage(ts, !negated && len(args) > 0, "onnx NAME...")
	python(ts, false, append([]string{"-c", `
import onnx, sys
for name in sys.argv[1:]:
    onnx.save(onnx.load(name + ".onnxtxt"), name + ".onnx")
`}, args...))
}
