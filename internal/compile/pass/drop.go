package pass

import (
	"slices"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
)

// channelSet says, of each channel of a tensor, whether it is in the set.
type channelSet []bool

// dropUnreadChannels removes the channels on which no output depends.
func dropUnreadChannels(g *graph.Graph) {
	kept := keptChannels(g)
	macs := make([]int64, len(g.Nodes))
	for i, n := range g.Nodes {
		macs[i] = n.MACs()
		if f := filterOf(n); f != nil {
			f.narrow(kept[n.Inputs[0]], kept[n.Outputs[0]])
		}
	}
	for t, set := range kept {
		t.Shape = narrowed(t.Shape, len(t.Shape)-1, set)
	}
	for i, n := range g.Nodes {
		n.FoldedMACs += macs[i] - n.MACs()
	}
}

// keptChannels returns the channels to keep of each tensor that can lose some. A layer that works channel by channel
// ties its tensors into a group, which keeps every channel that is read of any of them.
func keptChannels(g *graph.Graph) map[*graph.Tensor]channelSet {
	read, tied := map[*graph.Tensor]channelSet{}, groups{}
	readOf := func(t *graph.Tensor) channelSet {
		if read[t] == nil {
			read[t] = make(channelSet, channels(t))
		}
		return read[t]
	}
	readAll := func(list []*graph.Tensor) {
		for _, t := range list {
			if hasChannels(t) {
				read[t] = slices.Repeat(channelSet{true}, channels(t))
			}
		}
	}

	readAll(g.Visible())
	for _, n := range slices.Backward(g.Nodes) {
		if f := filterOf(n); f != nil {
			f.markRead(readOf(n.Inputs[0]), readOf(n.Outputs[0]))
			if f.depthwise {
				tied.join(n.Inputs[0], n.Outputs[0])
			}
		} else if keepsChannels(n) {
			for _, x := range n.Inputs {
				readOf(x).add(readOf(n.Outputs[0]))
				tied.join(x, n.Outputs[0])
			}
		} else {
			readAll(slices.Concat(n.Inputs, n.Outputs))
		}
	}

	for t, set := range read {
		read[tied.leader(t)].add(set)
	}
	kept := map[*graph.Tensor]channelSet{}
	for t := range read {
		set := read[tied.leader(t)]
		set[0] = set[0] || !slices.Contains(set, true) // a tensor cannot be empty
		if slices.Contains(set, false) {
			kept[t] = set
		}
	}
	return kept
}

func (s channelSet) add(other channelSet) {
	for c, in := range other {
		s[c] = s[c] || in
	}
}

// groups is a disjoint-set forest of tensors. A tensor with no entry leads its group.
type groups map[*graph.Tensor]*graph.Tensor

func (g groups) leader(t *graph.Tensor) *graph.Tensor {
	if g[t] == nil {
		return t
	}
	g[t] = g.leader(g[t])
	return g[t]
}

func (g groups) join(a, b *graph.Tensor) {
	if a, b = g.leader(a), g.leader(b); a != b {
		g[a] = b
	}
}

// markRead adds to in the input channels on which the output channels in out depend.
func (f *filter) markRead(in, out channelSet) {
	for o, read := range out {
		if read {
			f.each(o, func(c int, weight *byte) { in[c] = in[c] || *weight != 0 })
		}
	}
}

// narrow cuts the layer's constants down to the channels kept. A nil set keeps all.
func (f *filter) narrow(in, out channelSet) {
	n := f.node
	weights := slice(n.Inputs[1], len(n.Inputs[1].Shape)-1, in)
	if !f.depthwise {
		weights = slice(weights, 0, out)
	}
	n.Inputs = []*graph.Tensor{n.Inputs[0], weights, slice(n.Inputs[2], 0, out)}
	setRescale(n, pick(f.rescale, 1, out))
}

// slice returns a constant with only some indices of one axis.
func slice(t *graph.Tensor, axis int, keep channelSet) *graph.Tensor {
	if keep == nil {
		return t
	}
	part := *t
	part.Shape = narrowed(t.Shape, axis, keep)
	part.Data = pick(t.Data, t.Shape[axis+1:].Count()*t.Type.Size(), keep)
	if q := t.Quant; q != nil && q.Axis == axis && len(q.Scales) > 1 {
		part.Quant = &graph.Quant{Scales: pick(q.Scales, 1, keep), ZeroPoints: pick(q.ZeroPoints, 1, keep), Axis: axis}
	}
	return &part
}

func narrowed(shape tensor.Shape, axis int, keep channelSet) tensor.Shape {
	shape = slices.Clone(shape)
	shape[axis] = len(pick(keep, 1, keep))
	return shape
}

// pick splits a list into runs of one length, which belong to each channel in turn, and returns those of the kept ones.
func pick[T any](list []T, run int, keep channelSet) []T {
	if keep == nil {
		return list
	}
	var kept []T
	for i := range len(list) / run {
		if keep[i%len(keep)] {
			kept = append(kept, list[i*run:(i+1)*run]...)
		}
	}
	return kept
}
