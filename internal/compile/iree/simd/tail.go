package simd

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// Tail is element-wise nodes that a float layer's kernel applies to its sums before it stores them, which spares each
// a pass over memory: an activation such as x * sigmoid(x), or the sum with a shortcut. Only the last one's output exists.
type Tail struct {
	Nodes  []*backend.Node
	Others []*backend.Tensor // what else they read, all of which is computed before the layer
}

// Tails finds the longest for each layer that has one, given how often each tensor is read, from outside too.
func Tails(nodes []*backend.Node, reads func(*backend.Tensor) int) map[*backend.Node]Tail {
	tails, written, readers := map[*backend.Node]Tail{}, map[*backend.Tensor]int{}, map[*backend.Tensor][]int{}
	for i, n := range nodes {
		for _, x := range n.Inputs {
			readers[x] = append(readers[x], i)
		}
		for _, y := range n.Outputs {
			written[y] = i + 1 // so that an argument has the lowest
		}
	}
	for i, n := range nodes {
		if len(n.Outputs) != 1 || n.Outputs[0].Type != tensor.Float32 || filterOf(n) == nil {
			continue
		}
		const longest = 16
		var tail Tail
		inside, waiting, unread := slices.Clone(n.Outputs), slices.Clone(readers[n.Outputs[0]]), reads(n.Outputs[0])
		isLater := func(x *backend.Tensor) bool { return written[x] > i && !slices.Contains(inside, x) }
		for len(waiting) > 0 && len(tail.Nodes) < longest {
			first := slices.Min(waiting)
			next := nodes[first]
			if !isElementwise(next, n.Outputs[0].Shape.Count()) || slices.ContainsFunc(next.Inputs, isLater) {
				break
			}
			for _, x := range next.Activations() {
				if slices.Contains(inside, x) {
					unread--
				} else if !slices.Contains(tail.Others, x) {
					tail.Others = append(tail.Others, x)
				}
			}
			y := next.Outputs[0]
			if tail.Nodes = append(tail.Nodes, next); unread == 0 {
				tails[n] = tail
			}
			inside, unread = append(inside, y), unread+reads(y)
			waiting = append(slices.DeleteFunc(waiting, func(at int) bool { return at == first }), readers[y]...)
		}
	}
	return tails
}

func isElementwise(n *backend.Node, count int) bool {
	other := func(t *backend.Tensor) bool { return t.Type != tensor.Float32 || t.Shape.Count() != count }
	if _, isLoop := n.Op.(*graph.Loop); isLoop || len(n.Outputs) != 1 || slices.ContainsFunc(append(n.Activations(), n.Outputs[0]), other) {
		return false
	}
	definition := n.Kernel().Elementwise(count)
	return definition != nil && !slices.ContainsFunc(definition[0].Schedule().Steps, func(e *expr.Expr) bool {
		return e.Op == expr.OpFold || e.Op == expr.OpParameter || e.Op == expr.OpLoad && e.Array.Data != nil
	})
}

// apply computes lanes of the last node's output from those of the layer's, which go to some place.
func (k *finisher) apply(c code, x value, at place) value {
	values := map[*backend.Tensor]value{k.Out: x}
	for i, t := range k.tail.Others {
		at.memory = k.others[i]
		values[t] = c.load(at, x.Lanes())
	}
	for _, n := range k.tail.Nodes {
		store, known := n.Kernel()[0], map[*expr.Expr]value{}
		for _, e := range store.Schedule().Steps {
			if e.Op == expr.OpLoad {
				known[e] = values[n.Inputs[e.Array.Input]]
				continue
			}
			var args []value
			for _, arg := range e.Args {
				args = append(args, known[arg])
			}
			known[e] = c.Broadcast(c.Compute(e, args), x.Lanes())
		}
		x = known[store.Value]
		values[n.Outputs[0]] = x
	}
	return x
}
