package tflite

import (
	"fmt"
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// This file has the operators that move a window over an image.

const samePadding = 0

// window completes w, whose strides and dilations are set, and returns the output's height and width.
func (l *layer) window(w *graph.Window, padding int, image *graph.Tensor, filterHeight, filterWidth int) (height, width int) {
	along := func(size, filter, stride, dilation int) (outputs, before int) {
		l.require(min(filter, stride, dilation) > 0 && max(filter, stride, dilation) < 1<<15,
			"its window is %d, its stride %d and its dilation %d; each must be from 1 to 32767", filter, stride, dilation)
		span := (filter-1)*dilation + 1
		if padding == samePadding {
			outputs = (size + stride - 1) / stride
		} else {
			l.require(span <= size, "its window of %d is larger than tensor %s", span, image)
			outputs = (size-span)/stride + 1
		}
		return outputs, max((outputs-1)*stride+span-size, 0) / 2
	}
	l.require(padding <= 1, "its padding is of the unknown kind %d", padding)
	height, w.PadTop = along(image.Shape[1], filterHeight, w.StrideH, w.DilationH)
	width, w.PadLeft = along(image.Shape[2], filterWidth, w.StrideW, w.DilationW)
	return height, width
}

func conv(l *layer) *graph.Tensor {
	o, x := l.options, l.ranked(0, 4)
	w := l.filter(1, x, 4, 0)
	op := &graph.Conv{Window: graph.Window{StrideW: o.int(1), StrideH: o.int(2), DilationW: o.intOr(4, 1), DilationH: o.intOr(5, 1)}}
	op.Groups = x.Shape[3] / w.Shape[3]
	l.require(x.Shape[3]%w.Shape[3] == 0 && w.Shape[0]%op.Groups == 0, "weights %s do not suit input %s", w, x)
	height, width := l.window(&op.Window, o.byte(0), x, w.Shape[1], w.Shape[2])
	out := l.out(x, tensor.Shape{x.Shape[0], height, width, w.Shape[0]})
	bias := l.bias(2, x, w, out, w.Shape[0], o.byte(6))
	op.Rescale, op.Clamp = l.rescale(x, w, out, w.Shape[0], l.isUint8()), l.clamp(o.byte(3), out)
	return l.emitFilter(op, out, x, w, bias)
}

func depthwise(l *layer) *graph.Tensor {
	o, x := l.options, l.ranked(0, 4)
	w := l.filter(1, x, 4, 3)
	l.require(w.Shape[0] == 1 && w.Shape[3]%x.Shape[3] == 0, "weights %s do not suit input %s", w, x)
	op := &graph.Depthwise{Window: graph.Window{StrideW: o.int(1), StrideH: o.int(2), DilationW: o.intOr(5, 1), DilationH: o.intOr(6, 1)}}
	height, width := l.window(&op.Window, o.byte(0), x, w.Shape[1], w.Shape[2])
	out := l.out(x, tensor.Shape{x.Shape[0], height, width, w.Shape[3]})
	bias := l.bias(2, x, w, out, w.Shape[3], 0)
	op.Rescale, op.Clamp = l.rescale(x, w, out, w.Shape[3], l.isUint8()), l.clamp(o.byte(4), out)
	return l.emitFilter(op, out, x, w, bias)
}

func transposeConv(l *layer) *graph.Tensor {
	o, x := l.options, l.ranked(2, 4)
	w := l.filter(1, x, 4, 0)
	var shape tensor.Shape
	if l.stored(0).IsConstant() {
		shape = l.ints(0)
	} else {
		shape = l.declaredShape()
	}
	l.require(len(shape) == 4 && shape[3] == w.Shape[0] && x.Shape[3] == w.Shape[3], "weights %s do not suit input %s and an output of %s", w, x, shape)
	out := l.out(x, replaced(shape, 0, x.Shape[0]))
	window := graph.Window{StrideW: o.int(1), StrideH: o.int(2), DilationH: 1, DilationW: 1}
	l.window(&window, o.byte(0), out, w.Shape[1], w.Shape[2])
	l.require(max(x.Shape[1]*window.StrideH, x.Shape[2]*window.StrideW) < 1<<30, "its strides are too large for input %s", x)
	bias := l.bias(3, x, w, out, w.Shape[0], 0)
	if x.Type == tensor.Int16 && bias.Type != tensor.Int64 {
		bias = l.convertTo(tensor.Int64, bias)
	}
	op := &graph.TransposedConv{Window: window, Rescale: l.rescale(x, w, out, w.Shape[0], l.isUint8()), Clamp: l.clamp(o.byte(3), out)}
	return l.emit(op, out, x, w, bias)
}

// declaredShape is the stored shape of the output, for a layer that is told its shape only at run time.
func (l *layer) declaredShape() tensor.Shape {
	l.require(len(l.outputs) == 1, "it has %d outputs, not 1", len(l.outputs))
	d := l.outputs[0]
	l.support(!slices.Contains(d.signature, tensor.Dynamic), "an output shape that depends on data", "make the shape a constant")
	return d.shape
}

func pool(maximum bool) func(*layer) *graph.Tensor {
	return func(l *layer) *graph.Tensor {
		o, x := l.options, l.ranked(0, 4)
		op := &graph.Pool{Max: maximum, Width: o.int(3), Height: o.int(4)}
		op.Window = graph.Window{StrideW: o.int(1), StrideH: o.int(2), DilationH: 1, DilationW: 1}
		height, width := l.window(&op.Window, o.byte(0), x, op.Height, op.Width)
		out := l.out(x, tensor.Shape{x.Shape[0], height, width, x.Shape[3]})
		if !maximum && l.isUint8() { // rounding away from zero depends on where zero is
			x, out = l.asDeclared(x, l.outputs[0]), l.declared(0, out.Shape)
		}
		op.Clamp = l.clamp(o.byte(5), out)
		return l.emit(op, out, x)
	}
}

// filter is a layer's weights, in a type that suits its input x, with output channels along the given axis.
func (l *layer) filter(i int, x *graph.Tensor, rank, axis int) *graph.Tensor {
	w := l.weights(i)
	l.require(len(w.Shape) == rank, "weights %s must have %d dimensions", w, rank)
	if w.Shape[axis] > MaxChannels {
		panic(tooLarge("tensor %s has %d output channels, and the limit is %d", w, w.Shape[axis], MaxChannels))
	}
	if x.Type == tensor.Float32 {
		return l.widened(w)
	}
	// A product of two int16 activations converts to a dense layer with one of them as its weights.
	l.require((w.Type == tensor.Int8 || w.Type == x.Type && !w.IsConstant()) && w.Quant != nil, "weights %s must be int8 with a scale, to suit input %s", w, x)
	if q := w.Quant; len(q.Scales) > 1 {
		l.require(q.Axis == axis, "weights %s have their scales along axis %d, not along the output channels", w, q.Axis)
		l.require(slices.Min(q.ZeroPoints) == slices.Max(q.ZeroPoints), "weights %s have a zero point for each channel", w)
	}
	return w
}

// zeroBias stands for a bias that is left out. Its type is that of the sum, which for int16 the options may give.
func (l *layer) zeroBias(x, w *graph.Tensor, channels, typeCode int) *graph.Tensor {
	t := tensor.Int32
	if x.Type == tensor.Float32 {
		t = tensor.Float32
	} else if x.Type == tensor.Int16 && kindOf(typeCode).held != tensor.Int32 {
		t = tensor.Int64
	}
	return l.derive(fmt.Sprint(channels, " zeros of ", t), w, func() *graph.Tensor {
		zeros := &graph.Tensor{Name: l.name() + "/bias", Type: t, Shape: tensor.Shape{channels}}
		l.spendOn(zeros)
		zeros.Data = make([]byte, zeros.Size())
		return zeros
	})
}

// bias is a layer's bias, or zeroBias. Its scale is checked against the layer's output, if one is given.
func (l *layer) bias(i int, x, w, out *graph.Tensor, channels, typeCode int) *graph.Tensor {
	if !l.has(i) {
		return l.zeroBias(x, w, channels, typeCode)
	}
	bias := l.weights(i)
	l.require(bias.Shape.Count() == channels, "bias %s must hold %d values", bias, channels)
	if x.Type == tensor.Float32 {
		return l.reshape(l.widened(bias), channels)
	}
	l.require(bias.Type == tensor.Int32 || x.Type == tensor.Int16 && (bias.Type == tensor.Int64 || bias.Type == tensor.Int16),
		"bias %s has the wrong type for input %s", bias, x)
	l.checkBiasScale(bias, x, w, out, channels)
	if bias.Type == tensor.Int16 {
		bias = l.convertTo(tensor.Int64, bias)
	}
	return l.reshape(bias, channels)
}

// checkBiasScale applies TFLite's own test: a step of the bias is a step of the sum, to 2% of a step of the output.
// That alone lets any small scale pass, so a bias that the difference would move by a step of the output fails too.
func (l *layer) checkBiasScale(bias, x, w, out *graph.Tensor, channels int) {
	if bias.Quant == nil || out == nil {
		return
	}
	for c := range channels {
		want, got := l.scale64(x)*channelScale(w, c), channelScale(bias, c)
		difference, magnitude := math.Abs(want-got), 0.0
		if bias.IsConstant() && difference > 0.02*want {
			magnitude = math.Abs(float64(bias.Array(0).Element(c).Bits))
		}
		l.require(difference*max(50, magnitude) <= l.scale64(out),
			"bias %s has the scale %.6g for channel %d, but the scales of the input and the weights multiply to %.6g", bias, got, c, want)
	}
}

func channelScale(t *graph.Tensor, channel int) float64 {
	return float64(t.Quant.Scales[channel%len(t.Quant.Scales)])
}

// rescale gives each channel's multiplier. With narrow, the scales of the input and the weights are multiplied in float32.
func (l *layer) rescale(x, w, out *graph.Tensor, channels int, narrow bool) []graph.Multiplier {
	if x.Type == tensor.Float32 {
		return nil
	}
	l.count(channels / 256)
	multipliers := make([]graph.Multiplier, channels)
	for c := range multipliers {
		product := l.scale64(x) * channelScale(w, c)
		if narrow {
			product = float64(float32(product))
		}
		multipliers[c] = l.multiplier(product / l.scale64(out))
	}
	return multipliers
}

// emitFilter emits a Conv, Depthwise or Dense. Passes and kernels take their weights for constants, so one whose
// weights are computed becomes a formula.
func (l *layer) emitFilter(op graph.Op, out, x, w, bias *graph.Tensor) *graph.Tensor {
	if !w.IsConstant() || !bias.IsConstant() || x.IsConstant() {
		n := &graph.Node{Op: op, Inputs: list(x, w, bias), Outputs: list(out)}
		op = &graph.Formula{Name: op.Kind(), Kernel: n.Kernel(), MACs: n.MACs()}
	}
	return l.emit(op, out, x, w, bias)
}
