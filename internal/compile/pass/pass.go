// Package pass rewrites a graph so that it does less work and gives the same outputs for every input.
package pass

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
)

// Optimize runs every pass on g, in time linear in its layers and weights.
// Nodes may share constants and operators, so passes replace those and never edit them.
func Optimize(g *graph.Graph) {
	removeDead(g)
	mergeClips(g)
	splitTransposed(g)
	mergePads(g)
	foldConstantChannels(g)
	removeDead(g)
	dropUnreadChannels(g)
}

// removeDead removes the nodes on which no output or state depends.
func removeDead(g *graph.Graph) {
	live := map[*graph.Tensor]bool{}
	for _, t := range g.Visible() {
		live[t] = true
	}
	var kept []*graph.Node
	for _, n := range slices.Backward(g.Nodes) {
		if slices.ContainsFunc(n.Outputs, func(t *graph.Tensor) bool { return live[t] }) {
			kept = append(kept, n)
			for _, t := range n.Inputs {
				live[t] = true
			}
		}
	}
	slices.Reverse(kept)
	g.Nodes = kept
}

// edited returns a copy of an operator with a change made to it.
func edited[Op any](op *Op, edit func(*Op)) *Op {
	changed := *op
	edit(&changed)
	return &changed
}
