// Package tune matches a graph's layers to tuned kernels.
package tune

import (
	"cmp"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/dsp"
	"github.com/ireego/ireego/internal/compile/kernel/fpu"
	"github.com/ireego/ireego/internal/compile/kernel/helium"
	"github.com/ireego/ireego/internal/compile/kernel/portable"
	"github.com/ireego/ireego/internal/compile/kernel/thumb1"
	"github.com/ireego/ireego/internal/target"
)

// families is ordered, fastest first. A layer goes to the first one that suits the target and takes it.
var families = []kernel.Family{
	helium.Family,
	dsp.Family,
	thumb1.Family,
	portable.Family,
	fpu.Family,
}

// Choose picks the encoding of each int8 activation, which it records in Tensor.Flipped, and then a kernel for each layer.
// It replaces layers by a graph.Fused, Lookup, Move or Interleave where a kernel computes those.
func Choose(g *graph.Graph, c target.Codegen) kernel.Choices {
	if !c.Hosted && portable.Family.Suits(c) {
		tabulate(g)
		findMoves(g)
	}
	return choose(g, c, families)
}

func choose(g *graph.Graph, c target.Codegen, table []kernel.Family) kernel.Choices {
	suited := slices.DeleteFunc(slices.Clone(table), func(f kernel.Family) bool { return c.Hosted || !f.Suits(c) })
	if len(suited) == 0 {
		return kernel.Choices{}
	}
	pickEncodings(g, suited[0])

	choices := fuse(g, func(n *graph.Node) kernel.Choice { return suited[0].Generate(n, c) })
	findInterleaves(g)
	for _, n := range g.Nodes {
		if _, fused := choices[n]; fused {
			continue
		}
		if choice := fastest(n, c, suited); choice != (kernel.Choice{}) {
			choices[n] = choice
		}
	}
	return choices
}

// fastest asks each family in turn. The reason that it keeps is the first, which stands between the layer and the best kernel.
func fastest(n *graph.Node, c target.Codegen, families []kernel.Family) kernel.Choice {
	var choice kernel.Choice
	for _, f := range families {
		offer := f.Generate(n, c)
		choice = kernel.Choice{Kernel: offer.Kernel, Reason: cmp.Or(choice.Reason, offer.Reason)}
		if choice.Kernel != nil {
			break
		}
	}
	return choice
}
