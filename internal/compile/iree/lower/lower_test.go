package lower_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/tensor"
)

// dense is a layer of 100 x 100 weights, the first of which is given.
func dense(first byte) *graph.Node {
	const t = tensor.Float32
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
	var offers []*backend.Offer
	for _, n := range backend.Bind(dense(1), dense(2), dense(1)) {
		offers = append(offers, new(backend.OfferFor(n, backend.Cost{}, nil)))
	}
	units, functions := lower.Layers(offers, lower.Options{})
	require.Len(t, units, 1)
	mlir := units[0].MLIR
	assert.Equal(t, functions[offers[0]], functions[offers[2]])
	assert.NotEqual(t, functions[offers[0]], functions[offers[1]])
	assert.Equal(t, 1, strings.Count(string(mlir), "stream.executable.export"))
	assert.Equal(t, 2, strings.Count(string(mlir), "util.global private"), "the weights, and no bias of zeros")
	assert.NotContains(t, string(mlir), "user")
}
