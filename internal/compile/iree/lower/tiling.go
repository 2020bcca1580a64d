package lower

import (
	"encoding/binary"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/backend/layer"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/tensor"
)

// tiling is how a host computes a convolution, depthwise or dense layer: tile by tile, each some pixels by some vectors
// of output channels, whose sums stay in registers. It reads a staged image, which has its borders filled in and,
// for int8, holds each value less its zero point in 16 bits.
type tiling struct {
	*layer.Convolution
	filter *layer.Filter // nil for floats

	depthwise bool // each lane reads a channel of its own, where otherwise all read the same
	groups    int
	channels  int // of the output, in one group
	lanes     int
	vectors   int // in a tile
	pixels    int // in a tile
	threads   int // workgroups

	// A row of the filter is runs of neighbouring values in the staged image. A step takes one or two of them.
	runs, run, step int
	height, width   int // of the staged image
}

// Sizes of layers, in multiply-adds.
const (
	worthVectors   = 1 << 14 // below it, plain loops take a few microseconds and compile faster
	worthBigTiles  = 1 << 18
	worthOneThread = 1 << 21 // several times what it costs to hand work to a thread
)

// tile returns nil for a node that is better, or can only be, written as plain loops.
func tile(n *backend.Node, unit simd.Unit) *tiling {
	c := layer.ConvolutionOf(n)
	if c == nil || n.MACs() < worthVectors || c.In.Flipped || c.Out.Flipped {
		return nil
	}
	t := &tiling{Convolution: c, filter: layer.FilterOf(n), groups: c.Groups, lanes: unit.Lanes, step: 1}
	if t.filter == nil && (c.In.Type != tensor.Float32 || n.Inputs[1].Type != tensor.Float32) {
		return nil
	}
	t.runs, t.run = c.X.Taps, c.InChannels/c.Groups
	if t.depthwise = c.Groups > 1 && t.run == 1 && c.OutChannels == c.Groups; t.depthwise {
		t.groups = 1
	} else if c.Groups == 1 && c.X.Dilation == 1 {
		t.runs, t.run = 1, c.X.Taps*c.InChannels
	}
	if t.filter != nil && unit.Pairs && !t.depthwise {
		t.step = 2
	}
	t.height, t.width = stagedSize(c.Y), stagedSize(c.X)
	t.channels = c.OutChannels / t.groups
	for t.lanes > 4 && t.lanes/2 >= t.channels {
		t.lanes /= 2
	}

	// The other registers hold weights, inputs and products.
	sums := unit.Registers * 5 / 8
	if n.MACs() < worthBigTiles || t.depthwise {
		sums = 4
	}
	pixels := c.Batch * c.Pixels()
	t.vectors = min(ceilDiv(t.channels, t.lanes), max(unit.Registers/8, min(sums/pixels, 8)))
	t.pixels = ceilDiv(pixels, ceilDiv(pixels, min(sums/t.vectors, 8)))
	t.threads = max(min(int(n.MACs()/worthOneThread), t.tiles(), 16), 1)
	return t
}

func stagedSize(a layer.Axis) int { return max(a.In, a.Start(a.Out-1)+a.Span()) + a.Pad }

func ceilDiv(a, b int) int { return (a + b - 1) / b }

func (t *tiling) tiles() int { return ceilDiv(t.Batch*t.Pixels(), t.pixels) }
func (t *tiling) steps() int { return ceilDiv(t.run, t.step) }

// padded is the channels of a group, rounded up to whole vectors.
func (t *tiling) padded() int { return ceilDiv(t.channels, t.lanes) * t.lanes }

// packedDepth is the number of packed weights for each channel.
func (t *tiling) packedDepth() int { return t.Y.Taps * t.runs * t.steps() * t.step }

// packWeights puts the weights in the order that tiles read them, with zeros where a vector or a step is not full.
func (t *tiling) packWeights() (tensor.Type, []byte) {
	kind := tensor.Float32
	if t.filter != nil {
		kind = tensor.Int8
		if low, high := t.filter.WeightRange(); low < -128 || high > 127 {
			kind = tensor.Int16
		}
	}
	size, block := kind.Size(), t.vectors*t.lanes
	data := make([]byte, t.groups*t.padded()*t.packedDepth()*size)
	for channel := range t.OutChannels {
		group, c := channel/t.channels, channel%t.channels
		first := c - c%block
		width := min(block, t.padded()-first)
		for k := range t.Depth() {
			step := k/t.run*t.steps() + k%t.run/t.step
			to := data[((group*t.padded()+first)*t.packedDepth()+(step*width+c-first)*t.step+k%t.run%t.step)*size:][:size]
			if t.filter == nil {
				copy(to, t.RawWeight(channel, k))
			} else {
				w := t.filter.Weights[channel][k]
				copy(to, []byte{byte(w), byte(w >> 8)})
			}
		}
	}
	return kind, data
}

// The rows of the table that packChannels makes. Floats have only the first.
const (
	biasRow = iota
	multiplierRow
	leftShiftRow
	rightShiftRow
)

// packChannels makes a table with a column for each padded channel.
func (t *tiling) packChannels() (tensor.Type, []byte) {
	kind, rows, columns := tensor.Float32, 1, t.groups*t.padded()
	if t.filter != nil {
		kind, rows = tensor.Int32, rightShiftRow+1
	}
	data := make([]byte, 4*rows*columns)
	for channel := range t.OutChannels {
		cell := func(row int) []byte { return data[4*(row*columns+channel/t.channels*t.padded()+channel%t.channels):] }
		copy(cell(biasRow), t.RawBias(channel))
		if t.filter != nil {
			m := t.Rescale[channel]
			binary.LittleEndian.PutUint32(cell(multiplierRow), uint32(m.M))
			binary.LittleEndian.PutUint32(cell(leftShiftRow), uint32(max(m.Shift, 0)))
			binary.LittleEndian.PutUint32(cell(rightShiftRow), uint32(max(-m.Shift, 0)))
		}
	}
	return kind, data
}
