package portable

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/nest"
	"github.com/ireego/ireego/internal/compile/kernel/requant"
	"github.com/ireego/ireego/internal/target"
)

// Plane gives an int8 Add as a Plane over the stored bytes, whose sums wrap, and the limits of the stored result.
type Plane struct {
	requant.Plane
	Min, Max int
}

// PlaneOf fits a Plane to an int8 Add, or says why it cannot.
func PlaneOf(n *graph.Node, op *graph.Add) (p Plane, reason string) {
	if reason := nest.WhyNotElementwise(n); reason != "" {
		return p, reason
	}
	a, b, y := n.Inputs[0], n.Inputs[1], n.Outputs[0]
	offset := func(t *graph.Tensor) int32 { return int32(nest.Stored(t, 0.0)) }
	out := requant.Output{ZeroPoint: int(y.ZeroPoint()), Min: int(op.Clamp.Min), Max: int(op.Clamp.Max), Base: -int(offset(y))}
	plane, ok := requant.FitAdd(op, a.ZeroPoint(), b.ZeroPoint(), out)
	if !ok {
		return p, "no single rounding gives every result"
	}
	plane.C -= offset(a)*plane.A + offset(b)*plane.B
	return Plane{plane, nest.Stored(y, op.Clamp.Min), nest.Stored(y, op.Clamp.Max)}, ""
}

func add(n *graph.Node, op *graph.Add, c target.Codegen) kernel.Choice {
	plane, reason := PlaneOf(n, op)
	if reason != "" {
		return kernel.Choice{Reason: reason}
	}
	y := n.Outputs[0]
	var source nest.Source
	addClamp(&source, y, op.Clamp, c)
	source.Add(templates, "add", map[string]any{
		"A": nest.CType(n.Inputs[0]), "B": nest.CType(n.Inputs[1]), "Output": nest.CType(y), "Count": y.Size(), "Shift": plane.Shift,
	})
	return kernel.Choice{Kernel: &kernel.Kernel{
		Name: "portable " + op.Kind(), Routine: source.Routine(), Data: nest.Words(plane.A, plane.B, plane.C), Progress: kernel.InPlace(y.Size(), 1),
	}}
}
