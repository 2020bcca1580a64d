// Package simd writes a graph's convolutions and dense layers for a host's vector registers, in MLIR.
//
// A kernel computes tile after tile: some pixels by some vectors of output channels, whose sums stay in registers.
//
//	input --stage.go--> image with borders --tiles.go, products.go--> sums --finish.go--> output
//
// direct.go, depthwise.go and winograd.go are three ways to lead tiles over a layer. All read weights as packing.go lays them out.
package simd

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// Dispatch is one kernel of a layer. It reads the result of the one before it, or the first the layer's input.
type Dispatch struct {
	Constants  []Constant
	Result     Buffer // that of the last is the layer's output
	Scratch    Buffer
	Workgroups int

	// Write writes its body, given what it reads, its constants, its result and any scratch, each as flat memory.
	Write func(b *mlir.Builder, memories []mlir.Value)
}

// Constant is data that a kernel reads.
type Constant struct {
	Type tensor.Type
	Data []byte
}

// Buffer is memory that a kernel writes.
type Buffer struct {
	Element mlir.Type
	Count   int
}

// Sizes of layers, in multiply-adds.
const (
	worthVectors   = 1 << 10 // below it, plain loops take a fraction of a microsecond and compile faster
	worthOneThread = 1 << 21 // several times what it costs to hand work to a thread
)

// filter is a layer that kernels can take.
type filter struct {
	*layer.Convolution
	whole     *layer.Filter // nil for floats
	macs      int64
	depthwise bool // each channel reads the input's channel of the same number
	groups    int  // 1 if depthwise
	channels  int  // of the output, in one group
	narrow    bool // each weight, less its zero point, fits a byte
	symmetric bool // and so does its negative
}

func filterOf(n *backend.Node) *filter {
	c := layer.ConvolutionOf(n)
	if c == nil || n.MACs() < worthVectors || c.In.Flipped || c.Out.Flipped {
		return nil
	}
	f := &filter{Convolution: c, whole: layer.FilterOf(n), macs: n.MACs(), groups: c.Groups}
	if f.whole != nil {
		low, high := f.whole.WeightRange()
		f.narrow, f.symmetric = low >= -128 && high <= 127, low >= -127 && high <= 127
	} else if c.In.Type != tensor.Float32 || n.Inputs[1].Type != tensor.Float32 {
		return nil
	}
	if f.depthwise = c.Groups > 1 && c.InChannels == c.Groups && c.OutChannels == c.Groups; f.depthwise {
		f.groups = 1
	}
	f.channels = c.OutChannels / f.groups
	return f
}

// Layer returns nil for a node that is better, or can only be, written from its definition.
func Layer(n *backend.Node, unit Unit) []Dispatch {
	f := filterOf(n)
	switch {
	case f == nil:
		return nil
	case f.depthwise:
		return newDepthwise(f, unit).dispatches()
	case f.suitsWinograd():
		return newWinograd(f, unit).dispatches()
	}
	return newDirect(f, unit).dispatches()
}

// threads is how many workgroups the layer is worth, if each multiply-add counts for so many of a float's.
func (f *filter) threads(weight float64) int {
	return max(min(int(weight*float64(f.macs)/worthOneThread), 32), 1)
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }
