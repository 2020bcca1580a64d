package tune

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/tensor"
)

// pickEncodings flips each int8 activation that the family would rather read or write unsigned. Every kernel, and
// IREE's code, takes either encoding, so a flip is part of the layer beside it and never a pass over memory.
func pickEncodings(g *graph.Graph, family kernel.Family) {
	if family.Unsigned == nil {
		return
	}
	storage := storageOf(g)
	wanted := map[*graph.Tensor]bool{}
	for _, n := range g.Nodes {
		if family.Unsigned(n) {
			for _, t := range slices.Concat(n.Activations(), n.Outputs) {
				wanted[storage(t)] = t.Type == tensor.Int8 && !storage(t).IsConstant()
			}
		}
	}
	for _, t := range g.Visible() {
		wanted[storage(t)] = false
	}
	for _, n := range g.Nodes {
		for _, t := range n.Outputs {
			t.Flipped = wanted[storage(t)]
		}
	}
}

// storageOf returns a function that follows reshapes back to the tensor whose bytes they share.
func storageOf(g *graph.Graph) func(*graph.Tensor) *graph.Tensor {
	owners := map[*graph.Tensor]*graph.Tensor{}
	storage := func(t *graph.Tensor) *graph.Tensor {
		if owner, ok := owners[t]; ok {
			return owner
		}
		return t
	}
	for _, n := range g.Nodes {
		if isReshape(n) {
			owners[n.Outputs[0]] = storage(n.Inputs[0])
		}
	}
	return storage
}
