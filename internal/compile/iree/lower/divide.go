package lower

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// This file shares a large layer of plain loops among threads.

// divide picks the axis of a store to divide, and the number of workgroups. Each repeats what lies outside that axis's loop,
// so it is one of the outer ones.
func divide(store expr.Store, n *backend.Node) (axis *expr.Expr, parts int) {
	const worthOneThread, mostParts, leastSize = 1 << 16, 16, 8
	work := max(n.MACs(), int64(store.Shape.Count()))
	for _, x := range n.Activations() {
		work = max(work, int64(x.Shape.Count()))
	}
	for i, size := range store.Shape[:max(len(store.Shape)-1, min(len(store.Shape), 1))] {
		if size >= leastSize {
			return store.Axes[i], max(int(min(work/worthOneThread, mostParts, int64(size))), 1)
		}
	}
	return nil, 1
}

// bounds gives those of the loop over an axis, which goes by a step.
func (k *nest) bounds(counter *expr.Expr, size, step int) (from, to mlir.Value) {
	if counter != k.divided || k.parts == 1 {
		return k.Constant(mlir.I32, 0), k.Constant(mlir.I32, int64(size))
	}
	index := func(n int) mlir.Value { return k.Constant(mlir.Index, int64(n)) }
	bound := func(part mlir.Value) mlir.Value {
		steps := k.Apply("arith.divui", k.Apply("arith.muli", part, index((size+step-1)/step)), index(k.parts))
		return k.Cast("arith.index_cast", k.Apply("arith.muli", steps, index(step)), mlir.I32)
	}
	part := k.Workgroup()
	return bound(part), bound(k.Apply("arith.addi", part, index(1)))
}
