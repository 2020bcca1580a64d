package compile

import (
	"regexp"

	"github.com/ireego/ireego/internal/compile/onnx"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/toolchain"
)

// importONNX returns the MLIR of an ONNX model. A static one must have every dimension of its inputs fixed.
func (j *job) importONNX(static bool) ([]byte, error) {
	return j.model.onnx.Import(j.ctx, j.tools, onnx.Options{Shapes: j.Shapes, Dims: j.Dims, Static: static, Tiled: !static && !j.Generic})
}

// isStaticONNX reports whether the model is ONNX, with no dimension of its inputs left open.
func (j *job) isStaticONNX() bool {
	if j.model.format != formatONNX {
		return false
	}
	_, err := j.model.onnx.Shapes(onnx.Options{Shapes: j.Shapes, Dims: j.Dims, Static: true})
	return err == nil
}

// unlowered matches an operator that the importer took, and that the compiler then could not lower. The importer gives
// each operation its node for a location.
var unlowered = regexp.MustCompile(`loc\((?:callsite\(|fused\[)*"((?:[^"\\]|\\.)*)".*failed to legalize operation`)

// explainONNX blames the model for a compiler's failure that one of its nodes caused.
func (j *job) explainONNX(failure *toolchain.Failure, err error) error {
	node := unlowered.FindStringSubmatch(failure.Output)
	if node == nil {
		return err
	}
	d := diag.Errorf(diag.Input, "%s has an operator that IREE cannot compile as it is used: %s", j.model.path, node[1])
	d.Notes = diag.From(err).Notes
	return d.Hintf("fix open dimensions with --shape, or export the model without that operator")
}
