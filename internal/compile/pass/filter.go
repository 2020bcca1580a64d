package pass

import (
	"encoding/binary"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// filter is an int8 convolution, depthwise or dense layer, as output channels that each weigh some input channels.
type filter struct {
	node      *graph.Node
	depthwise bool
	padded    bool // some windows reach outside the image
	in, out   int  // channels
	taps      int  // positions in a window
	weights   []byte
	bias      []int32
	rescale   []graph.Multiplier
	clamp     graph.Clamp
}

// filterOf returns a copy of a node's constants to edit, or nil if the channel passes cannot follow the node.
func filterOf(n *graph.Node) *filter {
	f := &filter{node: n}
	var window *graph.Window
	switch op := n.Op.(type) {
	case *graph.Conv:
		window, f.rescale, f.clamp = &op.Window, op.Rescale, op.Clamp
	case *graph.Depthwise:
		window, f.rescale, f.clamp, f.depthwise = &op.Window, op.Rescale, op.Clamp, true
	case *graph.Dense:
		f.rescale, f.clamp = op.Rescale, op.Clamp
	default:
		return nil
	}
	x, w, bias, y := n.Inputs[0], n.Inputs[1], n.Inputs[2], n.Outputs[0]
	if !hasChannels(x) || !hasChannels(y) || !isSymmetric(w) || !bias.IsConstant() || bias.Type != tensor.Int32 ||
		channels(w) != channels(x) || channels(y) != len(f.rescale) {
		return nil
	}
	f.in, f.out, f.taps = channels(x), channels(y), 1
	if window != nil {
		f.taps = w.Shape[1] * w.Shape[2]
		f.padded = window.PadTop+window.PadLeft > 0 ||
			(y.Shape[1]-1)*window.StrideH+(w.Shape[1]-1)*window.DilationH >= x.Shape[1] ||
			(y.Shape[2]-1)*window.StrideW+(w.Shape[2]-1)*window.DilationW >= x.Shape[2]
	}
	f.weights, f.rescale, f.bias = slices.Clone(w.Data), slices.Clone(f.rescale), make([]int32, f.out)
	for o := range f.bias {
		f.bias[o] = int32(binary.LittleEndian.Uint32(bias.Data[4*o:]))
	}
	return f
}

// hasChannels reports whether t is an int8 activation with one scale, whose last axis the passes can follow.
func hasChannels(t *graph.Tensor) bool {
	return t.Type == tensor.Int8 && !t.IsConstant() && len(t.Shape) > 0 && t.Shape.Count() > 0 &&
		(t.Quant == nil || len(t.Quant.Scales) == 1)
}

func isSymmetric(w *graph.Tensor) bool {
	return w.IsConstant() && w.Type == tensor.Int8 &&
		(w.Quant == nil || !slices.ContainsFunc(w.Quant.ZeroPoints, func(z int32) bool { return z != 0 }))
}

func channels(t *graph.Tensor) int { return t.Shape[len(t.Shape)-1] }

// each visits the weights of output channel o, with the input channel that each one multiplies.
func (f *filter) each(o int, visit func(channel int, weight *byte)) {
	for tap := range f.taps {
		if f.depthwise {
			visit(o, &f.weights[tap*f.out+o])
			continue
		}
		for c := range f.in {
			visit(c, &f.weights[(o*f.taps+tap)*f.in+c])
		}
	}
}

// store gives the node the edited constants.
func (f *filter) store() {
	n := f.node
	weights, bias := *n.Inputs[1], *n.Inputs[2]
	weights.Data, bias.Data = f.weights, nil
	for _, b := range f.bias {
		bias.Data = binary.LittleEndian.AppendUint32(bias.Data, uint32(b))
	}
	n.Inputs = []*graph.Tensor{n.Inputs[0], &weights, &bias}
	setRescale(n, f.rescale)
}

func setRescale(n *graph.Node, rescale []graph.Multiplier) {
	switch op := n.Op.(type) {
	case *graph.Conv:
		n.Op = edited(op, func(op *graph.Conv) { op.Rescale = rescale })
	case *graph.Depthwise:
		n.Op = edited(op, func(op *graph.Depthwise) { op.Rescale = rescale })
	case *graph.Dense:
		n.Op = edited(op, func(op *graph.Dense) { op.Rescale = rescale })
	}
}

// keepsChannels reports whether each channel of a node's output comes from that channel of its inputs alone,
// and the node has no constant that depends on their number.
func keepsChannels(n *graph.Node) bool {
	switch op := n.Op.(type) {
	case *graph.Pool, *graph.Clip, *graph.Reshape, *graph.Add:
	case *graph.Mean:
		if slices.Contains(op.Axes, len(n.Inputs[0].Shape)-1) {
			return false
		}
	default:
		return false
	}
	y := n.Outputs[0]
	return hasChannels(y) &&
		!slices.ContainsFunc(n.Inputs, func(x *graph.Tensor) bool { return !hasChannels(x) || channels(x) != channels(y) })
}
