package layer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// Product is a product of two tensors of matrices, each seen through strides. A kernel packs its operands anyway, so it
// can take in the transposes with which attention splits and joins its heads:
//
//	[time, heads, depth] -> transpose -> [heads, time, depth] -> product -> transpose -> [time, heads, columns]
type Product struct {
	Nodes                []*backend.Node // in the graph's order
	Batches              tensor.Shape
	Rows, Columns, Depth int
	Left, Right, Out     Matrices
	Rescale              graph.Multiplier

	own *backend.Node
}

// Matrices is an operand or the result. Its strides count elements.
type Matrices struct {
	*backend.Tensor
	batches []int
	sizes   tensor.Shape

	Line  int // from one row to the next, or for the right operand one column
	Along int // the depth; in the result it is always 1, from one column to the next

	Argument string // the routine's pointer to an operand
}

// ProductsOf lists each product of a type alone, and again with its transposes if it has any.
func ProductsOf(r *backend.Request, element tensor.Type) (list []*Product) {
	readers := map[*backend.Tensor]*backend.Node{}
	for _, n := range r.Nodes {
		for _, x := range n.Inputs {
			readers[x] = n
		}
	}
	for _, n := range r.Nodes {
		formula, _ := n.Op.(*graph.Formula)
		other := func(t *backend.Tensor) bool { return t.Type != element }
		if formula == nil || len(n.Activations()) == 0 || slices.ContainsFunc(slices.Concat(n.Inputs, n.Outputs), other) {
			continue
		}
		op, ok := formula.Meaning.(graph.Product)
		if !ok {
			continue
		}
		var moves [3]*backend.Node
		list = append(list, productOf(n, op, moves))
		for i, t := range slices.Concat(n.Inputs, n.Outputs) {
			if moves[i] = r.Producer(t); i == 2 {
				moves[i] = readers[t]
			}
			if r.Readers(t) != 1 {
				moves[i] = nil
			}
		}
		if p := productOf(n, op, moves); len(p.Nodes) > 1 {
			slices.SortFunc(p.Nodes, func(a, b *backend.Node) int { return slices.Index(r.Nodes, a) - slices.Index(r.Nodes, b) })
			list = append(list, p)
		}
	}
	return list
}

// ProductOf views a node alone as a Product, or returns nil.
func ProductOf(n *backend.Node) *Product {
	if formula, ok := n.Op.(*graph.Formula); ok && n.MACs() > 0 {
		if op, ok := formula.Meaning.(graph.Product); ok {
			return productOf(n, op, [3]*backend.Node{})
		}
	}
	return nil
}

// BatchStrides has one for each axis of the product's Batches, which is 0 where the matrices repeat.
func (m Matrices) BatchStrides() []int { return m.batches }

// productOf takes in those of the two inputs' producers and the output's reader that it can.
func productOf(n *backend.Node, op graph.Product, moves [3]*backend.Node) *Product {
	shape := n.Outputs[0].Shape
	last := len(shape) - 1
	p := &Product{Nodes: []*backend.Node{n}, Batches: shape[:last-1], Rows: shape[last-1], Columns: shape[last], Rescale: op.Rescale, own: n}
	p.Depth = int(n.MACs() / int64(shape.Count()))
	for i, m := range []*Matrices{&p.Left, &p.Right, &p.Out} {
		t := slices.Concat(n.Inputs, n.Outputs)[i]
		own, strides := t.Shape, stridesOf(t.Shape)
		if moved, source := stridesThrough(moves[i], t); moved != nil && (i < 2 || moved[len(moved)-1] == 1 || p.Columns == 1) {
			p.Nodes, strides, t = append(p.Nodes, moves[i]), moved, source
		}
		rank := len(own) - 2
		*m = Matrices{Tensor: t, batches: make([]int, len(p.Batches)), sizes: p.Batches, Line: strides[rank], Along: max(strides[rank+1], 1)}
		if i < 2 && op.Transposed[i] {
			m.Line, m.Along = strides[rank+1], max(strides[rank], 1)
		}
		for axis, size := range own[:rank] {
			if size > 1 {
				m.batches[axis+len(p.Batches)-rank] = strides[axis]
			}
		}
	}
	p.Left.Argument, p.Right.Argument = backend.InputName(0), backend.InputName(1)
	if p.Left.IsConstant() {
		p.Left.Argument, p.Right.Argument = p.Right.Argument, p.Left.Argument
	}
	return p
}

func stridesOf(shape tensor.Shape) (strides []int) {
	for axis := range shape {
		strides = append(strides, shape[axis+1:].Count())
	}
	return strides
}

// stridesThrough gives, for each axis of a transpose's input or output, its stride in the other. It gives nil for any
// other node, and where an axis has no one stride.
func stridesThrough(n *backend.Node, t *backend.Tensor) (strides []int, other *backend.Tensor) {
	if n == nil || len(n.Activations()) != 1 {
		return nil, nil
	}
	op, ok := n.Op.(*graph.Transpose)
	if !ok {
		return nil, nil
	}
	var sizes tensor.Shape // of the transpose's axes, as t has them
	var steps []int
	for _, axis := range op.Order {
		sizes, steps = append(sizes, op.View[axis]), append(steps, op.View[axis+1:].Count())
	}
	if other = n.Inputs[0]; other == t {
		for i, stride := range stridesOf(sizes) {
			steps[op.Order[i]] = stride
		}
		sizes, other = slices.Clone(op.View), n.Outputs[0]
	}
	strides = make([]int, len(t.Shape))
	at := len(sizes) - 1
	for axis, size := range slices.Backward(t.Shape) {
		for at > 0 && sizes[at] == 1 {
			at--
		}
		if at < 0 || sizes[at]%size != 0 {
			return nil, nil
		}
		strides[axis], sizes[at], steps[at] = steps[at], sizes[at]/size, steps[at]*size
	}
	return strides, other
}

// Start is C for where a matrix starts, given the unsigned variable "batch".
func (m Matrices) Start() string {
	var terms []string
	for axis, stride := range m.batches {
		if stride == 0 || m.sizes[axis] == 1 {
			continue
		}
		term := "batch"
		if inner := m.sizes[axis+1:].Count(); inner > 1 {
			term += fmt.Sprint(" / ", inner)
		}
		if m.sizes[:axis].Count() > 1 {
			term += fmt.Sprint(" % ", m.sizes[axis])
		}
		terms = append(terms, fmt.Sprint(" + ", term, " * ", stride))
	}
	return strings.Join(terms, "")
}

// Offer bids for the product's nodes. The kernel gets a constant operand as its last input.
func (p *Product) Offer(cycles float64, build func() *backend.Kernel) backend.Offer {
	var inputs []*backend.Tensor
	var constants [][]byte
	for _, t := range []*backend.Tensor{p.Left.Tensor, p.Right.Tensor} {
		if t.IsConstant() {
			constants = append(constants, t.Data)
		} else {
			inputs = append(inputs, t)
		}
	}
	return backend.Offer{
		Nodes: p.Nodes, Inputs: inputs, Outputs: []*backend.Tensor{p.Out.Tensor}, Name: p.own.Name, Operator: p.own.Op.Kind(),
		Cost: backend.Cost{Cycles: cycles}, Build: func() backend.Choice {
			k := build()
			k.Constants = constants
			return backend.Choice{Kernel: k}
		},
	}
}
