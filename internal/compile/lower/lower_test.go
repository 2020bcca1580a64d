package lower_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/lower"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

// dense is a layer of 100 x 100 weights, the first of which is given.
func dense(t tensor.Type, first byte) *graph.Node {
	named := func(t tensor.Type, shape ...int) *graph.Tensor {
		return &graph.Tensor{Name: `user"s text`, Type: t, Shape: shape}
	}
	w, bias := named(t, 100, 100), named(t, 100)
	w.Data, bias.Data = make([]byte, w.Size()), make([]byte, bias.Size())
	w.Data[0] = first
	return &graph.Node{
		Name: `user"s text`, Op: &graph.Dense{Clamp: graph.Unbounded},
		Inputs: []*graph.Tensor{named(t, 1, 100), w, bias}, Outputs: []*graph.Tensor{named(t, 1, 100)},
	}
}

func TestEqualLayersShareAFunctionAndEqualShapesShareCode(t *testing.T) {
	nodes := []*graph.Node{dense(tensor.Float32, 1), dense(tensor.Float32, 2), dense(tensor.Float32, 1)}
	units, functions := lower.Layers(nodes, lower.Options{})
	require.Len(t, units, 1)
	mlir := units[0].MLIR
	assert.Equal(t, functions[nodes[0]], functions[nodes[2]])
	assert.NotEqual(t, functions[nodes[0]], functions[nodes[1]])
	assert.Equal(t, 1, strings.Count(string(mlir), "stream.executable.export"))
	assert.Equal(t, 2, strings.Count(string(mlir), "util.global private"), "the weights, and no bias of zeros")
	assert.NotContains(t, string(mlir), "user")
}

func TestWarnings(t *testing.T) {
	warnings := func(element tensor.Type, c target.Codegen) string {
		return strings.Join(lower.Warnings(&graph.Graph{Nodes: []*graph.Node{dense(element, 1)}}, c), "\n")
	}
	fpu := target.Codegen{Features: []target.Feature{target.FPU}}
	assert.Contains(t, warnings(tensor.Float32, target.Codegen{}), "10000 multiply-adds in float32, which is slow on this target: it computes floats in software")
	assert.Contains(t, warnings(tensor.Float32, fpu), "several times faster")
	assert.Contains(t, warnings(tensor.Int16, fpu), "only int8 activations have tuned kernels")
	assert.Empty(t, warnings(tensor.Int8, fpu))
	assert.Empty(t, warnings(tensor.Float32, target.Codegen{Hosted: true}))
}
