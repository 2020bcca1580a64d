package tflite

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// reduction gives the input and output of a reducing operator, and its axes in ascending order.
func (l *layer) reduction() (x, out *graph.Tensor, axes []int) {
	x = l.in(0)
	l.require(x.Size() > 0, "tensor %s is empty", x)
	l.require(x.Quant == nil || x.Type.Size() <= 2, "tensor %s has a scale, but more than 16 bits", x)
	for _, axis := range l.ints(1) {
		if len(x.Shape) > 0 {
			axes = append(axes, l.axis(axis, len(x.Shape)))
		}
	}
	slices.Sort(axes)
	axes = slices.Compact(axes)
	shape := tensor.Shape{}
	for axis, size := range x.Shape {
		if keepDims := l.options.bool(0); !slices.Contains(axes, axis) {
			shape = append(shape, size)
		} else if keepDims {
			shape = append(shape, 1)
		}
	}
	return x, l.out(x, shape), axes
}

func mean(l *layer) *graph.Tensor {
	x, out, axes := l.reduction()
	op := &graph.Mean{Axes: axes}
	if x.Type != tensor.Float32 && x.Type != tensor.Int32 {
		// The division by the count goes into the multiplier, which first grows by as many bits as it can.
		m, count := l.multiplier(l.scale64(x)/l.scale64(out)), x.Shape.Count()/out.Shape.Count()
		shift := min(bits.Len(uint(count))-1, 31+m.Shift)
		op.Rescale = graph.Multiplier{M: int32(int64(m.M) << shift / int64(count)), Shift: m.Shift - shift}
	}
	return l.emit(op, out, x)
}

func sum(l *layer) *graph.Tensor {
	x, out, axes := l.reduction()
	kernel := graph.Reduce(x, axes, expr.Constant(expr.TypeOf(x.Type), 0), (*expr.Expr).Add, func(sum *expr.Expr) *expr.Expr {
		if x.Quant == nil {
			return sum
		}
		count := x.Shape.Count() / out.Shape.Count()
		return saturated(l.multiplier(l.scale64(x)/l.scale64(out)).Of(sum.Sub(count*int(x.ZeroPoint()))), out)
	})
	return l.emit(&graph.Formula{Name: "sum", Kernel: kernel}, out, x)
}

// reduce is an operator that folds stored values, starting from identity, or from the nearest that the type holds.
func reduce(kind string, identity float64, step func(*expr.Expr, any) *expr.Expr) func(*layer) *graph.Tensor {
	return func(l *layer) *graph.Tensor {
		x, out, axes := l.reduction()
		limits := graph.FullRange(x.Type)
		if x.Type == tensor.Int64 {
			limits = graph.Clamp{Min: math.MinInt64, Max: math.Nextafter(math.MaxInt64, 0)}
		}
		initial := expr.Constant(expr.TypeOf(x.Type), min(max(identity, limits.Min), limits.Max))
		kernel := graph.Reduce(x, axes, initial, step, func(v *expr.Expr) *expr.Expr {
			if sameQuant(x, out) {
				return v
			}
			return saturated(l.multiplier(l.scale64(x)/l.scale64(out)).Of(v.Sub(x.ZeroPoint())), out)
		})
		return l.emit(&graph.Formula{Name: kind, Kernel: kernel}, out, x)
	}
}

// around sees a shape as three axes: those before the given one, that one, and those after it.
func around(shape tensor.Shape, axis int) tensor.Shape {
	return tensor.Shape{shape[:axis].Count(), shape[axis], shape[axis+1:].Count()}
}

// argBest is the index of the first element along an axis that none beats.
func argBest(kind string, beats func(*expr.Expr, any) *expr.Expr) func(*layer) *graph.Tensor {
	return func(l *layer) *graph.Tensor {
		x := l.in(0)
		axis := l.axis(l.counted(1, 1)[0], len(x.Shape))
		out := l.declared(0, slices.Delete(slices.Clone(x.Shape), axis, axis+1))
		l.require(out.Type == tensor.Int32 || out.Type == tensor.Int64, "tensor %s must be int32 or int64", out)
		values := x.Array(0).View(around(x.Shape, axis)...)
		return l.formulaOver(replaced(values.Shape, 1, 1), kind, out, list(x), func(at []*expr.Expr) *expr.Expr {
			return expr.Fold(1, x.Shape[axis], expr.Int(0), func(i, best *expr.Expr) *expr.Expr {
				return beats(values.At(at[0], i, at[2]), values.At(at[0], best, at[2])).Select(i, best)
			})
		})
	}
}

func cumulativeSum(l *layer) *graph.Tensor {
	x, skipped, reverse := l.in(0), min(l.options.byte(0), 1), l.options.bool(1) // an exclusive sum skips the element itself
	l.require(x.Quant == nil, "tensor %s must have no scale", x)
	values := x.Array(0).View(around(x.Shape, l.axis(l.counted(1, 1)[0], len(x.Shape)))...)
	return l.formulaOver(values.Shape, "cumulative sum", l.out(x, x.Shape), list(x), func(at []*expr.Expr) *expr.Expr {
		along := func(i *expr.Expr) *expr.Expr {
			if reverse {
				return expr.Int(values.Shape[1] - 1).Sub(i)
			}
			return i
		}
		zero := expr.Constant(expr.TypeOf(x.Type), 0)
		return expr.Fold(0, along(at[1]).Add(1-skipped), zero, func(i, sum *expr.Expr) *expr.Expr {
			return sum.Add(values.At(at[0], along(i), at[2]))
		})
	})
}
