// Package lower writes a graph as MLIR for iree-compile.
//
// Every function that it writes records into a flat plan, unless it has a loop with a condition: nothing else is read
// back, and no global changes. The only text of the model's author that gets into the MLIR is names, escaped: of ports,
// and of layers with a check.
package lower

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

// Options choose among forms that compute the same.
type Options struct {
	Codegen target.Codegen
	Tuned   bool
}

// Passage is the part of the MLIR that computes one node.
type Passage struct {
	Form        Form
	First, Last int // lines, counted from 1
	Head        int // the number of the node whose kernel computes one that is Joined
	WeightBytes int // of the constants that no earlier node uses
}

// Form is a way to write a node.
type Form int

// The forms.
const (
	View      Form = iota // its input, under another shape
	Tiles                 // dispatches in the vector dialect
	Joined                // part of the Tiles of an earlier node
	Pointwise             // a linalg.generic, which IREE may fuse into the next
	Loops                 // a dispatch of plain loops
	Repeat                // a loop around other nodes' forms
)

// Entry names the one function of a graph's Module.
func Entry(g *graph.Graph) string { return cmp.Or(g.Name, "main") }

// declaration states the names and types of a graph's ports, as IREE does for its own front ends.
func declaration(g *graph.Graph) string {
	list := func(ports []graph.Port) string {
		return mlir.Join(ports, func(p graph.Port) string {
			name := strings.NewReplacer(": ", ":_", ", ", ",_", ") ", ")_").Replace(p.Name) // these would read as separators
			return fmt.Sprintf("%%%s: %s", name, seenType(p.Tensor))
		})
	}
	return "iree.abi.declaration = " + quote(fmt.Sprintf("sync func @%s(%s) -> (%s)", g.Name, list(g.Inputs), list(g.Outputs)))
}

// Module writes the whole graph as its Entry, which takes the inputs and then each state's Current, and returns
// the outputs and then each state's Next. It also says what it wrote for each node.
func Module(g *graph.Graph, o Options) ([]byte, []Passage) {
	m := newModule(o)
	m.namesChecks = true
	if g.Name != "" {
		m.sentences = []string{declaration(g)}
	}
	text, passages := m.function(g.Arguments(), backend.Bind(g.Nodes...), g.Results())
	fmt.Fprintf(&m.functions, "func.func @%q%s", Entry(g), text)
	whole := m.bytes()
	heading := bytes.Count(whole, []byte("\n")) - strings.Count(text, "\n") + 1
	for i := range passages {
		passages[i].First += heading
		passages[i].Last += heading
	}
	return whole, passages
}

// Unit is the input of one run of iree-compile. No two units of a model have a function or a kernel of the same name.
type Unit struct {
	MLIR      []byte
	Functions []string
}

// functionsPerUnit keeps compile time linear: IREE's grows with the square of the symbols in a module.
const functionsPerUnit = 64

// Layers writes a function for each offer, from its Inputs to its Outputs, and returns their names.
// Offers that come to the same text share one.
func Layers(offers []*backend.Offer, o Options) (units []Unit, functions map[*backend.Offer]string) {
	bare := func(tensors []*backend.Tensor) (list []*graph.Tensor) {
		for _, t := range tensors {
			list = append(list, t.Tensor)
		}
		return list
	}
	write := func(m *module, offer *backend.Offer) string {
		text, _ := m.function(bare(offer.Inputs), offer.Nodes, bare(offer.Outputs))
		return text
	}
	functions = map[*backend.Offer]string{}
	var distinct []*backend.Offer
	all, written := newModule(o), map[string]string{}
	for _, offer := range offers {
		text := write(all, offer)
		if written[text] == "" {
			written[text], distinct = fmt.Sprint("layer", len(written)), append(distinct, offer)
		}
		functions[offer] = written[text]
	}

	kernelsNamed := map[string]int{}
	for part := range slices.Chunk(distinct, functionsPerUnit) {
		m := newModule(o)
		m.kernelsNamed = kernelsNamed
		var names []string
		for _, offer := range part {
			fmt.Fprintf(&m.functions, "func.func @%s%s", functions[offer], write(m, offer))
			names = append(names, functions[offer])
		}
		units = append(units, Unit{m.bytes(), names})
	}
	return units, functions
}

// function is a function while it is written.
type function struct {
	*module
	mlir.Builder
	writing *backend.Node
	passage Passage                      // of that node
	tensors map[*graph.Tensor]mlir.Value // each in whatever shape it was made
	loaded  map[string]mlir.Value        // constants, by their global
	tails   map[*backend.Node]simd.Tail
	heads   map[*backend.Node]int // for each node of a tail
}

