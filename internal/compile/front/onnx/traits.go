package onnx

import (
	"regexp"
	"slices"

	"github.com/ireego/ireego/internal/compile/front/onnx/schema"
)

// Size is the bytes of the file and its external weights.
func (m *Model) Size() int { return m.size }

// IREE moves a DequantizeLinear past the product that follows it.
var ofBytes = regexp.MustCompile(`^(MatMulInteger|ConvInteger|QLinear(MatMul|Conv)|DequantizeLinear)$`)

// MultipliesBytes reports whether the model may have products of 8-bit integers, in any graph or function.
func (m *Model) MultipliesBytes() bool {
	var has func(*schema.Node) bool
	has = func(n *schema.Node) bool {
		return ofBytes.MatchString(n.GetOperator()) ||
			slices.ContainsFunc(n.Attributes, func(a *schema.Attribute) bool { return slices.ContainsFunc(a.Graph.GetNodes(), has) })
	}
	return slices.ContainsFunc(m.file.Graph.Nodes, has) ||
		slices.ContainsFunc(m.file.Functions, func(f *schema.Function) bool { return slices.ContainsFunc(f.Nodes, has) })
}
