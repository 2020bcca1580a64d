package tflite

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// svdf is a dense layer whose latest outputs are remembered, and then a filter over time for each of them.
func svdf(l *layer) *graph.Tensor {
	x, rank := l.ranked(0, 2), l.options.int(0)
	features, times := l.filter(1, x, 2, 0), l.ranked(2, 2)
	batch, filters, memory := x.Shape[0], features.Shape[0], times.Shape[1]
	l.require(rank > 0 && filters%rank == 0 && features.Shape[1] == x.Shape[1] && times.Shape[0] == filters,
		"weights %s and %s do not suit input %s and a rank of %d", features, times, x, rank)
	if x.Type == tensor.Float32 {
		times = l.widened(times)
	}
	v, out := l.state(4, batch, filters*memory), l.out(x, tensor.Shape{batch, filters / rank})
	l.agree(times, v.value)
	l.require(x.Type == tensor.Float32 || times.Type == tensor.Int8 || times.Type == tensor.Int16, "weights %s must be int8 or int16", times)
	v.value = l.remember(v.value, l.latestFeatures(x, features, v.value), memory)

	bias := l.bias(3, x, times, nil, filters/rank, 0)
	length := rank * memory
	history, weights := v.value.Array(0).View(batch, filters/rank, length), times.Array(1).View(filters/rank, length)
	kernel := expr.Map(out.Shape, func(at []*expr.Expr) *expr.Expr {
		sum := expr.Sum(length, bias.Array(2).At(at[1]), func(k *expr.Expr) *expr.Expr {
			return history.At(at[0], at[1], k).Sub(v.value.ZeroPoint()).Mul(weights.At(at[1], k))
		})
		if x.Type == tensor.Float32 {
			return l.activate(l.options.byte(1), sum)
		}
		// The reference applies no activation to integers: the output's range stands for it.
		return saturated(l.multiplier(float64(l.scale(v.value)*l.scale(times)/l.scale(out))).Of(sum), out)
	})
	return l.emit(&graph.Formula{Name: "svdf", Kernel: kernel, MACs: int64(v.value.Shape.Count())}, out, v.value, times, bias)
}

// latestFeatures is the dense layer of an SVDF, in the state's scale but with no zero point.
func (l *layer) latestFeatures(x, weights, state *graph.Tensor) *graph.Tensor {
	filters := weights.Shape[0]
	op, out := &graph.Dense{Clamp: graph.FullRange(state.Type)}, l.like(state, x.Shape[0], filters)
	if x.Type != tensor.Float32 {
		l.require(len(weights.Quant.Scales) == 1, "weights %s must have one scale", weights)
		out.Quant = &graph.Quant{Scales: []float32{l.scale(state)}, ZeroPoints: []int32{0}}
		op.Rescale = slices.Repeat([]graph.Multiplier{l.multiplier(float64(l.scale(x) * l.scale(weights) / l.scale(state)))}, filters)
	}
	return l.emitFilter(op, out, x, weights, l.zeroBias(x, weights, filters, 0))
}

// remember drops the oldest value of each filter's memory and appends the latest.
func (l *layer) remember(state, latest *graph.Tensor, memory int) *graph.Tensor {
	count := latest.Shape.Count()
	old := state.Array(0).View(count * memory)
	kernel := expr.Kernel{
		expr.Scatter(tensor.Shape{count*memory - 1}, func(at []*expr.Expr) (position, value *expr.Expr) { return at[0], old.At(at[0].Add(1)) }),
		expr.Scatter(tensor.Shape{count}, func(at []*expr.Expr) (position, value *expr.Expr) {
			return at[0].Mul(memory).Add(memory - 1), latest.Array(1).View(count).At(at[0]).Add(state.ZeroPoint())
		}),
	}
	if memory == 1 {
		kernel = kernel[1:]
	}
	return l.emit(&graph.Formula{Name: "svdf memory", Kernel: kernel}, l.like(state, state.Shape...), state, latest)
}
