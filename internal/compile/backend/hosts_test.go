package backend_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/compile/selector"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

// processors has one for each form that a host's int8 kernels take. Floats have fewer.
var processors = []struct {
	system, cpu string
	floats      bool
}{
	{"linux-amd64", "x86-64-v2", false},
	{"linux-amd64", "x86-64-v3", true},
	{"linux-amd64", "x86-64-v3+avxvnni", false},
	{"linux-amd64", "x86-64-v4", true},
	{"linux-amd64", "x86-64-v4+avx512vnni", false},
	{"linux-arm64", "generic", true},
	{"linux-arm64", "generic+dotprod", false},
	{"linux-arm64", "generic+dotprod+i8mm", false},
}

// drawHostGraph draws one layer of each kind that a host's kernels tell apart.
func drawHostGraph(seed uint64, element tensor.Type) *drawer {
	d := &drawer{Rand: rand.New(rand.NewPCG(seed, uint64(element))), means: map[*graph.Tensor]float64{}}
	strand := func(layer func(*graph.Tensor) *graph.Tensor, shape ...int) {
		d.strands = append(d.strands, "")
		x := d.input(element)
		x.Shape = shape
		y := layer(x)
		if element == tensor.Float32 && len(d.strands)%3 != 0 {
			y = d.tail(y)
		}
		d.graph.Outputs = append(d.graph.Outputs, graph.Port{Name: y.Name, Tensor: y})
	}
	threeByThree := func(channels int) func(*graph.Tensor) *graph.Tensor {
		return func(x *graph.Tensor) *graph.Tensor {
			op, pad := &graph.Conv{Window: everyPixel, Groups: 1}, oneOf(d, 1, 1, 0)
			op.PadTop, op.PadLeft = pad, pad
			return d.convolve(x, op, 3, 3, tensor.Shape{x.Shape[0], x.Shape[1] - 2 + 2*pad, x.Shape[2] - 2 + 2*pad, channels})
		}
	}
	nineBits := func(layer func(*graph.Tensor) *graph.Tensor) func(*graph.Tensor) *graph.Tensor {
		return func(x *graph.Tensor) *graph.Tensor {
			y := layer(x)
			weights := d.graph.Nodes[len(d.graph.Nodes)-1].Inputs[1]
			weights.Data[0], weights.Quant.ZeroPoints[0] = 0x80, 3
			return y
		}
	}
	side := func() int { return d.between(6, 13) }
	for _, layer := range []func(*graph.Tensor) *graph.Tensor{d.conv, d.conv, d.pointwise, d.depthwise, d.depthwise, d.dense, d.pool, d.residual} {
		strand(layer, oneOf(d, 1, 1, 2), side(), side(), oneOf(d, d.between(2, 9), d.between(10, 70), 12*d.between(1, 5)))
	}
	// These are large enough for several workgroups: with more inputs than weights, and with fewer.
	strand(threeByThree(d.between(32, 50)), oneOf(d, 1, 2), d.between(45, 52), d.between(45, 52), oneOf(d, 32, 48))
	strand(threeByThree(d.between(130, 200)), 1, d.between(9, 11), d.between(9, 11), 16*d.between(7, 9))
	strand(d.depthwise, 2, d.between(50, 60), d.between(50, 60), d.between(60, 100))
	strand(d.pool, 1, d.between(50, 60), d.between(50, 60), d.between(60, 100))
	if element == tensor.Int8 {
		strand(d.activated, 1, 1, 1, d.between(140_000, 200_000))
		for _, layer := range []func(*graph.Tensor) *graph.Tensor{d.level, d.depthwise} {
			strand(layer, 1, side(), side(), d.between(9, 24))
			n := d.graph.Nodes[len(d.graph.Nodes)-1]
			d.toInt16(n)
			for _, t := range []*graph.Tensor{n.Inputs[0], n.Outputs[0]} {
				t.Quant = &graph.Quant{Scales: []float32{1}, ZeroPoints: []int32{oneOf[int32](d, 0, 0, -700)}}
			}
		}
		strand(nineBits(d.conv), 1, side(), side(), 6)
		strand(nineBits(d.depthwise), 1, side(), side(), d.between(17, 40))
		// Winograd's form, with channels that fill no vector, and with the largest sums that it takes.
		strand(threeByThree(d.between(17, 70)), oneOf(d, 1, 2), d.between(9, 16), d.between(9, 16), 2*d.between(16, 40)+1)
		strand(func(x *graph.Tensor) *graph.Tensor {
			y := threeByThree(32)(x)
			n := d.graph.Nodes[len(d.graph.Nodes)-1]
			n.Inputs[1].Data, n.Inputs[2].Data = bytes.Repeat([]byte{0x80}, len(n.Inputs[1].Data)), make([]byte, len(n.Inputs[2].Data))
			op, centred := n.Op.(*graph.Conv), &graph.Quant{Scales: []float32{1}, ZeroPoints: []int32{0}}
			x.Quant, y.Quant, op.Clamp = centred, centred, graph.Clamp{Min: -128, Max: 127}
			op.Rescale = slices.Repeat([]graph.Multiplier{graph.NewMultiplier(6e-6)}, 32)
			return y
		}, 1, 12, 12, 128)
	}
	return d
}

