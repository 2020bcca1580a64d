package simd

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/backend/requant"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// scale gives the reference's results for integer sums, with the output's zero point and before the clamp.
// The shortest form is requant's for floats, and the next its exact one:
//
//	((2*sum*M + 2^31) >> 32 + C + sum>>31) >> Shift
//
// Where negative sums do not matter, their correction goes, and so does the doubling: (sum*M + term) >> 32 >> Shift-1.
func (k *finisher) scale(c code, x value, table place) value {
	row := func(row, column int) value { return c.load(table.plus(row*k.stride()+column), x.Lanes()) }
	if k.hasWideBias() { // as graph.Finish has it
		wide := func(x value) value { return c.Cast("arith.extsi", x, mlir.I64) }
		p := c.add(wide(x), c.Bitcast(c.zip(row(lowBiasRow, 0), row(highBiasRow, 0)), mlir.I64))
		p = c.Apply("arith.shrsi", c.Apply("arith.muli", p, wide(row(multiplierRow, 0))), wide(row(shiftRow, 0)))
		x = c.Cast("arith.trunci", c.Apply("arith.shrsi", c.add(p, c.Splat(p, 1)), c.Splat(p, 1)), mlir.I32)
		return c.add(x, c.Splat(x, int64(k.Out.ZeroPoint())))
	} else if k.reals != nil {
		term := row(termRow, 0)
		if !k.dropsNegatives() {
			term = c.Select(c.Compare("arith.cmpi", "slt", x, row(turnRow, 0)), row(belowRow, 0), term)
		}
		y := c.Cast("arith.sitofp", x, mlir.F32)
		return c.Intrinsic(x, "lrint", c.Intrinsic(y, "fma", y, c.Bitcast(row(multiplierRow, 0), mlir.F32), c.Bitcast(term, mlir.F32)))
	} else if k.short == nil {
		x = rescale(c, c.Apply("arith.shli", x, row(termRow, 0)), row(multiplierRow, 0), row(shiftRow, 0))
		return c.add(x, c.Splat(x, int64(k.Out.ZeroPoint())))
	}
	var high value
	if c.unit.Pairs { // x86 multiplies into 64 bits only the even lanes
		even := x
		if !k.dropsNegatives() {
			even = c.add(x, x)
		}
		product := func(x value, odd int) value {
			p := c.Apply("arith.muli", evenLanes(c, x), evenLanes(c, row(multiplierRow, odd)))
			return c.Bitcast(c.add(p, c.Bitcast(row(evenTermsRow+odd, 0), mlir.I64)), mlir.I32)
		}
		odd := c.Shuffle(even, even, x.Lanes(), func(i int) int { return i | 1 })
		high = c.Shuffle(product(even, 0), product(odd, 1), x.Lanes(), func(i int) int { return i | 1 + i%2*x.Lanes() })
	} else {
		high = c.add(c.Intrinsic(x, "aarch64.neon.sqrdmulh", x, row(multiplierRow, 0)), row(termRow, 0))
	}
	shift := row(shiftRow, 0)
	if !k.dropsNegatives() {
		high = c.add(high, c.Apply("arith.shrsi", x, c.Splat(x, 31)))
	}
	if !k.dropsNegatives() || !c.unit.Pairs {
		shift = c.add(shift, c.Splat(x, 1))
	}
	return c.Apply("arith.shrsi", high, shift)
}

// evenLanes extends them to 64 bits, in the one way that LLVM still sees through once it has left a loop.
func evenLanes(c code, x value) value {
	x = c.Bitcast(x, mlir.I64)
	return c.Apply("arith.shrsi", c.Apply("arith.shli", x, c.Splat(x, 32)), c.Splat(x, 32))
}

// rescale is graph.Multiplier.Apply after its left shift.
func rescale(c code, x, multiplier, right value) value {
	product := c.Apply("arith.muli", c.Cast("arith.extsi", x, mlir.I64), c.Cast("arith.extsi", multiplier, mlir.I64))
	product = c.add(product, c.Splat(product, 1<<30))
	high := c.Cast("arith.trunci", c.Apply("arith.shrui", product, c.Splat(product, 31)), mlir.I32)

	// Comparing the remainder cannot overflow, as adding a half could.
	one := c.Splat(x, 1)
	mask := c.Apply("arith.subi", c.Apply("arith.shli", one, right), one)
	half := c.add(c.Apply("arith.shrui", mask, one), c.Apply("arith.shrui", high, c.Splat(x, 31)))
	floor := c.Apply("arith.shrsi", high, right)
	return c.Select(c.Compare("arith.cmpi", "slt", half, c.Apply("arith.andi", high, mask)), c.add(floor, one), floor)
}

// ShortAdd defines an int8 Add with two products in 32 bits, where its own definition has three in 64.
// It returns nil for other nodes, and if no such form gives the same for all pairs of inputs.
func ShortAdd(n *backend.Node) expr.Kernel {
	const worthProof = 1 << 10 // elements
	op, ok := n.Op.(*graph.Add)
	out := n.Outputs[0]
	if !ok || !layer.IsInt8(n) || out.Quant == nil || out.Size() < worthProof {
		return nil
	}
	plane, ok := requant.FitAdd(op, n.Inputs[0].ZeroPoint(), n.Inputs[1].ZeroPoint(),
		requant.Output{ZeroPoint: int(out.ZeroPoint()), Min: int(op.Clamp.Min), Max: int(op.Clamp.Max)})
	if !ok {
		return nil
	}
	return graph.Pointwise(out.Shape, n.Node.Inputs, func(x ...*expr.Expr) *expr.Expr {
		return op.Clamp.Of(x[0].Mul(plane.A).Add(x[1].Mul(plane.B)).Add(plane.C).Shr(plane.Shift))
	})
}
