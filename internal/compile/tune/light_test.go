package tune

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/expr"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

func int8s(shape ...int) *graph.Tensor { return &graph.Tensor{Type: tensor.Int8, Shape: shape} }

func formula(g *graph.Graph, name string, shape tensor.Shape, definition expr.Kernel, inputs ...*graph.Tensor) *graph.Tensor {
	y := int8s(shape...)
	g.Nodes = append(g.Nodes, &graph.Node{Op: &graph.Formula{Name: name, Kernel: definition}, Inputs: inputs, Outputs: []*graph.Tensor{y}})
	return y
}

func sum(g *graph.Graph, name string, inputs ...*graph.Tensor) *graph.Tensor {
	add := func(x ...*expr.Expr) *expr.Expr { return x[0].Add(x[1]) }
	return formula(g, name, inputs[0].Shape, graph.Pointwise(inputs[0].Shape, inputs, add), inputs...)
}

func TestFunctionsOfOneTensorBecomeOneTable(t *testing.T) {
	g, x, three := &graph.Graph{}, int8s(2, 5), &graph.Tensor{Type: tensor.Int8, Data: []byte{3}}
	y := sum(g, "c", sum(g, "b", sum(g, "a", x, three), three), x)
	g.Outputs = []graph.Port{{Tensor: y}}
	tabulate(g)

	require.Len(t, g.Nodes, 1)
	assert.Equal(t, []*graph.Tensor{x}, g.Nodes[0].Inputs)
	op := g.Nodes[0].Op.(*graph.Lookup)
	assert.Equal(t, "a + b + c", op.Kind())
	for value, result := range op.Table {
		require.Equal(t, byte(2*value+6), result)
	}
}

func TestATableHoldsBackFromWhatItCannotKnow(t *testing.T) {
	g, x, three := &graph.Graph{}, int8s(4), &graph.Tensor{Type: tensor.Int8, Data: []byte{3}}
	seen := sum(g, "seen", x, three)
	g.Outputs = []graph.Port{{Tensor: seen}}
	sum(g, "after it", seen, three)
	sum(g, "two tensors", x, int8s(4))
	sum(g, "a constant for each element", x, &graph.Tensor{Type: tensor.Int8, Shape: x.Shape, Data: []byte{1, 2, 3, 4}})
	formula(g, "reversal", x.Shape, expr.Map(x.Shape, func(at []*expr.Expr) *expr.Expr { return x.Array(0).At(expr.Int(3).Sub(at[0])) }), x)
	tabulate(g)

	tables := map[string]bool{}
	for _, n := range g.Nodes {
		_, tables[n.Op.Kind()] = n.Op.(*graph.Lookup)
	}
	assert.Equal(t, map[string]bool{
		"seen": true, "after it": true, "two tensors": false, "a constant for each element": false, "reversal": false,
	}, tables)
}

func TestMovesAreFoundInDefinitions(t *testing.T) {
	x := int8s(2, 3, 8)
	for name, c := range map[string]struct {
		shape   tensor.Shape
		element func(at []*expr.Expr) *expr.Expr
		want    *graph.Move
	}{
		"upsampling": {
			tensor.Shape{4, 3, 8}, func(at []*expr.Expr) *expr.Expr { return x.Array(0).At(at[0].Div(2), at[1], at[2]) },
			&graph.Move{Rows: []int{0, 24}, Columns: []int{0, 0}, Run: 24},
		},
		"some channels": {
			tensor.Shape{2, 3, 5}, func(at []*expr.Expr) *expr.Expr { return x.Array(0).At(at[0], at[1], at[2].Add(2)) },
			&graph.Move{Rows: []int{2, 18, 34}, Columns: []int{0, 8}, Run: 5},
		},
		"single bytes": {tensor.Shape{8, 3, 2}, func(at []*expr.Expr) *expr.Expr { return x.Array(0).At(at[2], at[1], at[0]) }, nil},
		"arithmetic":   {x.Shape, func(at []*expr.Expr) *expr.Expr { return x.Array(0).At(at...).Add(1) }, nil},
		"an index from data": {
			tensor.Shape{8}, func(at []*expr.Expr) *expr.Expr {
				return x.Array(0).At(x.Array(0).View(48).At(expr.Int(0)).And(1), expr.Int(0), at[0])
			}, nil,
		},
	} {
		g := &graph.Graph{}
		formula(g, "", c.shape, expr.Map(c.shape, c.element), x)
		assert.Equal(t, c.want, moveOf(g.Nodes[0]), name)
	}
}

func TestChoosingTakesNoMemoryForEachElement(t *testing.T) {
	g, x := &graph.Graph{}, int8s(1, 4096, 4096, 1)
	mapped := sum(g, "table", x, &graph.Tensor{Type: tensor.Int8, Data: []byte{3}})
	pool := &graph.Pool{Window: graph.Window{StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1}, Max: true, Height: 2, Width: 2, Clamp: graph.FullRange(x.Type)}
	g.Nodes = append(g.Nodes, &graph.Node{Op: pool, Inputs: []*graph.Tensor{mapped}, Outputs: []*graph.Tensor{int8s(x.Shape...)}})

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	choices := Choose(g, cortexM4)
	runtime.ReadMemStats(&after)
	for _, n := range g.Nodes {
		assert.NotNil(t, choices[n].Kernel)
	}
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(x.Size()/4))
}
