package layer

import (
	"encoding/binary"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel/requant"
	"github.com/ireego/ireego/internal/tensor"
)

// Filter is an int8 convolution, depthwise or dense layer, seen as a convolution in groups.
type Filter struct {
	Geometry
	Groups  int
	In, Out *graph.Tensor
	Weights [][]int16 // for each output channel: by row, column and input channel of its group, less their zero point
	Bias    []int32
	Rescale []graph.Multiplier
	Clamp   graph.Clamp
}

// IsInt8 reports whether a node has one output, and it and all the node's activations are int8 and not empty.
func IsInt8(n *graph.Node) bool {
	other := func(t *graph.Tensor) bool { return t.Type != tensor.Int8 || t.Size() == 0 }
	return len(n.Outputs) == 1 && !slices.ContainsFunc(append(n.Activations(), n.Outputs[0]), other)
}

// FilterOf views a node as a Filter. It returns nil for other operators and types, and for weights that are not constant.
func FilterOf(n *graph.Node) *Filter {
	if len(n.Inputs) != 3 || !IsInt8(n) {
		return nil
	}
	in, weights, bias, out := n.Inputs[0], n.Inputs[1], n.Inputs[2], n.Outputs[0]
	if in.IsConstant() || !weights.IsConstant() || !bias.IsConstant() || weights.Type != tensor.Int8 || bias.Type != tensor.Int32 {
		return nil
	}
	f := &Filter{Groups: 1, In: in, Out: out}
	channelsLast := false
	switch op := n.Op.(type) {
	case *graph.Conv:
		f.Geometry = Over(in.Shape, out.Shape, op.Window, weights.Shape[1], weights.Shape[2])
		f.Groups, f.Rescale, f.Clamp = op.Groups, op.Rescale, op.Clamp
	case *graph.Depthwise:
		f.Geometry = Over(in.Shape, out.Shape, op.Window, weights.Shape[1], weights.Shape[2])
		f.Groups, f.Rescale, f.Clamp, channelsLast = f.InChannels, op.Rescale, op.Clamp, true
	case *graph.Dense:
		rows := in.Size() / weights.Shape[1]
		f.Geometry = Geometry{Batch: 1, Y: pointwise(1), X: pointwise(rows), InChannels: weights.Shape[1], OutChannels: weights.Shape[0]}
		f.Rescale, f.Clamp = op.Rescale, op.Clamp
	default:
		return nil
	}
	for c := range f.OutChannels {
		f.Weights = append(f.Weights, channelOf(weights, c, f.OutChannels, channelsLast))
		f.Bias = append(f.Bias, int32(binary.LittleEndian.Uint32(bias.Data[4*c:])))
	}
	return f
}

func channelOf(weights *graph.Tensor, c, channels int, channelsLast bool) []int16 {
	var zero int16
	if q := weights.Quant; q != nil {
		zero = int16(q.ZeroPoints[c%len(q.ZeroPoints)])
	}
	values := make([]int16, len(weights.Data)/channels)
	first, step := c*len(values), 1
	if channelsLast {
		first, step = c, channels
	}
	for i := range values {
		values[i] = int16(int8(weights.Data[first+i*step])) - zero
	}
	return values
}

// Depth counts the weights of one output channel.
func (f *Filter) Depth() int { return len(f.Weights[0]) }

// WeightRange gives the lowest and the highest weight.
func (f *Filter) WeightRange() (low, high int) {
	for _, weights := range f.Weights {
		low, high = min(low, int(slices.Min(weights))), max(high, int(slices.Max(weights)))
	}
	return low, high
}

// Sums gives, for each output channel, the lowest and highest sum that any input can lead to, bias included.
func (f *Filter) Sums() []requant.Channel {
	below, above := -128-int64(f.In.ZeroPoint()), 127-int64(f.In.ZeroPoint())
	channels := make([]requant.Channel, len(f.Weights))
	for c, weights := range f.Weights {
		low, high := int64(f.Bias[c]), int64(f.Bias[c])
		for _, w := range weights {
			low += min(int64(w)*below, int64(w)*above)
			high += max(int64(w)*below, int64(w)*above)
		}
		channels[c] = requant.Channel{Rescale: f.Rescale[c], Low: low, High: high}
	}
	return channels
}
