// Package dsp generates int8 kernels for cores with the Arm DSP extension: the Cortex-M4, M7 and M33.
//
// Costs in comments are Cortex-M4 cycles. Arithmetic and stores take one, a taken branch three, and a run of n loads
// n+1, so kernels keep their loads together.
package dsp

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/layer"
	"github.com/ireego/ireego/internal/target"
)

// Family is the DSP kernels.
var Family = kernel.Family{
	Suits:    kernel.ArmWith(target.DSP, target.Unaligned),
	Unsigned: unsigned,
	Generate: generate,
}

// unsigned asks for flipped activations around filters: after a ReLU, their stored zero is then a real zero.
func unsigned(n *graph.Node) bool {
	switch n.Op.(type) {
	case *graph.Conv, *graph.Depthwise, *graph.Dense:
		return layer.IsInt8(n)
	}
	return false
}

func generate(n *graph.Node, _ target.Codegen) kernel.Choice {
	if !layer.IsInt8(n) {
		return kernel.Choice{}
	}
	switch op := n.Op.(type) {
	case *graph.Conv, *graph.Depthwise, *graph.Dense:
		return filter(n)
	case *graph.Fused:
		return fused(op)
	case *graph.Add:
		return add(n, op)
	case *graph.Pool:
		return pool(n, op)
	case *graph.Mean:
		return mean(n, op)
	}
	return kernel.Choice{}
}

func filter(n *graph.Node) kernel.Choice {
	f := layer.FilterOf(n)
	switch {
	case f == nil:
		return refuse("it needs constant int8 weights and a constant bias")
	case f.Groups > 1 && f.Groups == f.InChannels && f.Groups == f.OutChannels:
		return depthwise(f)
	}
	return conv(f, n.Op)
}

func refuse(reason string) kernel.Choice { return kernel.Choice{Reason: reason} }

func ceilDiv(a, b int) int { return (a + b - 1) / b }
