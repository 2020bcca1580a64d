package expr

import (
	"math"
	"math/bits"
)

var floatFunctions = map[Op]func(float64) float64{
	OpAbs: math.Abs, OpFloor: math.Floor, OpCeil: math.Ceil, OpRound: math.Round, OpRoundEven: math.RoundToEven,
	OpSqrt: math.Sqrt, OpExp: math.Exp, OpLog: math.Log, OpSin: math.Sin, OpCos: math.Cos, OpTanh: math.Tanh, OpErf: math.Erf,
}

// apply computes an operation of one or two operands, on the Bits of constants.
func apply(op Op, result, operand Type, a, b int64) int64 {
	switch {
	case operand == F32:
		return applyFloat(op, result, bitsFloat(a), bitsFloat(b))
	case result == F32:
		return floatBits(float32(a))
	}
	return wrap(result, applyInteger(op, a, b))
}

func applyInteger(op Op, a, b int64) int64 {
	switch op {
	case OpAdd:
		return a + b
	case OpSub:
		return a - b
	case OpMul:
		return a * b
	case OpDiv:
		return a / b
	case OpRem:
		return a % b
	case OpAnd:
		return a & b
	case OpOr:
		return a | b
	case OpXor:
		return a ^ b
	case OpShl:
		return a << uint64(b)
	case OpShr:
		return a >> uint64(b)
	case OpLess:
		return truth(a < b)
	case OpLessEqual:
		return truth(a <= b)
	case OpEqual:
		return truth(a == b)
	case OpLeadingZeros:
		return int64(bits.LeadingZeros32(uint32(a)))
	}
	return a // OpConvert
}

func applyFloat(op Op, result Type, a, b float32) int64 {
	switch op {
	case OpAdd:
		return floatBits(a + b)
	case OpSub:
		return floatBits(a - b)
	case OpMul:
		return floatBits(a * b)
	case OpDiv:
		return floatBits(a / b)
	case OpRem:
		return floatBits(float32(math.Mod(float64(a), float64(b))))
	case OpPow:
		return floatBits(float32(math.Pow(float64(a), float64(b))))
	case OpLess:
		return truth(a < b)
	case OpLessEqual:
		return truth(a <= b)
	case OpEqual:
		return truth(a == b)
	case OpConvert:
		return wrap(result, int64(a))
	}
	return floatBits(float32(floatFunctions[op](float64(a))))
}

func wrap(t Type, v int64) int64 {
	if t == I32 {
		return int64(int32(v))
	}
	return v
}

func truth(b bool) int64 {
	if b {
		return 1
	}
	return 0
}
