package tflite_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/front/tflite"
	"github.com/ireego/ireego/internal/compile/front/tflite/tflitetest"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/tensor"
)

func readCase(t *testing.T, name string, options tflite.Options) *graph.Graph {
	cases := tflitetest.Cases(t)
	g, err := tflite.Read(cases[slices.IndexFunc(cases, func(c tflitetest.Case) bool { return c.Name == name })].Data(t), options)
	require.NoError(t, err)
	return g
}

func TestShapeArithmeticLeavesNoLayer(t *testing.T) {
	g := readCase(t, "model_flatten_int8", tflite.Options{})
	assert.Subset(t, []string{"conv", "max pool", "dense", "softmax"}, kinds(g))
}

func TestShapeOptionCarriesThroughTheModel(t *testing.T) {
	g := readCase(t, "model_unet_upsampling_int8", tflite.Options{Shapes: map[string]tensor.Shape{"keras_tensor": {3, 20, 20, 3}}})
	assert.Equal(t, tensor.Shape{3, 20, 20, 1}, g.Outputs[0].Tensor.Shape)
}

func TestFunctionPicksASignature(t *testing.T) {
	assert.Equal(t, []string{"dense", "dense", "softmax"}, kinds(readCase(t, "model_two_signatures_int8", tflite.Options{})))
	assert.Equal(t, []string{"dense"}, kinds(readCase(t, "model_two_signatures_int8", tflite.Options{Function: "embed"})))
}

func TestSpaceToBatchAroundConv1DBecomesDilation(t *testing.T) {
	g := readCase(t, "model_causal_tcn_int8", tflite.Options{})
	assert.Subset(t, []string{"conv", "pad", "add", "slice", "dense", "softmax"}, kinds(g))
	var dilations []int
	for _, n := range g.Nodes {
		if conv, ok := n.Op.(*graph.Conv); ok {
			dilations = append(dilations, conv.DilationW)
		}
	}
	assert.Equal(t, []int{1, 1, 2, 4}, dilations)
}

// A maximum of a tensor with itself changes nothing but hides the pattern, so that each form checks the other.
func TestDilationEqualsTheOperatorsThatItReplaces(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 40 {
		block, margins := []int{1 + random.IntN(3), 1 + random.IntN(3)}, make([]int, 4)
		for axis, size := range block {
			margins[2*axis] = 1 + random.IntN(3)
			margins[2*axis+1] = (size - (9+margins[2*axis])%size) % size
		}
		crops := ints(random.IntN(2), 0, 0, random.IntN(2)).Shaped(2, 2)
		x, dealt, same := int8s("x", 0.1, -7, 2, 9, 9, 2), int8s("dealt", 0.1, -7), int8s("same", 0.1, -7)
		filtered, y, w := int8s("filtered", 0.5, 3), int8s("y", 0.5, 3), int8s("w", 0.01, 0, 1, 3, 2, 2)
		w.Data = tflitetest.Values(random, w.Type, w.Shape).Data
		build := func(source *Tensor) *graph.Graph {
			return read(t, chain(x, op("SPACE_TO_BATCH_ND", dealt, x, ints(block...), ints(margins...).Shaped(2, 2)), op("MAXIMUM", same, dealt, dealt),
				with(op([]string{"CONV_2D", "DEPTHWISE_CONV_2D"}[trial%2], filtered, source, w), byte(1), 1, 1),
				op("BATCH_TO_SPACE_ND", y, filtered, ints(block...), crops)))
		}
		fused, spelt := build(dealt), build(same)
		require.Len(t, kinds(fused), 1)
		require.Contains(t, kinds(spelt), "batch to space")
		input := []tensor.Tensor{tflitetest.Values(random, x.Type, x.Shape)}
		require.Equal(t, tflitetest.Interpret(spelt)(input), tflitetest.Interpret(fused)(input))
	}
}

func TestMatMulWithAConstantSideIsDense(t *testing.T) {
	x, w, y := int8s("x", 1, 0, 2, 1, 2), holding(int8s("w", 1, 0, 2, 3), 1, 2, 3, 4, 5, 6), int8s("y", 1, 0)
	g := read(t, chain(x, op("BATCH_MATMUL", y, x, w)))
	assert.IsType(t, &graph.Dense{}, g.Nodes[0].Op)
	assert.Equal(t, []float64{1, 2, 3, 8, 10, 12}, caller(g)([]float64{1, 0, 0, 2}))

	g = read(t, chain(x.Shaped(3, 1), op("BATCH_MATMUL", y, w, x)))
	assert.Equal(t, []string{"dense"}, kinds(g))
	assert.Equal(t, []float64{7, 16}, caller(g)([]float64{1, 0, 2}))
}

func TestDenseHasAScaleForEachChannelAndKeepsRank3(t *testing.T) {
	x, w := int8s("x", 1, 0, 1, 2, 1), holding(int8s("w", 1, 0, 2, 1), 10)
	w.Scales, w.ZeroPoints = []float32{1, 3}, []int{0, 0}
	g := read(t, chain(x, with(op("FULLY_CONNECTED", int8s("y", 1, 0), x, w), nil, nil, true)))
	assert.Equal(t, tensor.Shape{1, 2, 2}, g.Outputs[0].Tensor.Shape)
	assert.Equal(t, []float64{10, 30, 20, 60}, caller(g)([]float64{1, 2}))
}

