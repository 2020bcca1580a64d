package lower

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/tensor"
)

// findTails notes which nodes become part of an earlier one's kernel.
func (f *function) findTails(nodes []*backend.Node, results []*graph.Tensor) {
	reads := map[*graph.Tensor]int{}
	for _, t := range results {
		reads[t]++
	}
	for _, n := range nodes {
		for _, t := range n.Node.Inputs {
			reads[t]++
		}
	}
	f.tails, f.heads = simd.Tails(nodes, func(t *backend.Tensor) int { return reads[t.Tensor] }), map[*backend.Node]int{}
	for i, n := range nodes {
		for _, follower := range f.tails[n].Nodes {
			f.heads[follower] = i
		}
	}
}

// tiled computes a layer by a chain of dispatches, each of which reads what the one before it wrote.
func (f *function) tiled(n *backend.Node, dispatches []simd.Dispatch) mlir.Value {
	x, out := f.value(n.Inputs[0].Tensor), n.Outputs[0]
	for i, d := range dispatches {
		operands, results := []mlir.Value{x}, []mlir.Value{f.Tensor(out.Shape, mlir.ElementType(out.Type))}
		for _, c := range d.Constants {
			operands = append(operands, f.data(c.Type, c.Data))
		}
		for _, t := range d.Others {
			operands = append(operands, f.value(t.Tensor))
		}
		if i < len(dispatches)-1 {
			results[0] = f.Tensor(tensor.Shape{d.Result.Count}, d.Result.Element)
		}
		if d.Scratch.Count > 0 { // a result that nothing reads
			results = append(results, f.Tensor(tensor.Shape{d.Scratch.Count}, d.Scratch.Element))
		}
		b := &mlir.Builder{Depth: 2}
		var bindings, memories []mlir.Value
		for _, t := range slices.Concat(operands, results) {
			binding, memory := b.Bind(t)
			bindings, memories = append(bindings, binding), append(memories, memory)
		}
		others := 1 + len(d.Constants)
		d.Write(b, simd.Memories{
			In: memories[0], Constants: memories[1:others], Others: memories[others:len(operands)],
			Out: memories[len(operands)], Scratch: memories[len(memories)-1],
		})
		x = f.call(b, bindings, d.Workgroups, operands, results...)[0]
	}
	return x
}
