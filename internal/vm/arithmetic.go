package vm

import "math"

// bySize picks the layout for a number of up to 32 bits, or for one of 64.
func bySize[T number](narrow, wide string) string {
	if sizeOf[T]() == 8 {
		return wide
	}
	return narrow
}

func letter[T number]() string { return bySize[T]("i", "I") }

func flag(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

func zero[T number]() opcode {
	return opcode{layout: letter[T](), run: func(f *frame, in *instruction) { set[T](f, in.registers[0], 0) }}
}

func constant[T uint32 | uint64]() opcode {
	return opcode{layout: bySize[T]("4i", "8I"), run: func(f *frame, in *instruction) { set(f, in.registers[0], T(in.immediate)) }}
}

// unary and dyadic make an opcode of a Go function, whose types give the layout.
func unary[A, R number](op func(A) R) opcode {
	return opcode{layout: letter[A]() + letter[R](), run: func(f *frame, in *instruction) {
		set(f, in.registers[1], op(get[A](f, in.registers[0])))
	}}
}

func dyadic[A, B, R number](op func(A, B) R) opcode {
	return opcode{layout: letter[A]() + letter[B]() + letter[R](), run: func(f *frame, in *instruction) {
		set(f, in.registers[2], op(get[A](f, in.registers[0]), get[B](f, in.registers[1])))
	}}
}

// multiplyAdd rounds twice, as IREE's own builds for x86-64 do.
func multiplyAdd[T number]() opcode {
	return opcode{layout: bySize[T]("iiii", "IIII"), run: func(f *frame, in *instruction) {
		product := T(get[T](f, in.registers[0]) * get[T](f, in.registers[1])) //nolint:unconvert // it keeps Go from fusing the two
		set(f, in.registers[3], product+get[T](f, in.registers[2]))
	}}
}

func convert[A, R number](a A) R { return R(a) }
func add[T number](a, b T) T     { return a + b }
func sub[T number](a, b T) T     { return a - b }
func mul[T number](a, b T) T     { return a * b }
func negate[T number](a T) T     { return -a }

// lesser and greater keep their first operand beside a NaN, unlike Go's min and max.
func lesser[T number](a, b T) T {
	if b < a {
		return b
	}
	return a
}

func greater[T number](a, b T) T {
	if a < b {
		return b
	}
	return a
}

func equal[T number](a, b T) int32       { return flag(a == b) }
func unequal[T number](a, b T) int32     { return flag(a != b) }
func less[T number](a, b T) int32        { return flag(a < b) }
func lessOrEqual[T number](a, b T) int32 { return flag(a <= b) }
func notZero[T integer](a T) int32       { return flag(a != 0) }

func div[T integer](a, b T) T { return a / divisor(b) }
func rem[T integer](a, b T) T { return a % divisor(b) }

func divisor[T integer](b T) T {
	if b == 0 {
		Failf("the model divides an integer by zero")
	}
	return b
}

func abs[T integer](a T) T    { return max(a, -a) }
func not[T integer](a T) T    { return ^a }
func and[T integer](a, b T) T { return a & b }
func or[T integer](a, b T) T  { return a | b }
func xor[T integer](a, b T) T { return a ^ b }

func shiftLeft[T integer](a T, n uint32) T  { return a << (n % uint32(8*sizeOf[T]())) }
func shiftRight[T integer](a T, n uint32) T { return a >> (n % uint32(8*sizeOf[T]())) }

func quotient[T float](a, b T) T { return a / b }
func isNaN[T float](a T) int32   { return flag(math.IsNaN(float64(a))) }
func rsqrt(a float64) float64    { return 1 / math.Sqrt(a) }

// orUnordered makes a comparison true of NaN.
func orUnordered[T float](compare func(a, b T) int32) opcode {
	return dyadic(func(a, b T) int32 { return compare(a, b) | isNaN(a) | isNaN(b) })
}

// math1 and math2 make an opcode of a function from package math.
func math1[T float](op func(float64) float64) opcode {
	return unary(func(a T) T { return T(op(float64(a))) })
}

func math2[T float](op func(a, b float64) float64) opcode {
	return dyadic(func(a, b T) T { return T(op(float64(a), float64(b))) })
}

// nearest converts as IREE's VM does, rounding halves away from zero.
func nearest[A float, R integer](a A) R {
	rounded := math.Round(float64(a))
	if rounded >= 1<<63 {
		return R(uint64(rounded))
	}
	return R(int64(rounded))
}
