// Package simd writes a graph's convolutions, products and tables for a host's vector registers, in MLIR.
//
// Most kernels compute tile after tile: some pixels by some vectors of output channels, whose sums stay in registers.
//
//	input --stage.go--> image with borders --tiles.go, products.go--> sums --finish.go--> output
//
// direct.go, depthwise.go, sliding.go, matrices.go and the two for Winograd lead tiles over a layer.
// All read weights as packing.go lays them out.
package simd

import (
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// Dispatch is one kernel of a layer. It reads the result of the one before it, or the first the layer's input.
type Dispatch struct {
	Constants  []Constant
	Others     []*backend.Tensor // further inputs of the layer
	Result     Buffer            // that of the last is the layer's output
	Scratch    Buffer
	Workgroups int

	Write func(*mlir.Builder, Memories) // writes its body
}

// Memories is what a kernel sees, each as flat memory.
type Memories struct {
	In, Out, Scratch  mlir.Value
	Constants, Others []mlir.Value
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
	worthVectors   = 1 << 8  // below it, plain loops take a fraction of a microsecond and compile faster
	worthOneThread = 1 << 21 // several times what it costs to hand work to a thread
)

// Layer returns nil for a node that is better, or can only be, written from its definition.
func Layer(n *backend.Node, tail Tail, unit Unit) []Dispatch {
	if p := newProduct(n, unit); p != nil {
		return p.dispatches()
	} else if l := newLookup(n, unit); l != nil {
		return l.dispatches()
	}
	f := filterOf(n)
	if f == nil {
		return nil
	}
	switch f.tail = tail; {
	case f.depthwise:
		if s := newSliding(f, unit); s != nil {
			return s.dispatches()
		}
		return newDepthwise(f, unit).dispatches()
	case f.suitsWinograd():
		return newWinograd(f, unit).dispatches()
	case f.suitsWholeWinograd(unit):
		return newWholeWinograd(f, unit).dispatches()
	}
	return newDirect(f, unit).dispatches()
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func roundUp(a, b int) int { return ceilDiv(a, b) * b }
