package simd

import (
	"math"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/backend/requant"
	"github.com/ireego/ireego/internal/tensor"
)

// filter is a layer that kernels can take.
type filter struct {
	*layer.Convolution
	bias      tensor.Tensor
	whole     *integers // nil for floats
	tail      Tail
	macs      int64
	depthwise bool // each channel reads the input's channel of the same number
	groups    int  // 1 if depthwise
	channels  int  // of the output, in one group
}

// integers is what a quantised filter has beside.
type integers struct {
	weights   [][]int16         // for each output channel, less their zero point
	low, high int               // of those
	sums      []requant.Channel // with the bias, unless that has 64 bits
}

func isQuantised(t *backend.Tensor) bool {
	return (t.Type == tensor.Int8 || t.Type == tensor.Int16) && !t.Flipped
}

func filterOf(n *backend.Node) *filter {
	c := layer.ConvolutionOf(n)
	if c == nil || n.MACs() < worthVectors {
		return nil
	}
	weights, bias := n.Inputs[1], n.Inputs[2]
	f := &filter{Convolution: c, bias: tensor.Tensor{Type: bias.Type, Data: bias.Data}, macs: n.MACs(), groups: c.Groups}
	if f.depthwise = c.Groups > 1 && c.InChannels == c.Groups && c.OutChannels == c.Groups; f.depthwise {
		f.groups = 1
	}
	f.channels = c.OutChannels / f.groups
	switch {
	case c.In.Type == tensor.Float32 && weights.Type == tensor.Float32:
		return f
	case !isQuantised(c.In) || !isQuantised(c.Out) || weights.Type != tensor.Int8 || bias.Type != tensor.Int32 && !f.hasWideBias():
		return nil
	}
	f.whole = f.readIntegers(weights)
	for _, sum := range f.whole.sums {
		if f.hasWideBias() && (sum.Low < math.MinInt32 || sum.High > math.MaxInt32) {
			return nil // a lane has 32 bits, and this reference does not wrap
		}
	}
	return f
}

func (f *filter) readIntegers(stored *backend.Tensor) *integers {
	whole, half := &integers{}, int64(1)<<(8*f.In.Type.Size()-1)
	below, above := -half-int64(f.In.ZeroPoint()), half-1-int64(f.In.ZeroPoint())
	for channel := range f.OutChannels {
		var zero int16
		if q := stored.Quant; q != nil {
			zero = int16(q.ZeroPoints[channel%len(q.ZeroPoints)])
		}
		weights, sum := make([]int16, f.Depth()), requant.Channel{Rescale: f.Rescale[channel]}
		if !f.hasWideBias() {
			sum.Low = int64(int32(f.bias.Bits(channel)))
			sum.High = sum.Low
		}
		for k := range weights {
			weights[k] = int16(int8(f.RawWeight(channel, k)[0])) - zero
			w := int64(weights[k])
			sum.Low, sum.High = sum.Low+min(w*below, w*above), sum.High+max(w*below, w*above)
			whole.low, whole.high = min(whole.low, int(w)), max(whole.high, int(w))
		}
		whole.weights, whole.sums = append(whole.weights, weights), append(whole.sums, sum)
	}
	return whole
}

func (f *filter) hasWideBias() bool { return f.bias.Type == tensor.Int64 }

// hasByteWeights reports whether each still fits a byte once it has lost its zero point.
func (f *filter) hasByteWeights() bool {
	return f.whole != nil && f.whole.low >= -128 && f.whole.high <= 127
}

// multipliesBytes reports whether the inputs are bytes too.
func (f *filter) multipliesBytes() bool { return f.hasByteWeights() && f.In.Type == tensor.Int8 }

// threads is how many workgroups the layer is worth, if each multiply-add counts for so many of a float's.
func (f *filter) threads(weight float64) int {
	return max(min(int(weight*float64(f.macs)/worthOneThread), 32), 1)
}
