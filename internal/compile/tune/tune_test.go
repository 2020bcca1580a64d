package tune

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

var cortexM4 = target.Codegen{Arch: target.Arm, Features: []target.Feature{target.Thumb2, target.DSP, target.Unaligned}}

// chain makes a graph of int8 layers that each read the one before.
func chain(ops ...graph.Op) *graph.Graph {
	x := &graph.Tensor{Type: tensor.Int8}
	g := &graph.Graph{Inputs: []graph.Port{{Tensor: x}}}
	for _, op := range ops {
		y := &graph.Tensor{Type: tensor.Int8}
		g.Nodes, x = append(g.Nodes, &graph.Node{Op: op, Inputs: []*graph.Tensor{x}, Outputs: []*graph.Tensor{y}}), y
	}
	g.Outputs = []graph.Port{{Tensor: x}}
	return g
}

func offering(choice kernel.Choice, needs ...target.Feature) kernel.Family {
	return kernel.Family{
		Suits:    kernel.ArmWith(needs...),
		Unsigned: func(n *graph.Node) bool { return n.Op.Kind() == "conv" },
		Generate: func(*graph.Node, target.Codegen) kernel.Choice { return choice },
	}
}

func TestALayerGoesToTheFirstFamilyThatSuitsAndTakesIt(t *testing.T) {
	g, wanted := chain(&graph.Conv{}), &kernel.Kernel{Name: "wanted"}
	choices := choose(g, cortexM4, []kernel.Family{
		offering(kernel.Choice{Kernel: &kernel.Kernel{Name: "for another core"}}, target.Helium),
		offering(kernel.Choice{}),
		offering(kernel.Choice{Reason: "the first reason"}, target.DSP),
		offering(kernel.Choice{Kernel: wanted, Reason: "a later reason"}),
		offering(kernel.Choice{Kernel: &kernel.Kernel{Name: "slower"}}),
	})
	assert.Equal(t, kernel.Choices{g.Nodes[0]: {Kernel: wanted, Reason: "the first reason"}}, choices)
}

func flipped(g *graph.Graph) []bool {
	var list []bool
	for _, n := range g.Nodes {
		list = append(list, n.Outputs[0].Flipped)
	}
	return list
}

func TestOnlyInnerTensorsBesideKernelsAreFlipped(t *testing.T) {
	conv, reshape, other := &graph.Conv{}, &graph.Reshape{}, &graph.Clip{}
	g := chain(reshape, conv, reshape, other, other, reshape, conv, conv, conv, reshape)
	g.States = []graph.State{{Current: &graph.Tensor{}, Next: g.Nodes[6].Outputs[0]}}
	choose(g, cortexM4, []kernel.Family{offering(kernel.Choice{})})
	assert.Equal(t, []bool{false, true, true, false, true, true, false, true, false, false}, flipped(g))
	assert.False(t, g.Inputs[0].Tensor.Flipped)
}

func TestHostedTargetsAreLeftAlone(t *testing.T) {
	g, hosted := chain(&graph.Conv{}, &graph.Conv{}), cortexM4
	hosted.Hosted = true
	assert.Empty(t, choose(g, hosted, []kernel.Family{offering(kernel.Choice{Kernel: &kernel.Kernel{}})}))
	assert.Equal(t, []bool{false, false}, flipped(g))
}

func TestAPoolJoinsTheLayerBeforeItUnlessTheTensorBetweenIsNeeded(t *testing.T) {
	conv, reshape, pool := &graph.Conv{}, &graph.Reshape{}, &graph.Pool{Max: true}
	g := chain(pool, conv, reshape, reshape, pool, pool, conv, pool)
	g.Outputs = append(g.Outputs, graph.Port{Tensor: g.Nodes[6].Outputs[0]})
	pooled := g.Nodes[4].Outputs
	choices := choose(g, cortexM4, []kernel.Family{offering(kernel.Choice{Kernel: &kernel.Kernel{}})})

	var kinds []string
	for _, n := range g.Nodes {
		kinds = append(kinds, n.Op.Kind())
		assert.NotNil(t, choices[n].Kernel)
	}
	assert.Equal(t, []string{"max pool", "conv + max pool", "max pool", "conv", "max pool"}, kinds)
	assert.Same(t, pooled[0], g.Nodes[1].Outputs[0])
}
