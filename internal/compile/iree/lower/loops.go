package lower

import (
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/compile/iree/simd"
)

// nest writes a kernel as plain loops, which IREE compiles as they stand: one small dispatch, with no padded copy and
// no temporary. Weights and tables are arguments, so layers that differ only in those share their code.
type nest struct {
	mlir.Builder
	caller *function
	node   *backend.Node
	output *backend.Tensor

	operands, arguments []mlir.Value // in the caller, and here
	memories            map[string]mlir.Value
	schedule            *expr.Schedule

	// known holds the value of each expression. One that depends on the innermost axis has one for each lane.
	known map[*expr.Expr][]mlir.Value
	wide  *widening // if not nil, that axis is computed by vectors instead

	divided *expr.Expr // the axis of which each workgroup takes a part, or nil
	parts   int
}

// loops computes a tensor from a node's inputs by a dispatch of plain loops.
func (f *function) loops(n *backend.Node, kernel expr.Kernel, output *backend.Tensor) mlir.Value {
	k := &nest{caller: f, node: n, output: output, parts: 1, memories: map[string]mlir.Value{}, known: map[*expr.Expr][]mlir.Value{}}
	k.Depth = 2
	result := f.Tensor(output.Shape, mlir.ElementType(output.Type))
	binding, out := k.Bind(result)
	if f.hasVectors() && len(kernel) == 1 && kernel[0].InOrder {
		k.divided, k.parts = divide(kernel[0], n)
	}
	for _, store := range kernel {
		k.schedule = store.Schedule()
		if k.wide = nil; f.hasVectors() {
			k.wide = widen(store, k.schedule, simd.UnitOf(f.options.Codegen))
		}
		k.bindLoads()
		k.block(k.schedule.Outer)
		k.axes(store, 0, out)
	}
	return f.call(&k.Builder, append(k.arguments, binding), k.parts, k.operands, result)[0]
}

// call makes a kernel of a body and its arguments, and dispatches it.
func (f *function) call(body *mlir.Builder, arguments []mlir.Value, workgroups int, operands []mlir.Value, results ...mlir.Value) []mlir.Value {
	name := f.kernel(f.writing, fmt.Sprintf("(%s) {\n%s      return\n    }\n", mlir.Join(arguments, mlir.Value.Typed), &body.Text), workgroups)
	types := mlir.Types(results)
	if len(results) > 1 {
		types = "(" + types + ")"
	}
	f.Line("%s = flow.dispatch @kernels::@%s(%s) : (%s) -> %s", mlir.Names(results), name, mlir.Names(operands), mlir.Types(operands), types)
	return results
}

func (k *nest) bindLoads() {
	for _, e := range k.schedule.Steps {
		if e.Op != expr.OpLoad {
			continue
		}
		if t := k.caller.array(k.node, e.Array); k.memories[t.Name].Name == "" {
			binding, memory := k.Bind(t)
			k.operands, k.arguments, k.memories[t.Name] = append(k.operands, t), append(k.arguments, binding), memory
		}
	}
}

func (k *nest) axes(store expr.Store, axis int, out mlir.Value) {
	if axis == len(store.Axes) {
		for lane := range max(len(k.known[store.Position]), 1) {
			element := encode(&k.Builder, k.lane(store.Value, lane), k.output)
			k.Store(k.spread(element, store.Position), out, k.Cast("arith.index_cast", k.lane(store.Position, lane), mlir.Index))
		}
		return
	}
	counter, size := store.Axes[axis], store.Shape[axis]
	if counter.IsConstant() {
		k.axes(store, axis+1, out)
		return
	}
	lanes := 1
	if k.wide != nil && counter == k.wide.counter {
		k.byVectors(size, func() {
			k.block(k.schedule.Loops[counter])
			k.axes(store, axis+1, out)
		})
		return
	} else if store.Shape[axis+1:].Count() == 1 {
		lanes = k.lanes(counter, size)
	}
	from, to := k.bounds(counter, size, lanes)
	k.Loop(from, to, lanes, nil, func(i mlir.Value, _ []mlir.Value) []mlir.Value {
		k.known[counter] = []mlir.Value{i}
		for lane := 1; lane < lanes; lane++ {
			k.known[counter] = append(k.known[counter], k.Apply("arith.addi", i, k.Constant(mlir.I32, int64(lane))))
		}
		k.block(k.schedule.Loops[counter])
		k.axes(store, axis+1, out)
		return nil
	})
}

// lanes is how many neighbours along the innermost axis to compute together. Sums of products that run side by side
// share their loop and the loads of one factor, which pays for the longer code if the layer is a heavy one.
func (k *nest) lanes(counter *expr.Expr, size int) int {
	const heavy = 4096
	if k.node.MACs() < heavy {
		return 1
	}
	for _, e := range k.schedule.Steps {
		if e.Op == expr.OpFold && slices.Contains(slices.Concat(e.Args[0].Free(), e.Args[1].Free()), counter) {
			return 1
		}
	}
	lanes := 4
	for size%lanes != 0 {
		lanes--
	}
	return lanes
}

func (k *nest) lane(e *expr.Expr, lane int) mlir.Value { return k.known[e][lane%len(k.known[e])] }

func (k *nest) block(b *expr.Block) {
	for _, e := range b.Steps {
		lanes := 1
		for _, v := range e.Free() {
			lanes = max(lanes, len(k.known[v]))
		}
		if e.Op == expr.OpFold {
			k.known[e] = k.fold(e, lanes)
			continue
		}
		k.known[e] = make([]mlir.Value, lanes)
		for lane := range lanes {
			k.known[e][lane] = k.step(e, lane)
		}
	}
}

func (k *nest) step(e *expr.Expr, lane int) mlir.Value {
	var args []mlir.Value
	for _, arg := range e.Args {
		args = append(args, k.lane(arg, lane))
		if e.Op != expr.OpLoad && k.wide.holdsVector(e) {
			args[len(args)-1] = k.spread(args[len(args)-1], e)
		}
	}
	switch e.Op {
	case expr.OpParameter:
		k.operands, k.arguments = append(k.operands, k.caller.Constant(mlir.I32, e.Bits)), append(k.arguments, k.Scalar(mlir.I32))
		return k.arguments[len(k.arguments)-1]
	case expr.OpLoad:
		memory := k.memories[k.caller.array(k.node, e.Array).Name]
		at := k.Cast("arith.index_cast", args[0], mlir.Index)
		return decode(&k.Builder, k.Load(memory, at, k.wide.lanesOf(e)), e.Array, k.node)
	}
	return k.Compute(e, args)
}

func (k *nest) fold(e *expr.Expr, lanes int) []mlir.Value {
	from, to, initial, counter, running, next := e.Args[0], e.Args[1], e.Args[2], e.Args[3], e.Args[4], e.Args[5]
	each := func(part *expr.Expr) []mlir.Value {
		values := make([]mlir.Value, lanes)
		for lane := range values {
			values[lane] = k.spread(k.lane(part, lane), e)
		}
		return values
	}
	return k.Loop(k.lane(from, 0), k.lane(to, 0), 1, each(initial), func(i mlir.Value, carried []mlir.Value) []mlir.Value {
		k.known[counter], k.known[running] = []mlir.Value{i}, carried
		k.block(k.schedule.Loops[counter])
		return each(next)
	})
}