func TestInt4WeightsAreUnpacked(t *testing.T) {
	x, w := int8s("x", 1, 0, 1, 1), int8s("w", 1, 0, 3, 1)
	w.TypeName, w.Data = "int4", []byte{0x87, 0x0f}
	assert.Equal(t, []float64{7, -8, -1}, caller(read(t, chain(x, op("FULLY_CONNECTED", int8s("y", 1, 0), x, w))))([]float64{1}))
}

func TestUint8ModelsComputeInInt8(t *testing.T) {
	uint8s := func(name string, zero int, shape ...int) *Tensor {
		t := int8s(name, 1, zero, shape...)
		t.Type = tensor.Uint8
		return t
	}
	x, hidden, w := uint8s("x", 100, 1, 2), uint8s("hidden", 0), holding(uint8s("w", 200, 2, 2), 201, 202, 199, 200)
	g := read(t, chain(x, op("FULLY_CONNECTED", hidden, x, w), op("FULLY_CONNECTED", uint8s("y", 150), hidden, w)))
	assert.Equal(t, []string{"requantize", "dense", "dense", "requantize"}, kinds(g))
	assert.Equal(t, tensor.Int8, g.Nodes[1].Inputs[1].Type)
	assert.Equal(t, tensor.Uint8, g.Outputs[0].Tensor.Type)
	assert.Equal(t, []float64{200, 100}, caller(g)([]float64{110, 120}))
}

func TestHybridAndFloat16WeightsKeepTheirPacking(t *testing.T) {
	for _, name := range []string{"model_cnn_hybrid", "model_cnn_float16"} {
		isPacked := func(n *graph.Node) bool { return n.MACs() > 0 && n.Inputs[1].Packing != nil }
		assert.True(t, slices.ContainsFunc(readCase(t, name, tflite.Options{}).Nodes, isPacked), name)
	}
}

func TestHybridEmbeddingsStayQuantised(t *testing.T) {
	ids, table := typed("ids", tensor.Int32, 2), holding(int8s("table", 1, 0, 2, 2), 1, 2, 3, 4)
	table.Scales, table.ZeroPoints = []float32{1, 0.5}, []int{0, 0}
	g := read(t, chain(ids, op("EMBEDDING_LOOKUP", floats("y"), ids, table)))
	assert.Equal(t, tensor.Int8, g.Nodes[0].Inputs[0].Type)
	assert.Equal(t, []float64{1.5, 2, 1, 2}, caller(g)([]float64{1, 0}))
}

func TestStridedSliceWithEllipsisNewAxisAndOffset(t *testing.T) {
	x := floats("x", 2, 1, 3)
	values := []float64{0, 1, 2, 3, 4, 5}
	g := read(t, chain(x, with(op("STRIDED_SLICE", floats("y"), x, ints(0, 0, -1), ints(0, 0, 0), ints(1, 1, -1)), 0, 0, 1, 2, 0)))
	assert.Equal(t, tensor.Shape{2, 1, 1, 2}, g.Outputs[0].Tensor.Shape) // x[..., None, -1:0:-1]
	assert.Equal(t, []float64{2, 1, 5, 4}, caller(g)(values))

	g = read(t, chain(x, with(op("STRIDED_SLICE", floats("y"), x, ints(1, 0, 1), ints(1, 1, 2), ints(1, 1, 1)), 0, 0, 0, 0, 0, true)))
	assert.Equal(t, []float64{4, 5}, caller(g)(values))
}

func TestConcatenationOfManyAndOfEmptyParts(t *testing.T) {
	x, nothing := floats("x", 2, 1), floats("nothing")
	parts, want := of(nothing), [2][]float64{}
	for i := range 20 {
		parts = append(parts, x, holding(floats("part", 2, 1), float64(i)))
		want[0], want[1] = append(want[0], -1, float64(i)), append(want[1], -2, float64(i))
	}
	g := read(t, chain(x, op("SLICE", nothing, x, ints(0, 0), ints(2, 0)), with(op("CONCATENATION", floats("y"), parts...), 1)))
	assert.Equal(t, slices.Concat(want[:]...), caller(g)([]float64{-1, -2}))
	for _, n := range g.Nodes {
		assert.LessOrEqual(t, len(n.Inputs), 16)
	}
}

func TestRangeRankAndBroadcastArgsFold(t *testing.T) {
	integers := func(name string) *Tensor { return typed(name, tensor.Int32) }
	x, rank, counted, shape := typed("x", tensor.Int32, 1, 1, 1), integers("rank"), integers("counted"), integers("shape")
	g := read(t, chain(x, op("RANK", rank, x), op("RANGE", counted, rank, ints(0), ints(-2)), // 3, 1
		op("BROADCAST_ARGS", shape, counted, ints(2)), op("ADD", integers("y"), x, shape)))
	assert.Equal(t, []string{"add"}, kinds(g))
	assert.Equal(t, []float64{13, 12}, caller(g)([]float64{10}))
}

