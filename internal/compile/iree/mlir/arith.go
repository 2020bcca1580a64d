package mlir

import "github.com/ireego/ireego/internal/compile/expr"

// This file writes arithmetic, on scalars or on vectors.

var scalarTypes = [...]Type{expr.Bool: I1, expr.I32: I32, expr.I64: I64, expr.F32: F32}

// TypeOf is that of an expression's value.
func TypeOf(t expr.Type) Type { return scalarTypes[t] }

var integerOps = map[expr.Op]string{
	expr.OpAdd: "arith.addi", expr.OpSub: "arith.subi", expr.OpMul: "arith.muli", expr.OpDiv: "arith.divsi", expr.OpRem: "arith.remsi",
	expr.OpAnd: "arith.andi", expr.OpOr: "arith.ori", expr.OpXor: "arith.xori", expr.OpShl: "arith.shli", expr.OpShr: "arith.shrsi",
	expr.OpLeadingZeros: "math.ctlz",
}

var floatOps = map[expr.Op]string{
	expr.OpAdd: "arith.addf", expr.OpSub: "arith.subf", expr.OpMul: "arith.mulf", expr.OpDiv: "arith.divf", expr.OpRem: "arith.remf",
	expr.OpAbs: "math.absf", expr.OpFloor: "math.floor", expr.OpCeil: "math.ceil", expr.OpRound: "math.round",
	expr.OpRoundEven: "math.roundeven", expr.OpSqrt: "math.sqrt", expr.OpExp: "math.exp", expr.OpLog: "math.log",
	expr.OpSin: "math.sin", expr.OpCos: "math.cos", expr.OpTanh: "math.tanh", expr.OpErf: "math.erf", expr.OpPow: "math.powf",
}

var predicates = map[expr.Op]struct{ integer, float string }{
	expr.OpLess: {"slt", "olt"}, expr.OpLessEqual: {"sle", "ole"}, expr.OpEqual: {"eq", "oeq"},
}

// Compute writes an expression that is neither a load nor a fold, given the values of its arguments.
func (b *Builder) Compute(e *expr.Expr, args []Value) Value {
	kind := scalarTypes[e.Type]
	predicate, compares := predicates[e.Op]
	switch {
	case len(args) == 0:
		return b.Constant(kind, e.Bits)
	case e.Op == expr.OpConvert:
		return b.Convert(args[0], kind)
	case e.Op == expr.OpSelect:
		return b.Select(args[0], args[1], args[2])
	case compares && args[0].Element == F32:
		return b.Compare("arith.cmpf", predicate.float, args[0], args[1])
	case compares:
		return b.Compare("arith.cmpi", predicate.integer, args[0], args[1])
	case kind == F32:
		return b.Apply(floatOps[e.Op], args...)
	}
	return b.Apply(integerOps[e.Op], args...)
}

// Convert changes the value of an expression to a number of any type.
func (b *Builder) Convert(x Value, kind Type) Value {
	op := "arith.trunci"
	switch {
	case x.Element == I1 && kind == F32:
		op = "arith.uitofp"
	case x.Element == I1:
		op = "arith.extui"
	case x.Element == F32:
		op = "arith.fptosi"
	case kind == F32:
		op = "arith.sitofp"
	case kind == I64:
		op = "arith.extsi"
	}
	return b.Cast(op, x, kind)
}
