package kernel

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/target"
)

// Family generates the kernels for one kind of processor.
type Family struct {
	// Suits reports whether the family's code runs on a target.
	Suits func(target.Codegen) bool

	// Unsigned reports whether the family's kernel for a node is faster on flipped activations. It may be nil.
	// It is only a wish: a model's ports are never flipped, so Generate honours Tensor.Flipped on every input and output.
	Unsigned func(*graph.Node) bool

	// Generate makes the family's fastest kernel for a node, and changes nothing. A Choice with no Kernel passes the
	// node on: with a Reason if the family has kernels for such layers, and without one if it has none.
	Generate func(*graph.Node, target.Codegen) Choice
}

// ArmWith returns a Suits for Cortex-M cores that have all the features.
func ArmWith(features ...target.Feature) func(target.Codegen) bool {
	return func(c target.Codegen) bool {
		lacks := func(f target.Feature) bool { return !slices.Contains(c.Features, f) }
		return c.Arch == target.Arm && !slices.ContainsFunc(features, lacks)
	}
}

// OnlyThumb1 reports whether a core lacks Thumb-2, so that it has eight usable registers and no 64-bit product.
func OnlyThumb1(c target.Codegen) bool {
	return c.Arch == target.Arm && !slices.Contains(c.Features, target.Thumb2)
}
