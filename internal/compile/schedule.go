package compile

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/lower"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/program"
	"github.com/ireego/ireego/internal/toolchain"
)

// Schedule ties the commands of a Module's call to the model's layers. A .vmfb cannot: like layers share one dispatch
// function, and IREE chooses their order.
type Schedule struct {
	Layers []manifest.Layer
	Owners map[Run]int   // the layer that each run works for
	Fused  map[int][]int // for a layer, the earlier ones that IREE made part of it
}

// Run is one run of a command in a call.
type Run struct {
	Command string // a dispatch function's name, "fill" or "copy"
	Earlier int    // how often it has run before
}

// vectorKernel is the manifest's name for the form lower.Tiles.
const vectorKernel = "vector"

// ScheduleOf asks IREE for the schedule of a model's Module, which takes the compiler's early phases only.
// That of any model but a .tflite is empty.
func ScheduleOf(ctx context.Context, tools *toolchain.Toolchain, source Source, options Options) (Schedule, error) {
	if format := source.formatByName(); format != formatTFLite && format != "" {
		return Schedule{}, nil
	}
	m, err := source.read()
	if err != nil {
		return Schedule{}, err
	}
	j := &job{Options: options, ctx: ctx, tools: tools, model: m}
	g, err := j.graph()
	if err != nil {
		return Schedule{}, err
	}
	mlir, passages := lower.Module(g, j.lowerOptions())
	dir, err := j.ireeCompile(mlir, slices.Concat(j.targetFlags(), elideConstants,
		[]string{"--compile-to=stream", "--mlir-print-debuginfo", "--mlir-print-local-scope"}))
	if err != nil {
		return Schedule{}, err
	}
	stream, err := os.ReadFile(filepath.Join(dir, ireeModule))
	s := Schedule{Owners: readOwners(string(stream), passages)}
	s.describe(g, passages)
	return s, err
}

// streamCommand matches a command, a dispatch's function, and the line of the MLIR that the command came from.
var streamCommand = regexp.MustCompile(
	`stream\.cmd\.(?:(fill|copy) |dispatch .*::@"?([^"\s\[(]+).*\n(?:\s*(?:ro|wo|rw) %.*\n)*).*? loc\([^"\n]*(?:"[^"]*":(\d+))?`)

// readOwners reads the stream phase, in which the function main comes last and has its commands in order.
func readOwners(stream string, passages []lower.Passage) map[Run]int {
	_, main, _ := strings.Cut(stream, "util.func public @main(")
	owners, runs := map[Run]int{}, map[string]int{}
	for _, match := range streamCommand.FindAllStringSubmatch(main, -1) {
		command := match[1] + match[2]
		line, _ := strconv.Atoi(match[3])
		at, _ := slices.BinarySearchFunc(passages, line, func(p lower.Passage, line int) int { return cmp.Compare(p.Last, line) })
		if at < len(passages) && passages[at].First <= line {
			owners[Run{command, runs[command]}] = at
		}
		runs[command]++
	}
	return owners
}

// describe lists the layers, and finds where those with no dispatch went: IREE fuses a pointwise layer into the first
// one that reads it.
func (s *Schedule) describe(g *graph.Graph, passages []lower.Passage) {
	dispatched := map[int]bool{}
	for run, at := range s.Owners {
		dispatched[at] = dispatched[at] || run.Command != "fill"
	}
	s.Layers, s.Fused = make([]manifest.Layer, len(g.Nodes)), map[int][]int{}
	readers := map[*graph.Tensor]int{} // the layer whose pointwise dispatch first takes in each tensor
	for i, node := range slices.Backward(g.Nodes) {
		layer, form := program.DescribeNode(node, kernel.Choice{}), passages[i].Form
		layer.WeightBytes = passages[i].WeightBytes
		reader, read := readers[node.Outputs[0]]
		switch {
		case dispatched[i]:
			reader, read = i, form == lower.Pointwise
			if form == lower.Tiles {
				layer.Kernel = vectorKernel
			}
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
