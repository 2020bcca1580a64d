package portable

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/layer"
	"github.com/ireego/ireego/internal/compile/kernel/nest"
	"github.com/ireego/ireego/internal/target"
)

func pool(n *graph.Node, op *graph.Pool, c target.Codegen) kernel.Choice {
	x, y := n.Inputs[0], n.Outputs[0]
	g := layer.Over(x.Shape, y.Shape, op.Window, op.Height, op.Width)
	switch {
	case x.IsConstant():
		return kernel.Choice{}
	case g.Y.Dilation*g.X.Dilation > 1:
		return kernel.Choice{Reason: "it is dilated"}
	}
	var source nest.Source
	addClamp(&source, y, op.Clamp, c)
	source.Add(templates, "pool", struct {
		layer.Geometry
		Max                 bool
		Input, Output       string
		InOffset, OutOffset int
	}{g, op.Max, nest.CType(x), nest.CType(y), nest.Stored(x, 0.0), nest.Stored(y, 0.0)})
	return kernel.Choice{Kernel: &kernel.Kernel{Name: "portable " + op.Kind(), Routine: source.Routine(), Progress: g.Progress(1, false)}}
}