// function returns the text of a function, from the end of its name onwards, and the passages of its body.
func (m *module) function(arguments []*graph.Tensor, nodes []*backend.Node, results []*graph.Tensor) (string, []Passage) {
	f := &function{module: m, tensors: map[*graph.Tensor]mlir.Value{}, loaded: map[string]mlir.Value{}}
	parameters := mlir.Join(arguments, func(t *graph.Tensor) string {
		f.tensors[t] = f.Tensor(t.Shape, mlir.ElementType(t.Type))
		return f.tensors[t].Typed() + encoding(t)
	})
	if f.hasVectors() {
		f.findTails(nodes, results)
	}
	var passages []Passage
	for _, n := range nodes {
		f.passage = Passage{First: f.Lines + 1}
		if head, joined := f.heads[n]; joined {
			// Of a tail's outputs, only the last is read.
			f.passage.Form, f.passage.Head, f.tensors[n.Outputs[0].Tensor] = Joined, head, f.tensors[nodes[head].Outputs[0].Tensor]
		} else {
			f.passage.Form = f.write(n)
		}
		f.passage.Last = f.Lines
		passages = append(passages, f.passage)
	}
	var returned []mlir.Value
	types := mlir.Join(results, func(t *graph.Tensor) string {
		returned = append(returned, f.Reshape(f.value(t), t.Shape...))
		return string(returned[len(returned)-1].Type) + encoding(t)
	})
	f.Line("return %s : %s", mlir.Names(returned), mlir.Types(returned))
	return fmt.Sprintf("(%s) -> (%s) %s{\n%s}\n", parameters, types, m.reflection(), &f.Text), passages
}

// encoding tells callers the type of an argument or a result, where its elementType does not.
func encoding(t *graph.Tensor) string {
	if !t.Type.IsUnsigned() {
		return ""
	}
	return fmt.Sprintf(" {iree.abi.encoding = %s}", seenType(t))
}

// seenType is the type that callers see.
func seenType(t *graph.Tensor) mlir.Type {
	element := mlir.ElementType(t.Type)
	if t.Type == tensor.Bool {
		element = mlir.I1
	} else if t.Type.IsUnsigned() {
		element = "u" + element
	}
	return mlir.TensorType(t.Shape, element)
}

// write gives a node's outputs their values.
func (f *function) write(n *backend.Node) (form Form) {
	if loop, ok := n.Op.(*graph.Loop); ok {
		f.repeat(n, loop)
		return Repeat
	}
	f.writing = n
	f.tensors[n.Outputs[0].Tensor], form = f.node(n)
	return form
}

// node writes a node in the best form for the target, and returns its output.
func (f *function) node(n *backend.Node) (mlir.Value, Form) {
	if n.IsReshape() {
		return f.value(n.Inputs[0].Tensor), View
	}
	if f.hasVectors() {
		if dispatches := simd.Layer(n, f.tails[n], simd.UnitOf(f.options.Codegen)); dispatches != nil {
			return f.tiled(n, dispatches), Tiles
		}
	}
	kernel, check := f.definition(n).Checked()
	if check != nil {
		return f.checked(n, check, f.loops(n, kernel, n.Outputs[0])), Loops
	}
	if f.options.Codegen.Hosted {
		if out, ok := f.pointwise(n, kernel, func(a *expr.Array) mlir.Value { return f.array(n, a) }); ok {
			return out, Pointwise
		}
	}
	return f.loops(n, kernel, n.Outputs[0]), Loops
}

func (f *function) hasVectors() bool { return f.options.Codegen.Hosted && f.options.Tuned }

// definition is a node's kernel, or one that is proved to give the same in fewer steps.
func (f *function) definition(n *backend.Node) expr.Kernel {
	if f.hasVectors() {
		if kernel := simd.ShortAdd(n); kernel != nil {
			return kernel
		}
	}
	return n.Kernel()
}

func (f *function) value(t *graph.Tensor) mlir.Value {
	if t.IsConstant() {
		return f.data(t.Type, t.Data)
	}
	return f.tensors[t]
}

// array is the tensor that holds an array of a node's kernel.
func (f *function) array(n *backend.Node, a *expr.Array) mlir.Value {
	if a.Data != nil {
		return f.data(a.Type, a.Data)
	}
	return f.value(n.Inputs[a.Input].Tensor)
}

// data is a flat constant.
func (f *function) data(t tensor.Type, data []byte) mlir.Value {
	name := f.global(t, data)
	if _, ok := f.loaded[name]; !ok {
		v := f.Tensor(tensor.Shape{len(data) / t.Size()}, mlir.ElementType(t))
		f.loaded[name] = f.Define(v, "util.global.load immutable @%s : %s", name, v.Type)
		f.passage.WeightBytes += len(data)
	}
	return f.loaded[name]
}
