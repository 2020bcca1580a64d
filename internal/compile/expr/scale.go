package expr

// HighMul is the high half of twice the product of two I32s, with ties upwards: the product of Q0.31 numbers.
func (e *Expr) HighMul(x any) *Expr {
	return e.To(I64).Mul(Constant(I32, x).To(I64)).Add(1 << 30).Shr(31).To(I32)
}

// RoundShift divides an I32 by 2^bits, for bits from 0 to 31, with ties away from zero.
func (e *Expr) RoundShift(bits any) *Expr {
	if Constant(I32, bits).is(0) {
		return e
	}
	mask := Int(1).Shl(bits).Sub(1)
	half := mask.Shr(1).Sub(e.Shr(31))
	return e.Shr(bits).Sub(half.Sub(e.And(mask)).Shr(31))
}

// Scale multiplies an I32 by m * 2^(left-right-31), rounding twice.
func (e *Expr) Scale(m, left, right any) *Expr {
	return e.Shl(left).HighMul(m).RoundShift(right)
}
