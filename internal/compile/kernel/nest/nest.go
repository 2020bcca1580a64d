// Package nest writes the loops, in C, that several kernel families put around their own arithmetic.
//
// A nest walks over the output a block of pixels at a time. It gathers the block's windows into a stage, borders
// included, and calls the family's
//
//	self_multiply(const self_staged *stage, const uint8_t *data, self_output *out)
//
// to make every channel of those pixels. The stage holds the windows' values, put there by the family's
//
//	self_copy(self_staged *to, const self_input *from, int count)
//
// or, for a depthwise layer, a pointer to the pixel under each tap. Where a count is no multiple of a block,
// the last block starts early and repeats some work, so that no kernel needs code for a remainder.
package nest

import (
	"embed"
	"encoding/binary"

	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/target"
)

//go:embed templates
var files embed.FS

var templates = Templates(files)

// Stage is the layout of a block's windows: item k of pixel m is at m*PixelStep + k*ItemStep.
type Stage struct {
	Tile                int // pixels in a block
	PixelStep, ItemStep int
	Type                string // of an item, in C
	ItemSize            int
}

// stageLimit is the number of items past which a stage holds fewer pixels, giving up speed for RAM.
const stageLimit = 4096

// BlockPixels is the number of pixels in a block, for a family that would like the most.
func (l Layer) BlockPixels(most int) int {
	if !l.Pointwise() { // which is seldom staged
		most = min(most, max(stageLimit/l.Depth(), 1))
	}
	return even(l.Pixels(), most)
}

// even is the least block size that covers a count in as few blocks as the most does.
func even(count, most int) int {
	blocks := (count + most - 1) / most
	return (count + blocks - 1) / blocks
}

// PlainStage holds each pixel's window after the last, as the input holds values, or its taps' pointers.
func (l Layer) PlainStage(pixels int, c target.Codegen) Stage {
	if l.Depthwise() {
		return Stage{pixels, l.Taps(), 1, "const self_input *", c.WordSize}
	}
	return Stage{pixels, l.Depth(), 1, CType(l.In), l.In.Type.Size()}
}

// Nest is a layer's kernel being written. The family adds its helpers to the Source, then calls Kernel.
type Nest struct {
	Layer
	Stage
	Source
	bytewise bool // self_copy moves one byte at a time
}

// New starts a kernel, and defines the types self_input, self_staged and self_output.
func New(l Layer, s Stage) *Nest {
	n := &Nest{Layer: l, Stage: s}
	n.Add(templates, "types", map[string]string{"Input": CType(l.In), "Staged": s.Type, "Output": CType(l.Out)})
	return n
}

// Direct reports whether the input already has the stage's layout, so that nothing is gathered.
func (n *Nest) Direct() bool {
	return n.Pointwise() && n.Type == CType(n.In) && n.ItemStep == 1 && n.PixelStep == n.Depth()
}

// Copies reports whether the nest calls self_copy.
func (n *Nest) Copies() bool { return !n.Direct() && !n.Depthwise() }

// Narrow reports whether windows are tall and their taps too small to copy as words, as over a spectrogram.
func (n *Nest) Narrow() bool {
	const fewestRows, mostRows = 4, 16 // a column is unrolled
	return n.bytewise && n.Groups == 1 && n.TapSize() < 4 && n.Y.Dilation*n.X.Dilation == 1 && fewestRows <= n.Y.Taps && n.Y.Taps <= min(mostRows, n.Y.In)
}

// AddPlainCopy defines self_copy for a PlainStage.
func (n *Nest) AddPlainCopy(c target.Codegen) {
	if !n.Copies() {
		return
	}
	aligned, unaligned := n.TapSize()*n.ItemSize%4 == 0, kernel.ArmWith(target.Unaligned)(c)
	n.bytewise = !aligned && !unaligned
	n.Add(templates, "copy", map[string]any{"Aligned": aligned, "Unaligned": unaligned})
}

// Kernel completes the routine. Data has an equal part for each pass.
func (n *Nest) Kernel(name string, data []byte) *kernel.Kernel {
	k := &kernel.Kernel{Name: name, Data: data, Progress: n.progress()}
	stage := max(n.Tile*n.PixelStep, n.Depth()*n.ItemStep) * n.ItemSize
	stage += -stage & 3
	blank := n.InChannels / n.Passes() * n.In.Type.Size()
	if !n.Direct() {
		k.Scratch = stage + max(n.ItemSize-4, 0) // to align it
	}
	if n.Padded() {
		k.Scratch += blank
	}
	n.Add(templates, "nest", struct {
		*Nest
		StageBytes, BlankBytes, GroupBytes, Zero int
	}{n, stage, blank, len(data) / n.Passes(), Stored(n.In, n.In.ZeroPoint())})
	k.Routine = n.Routine()
	return k
}

func (n *Nest) progress() []kernel.Step {
	steps, size := n.Progress(n.Tile, n.Copies() && n.Groups == 1), n.In.Type.Size()
	for i, step := range steps {
		steps[i] = kernel.Step{Written: step.Written * size, Needed: step.Needed * size}
	}
	return steps
}

// Words lays out numbers as a kernel's data.
func Words(values ...int32) (data []byte) {
	for _, v := range values {
		data = binary.LittleEndian.AppendUint32(data, uint32(v))
	}
	return data
}