func TestDenseLayerOfTwoInt16Activations(t *testing.T) {
	x, y := int8s("x", 0.5, 0, 2, 2), int8s("y", 2, 0)
	x.Type, y.Type = tensor.Int16, tensor.Int16
	g := read(t, chain(x, op("FULLY_CONNECTED", y, x, x)))
	assert.Equal(t, []float64{25000, -10000, -10000, 20000}, caller(g)([]float64{400, 200, 0, -400}))
}

// The body reads a slice whose shape changes, so the loop is written out.
func TestASequenceThatAnUnrolledLoopFillsIsJoinedOnce(t *testing.T) {
	const steps = 12
	x, y := floats("x", steps), floats("y")
	subgraphs := loop(steps-1, x, y, Operator{})
	body := subgraphs[2]
	i, next := typed("at", tensor.Int32), typed("next", tensor.Int32)
	before, last, row, after := floats("before"), floats("last"), floats("row"), floats("after")
	body.Operators = append(body.Operators[:1],
		op("RESHAPE", i, body.Outputs[0], ints(1)), op("ADD", next, i, ints(1)),
		op("SLICE", before, x, ints(0), i), op("SLICE", after, x, next, ints(-1)),
		op("GATHER", last, before, body.Inputs[0]), op("RESHAPE", row, last, ints(1)),
	)
	doubled := floats("doubled")
	body.Operators = append(body.Operators, op("ADD", doubled, row, row), op("CONCATENATION", y, before, doubled, after))
	g := read(t, subgraphs...)
	assert.Equal(t, slices.Concat([]string{"slice"}, slices.Repeat([]string{"add"}, steps-1), []string{"slice", "concat"}), kinds(g))
	assert.Equal(t, []float64{1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048}, caller(g)([]float64{1}))
}

func TestConstantIfAndCompositesAreInlined(t *testing.T) {
	x, y := floats("x", 1), floats("y")
	callees := []*Subgraph{chain(x, op("NEG", y, x)), chain(x, op("SQUARE", y, x))}
	for want, call := range map[float64]Operator{
		-3: with(op("IF", y, holding(typed("yes", tensor.Bool), 1), x), 1, 2),
		9:  with(op("STABLEHLO_COMPOSITE", y, x), "name", 2),
	} {
		assert.Equal(t, []float64{want}, caller(read(t, chain(x, call), callees[0], callees[1]))([]float64{3}))
	}
}

func TestVariablesBecomeState(t *testing.T) {
	handle := with(op("VAR_HANDLE", &Tensor{Name: "handle", TypeName: "resource"}), "", "total")
	assign := func(value *Tensor) Operator {
		return Operator{Name: "ASSIGN_VARIABLE", Inputs: of(handle.Outputs[0], value)}
	}
	x, old, sum, y := floats("x", 1), floats("old", 1), floats("sum"), floats("y")
	main := chain(x, Operator{Name: "CALL_ONCE", Options: []any{1}}, handle, op("READ_VARIABLE", old, handle.Outputs[0]),
		op("ADD", sum, old, x), assign(sum), op("READ_VARIABLE", y, handle.Outputs[0]))
	for start, initialiser := range map[float64][]Operator{0: nil, 100: {handle, assign(holding(floats("start", 1), 100))}} {
		g := read(t, main, &Subgraph{Operators: initialiser})
		require.Len(t, g.States, 1)
		assert.Equal(t, "total", g.States[0].Name)
		assert.NotSame(t, g.Outputs[0].Tensor, g.States[0].Next)
		call := caller(g)
		assert.Equal(t, []float64{start + 1}, call([]float64{1}))
		assert.Equal(t, []float64{start + 3}, call([]float64{2}))
	}
}

// Allocation stands in for time here, since it is the same on every run.
func TestCostGrowsLinearly(t *testing.T) {
	cost := func(layers, width int) float64 {
		x := int8s("x", 1, 0, 1, width)
		var operators []Operator
		for last := x; len(operators) < layers; last = operators[len(operators)-1].Outputs[0] {
			weights := holding(int8s("w", 0.01, 0, width, width), float64(len(operators)%100), float64(len(operators)/100), -1)
			operators = append(operators, op("FULLY_CONNECTED", int8s(fmt.Sprint("y", len(operators)), 1, 0), last, weights))
		}
		data := tflitetest.Write(chain(x, operators...))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		g, err := tflite.Read(data, tflite.Options{})
		require.NoError(t, err)
		var offers []*backend.Offer
		for _, n := range backend.Bind(g.Nodes...) {
			offers = append(offers, new(backend.OfferFor(n, backend.Cost{}, nil)))
		}
		units, _ := lower.Layers(offers, lower.Options{})
		require.NotEmpty(t, units)
		runtime.ReadMemStats(&after)
		return float64(after.TotalAlloc - before.TotalAlloc)
	}
	assert.Less(t, cost(1000, 8)/cost(100, 8), 12.0)
	assert.Less(t, cost(2, 1000)/cost(2, 316), 12.0)
}
