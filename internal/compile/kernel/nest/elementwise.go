package nest

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
)

// WhyNotElementwise says why a node is more than a walk over tensors of one size, or is "".
func WhyNotElementwise(n *graph.Node) string {
	if slices.ContainsFunc(n.Inputs, func(x *graph.Tensor) bool { return x.IsConstant() || x.Size() != n.Outputs[0].Size() }) {
		return "an operand is constant or broadcast"
	}
	return ""
}

// InPlace is the Progress of a kernel that reads a chunk of each input, then writes that chunk of its output.
func InPlace(size, chunk int) []kernel.Step {
	var steps []kernel.Step
	for start := 0; start < size; start += chunk {
		end := min(start+chunk, size)
		steps = append(steps, kernel.Step{Written: end, Needed: end})
	}
	return steps
}
