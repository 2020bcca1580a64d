package lower

import (
	"maps"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// A graph.Loop is a loop of the module's own, around its body's dispatches. It carries flat tensors: the stacks, then the states.
//
//	%y, %h = scf.for %trip = 0 to 64 iter_args(%stack = %zeros, %current = %first) {
//	  %row  = flow.tensor.slice %x[%trip * 6 for 6]
//	  %next = flow.dispatch ...(%row, %current)
//	  scf.yield (flow.tensor.update %next, %stack[%trip * 32]), %next
//	}
//
// The runtime records such a loop as it does any other commands. One with a condition is an scf.while, which it interprets.

// repeat writes a loop's node, and gives its outputs their values.
func (f *function) repeat(n *backend.Node, loop *graph.Loop) {
	body := loop.Body
	var inputs, carried []mlir.Value
	for _, t := range n.Inputs {
		inputs = append(inputs, f.flat(t.Tensor))
	}
	for _, t := range n.Outputs[:len(body.Outputs)] {
		stack := f.Tensor(tensor.Shape{t.Shape.Count()}, mlir.ElementType(t.Type))
		carried = append(carried, f.Define(stack, "flow.tensor.splat %s : %s", f.Constant(stack.Element, 0), stack.Type))
	}
	carried = append(carried, inputs[len(body.Inputs):]...)

	trip := func(i mlir.Value, running []mlir.Value) []mlir.Value {
		loaded := maps.Clone(f.loaded) // what a region loads cannot be used after it
		defer func() { f.loaded = loaded }()
		return f.trip(loop, i, inputs[:len(body.Inputs)], running)
	}
	zero, trips := f.Constant(mlir.Index, 0), f.Constant(mlir.Index, int64(loop.Trips))
	if loop.Conditional {
		carried = while(&f.Builder, zero, trips, carried, len(body.Outputs), trip)
	} else {
		carried = f.Loop(zero, trips, 1, carried, trip)
	}
	for i, t := range n.Outputs {
		f.tensors[t.Tensor] = carried[i]
	}
}

func (f *function) flat(t *graph.Tensor) mlir.Value { return f.Reshape(f.value(t), t.Shape.Count()) }

// trip writes a loop's body, and returns what the loop carries on.
func (f *function) trip(loop *graph.Loop, i mlir.Value, inputs, running []mlir.Value) (next []mlir.Value) {
	body := loop.Body
	if loop.Backward {
		i = f.Apply("arith.subi", f.Constant(mlir.Index, int64(loop.Trips-1)), i)
	}
	for k, t := range body.Arguments() {
		v := slices.Concat(inputs, running[len(body.Outputs):])[k]
		if k < loop.Rows {
			size, row := f.Constant(mlir.Index, int64(t.Shape.Count())), f.Tensor(tensor.Shape{t.Shape.Count()}, v.Element)
			v = f.Define(row, "flow.tensor.slice %s[%s for %s] : %s -> %s", v, f.Apply("arith.muli", i, size), size, v.Type, row.Type)
		}
		f.tensors[t] = v
	}
	for _, n := range backend.Bind(body.Nodes...) {
		f.write(n)
	}
	for k, t := range body.Results() {
		v := f.flat(t)
		if k < len(body.Outputs) {
			stack, start := running[k], f.Apply("arith.muli", i, f.Constant(mlir.Index, int64(t.Shape.Count())))
			v = f.Define(f.Like(stack), "flow.tensor.update %s, %s[%s] : %s -> %s as %s", v, stack, start, v.Type, stack, stack.Type)
		}
		next = append(next, v)
	}
	return next
}

// while is loop with a step of 1, which also ends once one of the values that it carries, a tensor of one byte, holds 0.
//
// The trap: IREE matches the tensors that a trip yields to the loop's results by position, and crashes if it has dropped
// an unused result that comes before one. So the test reads no tensor, and its scalars come last.
func while(b *mlir.Builder, from, to mlir.Value, initial []mlir.Value, condition int, body func(i mlir.Value, running []mlir.Value) []mlir.Value) []mlir.Value {
	count := len(initial)
	before := func(trip mlir.Value, tensors []mlir.Value) []mlir.Value {
		flag := tensors[condition]
		held := b.Define(b.Scalar(flag.Element), "flow.tensor.load %s[%s] : %s", flag, b.Constant(mlir.Index, 0), flag.Type)
		goesOn := b.Apply("arith.andi", b.Compare("arith.cmpi", "ne", held, b.Constant(held.Type, 0)), b.Compare("arith.cmpi", "slt", trip, to))
		return slices.Concat(tensors, []mlir.Value{trip, goesOn})
	}
	initial = before(from, initial)
	var tested, running, results []mlir.Value
	var carried []string
	for _, v := range initial {
		tested, running, results = append(tested, b.Like(v)), append(running, b.Like(v)), append(results, b.Like(v))
		carried = append(carried, tested[len(tested)-1].Name+" = "+v.Name)
	}
	b.Line("%s = scf.while (%s) : (%s) -> (%[3]s) {", mlir.Names(results), strings.Join(carried, ", "), mlir.Types(initial))
	b.Region(func() { b.Line("scf.condition(%s) %s : %s", tested[count+1], mlir.Names(tested), mlir.Types(tested)) }, "} do {")
	b.Line("^trip(%s):", mlir.Join(running, mlir.Value.Typed))
	b.Region(func() {
		next := body(running[count], running[:count])
		b.Line("scf.yield %s : %s", mlir.Names(before(b.Apply("arith.addi", running[count], b.Constant(mlir.Index, 1)), next)), mlir.Types(initial))
	}, "}")
	return results[:count]
}
