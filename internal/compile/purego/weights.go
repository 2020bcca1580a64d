package purego

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/tensor"
)

// Constant is an element of the code's variable weights, as it is stored.
type Constant struct {
	Data   []byte // little-endian
	Width  int    // of an element, whose bytes a big-endian processor has to reverse
	Packed Packed
}

// Packed says how to undo the packing of a layer's weights, or is zero. They are stored as the vector kernels read them,
// so that a package needs one copy, and the code reads them as the model has them.
type Packed struct {
	simd.Packing
	PerChannel, PerWeight int  // the steps between neighbours, once unpacked
	ZeroPoint             byte // to add to each integer
}

// weights holds each constant once.
type weights struct {
	packs  bool
	list   []Constant
	blocks map[contents]*block
}

type contents struct {
	digest [sha256.Size]byte
	width  int
	packed Packed
}

func (w *weights) add(data []byte, width int) *block {
	return w.store(Constant{Data: data, Width: width}, len(data))
}

func (w *weights) store(c Constant, size int) *block {
	key := contents{sha256.Sum256(c.Data), c.Width, c.Packed}
	if w.blocks[key] == nil {
		w.blocks[key] = &block{memory: fmt.Sprintf("weights[%d]", len(w.list)), constant: true, size: size}
		w.list = append(w.list, c)
	}
	return w.blocks[key]
}

// addFor is add for a constant that a node reads.
func (w *weights) addFor(n *graph.Node, data []byte, width int) *block {
	if !w.packs || len(n.Inputs) < 2 || len(data) == 0 || len(n.Inputs[1].Data) != len(data) || &n.Inputs[1].Data[0] != &data[0] {
		return w.add(data, width)
	}
	bound := backend.Bind(n)[0]
	packing, ok := simd.PackingOf(bound)
	if !ok || width != 1 && packing.Type != tensor.Float32 { // the generated code unpacks bytes and floats
		return w.add(data, width)
	}
	p := Packed{Packing: packing, PerChannel: packing.Runs * packing.Run, PerWeight: 1}
	if _, channelsLast := n.Op.(*graph.Depthwise); channelsLast {
		p.PerChannel, p.PerWeight = 1, p.Groups*p.Channels
	}
	if q := n.Inputs[1].Quant; q != nil && width == 1 {
		if slices.Min(q.ZeroPoints) != slices.Max(q.ZeroPoints) {
			return w.add(data, width)
		}
		p.ZeroPoint = byte(q.ZeroPoints[0])
	}
	return w.store(Constant{packing.Pack(bound), width, p}, len(data))
}
