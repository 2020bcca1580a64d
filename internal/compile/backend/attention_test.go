package backend_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/graph/build"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

// attentionTrials have the kernels that the first seed must reach.
var attentionTrials = []trial{
	{element: tensor.Int8, cores: map[string][]string{
		"cortex-m4f":    {"dsp matmul", "dsp softmax", "rowwise"},
		"cortex-m55":    {"helium matmul", "helium softmax", "helium rowwise"},
		"cortex-m0plus": {"thumb1 matmul", "thumb1 softmax", "rowwise"},
		"rv32imac":      {"portable matmul", "portable softmax", "rowwise"},
	}},
	{element: tensor.Float32, cores: map[string][]string{
		"cortex-m4f": {"fpu matmul", "float softmax", "rowwise"},
		"cortex-m55": {"helium float matmul", "helium float softmax", "helium rowwise"},
		"rv32imac":   {"soft float matmul", "soft float pointwise", "float softmax"},
		"rv32imafc":  {"riscv float matmul", "riscv float pointwise", "float softmax"},
	}},
}

// definedOutputs runs a graph by its operators' definitions.
func definedOutputs(g *graph.Graph, inputs [samples][]tensor.Tensor) (outputs [samples][]tensor.Tensor) {
	interpreter := graph.NewInterpreter(g)
	for kind, sample := range inputs {
		var data [][]byte
		for _, t := range sample {
			data = append(data, t.Data)
		}
		for i, result := range interpreter.Run(data...) {
			outputs[kind] = append(outputs[kind], tensor.Tensor{Type: g.Outputs[i].Tensor.Type, Shape: g.Outputs[i].Tensor.Shape, Data: result})
		}
	}
	return outputs
}

func TestAttentionMatchesItsDefinitions(t *testing.T) {
	first, last := fewerSeeds(t)
	for _, trial := range attentionTrials {
		for seed := first; seed <= last; seed++ {
			t.Run(fmt.Sprint(trial.element, "-seed-", seed), func(t *testing.T) { trial.runAttention(t, seed) })
		}
	}
}

func (trial trial) runAttention(t *testing.T, seed uint64) {
	drawn := drawAttention(seed, trial.element)
	var inputs [samples][]tensor.Tensor
	for kind := range inputs {
		inputs[kind] = drawn.sample(kind)
	}
	want, cores := definedOutputs(&drawn.graph, inputs), slices.Sorted(maps.Keys(trial.cores))
	requireVaried(t, want[0])
	if cores = append(cores, "host"); testenv.Full() {
		cores = append(cores, "cortex-m3", "rv64imac", "c99")
	}
	for _, core := range cores {
		t.Run(core, func(t *testing.T) {
			got := outputsOn(t, core, &drawAttention(seed, trial.element).graph, compile.Options{}, inputs)
			for i, strand := range drawn.strands {
				for kind := range samples {
					assert.Empty(t, firstDifference(want[kind][i], got[kind][i]), "sample %d of strand %d:%s", kind, i, strand)
				}
			}
			if seed != 1 && !t.Failed() {
				return
			}
			kernels := kernelsOn(t, core, &drawn.graph)
			for _, kernel := range trial.cores[core] {
				assert.Contains(t, kernels, kernel)
			}
			t.Log("the kernels were:\n" + kernels)
		})
	}
}

func TestElementwiseFloatsOnHeliumKeepDenormalsAndNaNs(t *testing.T) {
	const width = 48
	draw := func() *graph.Graph {
		b := build.New(1 << 10)
		x := b.Input("x", &graph.Tensor{Name: "x", Type: tensor.Float32, Shape: tensor.Shape{width}})
		half := &graph.Tensor{Name: "half", Type: tensor.Float32, Data: appendFloat(nil, 0.5)}
		b.Output("y", b.Layer("halve", "MUL").Multiply(x, half, build.ReLU))
		return b.Finish()
	}
	var inputs [samples][]tensor.Tensor
	for kind, odd := range [samples]float64{1e-40, 1.5e-38, math.NaN(), math.Inf(1)} {
		x := tensor.New(tensor.Float32, tensor.Shape{width})
		for i := range width {
			x.SetFloat(i, float64(i-9))
		}
		x.SetFloat(21, odd)
		inputs[kind] = []tensor.Tensor{x}
	}
	assert.Contains(t, kernelsOn(t, "cortex-m55", draw()), "helium rowwise")
	want, got := definedOutputs(draw(), inputs), outputsOn(t, "cortex-m55", draw(), compile.Options{}, inputs)
	for kind := range samples {
		for i := range width {
			assert.Equal(t, fmt.Sprint(want[kind][0].Float(i)), fmt.Sprint(got[kind][0].Float(i)))
		}
	}
}

