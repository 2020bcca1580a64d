package lower

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// This file writes arithmetic, on scalars or on vectors.

var scalarTypes = [...]mlir.Type{expr.Bool: mlir.I1, expr.I32: mlir.I32, expr.I64: mlir.I64, expr.F32: mlir.F32}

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

// compute writes an expression that is neither a load nor a fold, given the values of its arguments.
func compute(b *mlir.Builder, e *expr.Expr, args []mlir.Value) mlir.Value {
	kind := scalarTypes[e.Type]
	predicate, compares := predicates[e.Op]
	switch {
	case len(args) == 0:
		return b.Constant(kind, e.Bits)
	case e.Op == expr.OpConvert:
		return convert(b, args[0], kind)
	case e.Op == expr.OpSelect:
		return b.Select(args[0], args[1], args[2])
	case compares && args[0].Element == mlir.F32:
		return b.Compare("arith.cmpf", predicate.float, args[0], args[1])
	case compares:
		return b.Compare("arith.cmpi", predicate.integer, args[0], args[1])
	case kind == mlir.F32:
		return b.Apply(floatOps[e.Op], args...)
	}
	return b.Apply(integerOps[e.Op], args...)
}

// convert changes a value of one of the scalarTypes to a number of any type.
func convert(b *mlir.Builder, x mlir.Value, kind mlir.Type) mlir.Value {
	op := "arith.trunci"
	switch {
	case x.Element == mlir.I1 && kind == mlir.F32:
		op = "arith.uitofp"
	case x.Element == mlir.I1:
		op = "arith.extui"
	case x.Element == mlir.F32:
		op = "arith.fptosi"
	case kind == mlir.F32:
		op = "arith.sitofp"
	case kind == mlir.I64:
		op = "arith.extsi"
	}
	return b.Cast(op, x, kind)
}

// decode is the value of an element that a node has read from an array.
func decode(b *mlir.Builder, element mlir.Value, a *expr.Array, n *backend.Node) mlir.Value {
	kind := scalarTypes[expr.TypeOf(a.Type)]
	switch {
	case a.Type == tensor.Bool:
		return b.Compare("arith.cmpi", "ne", element, b.Splat(element, 0))
	case a.Data == nil && n.Inputs[a.Input].Flipped:
		stored := b.Cast("arith.extui", element, kind)
		return b.Apply("arith.subi", stored, b.Splat(stored, 128))
	case a.Type.IsUnsigned():
		return b.Cast("arith.extui", element, kind)
	}
	return b.Cast("arith.extsi", element, kind)
}

// encode is the element that holds x in a tensor.
func encode(b *mlir.Builder, x mlir.Value, t *backend.Tensor) mlir.Value {
	if t.Flipped {
		x = b.Apply("arith.addi", x, b.Splat(x, 128))
	}
	return convert(b, x, mlir.ElementType(t.Type))
}
