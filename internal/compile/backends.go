package compile

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/attention"
	"github.com/ireego/ireego/internal/compile/backend/band"
	"github.com/ireego/ireego/internal/compile/backend/cell"
	"github.com/ireego/ireego/internal/compile/backend/dsp"
	"github.com/ireego/ireego/internal/compile/backend/fpu"
	"github.com/ireego/ireego/internal/compile/backend/helium"
	"github.com/ireego/ireego/internal/compile/backend/packed"
	"github.com/ireego/ireego/internal/compile/backend/phases"
	"github.com/ireego/ireego/internal/compile/backend/portable"
	"github.com/ireego/ireego/internal/compile/backend/rowwise"
	"github.com/ireego/ireego/internal/compile/backend/scalar"
	"github.com/ireego/ireego/internal/compile/backend/signal"
	"github.com/ireego/ireego/internal/compile/backend/thumb1"
	"github.com/ireego/ireego/internal/compile/backend/view"
	"github.com/ireego/ireego/internal/compile/backend/wide"
	"github.com/ireego/ireego/internal/compile/camera"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/selector"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

// families has the most specialised first: the first that suits a target sets its encodings.
var families = []backend.Family{
	helium.Family,
	dsp.Family,
	thumb1.Family,
	portable.Family,
}

// Backends lists those that may make offers for a graph's library. Either IREE or scalar takes any node.
func Backends(g *graph.Graph, o Options) []backend.Backend {
	backends := []backend.Backend{view.Backend{}}
	if o.Codegen.Arch != target.C99 && (o.Generic || o.Codegen.Hosted && !o.PlainC) {
		return append(backends, iree.Layers{Tuned: !o.Generic}, band.Input{Parts: []backend.Backend{scalar.Backend{}}})
	}
	exact := quantisesItsFloats(g)
	for _, f := range append(slices.Clip(families), fpu.FamilyFor(exact)) {
		if !o.Generic && f.Suits(o.Codegen) {
			backends = append(backends, f)
		}
	}
	if !o.Generic {
		backends = append(backends, wide.Backend{}, camera.Backend{}, signal.Backend{}, attention.Backend{Exact: exact}, rowwise.Backend{Exact: exact})
		packing := packed.Options{LastResort: o.Optimize == selector.Speed, Exact: exact}
		transposed := phases.Backend{Parts: packed.Beside(backends, packing)}
		backends = slices.Insert(packed.Beside(append(backends, scalar.Backend{}), packing), len(backends), backend.Backend(transposed))
	} else {
		backends = append(backends, scalar.Backend{})
	}
	parts := slices.Clip(backends)
	if backends = append(backends, band.Input{Parts: parts}); o.Generic {
		return backends
	}
	return append(backends, cell.Backend{Unpacks: o.Optimize == selector.Speed, Exact: exact, Apart: cell.SharedApart(g)}, band.Backend{Parts: parts})
}

// quantisesItsFloats reports whether a layer makes integers of floats that another has computed. Those must be the same
// on every target, so then no kernel may round a float otherwise than its definition does.
func quantisesItsFloats(g *graph.Graph) bool {
	computed := map[*graph.Tensor]bool{}
	isComputed := func(t *graph.Tensor) bool { return computed[t] }
	for _, n := range g.Nodes {
		if loop, ok := n.Op.(*graph.Loop); ok && quantisesItsFloats(loop.Body) {
			return true
		}
		for _, y := range n.Outputs {
			if computed[y] = y.Type == tensor.Float32; y.Quant != nil && slices.ContainsFunc(n.Inputs, isComputed) {
				return true
			}
		}
	}
	return false
}
