package simd

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// lookup is a layer that makes each byte of one other, as a quantised activation does. Its results lie in registers,
// 16 to each, from which shuffles pick them.
type lookup struct {
	results []byte // by the input's bits
	count   int
	unit    Unit
}

// newLookup returns nil for other nodes, for those with little arithmetic, and for an x86 that may have no such shuffle.
func newLookup(n *backend.Node, unit Unit) *lookup {
	const leastCount, leastSteps = 256, 16
	isBytes := func(t *backend.Tensor) bool { return (t.Type == tensor.Int8 || t.Type == tensor.Uint8) && !t.Flipped }
	out := n.Outputs[0]
	if unit.Pairs && unit.Lanes < 8 || len(n.Activations()) != 1 || n.Inputs[0].IsConstant() || !isBytes(n.Inputs[0]) || !isBytes(out) || out.Size() < leastCount {
		return nil
	}
	definition := n.Kernel().Elementwise(256)
	if definition == nil {
		return nil
	}
	steps := definition[0].Schedule().Steps
	if len(steps) < leastSteps && !slices.ContainsFunc(steps, func(e *expr.Expr) bool { return e.Op == expr.OpLoad && e.Array.Data != nil }) {
		return nil
	}
	l, all := &lookup{make([]byte, 256), out.Size(), unit}, make([]byte, 256)
	for i := range all {
		all[i] = byte(i)
	}
	if definition.Run([][]byte{all}, out.Type, l.results, new(math.MaxInt)) != nil {
		return nil
	}
	return l
}

func (l *lookup) dispatches() []Dispatch {
	const worthOneThread = 1 << 17 // bytes
	table, pick, lanes := slices.Clone(l.results), pickOnArm, 4*l.unit.Lanes
	if l.unit.Pairs {
		pick = pickOnX86
		for i := range table {
			if i%128 >= 16 {
				table[i] ^= l.results[i-16]
			}
		}
	}
	parts := min(ceilDiv(l.count, worthOneThread), 16)
	return []Dispatch{{Constants: []Constant{{tensor.Int8, table}}, Workgroups: parts, Write: func(b *mlir.Builder, m Memories) {
		c := code{b, l.unit}
		from, to := c.share(ceilDiv(l.count, lanes), c.workgroup(parts), parts)
		c.between(from, to, func(i value) {
			first, rows := c.atMost(c.times(i, lanes), l.count-lanes), make([]value, 16)
			for row := range rows {
				x := c.load(c.start(m.Constants[0]).plus(16*row), 16)
				rows[row] = c.Shuffle(x, x, lanes, func(i int) int { return i % 16 })
			}
			c.Store(pick(c, c.Load(m.In, first, lanes), rows), m.Out, first)
		})
	}}}
}

// pickOnX86 has a shuffle that takes an index's low four bits, and gives 0 for a negative one. So in each half of the
// table, x - 16k picks from rows 0 to x/16, and a row holds its difference from the one before it.
func pickOnX86(c code, x value, rows []value) value {
	name, y := x86(x.Lanes()/4, "", "pshuf.b", "pshuf.b"), c.Splat(x, 0)
	for half, index := range []value{x, c.Apply("arith.xori", x, c.Splat(x, -128))} {
		for _, row := range rows[8*half:][:8] {
			y = c.Apply("arith.xori", y, c.Intrinsic(x, name, row, index))
			index = c.Intrinsic(x, "ssub.sat", index, c.Splat(x, 16))
		}
	}
	return y
}

// pickOnArm has one that picks from four rows, and gives 0 for an index past them.
func pickOnArm(c code, x value, rows []value) value {
	y := c.Splat(x, 0)
	for four := range slices.Chunk(rows, 4) {
		y = c.Apply("arith.ori", y, c.Intrinsic(x, "aarch64.neon.tbl4", append(four, x)...))
		x = c.Apply("arith.subi", x, c.Splat(x, 64))
	}
	return y
}
