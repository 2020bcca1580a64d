// Package expr is a small language of scalar arithmetic over arrays, in which each operator is defined once.
// The same definition is printed as MLIR, run at compile time on constant inputs, and tabulated.
// An expression of constants is itself a constant, so a function of expressions also serves to compute tables.
package expr

import (
	"fmt"
	"math"
	"slices"
)

// Type is the type of a value. Integers are signed and wrap.
type Type uint8

// The types.
const (
	Bool Type = iota
	I32
	I64
	F32
)

// Op says how an expression gets its value.
type Op uint8

// The operations. Both sides of a Select are computed, so each must be safe.
const (
	OpConstant  Op = iota
	OpParameter    // a constant that is passed to the code instead of being part of it
	OpVariable     // a loop's counter or running value
	OpLoad         // Args: the position in the flattened Array
	OpFold         // Args: from, to, initial value, counter, running value, next value
	OpAdd
	OpSub
	OpMul
	OpDiv // integers round towards zero
	OpRem
	OpAnd
	OpOr
	OpXor
	OpShl
	OpShr // arithmetic
	OpLess
	OpLessEqual
	OpEqual
	OpSelect
	OpConvert // floats round towards zero, and must be in range
	OpLeadingZeros
	OpAbs
	OpFloor
	OpCeil
	OpRound // ties away from zero
	OpRoundEven
	OpSqrt
	OpExp
	OpLog
	OpSin
	OpCos
	OpTanh
	OpErf
	OpPow
)

// Expr is an immutable expression. Where a method takes an operand of type any, it is an *Expr of the receiver's type
// or a Go number, which takes that type.
type Expr struct {
	Op   Op
	Type Type
	Args []*Expr

	Bits    int64   // of a constant or parameter: the integer, or a float's IEEE bits
	Array   *Array  // of a load
	Indices []*Expr // of a load: its index along each axis of Array

	free []*Expr
}

// Int is an I32 constant.
func Int[T ~int | ~int32 | ~int64](v T) *Expr { return &Expr{Type: I32, Bits: int64(int32(v))} }

// Float is an F32 constant.
func Float(v float32) *Expr { return &Expr{Type: F32, Bits: floatBits(v)} }

// Parameter is an I32 constant that stays out of the code, so that layers which differ only in it share theirs.
func Parameter(v int) *Expr { return &Expr{Op: OpParameter, Type: I32, Bits: int64(v)} }

// Constant is v, a Go number, as a value of type t. An *Expr stays as it is.
func Constant(t Type, v any) *Expr {
	var whole int64
	var real float64
	switch v := v.(type) {
	case *Expr:
		if v.Type != t {
			panic(fmt.Sprintf("expr: an operand has type %d, not %d", v.Type, t))
		}
		return v
	case int:
		whole, real = int64(v), float64(v)
	case int32:
		whole, real = int64(v), float64(v)
	case int64:
		whole, real = v, float64(v)
	case float32:
		whole, real = int64(v), float64(v)
	default:
		whole, real = int64(v.(float64)), v.(float64)
	}
	if t == F32 {
		return Float(float32(real))
	}
	return &Expr{Type: t, Bits: wrap(t, whole)}
}

// Free lists the variables that the expression depends on.
func (e *Expr) Free() []*Expr { return e.free }

// Float is the value of an F32 constant.
func (e *Expr) Float() float32 { return bitsFloat(e.Bits) }

// IsConstant reports whether the value is known.
func (e *Expr) IsConstant() bool { return e.Op == OpConstant }

func (e *Expr) is(v int64) bool { return e.IsConstant() && e.Type != F32 && e.Bits == v }

func variable(t Type) *Expr {
	v := &Expr{Op: OpVariable, Type: t}
	v.free = []*Expr{v}
	return v
}

func node(op Op, t Type, args ...*Expr) *Expr {
	e := &Expr{Op: op, Type: t, Args: args}
	for _, arg := range args {
		for _, v := range arg.free {
			if !slices.Contains(e.free, v) {
				e.free = append(e.free, v)
			}
		}
	}
	return e
}

func compute(op Op, t Type, args ...*Expr) *Expr {
	if slices.ContainsFunc(args, func(arg *Expr) bool { return !arg.IsConstant() }) {
		return node(op, t, args...)
	}
	return &Expr{Type: t, Bits: apply(op, t, args[0].Type, args[0].Bits, args[len(args)-1].Bits)}
}

func (e *Expr) binary(op Op, operand any) *Expr {
	other := Constant(e.Type, operand)
	switch {
	case other.is(0) && slices.Contains([]Op{OpAdd, OpSub, OpOr, OpXor, OpShl, OpShr}, op),
		other.is(1) && (op == OpMul || op == OpDiv),
		e.is(0) && op == OpMul:
		return e
	case e.is(0) && op == OpAdd, other.is(0) && (op == OpMul || op == OpAnd):
		return other
	}
	return compute(op, e.Type, e, other)
}

