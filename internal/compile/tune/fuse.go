package tune

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
)

// fuse offers each pool to generate together with the layer before it, if nothing else reads what lies between them.
// Each pair that gets a kernel becomes one node, in the place of its first.
func fuse(g *graph.Graph, generate func(*graph.Node) kernel.Choice) kernel.Choices {
	readers, producers := g.Readers(), map[*graph.Tensor]*graph.Node{}
	for _, n := range g.Nodes {
		for _, t := range n.Outputs {
			producers[t] = n
		}
	}

	choices, absorbed := kernel.Choices{}, map[*graph.Node]bool{}
	for _, second := range g.Nodes {
		if _, ok := second.Op.(*graph.Pool); !ok {
			continue
		}
		first, path := second, []*graph.Node{}
		for first != nil && (first == second || isReshape(first)) && readers[first.Inputs[0]] == 1 {
			path, first = append(path, first), producers[first.Inputs[0]]
		}
		if first == nil || first == second || absorbed[first] {
			continue
		}
		fused := *first
		fused.Op, fused.Outputs = &graph.Fused{First: new(*first), Second: second}, second.Outputs
		if choice := generate(&fused); choice.Kernel != nil {
			*first, choices[first] = fused, choice
			for _, n := range path {
				absorbed[n] = true
			}
		}
	}
	g.Nodes = slices.DeleteFunc(g.Nodes, func(n *graph.Node) bool { return absorbed[n] })
	return choices
}

func isReshape(n *graph.Node) bool {
	_, ok := n.Op.(*graph.Reshape)
	return ok
}
