package iree

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/selector"
)

// vectorKernel is the manifest's name for the form lower.Tiles.
const vectorKernel = "vector"

// Schedule asks for that of a graph's Module, which takes the compiler's early phases only.
func (c *Compiler) Schedule(ctx context.Context, g *graph.Graph) (manifest.Schedule, error) {
	mlir, passages := lower.Module(g, c.lowerOptions())
	stream, err := c.output(ctx, Input{MLIR: mlir}, slices.Concat(c.targetFlags(), elideConstants,
		[]string{"--compile-to=stream", "--mlir-print-debuginfo", "--mlir-print-local-scope"}))
	if err != nil {
		return manifest.Schedule{}, err
	}
	s := manifest.Schedule{Owners: readOwners(string(stream), lower.Entry(g), passages)}
	describe(&s, g, passages)
	return s, nil
}

// streamCommand matches a command, a dispatch's function, and the line of the MLIR that the command came from.
var streamCommand = regexp.MustCompile(
	`stream\.cmd\.(?:(fill|copy) |dispatch .*::@"?([^"\s\[(]+).*\n(?:\s*(?:ro|wo|rw) %.*\n)*).*? loc\([^"\n]*(?:"[^"]*":(\d+))?`)

// readOwners reads the stream phase, in which the entry point comes last and has its commands in order.
func readOwners(stream, entry string, passages []lower.Passage) map[manifest.Run]int {
	parts := regexp.MustCompile(`util\.func public @"?`+entry+`"?\(`).Split(stream, 2)
	main := parts[len(parts)-1]
	owners, runs := map[manifest.Run]int{}, map[string]int{}
	for _, match := range streamCommand.FindAllStringSubmatch(main, -1) {
		command := match[1] + match[2]
		line, _ := strconv.Atoi(match[3])
		at, _ := slices.BinarySearchFunc(passages, line, func(p lower.Passage, line int) int { return cmp.Compare(p.Last, line) })
		if at < len(passages) && passages[at].First <= line {
			owners[manifest.Run{Command: command, Earlier: runs[command]}] = at
		}
		runs[command]++
	}
	return owners
}

// describe lists the layers, and finds where those with no dispatch went: IREE fuses a pointwise layer into the first
// one that reads it.
func describe(s *manifest.Schedule, g *graph.Graph, passages []lower.Passage) {
	dispatched := map[int]bool{}
	for run, at := range s.Owners {
		dispatched[at] = dispatched[at] || run.Command != "fill"
	}
	s.Layers, s.Fused = make([]manifest.Layer, len(g.Nodes)), map[int][]int{}
	readers := map[*graph.Tensor]int{} // the layer whose pointwise dispatch first takes in each tensor
	for i, node := range slices.Backward(g.Nodes) {
		pick := selector.Pick{Offer: backend.OfferFor(backend.Bind(node)[0], backend.Cost{}, nil)}
		pick.Kernel = &backend.Kernel{Name: manifest.Generic}
		layer, form := pick.Layer(), passages[i].Form
		layer.WeightBytes = passages[i].WeightBytes
		reader, read := readers[node.Outputs[0]]
		switch {
		case dispatched[i]:
			reader, read = i, form == lower.Pointwise
			if form == lower.Tiles {
				layer.Kernel = vectorKernel
			}
		case form == lower.Joined:
			head := passages[i].Head
			layer.Kernel, s.Fused[head], read = manifest.Fused, slices.Insert(s.Fused[head], 0, i), false
		case form == lower.Pointwise && read:
			layer.Kernel, s.Fused[reader] = manifest.Fused, slices.Insert(s.Fused[reader], 0, i)
		default: // a view, or a result that IREE knows already
			layer.Kernel, layer.MACs, layer.FoldedMACs = manifest.Free, 0, layer.MACs+layer.FoldedMACs
		}
		if read {
			for _, input := range node.Activations() {
				readers[input] = reader
			}
		}
		s.Layers[i] = layer
	}
}