func (e *Expr) Add(x any) *Expr { return e.binary(OpAdd, x) }
func (e *Expr) Sub(x any) *Expr { return e.binary(OpSub, x) }
func (e *Expr) Mul(x any) *Expr { return e.binary(OpMul, x) }
func (e *Expr) Div(x any) *Expr { return e.binary(OpDiv, x) }
func (e *Expr) Rem(x any) *Expr { return e.binary(OpRem, x) }
func (e *Expr) And(x any) *Expr { return e.binary(OpAnd, x) }
func (e *Expr) Or(x any) *Expr  { return e.binary(OpOr, x) }
func (e *Expr) Xor(x any) *Expr { return e.binary(OpXor, x) }
func (e *Expr) Shl(x any) *Expr { return e.binary(OpShl, x) }
func (e *Expr) Shr(x any) *Expr { return e.binary(OpShr, x) }
func (e *Expr) Pow(x any) *Expr { return e.binary(OpPow, x) }

func (e *Expr) Less(x any) *Expr         { return compute(OpLess, Bool, e, Constant(e.Type, x)) }
func (e *Expr) LessEqual(x any) *Expr    { return compute(OpLessEqual, Bool, e, Constant(e.Type, x)) }
func (e *Expr) Greater(x any) *Expr      { return Constant(e.Type, x).Less(e) }
func (e *Expr) GreaterEqual(x any) *Expr { return Constant(e.Type, x).LessEqual(e) }
func (e *Expr) Equal(x any) *Expr        { return compute(OpEqual, Bool, e, Constant(e.Type, x)) }
func (e *Expr) NotEqual(x any) *Expr     { return e.Equal(x).Not() }

// Not negates a Bool.
func (e *Expr) Not() *Expr { return e.Xor(1) }

// Neg changes the sign.
func (e *Expr) Neg() *Expr { return e.Mul(-1) }

// Apply applies an operation of one operand, such as OpExp. All but OpLeadingZeros, which takes an I32, take an F32.
func (e *Expr) Apply(op Op) *Expr { return compute(op, e.Type, e) }

// Abs is the magnitude.
func (e *Expr) Abs() *Expr {
	if e.Type == F32 {
		return e.Apply(OpAbs)
	}
	return e.Max(e.Neg())
}

// Select is yes where the Bool e holds, and otherwise no.
func (e *Expr) Select(yes *Expr, no any) *Expr {
	other := Constant(yes.Type, no)
	switch {
	case e.is(1):
		return yes
	case e.is(0):
		return other
	}
	return node(OpSelect, yes.Type, e, yes, other)
}

// Min is the lesser. As in C++, a NaN in e stays.
func (e *Expr) Min(x any) *Expr { return e.Greater(x).Select(Constant(e.Type, x), e) }

// Max is the greater. As in C++, a NaN in e stays.
func (e *Expr) Max(x any) *Expr { return e.Less(x).Select(Constant(e.Type, x), e) }

// Clamp is e, or the bound that it passes.
func (e *Expr) Clamp(low, high any) *Expr { return e.Max(low).Min(high) }

// To converts a value as C does.
func (e *Expr) To(t Type) *Expr {
	switch t {
	case e.Type:
		return e
	case Bool:
		return e.NotEqual(0)
	}
	return compute(OpConvert, t, e)
}

// Fold starts from initial and replaces it by step's result for each i from `from` up to, but not including, `to`.
func Fold(from, to any, initial *Expr, step func(i, running *Expr) *Expr) *Expr {
	first, end := Constant(I32, from), Constant(I32, to)
	if first.IsConstant() && end.is(first.Bits+1) {
		return step(first, initial)
	}
	i, running := variable(I32), variable(initial.Type)
	e := node(OpFold, initial.Type, first, end, initial, i, running, Constant(initial.Type, step(i, running)))
	e.free = slices.DeleteFunc(e.free, func(v *Expr) bool { return v == i || v == running })
	return e
}

// FoldOver is Fold over every index of a shape, in row-major order.
func FoldOver(shape []int, initial *Expr, step func(at []*Expr, running *Expr) *Expr) *Expr {
	if len(shape) == 0 {
		return step(nil, initial)
	}
	return Fold(0, shape[0], initial, func(i, running *Expr) *Expr {
		return FoldOver(shape[1:], running, func(at []*Expr, running *Expr) *Expr {
			return step(append([]*Expr{i}, at...), running)
		})
	})
}

// Sum adds term(i) to initial for each i below n.
func Sum(n int, initial *Expr, term func(i *Expr) *Expr) *Expr {
	return Fold(0, n, initial, func(i, sum *Expr) *Expr { return sum.Add(term(i)) })
}

func floatBits(v float32) int64    { return int64(math.Float32bits(v)) }
func bitsFloat(bits int64) float32 { return math.Float32frombits(uint32(bits)) }