// tail draws what a float layer's kernel takes in: a product with the sigmoid of y and another, where the other may be y itself or the
// layer's input. Now and then the sum is an output too, so that only a part of it can be taken.
func (d *drawer) tail(y *graph.Tensor) *graph.Tensor {
	other := y
	if x := d.graph.Nodes[len(d.graph.Nodes)-1].Inputs[0]; slices.Equal(x.Shape, y.Shape) {
		other = x
	} else if !d.oneIn(4) {
		other = d.input(y.Type)
		other.Name, other.Shape = other.Name+"_other", y.Shape
	}
	sum := d.emit(&graph.Add{Subtract: other != y, Clamp: d.clamp(y)}, y.Shape, y, other)
	if d.oneIn(5) {
		d.graph.Outputs, d.strands = append(d.graph.Outputs, graph.Port{Name: sum.Name, Tensor: sum}), append(d.strands, d.strands[len(d.strands)-1])
	}
	gate := d.emit(&graph.Formula{Name: "gate", Kernel: graph.Pointwise(y.Shape, []*graph.Tensor{sum}, func(v ...*expr.Expr) *expr.Expr {
		return expr.Float(1).Div(v[0].Neg().Apply(expr.OpExp).Add(1))
	})}, y.Shape, sum)
	return d.emit(&graph.Multiply{Clamp: graph.Unbounded}, y.Shape, oneOf(d, y, sum), gate)
}

func TestPackedWeightsAreTheSameForEveryProcessor(t *testing.T) {
	for _, element := range []tensor.Type{tensor.Int8, tensor.Float32} {
		compared, mixed := 0, 0
		for _, n := range backend.Bind(drawHostGraph(1, element).graph.Nodes...) {
			packing, ok := simd.PackingOf(n)
			if !ok {
				continue
			}
			for _, p := range processors {
				profile, err := target.Resolve(t.Context(), target.Request{Name: p.system, CPU: p.cpu})
				require.NoError(t, err)
				dispatches := simd.Layer(n, simd.Tail{}, simd.UnitOf(profile.Codegen()))
				weights := dispatches[len(dispatches)-1].Constants[0]
				if p.system == "linux-amd64" && packing.Type == tensor.Int8 && weights.Type == tensor.Int16 {
					mixed++ // for Winograd's form
					continue
				}
				require.True(t, bytes.Equal(packing.Pack(n), weights.Data), "%s on %s", n.Name, p.cpu)
			}
			compared++
		}
		require.Greater(t, compared, 5)
		require.Equal(t, element == tensor.Int8, mixed >= 3*5, "three layers are drawn for it")
	}
}

func TestALibraryJoinsALayerAndItsTail(t *testing.T) {
	g, codegen := &drawHostGraph(1, tensor.Float32).graph, resolve(t, "linux-amd64").Codegen()
	picks, err := selector.Select(g, codegen, compile.Backends(g, compile.Options{Codegen: codegen}))
	require.NoError(t, err)
	require.True(t, slices.ContainsFunc(picks, func(p *selector.Pick) bool { return len(p.Nodes) == 4 && len(p.Inputs) == 2 }), "%s", picks)
}

