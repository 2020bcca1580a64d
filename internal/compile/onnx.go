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

// checkStatic says how to fix the dimensions that an ONNX model's inputs leave open, if there are any.
func (j *job) checkStatic() error {
	_, err := j.model.onnx.Shapes(onnx.Options{Shapes: j.Shapes, Dims: j.Dims, Static: true})
	return err
}

// failedNode matches an operator that the importer took, and that the compiler then could not compile. The importer gives
// each operation its node for a location.
var failedNode = regexp.MustCompile(`error: loc\((?:callsite\(|fused\[)*"(\w+ in node (?:[^"\\]|\\.)*)"`)

// explainONNX blames the model for a compiler's failure that one of its nodes caused.
func (j *job) explainONNX(failure *toolchain.Failure, d *diag.Error) error {
	if node := failedNode.FindStringSubmatch(failure.Output); node != nil {
		d.Kind, d.Message = diag.Input, j.model.path+" has an operator that IREE cannot compile as it is used: "+node[1]
		d.Hintf("export the model without that operator")
	}
	if open := j.checkStatic(); open != nil {
		d.Hintf("IREE compiles some operators only for fixed sizes, and the inputs leave some open; %s", diag.From(open).Hint)
	}
	return d
}