// Sums in integers must have the range of floats, and the same answers beyond it.
func TestSoftFloatsSpanTheWholeRange(t *testing.T) {
	const depth, units = 12, 5
	d := &drawer{Rand: rand.New(rand.NewPCG(1, 2))}
	rows := [][]float64{{1e-42}, {1e-30}, {1}, {1e25}, {3e38}, {1e-20, 1e20}, {0, 1}, {1, math.Inf(-1)}, {1, math.NaN()}, {0}}
	x, weights := tensor.New(tensor.Float32, tensor.Shape{len(rows), depth}), tensor.New(tensor.Float32, tensor.Shape{units, depth})
	for i := range len(rows) * depth {
		x.SetFloat(i, oneOf(d, rows[i/depth]...)*(0.1+d.Float64())) // of one sign, so that nothing cancels
	}
	for i := range units * depth {
		weights.SetFloat(i, []float64{-1e-12, 1, 1e9, -1, float64(i % 2)}[i/depth]*(0.5+d.Float64()))
	}
	draw := func() *graph.Graph {
		b := build.New(1 << 10)
		in := b.Input("x", &graph.Tensor{Name: "x", Type: x.Type, Shape: x.Shape})
		w := &graph.Tensor{Name: "w", Type: x.Type, Shape: weights.Shape, Data: weights.Data}
		b.Output("y", b.Layer("dense", "MATMUL").MatMul(in, w, false, true))
		b.Output("z", b.Layer("product", "MATMUL").MatMul(in, in, false, true))
		return b.Finish()
	}
	inputs := [samples][]tensor.Tensor{{x}, {x}, {x}, {x}}
	want := definedOutputs(draw(), inputs)[0]
	for _, core := range []string{"cortex-m0plus", "rv64imac"} {
		assert.Regexp(t, "float pointwise.*\n.*float matmul", kernelsOn(t, core, draw()))
		for o, got := range outputsOn(t, core, draw(), compile.Options{}, inputs)[0] {
			for i := range got.Shape.Count() {
				if w := want[o].Float(i); math.IsInf(w, 0) || math.IsNaN(w) {
					assert.Equal(t, fmt.Sprint(w), fmt.Sprint(got.Float(i)), "element %d of output %d on %s", i, o, core)
				} else {
					assert.InDelta(t, w, got.Float(i), 1e-6*math.Abs(w)+2e-44, "element %d of output %d on %s", i, o, core)
				}
			}
		}
	}
}

func TestFloatsAreExactInAModelThatQuantisesThem(t *testing.T) {
	draw := func() *drawer {
		d := drawAttention(1, tensor.Float32)
		x, y := d.graph.Outputs[0].Tensor, &graph.Tensor{Name: "bytes", Type: tensor.Int8, Quant: &graph.Quant{Scales: []float32{1}, ZeroPoints: []int32{0}}}
		y.Shape = x.Shape
		quantise := graph.Pointwise(x.Shape, []*graph.Tensor{x}, func(v ...*expr.Expr) *expr.Expr { return v[0].Clamp(-100, 100).To(expr.I32) })
		d.graph.Nodes = append(d.graph.Nodes, &graph.Node{Op: &graph.Formula{Name: "quantize", Kernel: quantise}, Inputs: []*graph.Tensor{x}, Outputs: []*graph.Tensor{y}})
		d.graph.Outputs = append(d.graph.Outputs, graph.Port{Name: y.Name, Tensor: y})
		return d
	}
	var inputs [samples][]tensor.Tensor
	for kind := range inputs {
		inputs[kind] = draw().sample(kind)
	}
	want := outputsOn(t, "c99", &draw().graph, compile.Options{Generic: true}, inputs)
	got := outputsOn(t, "cortex-m55", &draw().graph, compile.Options{}, inputs)
	for i := range want[0] {
		assert.True(t, slices.Equal(want[0][i].Data, got[0][i].Data), "output %d", i)
	}
	assert.NotContains(t, kernelsOn(t, "cortex-m3", &draw().graph), "soft float")
}
