// Package purego prints a graph as Go that needs no C: a function for each different layer, and the calls of those.
//
// Tensors lie in one arena and constants in a list, all plain bytes that each call sees in its own types:
//
//	// "conv1": conv 1x8x8x4
//	if stopped(ctx) {
//		return statusStopped
//	}
//	conv1(view[int8](arena[64:320]), view[int8](arena[0:64]), view[int8](weights[0]))
//
// The names stopped, statusStopped, view and zero are for the file around the code to define, as is what package golang asks for.
// The state is read first and written last, so a call that stops or fails leaves it as it was.
package purego

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend/scalar/golang"
	"github.com/ireego/ireego/internal/compile/graph"
)

// Code is a model in Go.
type Code struct {
	Invoke    string // statements that see ctx, arena, state and weights, and return a status if they do not reach their end
	Reset     string // statements that see state and weights
	Functions string // that those call

	Weights         []Constant
	Arena, State    int   // their sizes
	Inputs, Outputs []int // offsets in the arena
}

type printer struct {
	arena     arena
	weights   weights
	places    map[*graph.Tensor]*block
	functions strings.Builder
	names     map[string]string // of functions, by their text
}

// Print takes a graph whose every node is a loop or has a definition. With packs, its weights are stored as tuned kernels have them.
func Print(g *graph.Graph, packs bool) *Code {
	p := &printer{weights: weights{packs: packs, blocks: map[contents]*block{}}, places: map[*graph.Tensor]*block{}, names: map[string]string{}}
	c := &Code{}
	var invoke, reset strings.Builder
	for _, t := range g.Arguments() {
		p.places[t] = p.arena.take(t.Size(), 1)
	}
	for _, port := range g.Inputs {
		c.Inputs = append(c.Inputs, p.places[port.Tensor].offset)
	}
	var kept []*block
	for _, s := range g.States {
		b := &block{memory: "state", offset: c.State, size: s.Current.Size()}
		kept, c.State = append(kept, b), roundUp(c.State+b.size)
		invoke.WriteString(copying(p.places[s.Current], b))
		if slices.ContainsFunc(s.Initial, func(v byte) bool { return v != 0 }) {
			reset.WriteString(copying(b, p.weights.add(s.Initial, s.Current.Type.Size())))
		}
	}
	invoke.WriteString(p.nodes(g))
	for _, port := range g.Outputs {
		b := p.place(port.Tensor)
		if b.memory != "arena" {
			constant := b
			b = p.arena.take(b.size, 1)
			invoke.WriteString(copying(b, constant))
		}
		c.Outputs = append(c.Outputs, b.offset)
	}
	for i, s := range g.States {
		invoke.WriteString(copying(kept[i], p.place(s.Next)))
	}
	c.Invoke, c.Reset, c.Functions = invoke.String(), "zero(state)\n"+reset.String(), p.functions.String()
	c.Weights, c.Arena = p.weights.list, p.arena.size
	return c
}

func copying(to, from *block) string { return fmt.Sprintf("copy(%s, %s)\n", to.bytes(), from.bytes()) }

func checked(call string) string {
	return fmt.Sprintf("if status := %s; status != 0 {\nreturn status\n}\n", call)
}

const stop = "if stopped(ctx) {\nreturn statusStopped\n}\n"

func (p *printer) place(t *graph.Tensor) *block {
	if p.places[t] == nil {
		p.places[t] = p.weights.add(t.Data, t.Type.Size())
	}
	return p.places[t]
}

var notInNames = regexp.MustCompile(`[^a-z]`)

// function names a text, and prints it if it is new.
func (p *printer) function(kind, text string) string {
	if p.names[text] == "" {
		p.names[text] = fmt.Sprint(notInNames.ReplaceAllString(strings.ToLower(kind), ""), "Code", len(p.names))
		fmt.Fprintf(&p.functions, "\nfunc %s%s", p.names[text], text)
	}
	return p.names[text]
}

// nodes prints a graph whose arguments have their places. Its results keep theirs until they are released.
func (p *printer) nodes(g *graph.Graph) string {
	const perFunction = 64 // the compiler is slow over a very long one
	readers := g.Readers()
	for _, t := range g.Arguments() {
		p.places[t].readers += readers[t] - 1 // being an argument counts as one
	}
	var calls string
	for nodes := range slices.Chunk(g.Nodes, perFunction) {
		var body strings.Builder
		for _, n := range nodes {
			body.WriteString(p.node(n, readers))
		}
		name := p.function("layers", fmt.Sprintf("(ctx context.Context, arena []byte, weights [][]byte) int {\n%sreturn 0\n}\n", &body))
		calls += checked(name + "(ctx, arena, weights)")
	}
	return calls
}

func (p *printer) node(n *graph.Node, readers map[*graph.Tensor]int) (text string) {
	if _, reshapes := n.Op.(*graph.Reshape); reshapes {
		b := p.place(n.Inputs[0])
		p.places[n.Outputs[0]], b.readers = b, b.readers+readers[n.Outputs[0]]+1
	} else {
		for _, t := range n.Outputs {
			p.places[t] = p.arena.take(t.Size(), readers[t]+1)
		}
		text = fmt.Sprintf("// %+.80q: %s\n", n.Name, n.Op.Kind())
		if l, ok := n.Op.(*graph.Loop); ok {
			text += p.loop(n, l)
		} else {
			text += stop + p.call(n)
		}
	}
	p.release(slices.Concat(n.Inputs, n.Outputs))
	return text
}

func (p *printer) release(tensors []*graph.Tensor) {
	for _, t := range tensors {
		if !t.IsConstant() {
			p.arena.release(p.places[t])
		}
	}
}

func (p *printer) call(n *graph.Node) string {
	f, y := golang.Print(n), n.Outputs[0]
	args := []string{fmt.Sprintf("view[%s](%s)", golang.Element(y.Type), p.places[y].bytes())}
	for _, a := range f.Arrays {
		var b *block
		if a.Data != nil {
			b = p.weights.addFor(n, a.Data, a.Type.Size())
		} else {
			b = p.place(n.Inputs[a.Input])
		}
		args = append(args, fmt.Sprintf("view[%s](%s)", golang.Element(a.Type), b.bytes()))
	}
	for _, value := range f.Parameters {
		args = append(args, fmt.Sprint(value))
	}
	call := p.function(n.Op.Kind(), f.Text) + "(" + strings.Join(args, ", ") + ")"
	if f.Status {
		return checked(call)
	}
	return call + "\n"
}
