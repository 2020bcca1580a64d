package tune

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
)

// findInterleaves picks the concatenations that are likely to set the peak of RAM, and worth a slower kernel that needs
// less: those that join two large tensors, whole words at a time, into one of the graph's largest.
func findInterleaves(g *graph.Graph) {
	const fewestRows = 16
	largest := 0
	for _, n := range g.Nodes {
		largest = max(largest, n.Outputs[0].Size())
	}
	for _, n := range g.Nodes {
		op, ok := n.Op.(*graph.Concat)
		if !ok || len(n.Inputs) != 2 || op.Rows < fewestRows {
			continue
		}
		size := n.Outputs[0].Size()
		unfit := func(x *graph.Tensor) bool { return x.IsConstant() || x.Size()/op.Rows%4 != 0 || 4*x.Size() < size }
		if 3*size >= 2*largest && !slices.ContainsFunc(n.Inputs, unfit) {
			n.Op = &graph.Interleave{Rows: op.Rows}
		}
	}
}
