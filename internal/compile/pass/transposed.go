package pass

import (
	"bytes"
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// splitTransposed makes each int8 transposed convolution an ordinary one, and a layer that spreads its channels.
// With strides of 2, each pixel of the convolution holds the channels of 2x2 pixels of the output.
func splitTransposed(g *graph.Graph) {
	var nodes []*graph.Node
	for _, n := range g.Nodes {
		if op, ok := n.Op.(*graph.TransposedConv); ok {
			if t := transposedOf(n, op); t.suits() {
				conv := t.conv()
				nodes = append(nodes, conv, t.spread(conv.Outputs[0]))
				continue
			}
		}
		nodes = append(nodes, n)
	}
	g.Nodes = nodes
}

type transposed struct {
	node          *graph.Node
	op            *graph.TransposedConv
	rows, columns phases
}

// phases divides an axis of the output into cells of one stride. Each place in a cell meets every stride'th weight.
type phases struct {
	stride, pad int
	taps, cells int // of the ordinary convolution
}

func transposedOf(n *graph.Node, op *graph.TransposedConv) transposed {
	along := func(axis, stride, pad int) phases {
		return phases{stride, pad, (n.Inputs[1].Shape[axis] + stride - 1) / stride, (pad + n.Outputs[0].Shape[axis] + stride - 1) / stride}
	}
	return transposed{n, op, along(1, op.StrideH, op.PadTop), along(2, op.StrideW, op.PadLeft)}
}

// suits holds back where so many of the new weights would be 0 that a tuned kernel gains nothing.
func (t transposed) suits() bool {
	const mostWaste = 3
	x, w, bias := t.node.Inputs[0], t.node.Inputs[1], t.node.Inputs[2]
	waste := func(p phases, axis int) float64 {
		return float64(p.stride*p.taps) / float64(w.Shape[axis]) * max(float64(p.cells)/float64(x.Shape[axis]), 1)
	}
	inside := func(p phases, axis int) bool { return touches(x.Shape[axis], p.cells, p.taps, 1, p.taps-1) }
	return hasChannels(x) && isSymmetric(w) && bias.IsConstant() && bias.Type == tensor.Int32 &&
		inside(t.rows, 1) && inside(t.columns, 2) && waste(t.rows, 1)*waste(t.columns, 2) <= mostWaste
}

func (t transposed) conv() *graph.Node {
	x, bias, y := t.node.Inputs[0], t.node.Inputs[2], t.node.Outputs[0]
	places := t.rows.stride * t.columns.stride
	return &graph.Node{
		Name: t.node.Name,
		Op: &graph.Conv{
			Window: graph.Window{StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1, PadTop: t.rows.taps - 1, PadLeft: t.columns.taps - 1},
			Groups: 1, Rescale: slices.Repeat(t.op.Rescale, places), Clamp: t.op.Clamp,
		},
		Inputs: []*graph.Tensor{x, t.weights(), {Name: bias.Name, Type: bias.Type, Shape: tensor.Shape{places * channels(y)}, Data: bytes.Repeat(bias.Data, places)}},
		Outputs: []*graph.Tensor{{
			Name: y.Name, Type: y.Type, Quant: y.Quant, Shape: tensor.Shape{y.Shape[0], t.rows.cells, t.columns.cells, places * channels(y)},
		}},
	}
}

func (t transposed) weights() *graph.Tensor {
	w := t.node.Inputs[1]
	filters, height, width, depth := w.Shape[0], w.Shape[1], w.Shape[2], w.Shape[3]
	shape := tensor.Shape{t.rows.stride * t.columns.stride * filters, t.rows.taps, t.columns.taps, depth}
	data := make([]byte, shape.Count())
	for tap := range filters * height * width {
		filter, i, j := tap/width/height, tap/width%height, tap%width
		channel := (i%t.rows.stride*t.columns.stride+j%t.columns.stride)*filters + filter
		row, column := t.rows.taps-1-i/t.rows.stride, t.columns.taps-1-j/t.columns.stride
		copy(data[((channel*t.rows.taps+row)*t.columns.taps+column)*depth:], w.Data[tap*depth:][:depth])
	}
	return &graph.Tensor{Name: w.Name, Type: w.Type, Shape: shape, Data: data}
}

func (t transposed) spread(cells *graph.Tensor) *graph.Node {
	y := t.node.Outputs[0]
	source := cells.Array(0).View(y.Shape[0], t.rows.cells, t.columns.cells, t.rows.stride, t.columns.stride, channels(y))
	definition := expr.Map(y.Shape, func(at []*expr.Expr) *expr.Expr {
		row, column := at[1].Add(t.rows.pad), at[2].Add(t.columns.pad)
		return source.At(at[0], row.Div(t.rows.stride), column.Div(t.columns.stride), row.Rem(t.rows.stride), column.Rem(t.columns.stride), at[3])
	})
	return &graph.Node{Name: t.node.Name, Op: &graph.Formula{Name: "depth to space", Kernel: definition}, Inputs: []*graph.Tensor{cells}, Outputs: t.node.Outputs}
}
