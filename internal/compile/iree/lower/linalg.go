package lower

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// pointwise writes a kernel as a linalg.generic, which IREE can vectorise, fuse with its neighbours and spread over
// threads. The kernel must have no fold, and read its inputs along whole axes; if not, pointwise reports false.
// Each of its inputs is the tensor that source gives.
func (f *function) pointwise(n *backend.Node, kernel expr.Kernel, source func(*expr.Array) mlir.Value) (mlir.Value, bool) {
	store := kernel[0]
	if len(kernel) > 1 || !store.InOrder || store.Shape.Count() == 1 {
		return mlir.Value{}, false
	}
	axes := slices.DeleteFunc(slices.Clone(store.Axes), (*expr.Expr).IsConstant)
	shape := slices.DeleteFunc(slices.Clone(store.Shape), func(size int) bool { return size == 1 })
	steps := store.Schedule().Steps
	if slices.ContainsFunc(steps, func(e *expr.Expr) bool {
		_, _, whole := wholeAxes(e, axes, shape)
		return e.Op == expr.OpFold || e.Op == expr.OpLoad && e.Array.Data == nil && !whole
	}) {
		return mlir.Value{}, false
	}

	var inputs []mlir.Operand
	positions, tables := map[*expr.Expr]int{}, map[*expr.Expr]mlir.Value{}
	for _, e := range steps {
		if view, loops, whole := wholeAxes(e, axes, shape); whole {
			positions[e], inputs = len(inputs), append(inputs, mlir.Operand{Value: f.Reshape(source(e.Array), view...), Loops: loops})
		} else if e.Op == expr.OpLoad {
			tables[e] = f.Reshape(source(e.Array), e.Array.Shape.Count())
		}
	}
	out := n.Outputs[0]
	return f.Generic(shape, mlir.ElementType(out.Type), inputs, func(elements []mlir.Value) mlir.Value {
		known := map[*expr.Expr]mlir.Value{}
		for i, axis := range axes {
			known[axis] = f.Cast("arith.index_cast", f.Define(f.Scalar(mlir.Index), "linalg.index %d : index", i), mlir.I32)
		}
		for _, e := range steps {
			var args []mlir.Value
			for _, arg := range e.Args {
				args = append(args, known[arg])
			}
			if table, ok := tables[e]; ok {
				at := f.Cast("arith.index_cast", args[0], mlir.Index)
				known[e] = decode(&f.Builder, f.Define(f.Scalar(table.Element), "tensor.extract %s[%s] : %s", table, at, table.Type), e.Array, n)
			} else if e.Op == expr.OpLoad {
				known[e] = decode(&f.Builder, elements[positions[e]], e.Array, n)
			} else {
				known[e] = f.Compute(e, args)
			}
		}
		return encode(&f.Builder, known[store.Value], out)
	}), true
}

// wholeAxes reports whether e is a load whose every index is one of the axes, over all of its size. If so, it gives the
// array's shape without its sizes of 1, and the axis that indexes each dimension of that.
func wholeAxes(e *expr.Expr, axes []*expr.Expr, shape tensor.Shape) (view tensor.Shape, loops []int, whole bool) {
	if e.Op != expr.OpLoad {
		return nil, nil, false
	}
	for i, size := range e.Array.Shape {
		if size == 1 {
			continue
		}
		loop := slices.Index(axes, e.Indices[i])
		if loop < 0 || shape[loop] != size || slices.Contains(loops, loop) {
			return nil, nil, false
		}
		view, loops = append(view, size), append(loops, loop)
	}
	return view, loops, true
}
