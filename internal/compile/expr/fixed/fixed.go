// Package fixed has the fixed-point functions of quantised inference, bit for bit as gemmlowp defines them.
// A number in Qn is an I32 with n integer bits, and so 31-n fractional ones.
package fixed

import (
	"math"

	"github.com/ireego/ireego/internal/compile/expr"
)

// one is the nearest to 1 in Q0.
const one = math.MaxInt32

// q is a real number in Qn.
func q(n int, real float64) *expr.Expr { return expr.Int(int64(math.Round(math.Ldexp(real, 31-n)))) }

// saturatingShift multiplies by 2^bits.
func saturatingShift(x *expr.Expr, bits any) *expr.Expr {
	limit := expr.Int(one).Shr(bits)
	return x.Greater(limit).Select(expr.Int(one), x.Less(limit.Neg()).Select(expr.Int(math.MinInt32), x.Shl(bits)))
}

// halfSum is the mean of two numbers that are not negative, with ties upwards.
func halfSum(a, b *expr.Expr) *expr.Expr { return a.Or(b).Sub(a.Xor(b).Shr(1)) }

// Exp is e^x in Q0, for x <= 0 in Qn with n at most 5.
func Exp(x *expr.Expr, n int) *expr.Expr {
	quarter := q(n, 0.25)
	fraction := x.And(quarter.Sub(1)).Sub(quarter)
	result, quarters := expOfFraction(saturatingShift(fraction, n)), fraction.Sub(x)
	for power := -2; power < n; power++ {
		weight := math.Ldexp(1, power)
		result = quarters.And(q(n, weight)).Equal(0).Select(result, result.HighMul(q(0, math.Exp(-weight))))
	}
	return x.Equal(0).Select(expr.Int(one), result)
}

// expOfFraction is a Taylor series around -1/8, for x in [-1/4, 0) in Q0.
func expOfFraction(x *expr.Expr) *expr.Expr {
	x = x.Add(q(0, 0.125))
	square := x.HighMul(x)
	higher := square.HighMul(square).RoundShift(2).Add(square.HighMul(x)).HighMul(q(0, 1.0/3)).Add(square).RoundShift(1)
	centre := q(0, math.Exp(-0.125))
	return centre.Add(centre.HighMul(x.Add(higher)))
}

// twoOverOnePlus is 2/(1+x) in Q2, for x in [0, 1) in Q0, by three steps of Newton's method.
func twoOverOnePlus(x *expr.Expr) *expr.Expr {
	half := halfSum(x, expr.Int(one))
	estimate := q(2, 48.0/17).Add(half.HighMul(q(2, -32.0/17)))
	for range 3 {
		// The first estimate is within 1/17, so the correction is far too small to overflow.
		estimate = estimate.Add(estimate.HighMul(q(2, 1).Sub(half.HighMul(estimate))).Shl(2))
	}
	return estimate
}

func oneOverOnePlus(x *expr.Expr) *expr.Expr { return saturatingShift(twoOverOnePlus(x), 1) }

// Reciprocal gives 1/x, for x > 0 in Qn, as a number in Q0 that is still to be shifted right.
func Reciprocal(x *expr.Expr, n int) (reciprocal, shift *expr.Expr) {
	zeros := x.Apply(expr.OpLeadingZeros)
	return oneOverOnePlus(x.Shl(zeros).And(one)), expr.Int(n).Sub(zeros)
}

// Logistic is 1/(1+e^-x) in Q0, for x in Q4.
func Logistic(x *expr.Expr) *expr.Expr {
	positive := oneOverOnePlus(Exp(x.Abs().Neg(), 4))
	return x.Equal(0).Select(q(0, 0.5), x.Greater(0).Select(positive, expr.Int(one).Sub(positive)))
}

// Tanh is the hyperbolic tangent in Q0, for x in Q4.
func Tanh(x *expr.Expr) *expr.Expr {
	positive := saturatingShift(twoOverOnePlus(Exp(x.Abs().Neg(), 5)).Sub(q(2, 1)), 2)
	return x.Equal(0).Select(x, x.Greater(0).Select(positive, positive.Neg()))
}

// InverseSqrt gives 1/sqrt(x), for an integer x >= 0, as a number in Q0 that is still to be shifted right.
func InverseSqrt(x *expr.Expr) (inverse, shift *expr.Expr) {
	trivial := x.LessEqual(1)
	x = x.Max(2)
	// Pairs of bits move until x is in [2^27, 2^29).
	pairs := x.Apply(expr.OpLeadingZeros).Sub(1).Shr(1).Sub(1)
	x, shift = x.Shl(pairs.Max(0).Shl(1)).Shr(pairs.Neg().Max(0).Shl(1)), expr.Int(11).Sub(pairs)
	half, estimate := x.Shr(1).RoundShift(1), q(3, 1)
	for range 5 {
		cube := saturatingShift(estimate.HighMul(estimate).HighMul(estimate), 6)
		estimate = saturatingShift(q(3, 1.5).HighMul(estimate).Sub(half.HighMul(cube)), 3)
	}
	inverse = estimate.HighMul(q(0, math.Sqrt2/2)).Shl(shift.Neg().Max(0))
	return trivial.Select(expr.Int(one), inverse), trivial.Select(expr.Int(0), shift.Max(0))
}

// Log is the natural logarithm in Q5, for x >= 1 in Q12.
func Log(x *expr.Expr) *expr.Expr {
	const in, work = 12, 6
	root2, root4 := q(0, math.Sqrt(0.5)), math.Pow(2, 0.25)

	// x is r * 2^power with r near 1/root4, by whichever of two splits brings it nearer.
	zerosA, zerosB := x.Apply(expr.OpLeadingZeros), x.HighMul(root2).Apply(expr.OpLeadingZeros).Sub(1)
	r := saturatingShift(saturatingShift(x, zerosA.Sub(1).Max(0)).HighMul(root2), 1).Min(saturatingShift(x, zerosB.Max(0)))
	powerOf := func(zeros *expr.Expr) *expr.Expr { return expr.Int(in).Sub(zeros).Shl(31 - work) }
	power := powerOf(zerosA).Add(q(work, 0.25)).Max(powerOf(zerosB).Sub(q(work, 0.25)))

	mean, gap := halfSum(r, q(0, 1/root4)), r.Sub(q(0, 1/root4)).Shl(1)
	square := gap.HighMul(gap)
	numerator := gap.HighMul(r).Add(gap.HighMul(square).HighMul(q(0, 11.0/240*root4)))
	denominator := mean.HighMul(q(0, 2/root4-root4).Add(gap).Add(q(0, root4/20).HighMul(square))).Add(q(0, root4/4).HighMul(gap))
	inverse := saturatingShift(twoOverOnePlus(denominator), 1)
	return saturatingShift(power.HighMul(q(0, math.Ln2)).Add(numerator.RoundShift(work).HighMul(inverse)), work-5)
}
