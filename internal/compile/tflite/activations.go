package tflite

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/expr/fixed"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// function maps one element to another.
type function = func(*expr.Expr) *expr.Expr

// unary is an operator that maps each element by itself.
type unary struct {
	kind string
	real func(l *layer, x *expr.Expr) *expr.Expr

	// quantised gives the reference's integer arithmetic, from a value less its zero point to another.
	// Where it is nil or returns nil, values go through real numbers.
	quantised func(l *layer, x, out *graph.Tensor) function
}

func (u unary) convert(l *layer) *graph.Tensor {
	x := l.in(0)
	out := l.out(x, x.Shape)
	if x.Quant == nil {
		l.require(x.Type == tensor.Bool || x.Type.Size() >= 4, "tensor %s has no scale", x)
		return l.pointwise(u.kind, out, list(x), func(v ...*expr.Expr) *expr.Expr { return u.real(l, v[0]) })
	}
	l.require(x.Type.Size() <= 2, "tensor %s has a scale, but more than 16 bits", x)
	f := func(v *expr.Expr) *expr.Expr { return rounded(u.real(l, l.real(v, x)).Mul(1/l.scale(out)), out) }
	if u.quantised != nil {
		if exact := u.quantised(l, x, out); exact != nil {
			f = func(v *expr.Expr) *expr.Expr { return saturated(exact(v.Sub(x.ZeroPoint())), out) }
		}
	}
	if x.Type == tensor.Int8 {
		table := expr.Table(out.Type, 256, func(i int) *expr.Expr { return f(expr.Int(i - 128)) })
		f = func(v *expr.Expr) *expr.Expr { return table.At(v.Add(128)) }
	}
	return l.pointwise(u.kind, out, list(x), func(v ...*expr.Expr) *expr.Expr { return f(v[0]) })
}

// mapped is a unary operator that is defined on real numbers alone.
func mapped(kind string, f function) func(*layer) *graph.Tensor {
	return unary{kind: kind, real: always(f)}.convert
}

func always(f function) func(*layer, *expr.Expr) *expr.Expr {
	return func(_ *layer, x *expr.Expr) *expr.Expr { return f(x) }
}

func applying(op expr.Op) function { return func(x *expr.Expr) *expr.Expr { return x.Apply(op) } }

func square(x *expr.Expr) *expr.Expr { return x.Mul(x) }

func sign(x *expr.Expr) *expr.Expr { return x.Greater(0).To(x.Type).Sub(x.Less(0).To(x.Type)) }

func elu(x *expr.Expr) *expr.Expr { return x.Less(0).Select(x.Apply(expr.OpExp).Sub(1), x) }

var gelu = unary{kind: "gelu", real: func(l *layer, x *expr.Expr) *expr.Expr {
	curve := x.Mul(math.Sqrt2 / 2).Apply(expr.OpErf)
	if approximate := l.options.bool(0); approximate {
		curve = x.Add(x.Mul(x).Mul(x).Mul(0.044715)).Mul(math.Sqrt(2 / math.Pi)).Apply(expr.OpTanh)
	}
	return x.Mul(0.5).Mul(curve.Add(1))
}}

// narrowRatio is the multiplier from x's scale to out's, divided in float32.
func (l *layer) narrowRatio(x, out *graph.Tensor) graph.Multiplier {
	return l.multiplier(float64(l.scale(x) / l.scale(out)))
}

func clip(low, high float64) func(*layer) *graph.Tensor {
	return func(l *layer) *graph.Tensor {
		x := l.in(0)
		out := l.out(x, x.Shape)
		clamp := l.storedRange(graph.Clamp{Min: low, Max: high}, out)
		if sameQuant(x, out) {
			return l.emit(&graph.Clip{Clamp: clamp}, out, x)
		}
		return unary{kind: "clip", quantised: func(l *layer, x, out *graph.Tensor) function {
			zero := float64(out.ZeroPoint())
			return func(v *expr.Expr) *expr.Expr {
				return l.narrowRatio(x, out).Of(v).Clamp(clamp.Min-zero, clamp.Max-zero)
			}
		}}.convert(l)
	}
}

