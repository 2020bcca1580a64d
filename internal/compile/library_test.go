package compile_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/run"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

func bytesOf(name string, count int) *graph.Tensor {
	return &graph.Tensor{Name: name, Type: tensor.Int8, Shape: tensor.Shape{count}}
}

func cortexM4(t *testing.T) *target.Profile {
	profile, err := target.Resolve(t.Context(), target.Request{Name: "cortex-m4f"})
	require.NoError(t, err)
	return profile
}

func runOnCore(t *testing.T, g *graph.Graph) func(input ...byte) []tensor.Tensor {
	instance, err := run.Open(t.Context(), testenv.Toolchain(t), compile.Graph(g), cortexM4(t), run.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, instance.Close()) })
	return func(input ...byte) []tensor.Tensor {
		outputs, err := instance.Run(t.Context(), []tensor.Tensor{{Type: tensor.Int8, Shape: tensor.Shape{len(input)}, Data: input}})
		require.NoError(t, err)
		return outputs
	}
}

func TestMoreLayersThanOneRunOfTheCompilerTakes(t *testing.T) {
	t.Parallel()
	x := bytesOf("x", 1)
	g, want := &graph.Graph{Inputs: []graph.Port{{Name: "x", Tensor: x}}}, []byte{100}
	for i := range 66 {
		y := bytesOf(fmt.Sprint("y", i), len(want)+1)
		pad := &graph.Pad{Before: []int{0}, After: []int{1}, Value: float64(i)}
		g.Nodes = append(g.Nodes, &graph.Node{Name: y.Name, Op: pad, Inputs: []*graph.Tensor{x}, Outputs: []*graph.Tensor{y}})
		x, want = y, append(want, byte(i))
	}
	g.Outputs = []graph.Port{{Name: "y", Tensor: x}}
	assert.Equal(t, want, runOnCore(t, g)(100)[0].Data)
}

func TestMoreLayersThanOneCFunctionTakes(t *testing.T) {
	t.Parallel()
	x, state := bytesOf("x", 2), bytesOf("state", 2)
	g := &graph.Graph{Inputs: []graph.Port{{Name: "x", Tensor: x}}}
	add := func(op graph.Op, inputs ...*graph.Tensor) {
		x = bytesOf(fmt.Sprint("y", len(g.Nodes)), 2)
		g.Nodes = append(g.Nodes, &graph.Node{Name: x.Name, Op: op, Inputs: inputs, Outputs: []*graph.Tensor{x}})
	}
	sum := &graph.Formula{Name: "sum", Kernel: graph.Pointwise(x.Shape, []*graph.Tensor{x, state}, func(v ...*expr.Expr) *expr.Expr { return v[0].Add(v[1]) })}
	for i := range 300 {
		if i < 20 || i >= 290 {
			add(sum, x, state)
		} else {
			add(&graph.Reshape{}, x) // so that one part has no code at all
		}
	}
	g.Outputs = []graph.Port{{Name: "y", Tensor: x}}
	g.States = []graph.State{{Name: "state", Current: state, Next: g.Inputs[0].Tensor, Initial: []byte{1, 2}}}
	call := runOnCore(t, g)
	assert.Equal(t, []byte{33, 64}, call(3, 4)[0].Data)
	assert.Equal(t, []byte{90, 120}, call(0, 0)[0].Data)
}

// Each state's next value, and the output, is a view of memory that the call is about to overwrite.
func TestStatesThatFeedEachOther(t *testing.T) {
	t.Parallel()
	x, newer, older := bytesOf("x", 2), bytesOf("newer", 2), bytesOf("older", 2)
	call := runOnCore(t, &graph.Graph{
		Inputs:  []graph.Port{{Name: "x", Tensor: x}},
		Outputs: []graph.Port{{Name: "y", Tensor: older}},
		States: []graph.State{
			{Name: "newer", Current: newer, Next: x, Initial: []byte{7, 7}},
			{Name: "older", Current: older, Next: newer, Initial: []byte{8, 9}},
		},
	})
	assert.Equal(t, []byte{8, 9}, call(1, 2)[0].Data)
	assert.Equal(t, []byte{7, 7}, call(3, 4)[0].Data)
	assert.Equal(t, []byte{1, 2}, call(5, 6)[0].Data)
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	const hostile = "a */ b\n#error ??/\n\"é\\"
	x, y, z := bytesOf(hostile, 4), bytesOf(hostile, 4), bytesOf(hostile, 4)
	g := &graph.Graph{
		Inputs:  []graph.Port{{Name: hostile, Tensor: x}},
		Outputs: []graph.Port{{Name: "scores:0", Tensor: y}, {Name: "Scores/0", Tensor: z}, {Name: "0_size", Tensor: z}},
		Nodes: []*graph.Node{
			{Name: hostile, Op: &graph.Reshape{}, Inputs: []*graph.Tensor{x}, Outputs: []*graph.Tensor{y}},
			{Name: hostile, Op: &graph.Reshape{}, Inputs: []*graph.Tensor{y}, Outputs: []*graph.Tensor{z}},
		},
	}
	build, err := compile.Library(t.Context(), testenv.Toolchain(t), compile.Graph(g), compile.Options{Name: "m", Codegen: cortexM4(t).Codegen()})
	require.NoError(t, err)
	assert.Equal(t, hostile, build.Manifest.Inputs[0].Name)
	header, err := os.ReadFile(build.Header())
	require.NoError(t, err)
	assert.Contains(t, string(header), "*m_input_a_b_error(")
	assert.Contains(t, string(header), "*m_output_scores_0(")
	assert.NotRegexp(t, `m_output_Scores_0|m_output_0_size`, string(header), "their macros would repeat others")
}

func TestDefaultName(t *testing.T) {
	for path, name := range map[string]string{
		"models/kws.tflite": "kws", "My Model (v2).int8.onnx": "My_Model_v2_int8", "3d.mlir": "model_3d", "模型.tflite": "model",
	} {
		assert.Equal(t, name, compile.DefaultName(path))
	}
}
