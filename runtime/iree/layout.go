package iree

import (
	"cmp"
	"slices"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
)

// A buffer lives from the first command that names it to the last, and those that never live together share memory.
// The largest is placed first, and each goes as low as it fits among those that it meets:
//
//	a  ####....    a: 0
//	b  ..####..    b: above a
//	c  ....####    c: 0 again
//
// The bytecode does not say which ranges a command writes, so one command's buffers always meet.

const (
	// From this size, writing straight into the caller's output beats copying to it.
	directThreshold = 8 << 10
	// The zero bytes on each side of an input. Some of IREE's code, such as that for ONNX's GridSample, reads outside
	// its input, and would otherwise mix whatever lies there into its result. The arena has as many spare at each end.
	inputMargin = 256
	// The most pairs of buffers that may live together. Packing takes time and memory for each.
	maxMeetings = 1 << 20
)

// block is the room of one buffer in the arena.
type block struct {
	size, first, last int // the last two count commands
	offset            int // -1 until it is placed
	meets             []int32
}

// layOut moves p's ranges to where the recording has them. It returns nil if they are too large or too tangled.
func layOut(p *plan.Plan) *recording {
	r := &recording{inputs: p.Inputs, outputs: p.Outputs, buffers: [][]byte{nil}}
	// A call that meets another value than it expects starts again, so by then it must not have written to an output,
	// which may be an input too.
	expects := slices.ContainsFunc(p.Commands, func(c plan.Command) bool { _, is := c.(*plan.Expect); return is })
	places, blocks := make([]plan.Range, len(p.Buffers)), lifetimes(p)
	for i, buffer := range p.Buffers {
		switch {
		case buffer.Size > hal.MaxAllocation:
			return nil
		case !buffer.Writable() || !expects && standsAlone(p, i):
			places[i].Buffer, r.buffers = len(r.buffers), append(r.buffers, buffer.Data)
		case i < len(p.Inputs):
			places[i].Offset, blocks[i].size = inputMargin, aligned(buffer.Size)+2*inputMargin
		default:
			blocks[i].size = aligned(buffer.Size)
		}
	}
	top, ok := pack(blocks)
	if !ok {
		return nil
	}
	for i, b := range blocks {
		if places[i].Buffer == 0 {
			places[i].Offset += inputMargin + max(b.offset, 0)
		}
	}
	move := func(from plan.Range) plan.Range {
		return plan.Range{Buffer: places[from.Buffer].Buffer, Offset: places[from.Buffer].Offset + from.Offset, Size: from.Size}
	}
	for i, command := range p.Commands {
		p.Commands[i] = plan.Moved(command, move)
	}
	for _, values := range [][]plan.Value{r.inputs, r.outputs} {
		for i := range values {
			values[i].Range = move(values[i].Range)
		}
	}
	r.arenaSize, r.spares = top+2*inputMargin, make([]int, len(r.outputs))
	for i, output := range r.outputs {
		if buffer := output.Range.Buffer; buffer != 0 && r.buffers[buffer] == nil {
			r.spares[i] = r.arenaSize - inputMargin
			r.arenaSize += aligned(output.Range.Size)
		}
	}
	if r.arenaSize > hal.MaxAllocation {
		return nil
	}
	return r
}

func aligned(size int) int { return (size + hal.Alignment - 1) &^ (hal.Alignment - 1) }

// standsAlone reports whether a buffer is exactly one large output, and no other input or output.
func standsAlone(p *plan.Plan, buffer int) bool {
	size := p.Buffers[buffer].Size
	if size < directThreshold || buffer < len(p.Inputs) {
		return false
	}
	users := slices.DeleteFunc(slices.Clone(p.Outputs), func(v plan.Value) bool { return v.Range.Buffer != buffer })
	return len(users) == 1 && users[0].Range.Size == size
}

// lifetimes returns a block of no size for each buffer.
func lifetimes(p *plan.Plan) []block {
	blocks := slices.Repeat([]block{{first: len(p.Commands), last: -1, offset: -1}}, len(p.Buffers))
	use := func(r plan.Range, at int) {
		b := &blocks[r.Buffer]
		b.first, b.last = min(b.first, at), max(b.last, at)
	}
	for _, input := range p.Inputs {
		use(input.Range, -1)
	}
	for at, command := range p.Commands {
		for _, r := range command.Ranges() {
			use(r, at)
		}
		if d, ok := command.(*plan.Dispatch); ok && d.Counts != nil {
			use(*d.Counts, at)
		}
	}
	for _, output := range p.Outputs {
		use(output.Range, len(p.Commands))
	}
	return blocks
}

// pack gives an offset to each block that has a size, and returns where the highest ends.
func pack(blocks []block) (top int, ok bool) {
	var order, live []int32
	for i, b := range blocks {
		if b.size > 0 {
			order = append(order, int32(i))
		}
	}
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(blocks[i].first, blocks[j].first) })
	meetings := 0
	for _, i := range order {
		live = slices.DeleteFunc(live, func(j int32) bool { return blocks[j].last < blocks[i].first })
		if meetings += len(live); meetings > maxMeetings {
			return 0, false
		}
		for _, j := range live {
			blocks[j].meets = append(blocks[j].meets, i)
		}
		blocks[i].meets, live = slices.Clone(live), append(live, i)
	}
	slices.SortStableFunc(order, func(i, j int32) int { return cmp.Compare(blocks[j].size, blocks[i].size) })
	for _, i := range order {
		b, offset := &blocks[i], 0
		placed := slices.DeleteFunc(b.meets, func(j int32) bool { return blocks[j].offset < 0 })
		slices.SortFunc(placed, func(j, k int32) int { return cmp.Compare(blocks[j].offset, blocks[k].offset) })
		for _, j := range placed {
			if offset+b.size <= blocks[j].offset {
				break
			}
			offset = max(offset, blocks[j].offset+blocks[j].size)
		}
		b.offset, top = offset, max(top, offset+b.size)
	}
	return top, true
}
