package simd

import (
	"encoding/binary"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/tensor"
)

// Packing is the order in which kernels read a layer's weights: in panels of output channels, and in a panel by depth.
//
//	[group][panel][run][step][channel of the panel][value of the step]
//
// A run is weights that meet neighbouring inputs, such as a row of the filter. Zeros fill the last panel of a group and
// the last step of a run. Integers have lost their zero point.
//
// It is the same for every processor, so that a package with code for several holds its weights once.
type Packing struct {
	Type             tensor.Type
	Groups, Channels int // of the output, in one group
	Panel            int // channels
	Runs, Run, Step  int // a channel has so many runs, each of so many weights, which go so many to a step
}

// PackingOf describes the first constant of a node's Layer. It reports false if there is none, and for a quantised
// depthwise layer, whose few weights do depend on the processor. On x86, wholeWinograd has weights of its own instead.
func PackingOf(n *backend.Node) (Packing, bool) {
	f := filterOf(n)
	if f == nil || f.depthwise && f.whole != nil {
		return Packing{}, false
	}
	return f.packing(), true
}

func (f *filter) packing() Packing {
	p := Packing{Type: tensor.Float32, Groups: f.groups, Channels: f.channels, Panel: 16, Runs: f.Taps(), Run: f.InChannels / f.Groups, Step: 1}
	for p.Panel > 4 && p.Panel/2 >= f.channels {
		p.Panel /= 2
	}
	if f.Groups == 1 && f.X.Dilation == 1 {
		p.Runs, p.Run = f.Y.Taps, f.X.Taps*f.InChannels
	}
	if f.whole != nil {
		if p.Type, p.Step = tensor.Int16, 4; f.hasByteWeights() {
			p.Type = tensor.Int8
		}
	}
	return p
}

func (p Packing) steps() int   { return ceilDiv(p.Run, p.Step) }
func (p Packing) depth() int   { return p.Runs * p.steps() * p.Step }
func (p Packing) columns() int { return roundUp(p.Channels, p.Panel) } // of a group

// column is an output channel's number among those of all panels.
func (p Packing) column(channel int) int { return channel/p.Channels*p.columns() + channel%p.Channels }

// Count is the number of elements.
func (p Packing) Count() int { return p.Groups * p.columns() * p.depth() }

// Place is the element that holds an output channel's k'th weight, counting by row, column and input channel of its group.
func (p Packing) Place(channel, k int) int {
	column, step := p.column(channel), k/p.Run*p.steps()+k%p.Run/p.Step
	return column/p.Panel*p.Panel*p.depth() + (step*p.Panel+column%p.Panel)*p.Step + k%p.Run%p.Step
}

// Pack returns the bytes of the weights of a node that has this Packing.
func (p Packing) Pack(n *backend.Node) []byte { return filterOf(n).pack(p, inOrder).Data }

func inOrder(k int) int { return k }

// pack puts at each depth k of a packing the layer's weight number source(k).
func (f *filter) pack(p Packing, source func(k int) int) Constant {
	size := p.Type.Size()
	data := make([]byte, p.Count()*size)
	offsets := make([]int, f.Depth())
	for k := range offsets {
		offsets[k] = p.Place(0, k)
	}
	var word [4]byte
	for channel := range f.OutChannels {
		first := p.Place(channel, 0)
		for k, offset := range offsets {
			weight := word[:]
			if f.whole == nil {
				weight = f.RawWeight(channel, source(k))
			} else {
				binary.LittleEndian.PutUint32(weight, uint32(f.whole.weights[channel][source(k)]))
			}
			copy(data[(first+offset)*size:][:size], weight)
		}
	}
	return Constant{p.Type, data}
}
