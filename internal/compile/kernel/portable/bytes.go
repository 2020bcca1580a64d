package portable

import (
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/nest"
	"github.com/ireego/ireego/internal/target"
)

// This file has the kernels that move bytes, whatever those stand for.

// flip is what memory holds of a tensor's bytes, XORed with their values.
func flip(t *graph.Tensor) byte { return byte(nest.Stored(t, 0.0)) }

// key turns a word of one tensor into the encoding of another.
func key(from, to *graph.Tensor) uint32 { return uint32(flip(from)^flip(to)) * 0x01010101 }

// copying starts a source with self_copy, for runs whose offsets and sizes are sums of the given ones.
func copying(c target.Codegen, sizes ...int) (source nest.Source) {
	aligned := !slices.ContainsFunc(sizes, func(size int) bool { return size%4 != 0 })
	source.Add(templates, "bytes", map[string]bool{"Aligned": aligned, "Unaligned": kernel.ArmWith(target.Unaligned)(c)})
	return source
}

// lookup has a table from stored bytes to stored bytes, so every layer of one size has the same code.
func lookup(n *graph.Node, op *graph.Lookup) kernel.Choice {
	x, y := n.Inputs[0], n.Outputs[0]
	table := make([]byte, len(op.Table))
	for value, result := range op.Table {
		table[byte(value)^flip(x)] = result ^ flip(y)
	}
	var source nest.Source
	source.Add(templates, "lookup", y.Size())
	return kernel.Choice{Kernel: &kernel.Kernel{Name: "portable table", Routine: source.Routine(), Data: table, Progress: kernel.InPlace(x.Size(), y.Size())}}
}

// move has the offsets in its data, so layers that differ only in where they start have the same code.
func move(n *graph.Node, op *graph.Move, c target.Codegen) kernel.Choice {
	offsets := slices.Concat(op.Rows, op.Columns)
	k := &kernel.Kernel{Name: "portable move", Progress: make([]kernel.Step, len(op.Rows))}
	for _, offset := range offsets {
		k.Data = append(k.Data, nest.Words(int32(offset))...)
	}
	needed := math.MaxInt
	for row, start := range slices.Backward(op.Rows) {
		needed = min(needed, start)
		k.Progress[row] = kernel.Step{Written: (row + 1) * len(op.Columns) * op.Run, Needed: needed}
	}
	source := copying(c, append(offsets, op.Run)...)
	source.Add(templates, "move", struct {
		*graph.Move
		Key uint32
	}{op, key(n.Inputs[0], n.Outputs[0])})
	k.Routine = source.Routine()
	return kernel.Choice{Kernel: k}
}

// part is what one input gives to each row of a concatenation.
type part struct {
	Argument string // or "" for a constant
	Offset   int    // of a constant, in the data
	Width    int
	Key      uint32
}

// concat copies a row of each input in turn. Its output may end where any one of them does, and so replace it.
func concat(n *graph.Node, op *graph.Concat, c target.Codegen) kernel.Choice {
	y, k := n.Outputs[0], &kernel.Kernel{Name: "portable concat"}
	var parts []part
	var widths []int
	for _, x := range n.Inputs {
		p := part{Offset: len(k.Data), Width: x.Size() / op.Rows, Key: key(x, y)}
		if x.IsConstant() {
			k.Data = append(k.Data, x.Data...)
		} else {
			p.Argument = argument(len(k.InputProgress))
			k.InputProgress = append(k.InputProgress, kernel.InPlace(x.Size(), y.Size()))
		}
		parts, widths = append(parts, p), append(widths, p.Width)
	}
	source := copying(c, widths...)
	source.Add(templates, "concat", map[string]any{"Parts": parts, "Rows": op.Rows})
	k.Routine = source.Routine()
	return kernel.Choice{Kernel: k}
}

// interleave is right wherever its inputs start at or above its output. Its time grows with the number of bands,
// and its scratch is one band of an input.
func interleave(n *graph.Node, op *graph.Interleave, c target.Codegen) kernel.Choice {
	const bands = 4
	y, band := n.Outputs[0], blocks(op.Rows, bands)
	partOf := func(x *graph.Tensor) part { return part{Width: x.Size() / op.Rows, Key: key(x, y)} }
	a, b := partOf(n.Inputs[0]), partOf(n.Inputs[1])
	source := copying(c, a.Width, b.Width)
	source.Add(templates, "interleave", map[string]any{"A": a, "B": b, "Rows": op.Rows, "Band": band})
	anywhere := kernel.InPlace(y.Size(), y.Size())
	return kernel.Choice{Kernel: &kernel.Kernel{
		Name: "portable concat in place", Routine: source.Routine(),
		Scratch: band * max(a.Width, b.Width), InputProgress: [][]kernel.Step{anywhere, anywhere},
	}}
}