func TestEveryProcessorMatchesTheGenericLowering(t *testing.T) {
	first, last := fewerSeeds(t)
	for _, element := range []tensor.Type{tensor.Int8, tensor.Float32} {
		for seed := first; seed <= last; seed++ {
			t.Run(fmt.Sprint(element, "-seed-", seed), func(t *testing.T) { tryProcessors(t, seed, element) })
		}
	}
}

func tryProcessors(t *testing.T, seed uint64, element tensor.Type) {
	drawn := drawHostGraph(seed, element)
	var inputs [samples][]tensor.Tensor
	for kind := range inputs {
		inputs[kind] = drawn.wideSample(kind)
	}
	want := outputsOn(t, "host", &drawHostGraph(seed, element).graph, compile.Options{Generic: true}, inputs)
	requireVaried(t, want[0])
	for _, p := range processors {
		if element == tensor.Float32 && !p.floats {
			continue
		}
		t.Run(p.cpu, func(t *testing.T) {
			t.Parallel()
			run := linkFor(t, target.Request{Name: p.system, CPU: p.cpu}, &drawHostGraph(seed, element).graph)
			for kind, sample := range inputs {
				for i, got := range run(sample) {
					if difference := firstDifference(want[kind][i], got); difference != "" {
						t.Errorf("sample %d: %s, after%s", kind, difference, drawn.strands[i])
					}
				}
			}
		})
	}
}

// arenaFilter calls a model on the arena that it reads, and writes the arena back.
const arenaFilter = `#include <stdio.h>
#include "drawn.h"
static uint8_t arena[DRAWN_ARENA_SIZE] __attribute__((aligned(DRAWN_ARENA_ALIGN)));
int main(void) { return fread(arena, sizeof arena, 1, stdin) != 1 || drawn_invoke(arena) || fwrite(arena, sizeof arena, 1, stdout) != 1; }
`

// linkFor makes a program of a graph's library. Another architecture's runs under qemu-user, which has no AVX-512 or VNNI.
func linkFor(t *testing.T, request target.Request, g *graph.Graph) func(inputs []tensor.Tensor) []tensor.Tensor {
	profile, err := target.Resolve(t.Context(), request)
	require.NoError(t, err)
	codegen, program, own := profile.Codegen(), filepath.Join(t.TempDir(), "drawn"), resolve(t, target.Host).Codegen().Features
	command := []string{program}
	if codegen.Arch == target.Arm64 && runtime.GOARCH != "arm64" {
		command = []string{"qemu-aarch64", "-cpu", "max", program}
	} else if slices.ContainsFunc(codegen.Features, func(f target.Feature) bool { return !slices.Contains(own, f) }) {
		t.Skip("this machine cannot run it")
	}
	build, err := compile.Library(t.Context(), testenv.Toolchain(t), compile.Graph(g), compile.Options{Name: "drawn", Target: profile.Name(), Codegen: codegen})
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(program+".c", []byte(arenaFilter), 0o644))
	text, err := exec.Command(codegen.ToolPrefix+"gcc", "-static", "-I"+build.Dir, program+".c", build.Archive(), "-lm", "-o", program).CombinedOutput()
	require.NoError(t, err, "%s", text)

	return func(inputs []tensor.Tensor) (outputs []tensor.Tensor) {
		m := build.Manifest
		arena := bytes.Repeat([]byte{0xff}, m.Memory.Arena) // a NaN, in whatever a kernel reads and has not written
		for i, port := range m.Inputs {
			copy(arena[port.Offset:], inputs[i].Data)
		}
		process := exec.Command(command[0], command[1:]...)
		process.Stdin = bytes.NewReader(arena)
		arena, err := process.Output()
		require.NoError(t, err)
		for _, port := range m.Outputs {
			outputs = append(outputs, tensor.Tensor{Type: port.Type, Shape: port.Shape, Data: arena[port.Offset:]})
		}
		return outputs
	}
}
