package iree

import (
	"context"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/selector"
)

// Layers is IREE as a back end: it offers any node, as a function of its own. Starting the compiler takes longer than
// most layers do, so its kernels are empty until CompileLayers fills in all that were picked.
type Layers struct {
	Tuned bool // on a host, a layer is also offered with its tail
}

// rates are those of plain loops.
var rates = backend.Rates{PerMAC: 12, PerElement: 30}

// Offers implements backend.Backend.
func (l Layers) Offers(r *backend.Request) (offers []backend.Offer) {
	var tails map[*backend.Node]simd.Tail
	if l.Tuned {
		tails = simd.Tails(r.Nodes, r.Readers)
	}
	for _, n := range r.Nodes {
		offer := backend.OfferFor(n, rates.Of(n), func() backend.Choice {
			return backend.Choice{Kernel: &backend.Kernel{Name: manifest.Generic, Recording: &backend.Recording{}}}
		})
		offers = append(offers, offer)
		if tail, ok := tails[n]; ok {
			others := slices.DeleteFunc(slices.Clone(tail.Others), func(t *backend.Tensor) bool { return t == n.Inputs[0] })
			offer.Nodes, offer.Inputs = slices.Concat(offer.Nodes, tail.Nodes), slices.Concat(offer.Inputs, others)
			offer.Outputs = tail.Nodes[len(tail.Nodes)-1].Outputs
			offers = append(offers, offer)
		}
	}
	return offers
}

// CompileLayers records the picks that are Layers', and returns the paths of the objects that hold their dispatch functions.
func (c *Compiler) CompileLayers(ctx context.Context, path string, picks selector.Selection) (objects []string, err error) {
	var offers []*backend.Offer
	for _, p := range picks.All() {
		if p.Kernel.Recording != nil {
			offers = append(offers, &p.Offer)
		}
	}
	units, functions := lower.Layers(offers, c.lowerOptions())
	recorded := map[string]backend.Recording{}
	for i, unit := range units {
		if len(units) > 1 {
			c.Tools.Progressf("compiling the layers of %s: part %d of %d", path, i+1, len(units))
		}
		r, err := c.record(ctx, Input{Path: path, MLIR: unit.MLIR}, unit.Functions...)
		if err != nil {
			return nil, err
		}
		for k, p := range r.plans {
			recording := backend.Recording{Plan: p}
			for _, input := range p.Inputs {
				recording.Overwrites = append(recording.Overwrites, r.access.writes(p, input.Range.Buffer))
			}
			recorded[unit.Functions[k]] = recording
		}
		objects = append(objects, r.object)
	}
	for _, p := range picks.All() {
		if p.Kernel.Recording != nil {
			*p.Kernel.Recording = recorded[functions[&p.Offer]]
		}
	}
	return objects, nil
}
