package dsp

import (
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/layer"
)

// pooledConv is a convolution and the pool after it. It convolves a band, which is the pixels that one row of the pool's
// windows covers, into scratch memory, and pools that. The largest tensor of a plain CNN then never exists.
type pooledConv struct {
	*matmul
	pool  pooler // of one band
	bands int
}

func fused(op *graph.Fused) kernel.Choice {
	f := layer.FilterOf(op.First)
	window, isPool := op.Second.Op.(*graph.Pool)
	if f == nil || f.Groups > 1 || f.Batch > 1 || !isPool {
		return kernel.Choice{}
	}
	k := &pooledConv{pool: poolerOf(op.Second, window)}
	if !k.cutBands() || k.pool.InChannels != f.OutChannels {
		return kernel.Choice{}
	}
	conv, reason := matmulOf(f)
	if conv == nil || !conv.pickBlocking(func(b blocking) bool { return b.pixels > 1 && k.bandPixels()%b.pixels == 0 }) {
		return kernel.Choice{}
	}
	k.matmul = conv
	return kernel.Choice{Reason: reason, Kernel: &kernel.Kernel{
		Name:     conv.name(op.First.Op) + " + " + window.Kind(),
		Routine:  write(k.write),
		Data:     conv.pack(),
		Scratch:  conv.scratch() + k.pool.ImageSize(),
		Progress: k.progress(),
	}}
}

// cutBands makes the pool that of one band. It fails unless there are several, and each starts where the last ends.
func (k *pooledConv) cutBands() bool {
	axis := &k.pool.Y
	if axis.In == 1 {
		axis = &k.pool.X
	}
	if k.pool.Batch > 1 || k.pool.Padded() || axis.Stride != axis.Span() || axis.Out < 2 {
		return false
	}
	k.bands, axis.In, axis.Out = axis.Out, axis.Stride, 1
	return true
}

func (k *pooledConv) bandPixels() int { return k.pool.Y.In * k.pool.X.In }
func (k *pooledConv) bandOutput() int { return k.pool.Pixels() * k.OutChannels }

func (k *pooledConv) progress() []kernel.Step {
	tiles, steps := k.Progress(k.pixels, true), make([]kernel.Step, k.bands)
	for i := range steps {
		steps[i] = kernel.Step{Written: (i + 1) * k.bandOutput(), Needed: tiles[(i+1)*k.bandPixels()/k.pixels-1].Needed}
	}
	return steps
}

func (k *pooledConv) write(r *routine) {
	out := r.keep(argOutput)
	r.AddConst(argOutput, argScratch, k.scratch())
	band := r.keep(argOutput)
	g, m := k.begin(r)
	r.loop(k.bands, "band", regWalker, func() {
		r.loop(k.bandPixels()/k.pixels, "tile", regWalker, func() {
			g.gather(k.pixels)
			m.tile()
		})
		r.Op("ldr", argInput, band)
		r.Op("ldr", argOutput, out)
		r.Op("str", argInput, m.out)
		k.pool.write(r)
		r.Op("str", regResults, out)
	})
}