var absolute = unary{"abs", always((*expr.Expr).Abs), func(l *layer, x, out *graph.Tensor) function {
	return func(v *expr.Expr) *expr.Expr { return l.narrowRatio(x, out).Of(v.Abs()) }
}}

var leakyRelu = unary{
	"leaky relu",
	func(l *layer, x *expr.Expr) *expr.Expr { return x.Greater(0).Select(x, x.Mul(l.options.float(0))) },
	func(l *layer, x, out *graph.Tensor) function {
		slope := float64(l.scale(x) * l.options.float(0) / l.scale(out))
		positive, negative := l.narrowRatio(x, out), l.multiplier(math.Abs(slope))
		return func(v *expr.Expr) *expr.Expr {
			return v.GreaterEqual(0).Select(positive.Of(v), negative.Of(v).Mul(math.Copysign(1, slope)))
		}
	},
}

var rsqrt = unary{
	"rsqrt",
	always(func(x *expr.Expr) *expr.Expr { return expr.Float(1).Div(x.Apply(expr.OpSqrt)) }),
	func(l *layer, x, out *graph.Tensor) function {
		if x.Type != tensor.Int8 {
			return nil
		}
		const precision = 20
		m := l.multiplier(1 / float64(float32(math.Sqrt(l.scale64(x)))*l.scale(out)))
		return func(v *expr.Expr) *expr.Expr {
			inverse, shift := fixed.InverseSqrt(v)
			root := expr.Int(1).Scale(inverse, expr.Int(precision).Sub(shift), 0)
			scaled := longShift(root.Shl(max(m.Shift-precision, 0)).HighMul(m.M), expr.Int(max(precision-m.Shift, 0)))
			return v.LessEqual(0).Select(expr.Int(255), scaled)
		}
	},
}

var hardSwish = unary{
	"hard swish",
	always(func(x *expr.Expr) *expr.Expr { return x.Mul(x.Add(3).Clamp(0, 6)).Div(6) }),
	func(l *layer, x, out *graph.Tensor) function {
		fine := l.scale(x) / 128
		toOutput, toRamp := l.multiplier(float64(fine/l.scale(out))), l.multiplier(float64(fine/(3.0/32768)))
		if x.Type != tensor.Int8 || toOutput.Shift > 0 {
			return nil
		}
		// This is 16-bit fixed point.
		times := func(v *expr.Expr, m graph.Multiplier) *expr.Expr {
			return v.Mul(min((int(m.M)+1<<15)>>16, math.MaxInt16)).Add(1 << 14).Shr(15)
		}
		double := func(v *expr.Expr, bits int) *expr.Expr {
			return v.Shl(min(max(bits, 0), 15)).Clamp(math.MinInt16, math.MaxInt16)
		}
		return func(v *expr.Expr) *expr.Expr {
			v = v.Shl(7)
			ramp := double(times(double(v, toRamp.Shift-1), toRamp), min(toRamp.Shift, 1)).RoundShift(max(-toRamp.Shift, 0))
			return ramp.Add(1 << 15).Shr(1).Mul(times(v, toOutput)).Div(1 << 15).RoundShift(-toOutput.Shift)
		}
	},
}

func realLogistic(x *expr.Expr) *expr.Expr {
	return expr.Float(1).Div(x.Neg().Min(88).Apply(expr.OpExp).Add(1))
}

var logistic = unary{"logistic", always(realLogistic), func(l *layer, x, out *graph.Tensor) function {
	switch {
	case x.Type == tensor.Int16 && hasQuant(out, 1.0/32768, 0):
		return func(v *expr.Expr) *expr.Expr { return logistic16(l.sigmoidArgument(v, x, 0)) }
	case x.Type == tensor.Int8 && hasQuant(out, 1.0/256, -128) && !l.isUint8():
		return l.sigmoid8(x, 0, 256, func(v *expr.Expr) *expr.Expr { return fixed.Logistic(v).RoundShift(23) })
	}
	return nil
}}

