package front

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/ireego/ireego/internal/compile/front/onnx"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/iree/importer"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/toolchain"
)

func openONNX(f *File, data []byte) error {
	whole, err := onnx.Read(f.Path, data)
	if err != nil {
		return err
	}
	f.Digest, f.External = whole.Digest, whole.Size()-len(data)
	f.Read = func(o Options) (Model, error) {
		m, err := edited(whole, o)
		if err != nil {
			return Model{}, err
		}
		options := onnx.Options{Shapes: o.Shapes, Dims: o.Dims}
		if o.Function != "" && o.Function != m.Name() {
			return Model{}, diag.Errorf(diag.Input, "%s has no function %q, only %q", f.Path, o.Function, m.Name()).Hintf("leave out --function")
		}
		g, err := m.Graph(options)
		if declined, ok := errors.AsType[*onnx.Declined](err); ok {
			if err := checkImportable(m, o, declined); err != nil {
				return Model{}, err
			}
			return importONNX(m, options, declined.Reason)
		} else if err == nil && o.Hosted && o.Outputs == nil && g.Imports() == nil && isFasterImported(g) {
			return importONNX(m, options, "")
		}
		return Model{Graph: g}, err
	}
	return nil
}

func edited(whole *onnx.Model, o Options) (m *onnx.Model, err error) {
	if m = new(*whole); o.Outputs != nil {
		if m, err = m.Cut(o.Outputs); err != nil {
			return nil, fmt.Errorf("%s: %w", whole.Path, err)
		}
	}
	m.Supplied = o.Supplied
	return m, nil
}

// checkImportable refuses what only a graph can be given. The importer takes the file as it is.
func checkImportable(m *onnx.Model, o Options, declined *onnx.Declined) error {
	if err := m.CheckOwnOperators(); err != nil {
		return err
	} else if o.Outputs == nil && !m.UsesSupplied() {
		return nil
	}
	return diag.Errorf(diag.Input, "%s cannot be cut or given custom operators: %s", m.Path, declined.Reason).
		Hintf("--outputs and --plugin need fixed sizes, which --shape gives, and all other operators to be those that `ireego ops` lists")
}

// isFasterImported reports whether a model has much work in products that the graph gives plain loops on the host, as it does
// those of two activations, and that IREE's importer has tiled. A quantised model stays, so that its bytes are a core's.
func isFasterImported(g *graph.Graph) bool {
	const mostInLoops = 1 << 21
	var macs int64
	for _, n := range g.Nodes {
		if n.MACs() > 0 && n.Outputs[0].Quant != nil {
			return false
		}
		switch n.Op.(type) {
		case *graph.Formula, *graph.TransposedConv:
			macs += n.MACs()
		}
	}
	return macs > mostInLoops
}

func importONNX(m *onnx.Model, o onnx.Options, reason string) (Model, error) {
	shapes, err := m.Shapes(o)
	if err != nil {
		return Model{}, err
	}
	open := m.CheckStatic(shapes)
	if open != nil {
		reason += "; " + diag.From(open).Hint
	}
	return Model{Reason: reason, MultipliesBytes: m.MultipliesBytes(), Import: func(ctx context.Context, c *iree.Compiler, static bool) (iree.Input, error) {
		if err := cmp.Or(m.CheckHostOnly(), open); static && err != nil {
			return iree.Input{}, err
		}
		mlir, err := importer.Import(ctx, c.Tools, m, shapes, c.Vectors())
		if refusal, ok := errors.AsType[*diag.Error](err); ok && reason != "" && open == nil {
			refusal.Notef("it went to IREE's importer because of this: %s", reason)
		}
		blame := func(failure *toolchain.Failure, d *diag.Error) { blameONNX(m.Path, open, failure, d) }
		return iree.Input{Path: m.Path, MLIR: mlir, Blame: blame, FixedONNX: open == nil}, err
	}}, nil
}

// failedNode matches an operator that the importer took, and that the compiler then could not compile. The importer gives
// each operation its node for a location.
var failedNode = regexp.MustCompile(`error: loc\((?:callsite\(|fused\[)*"(\w+ in node (?:[^"\\]|\\.)*)"`)

// blameONNX blames the model for a compiler's failure that one of its nodes caused. Open says how to fix its sizes, if any are open.
func blameONNX(path string, open error, failure *toolchain.Failure, d *diag.Error) {
	if node := failedNode.FindStringSubmatch(failure.Output); node != nil {
		d.Kind, d.Message = diag.Input, path+" has an operator that IREE cannot compile as it is used: "+node[1]
		d.Hintf("export the model without that operator")
	}
	if open != nil {
		d.Hintf("IREE compiles some operators only for fixed sizes, and the inputs leave some open; %s", diag.From(open).Hint)
	}
}
