package lower

import (
	"math/bits"
	"slices"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/compile/iree/simd"
)

// widening computes a store's innermost axis a vector at a time, which suits any definition whose neighbouring outputs
// read neighbouring inputs: a pool, a mean, a join, a resize.
//
//	out[y][c] = max over t of in[y+t][c]      ->      out[y][c:c+16] = max over t of in[y+t][c:c+16]
//
// Each lane does just what a scalar would, in the same order. A position, which is the counter plus something that
// all lanes share, stays the first lane's scalar. The last vector overlaps the one before it.
type widening struct {
	counter *expr.Expr
	lanes   int
	varying []*expr.Expr // the counter, and the running values of folds that depend on it
}

// widen returns nil for a store that vectors do not suit.
func widen(store expr.Store, schedule *expr.Schedule, unit simd.Unit) *widening {
	axis := len(store.Shape) - 1
	for axis >= 0 && store.Shape[axis] == 1 {
		axis--
	}
	if axis < 0 || store.Shape[axis] < 4 || store.Fault != 0 {
		return nil
	}
	w := &widening{counter: store.Axes[axis], lanes: min(2*unit.Lanes, 1<<(bits.Len(uint(store.Shape[axis]))-1))}
	w.varying = []*expr.Expr{w.counter}
	for _, e := range slices.Backward(schedule.Steps) { // a fold comes after those inside it
		if e.Op == expr.OpFold && w.varies(e) {
			w.varying = append(w.varying, e.Args[4])
		}
	}
	if !w.isPosition(store.Position) || w.isPosition(store.Value) || slices.ContainsFunc(schedule.Steps, w.resists) {
		return nil
	}
	return w
}

func (w *widening) varies(e *expr.Expr) bool {
	return slices.ContainsFunc(e.Free(), func(v *expr.Expr) bool { return slices.Contains(w.varying, v) })
}

// isPosition reports whether each lane's value is one more than the last one's.
func (w *widening) isPosition(e *expr.Expr) bool {
	if e.Op != expr.OpAdd && e.Op != expr.OpSub {
		return e == w.counter
	}
	x, y := e.Args[0], e.Args[1]
	return !w.varies(y) && w.isPosition(x) || e.Op == expr.OpAdd && !w.varies(x) && w.isPosition(y)
}

// resists reports whether a step would need a gather, a loop for each lane, or a function that only scalars have.
func (w *widening) resists(e *expr.Expr) bool {
	switch {
	case !w.holdsVector(e):
		return false
	case e.Op == expr.OpLoad:
		return !w.isPosition(e.Args[0])
	case e.Op == expr.OpFold && slices.ContainsFunc(e.Args[:2], w.varies):
		return true
	}
	return e.Op > expr.OpAbs && e.Op != expr.OpSqrt && e.Op != expr.OpExp || slices.ContainsFunc(e.Args, w.isPosition)
}

func (w *widening) holdsVector(e *expr.Expr) bool { return w != nil && w.varies(e) && !w.isPosition(e) }

// lanesOf is 0 for what all lanes share.
func (w *widening) lanesOf(e *expr.Expr) int {
	if w == nil || !w.varies(e) {
		return 0
	}
	return w.lanes
}

// spread gives x the lanes of an expression.
func (k *nest) spread(x mlir.Value, e *expr.Expr) mlir.Value {
	return k.Broadcast(x, k.wide.lanesOf(e))
}

// byVectors is the loop of the widened axis.
func (k *nest) byVectors(size int, body func()) {
	from, to := k.bounds(k.wide.counter, size, k.wide.lanes)
	k.Loop(from, to, k.wide.lanes, nil, func(i mlir.Value, _ []mlir.Value) []mlir.Value {
		if size%k.wide.lanes != 0 {
			i = k.Apply("arith.minsi", i, k.Constant(mlir.I32, int64(size-k.wide.lanes)))
		}
		k.known[k.wide.counter] = []mlir.Value{i}
		body()
		return nil
	})
}