var tanh = unary{"tanh", always(applying(expr.OpTanh)), func(l *layer, x, out *graph.Tensor) function {
	switch {
	case x.Type == tensor.Int16 && hasQuant(out, 1.0/32768, 0):
		return func(v *expr.Expr) *expr.Expr { return tanh16(l.sigmoidArgument(v, x, 1)) }
	case x.Type == tensor.Int8 && hasQuant(out, 1.0/128, 0) && !l.isUint8():
		return l.sigmoid8(x, -128, 128, func(v *expr.Expr) *expr.Expr { return fixed.Tanh(v).RoundShift(24) })
	}
	return nil
}}

// hasQuant reports whether t has the scale, near enough, and the zero point that an operator's arithmetic assumes.
func hasQuant(t *graph.Tensor, scale float64, zero int32) bool {
	return t.Quant != nil && math.Abs(float64(t.Quant.Scales[0])/scale-1) < 1e-3 && t.ZeroPoint() == zero
}

// sigmoid8 applies a curve to values in Q4, and gives its limits to those that do not fit.
func (l *layer) sigmoid8(x *graph.Tensor, low, high int, curve function) function {
	m := graph.NewMultiplier(l.scale64(x) * (1 << 27))
	radius := int(math.Ldexp(15, 27-max(m.Shift, 0)))
	return func(v *expr.Expr) *expr.Expr {
		return v.LessEqual(-radius).Select(expr.Int(low), v.GreaterEqual(radius).Select(expr.Int(high), curve(m.Of(v))))
	}
}

// sigmoidArgument brings a value of x to the units of logistic16 and tanh16, which are 1/(3*4096).
// Scales of 2^-12 to 2^(exactShifts-12) need no rounding.
func (l *layer) sigmoidArgument(v *expr.Expr, x *graph.Tensor, exactShifts int) *expr.Expr {
	power := math.Log2(l.scale64(x))
	if shift := int(math.Round(power)) + 12; math.Abs(power-math.Round(power)) < 1e-3 && shift >= 0 && shift <= exactShifts {
		return v.Mul(3 << shift)
	}
	factor, shift := min(l.scale64(x)*3*4096, 65535), 0
	for ; factor <= 32767.0/2 && shift <= 30; shift++ {
		factor *= 2
	}
	return v.Mul(int(factor)).Add(1 << shift >> 1).Shr(shift)
}

// sigmoidTable is logistic(i/24) in units of 2^-16. The reference has some entries one higher, which evens out the
// error of interpolating between them.
var sigmoidTable = expr.Table(tensor.Uint16, 256, func(i int) *expr.Expr {
	raised := []int{
		4, 8, 12, 14, 15, 16, 17, 19, 20, 21, 22, 25, 27, 28, 29, 30, 31, 33, 34, 35, 37, 39, 40, 41, 43, 44, 45, 46,
		49, 50, 54, 62, 63, 64, 66, 82, 86, 93, 100, 103, 112, 116, 135, 255,
	}
	entry := int(math.Round(65536 / (1 + math.Exp(-float64(i)/24))))
	if slices.Contains(raised, i) {
		entry++
	}
	return expr.Int(entry)
})

// interpolateSigmoid reads the table at |v| / 2^bits, and gives units of 2^-(16+bits).
func interpolateSigmoid(v *expr.Expr, bits, beyond int) *expr.Expr {
	whole, fraction := v.Abs().Shr(bits), v.Abs().And(1<<bits-1)
	i := whole.Clamp(0, 254)
	low := sigmoidTable.At(i)
	return whole.Less(255).Select(low.Shl(bits).Add(fraction.Mul(sigmoidTable.At(i.Add(1)).Sub(low))), beyond)
}

func logistic16(v *expr.Expr) *expr.Expr {
	y := interpolateSigmoid(v, 9, 0x7fff<<10)
	return v.GreaterEqual(0).Select(y, expr.Int(1<<25-1).Sub(y)).Add(1 << 9).Shr(10)
}

func tanh16(v *expr.Expr) *expr.Expr {
	y := interpolateSigmoid(v, 8, 0xffff<<8).Sub(1 << 23)
	return v.GreaterEqual(0).Select(y, y.Neg().Sub(1)).Add(1 << 7).Shr(8)
}
