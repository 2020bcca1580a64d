package iree

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
)

// drawPlan makes dispatches that each write a new buffer from some earlier ones, which may also give its counts.
func drawPlan(random *rand.Rand) *plan.Plan {
	p := &plan.Plan{}
	whole := func(i int) plan.Range { return plan.Range{Buffer: i, Size: p.Buffers[i].Size} }
	fresh := func() plan.Range {
		p.Buffers = append(p.Buffers, plan.Buffer{Size: random.IntN(1 << random.IntN(16))})
		return whole(len(p.Buffers) - 1)
	}
	earlier := func() plan.Range { return whole(max(len(p.Buffers)-1-random.IntN(1<<random.IntN(6)), 0)) }
	for range 1 + random.IntN(3) {
		p.Inputs = append(p.Inputs, plan.Value{Range: fresh()})
	}
	for range random.IntN(100) {
		p.Commands = append(p.Commands, &plan.Dispatch{Counts: new(earlier()), Bindings: []plan.Range{earlier(), earlier(), fresh()}})
	}
	for range 1 + random.IntN(3) {
		p.Outputs = append(p.Outputs, plan.Value{Range: earlier()})
	}
	return p
}

// Each write stamps its bytes with its buffer's number, and each read must still find that.
func TestLayoutOverwritesNothingThatIsNeeded(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		p := drawPlan(random)
		before := plan.Plan{Inputs: slices.Clone(p.Inputs), Outputs: slices.Clone(p.Outputs), Commands: slices.Clone(p.Commands)}
		r := layOut(p)
		arena := make([]byte, r.arenaSize)
		bytes := func(at plan.Range) []byte {
			if at.Buffer != 0 {
				at.Offset += r.spares[slices.IndexFunc(r.outputs, func(v plan.Value) bool { return v.Range.Buffer == at.Buffer })]
			}
			require.Zero(t, at.Offset%hal.Alignment)
			return arena[at.Offset:][:at.Size]
		}
		stamp := func(was plan.Range) []byte { return slices.Repeat([]byte{byte(was.Buffer + 1)}, was.Size) }
		read := func(was, is plan.Range) { require.True(t, slices.Equal(stamp(was), bytes(is))) }
		for i, input := range r.inputs {
			clear(arena[input.Range.Offset-inputMargin:][:input.Range.Size+2*inputMargin])
			copy(bytes(input.Range), stamp(before.Inputs[i].Range))
		}
		for i := range p.Commands {
			was, is := before.Commands[i].(*plan.Dispatch), p.Commands[i].(*plan.Dispatch)
			copy(bytes(is.Bindings[2]), stamp(was.Bindings[2]))
			read(was.Bindings[0], is.Bindings[0])
			read(was.Bindings[1], is.Bindings[1])
			read(*was.Counts, *is.Counts)
		}
		for i, output := range r.outputs {
			read(before.Outputs[i].Range, output.Range)
		}
	}
}

func TestChainOfUnlikeSizesNeedsItsLargestPair(t *testing.T) {
	const links, unit = 5000, 1 << 10
	blocks := make([]block, links)
	for i := range blocks {
		blocks[i] = block{size: (links - i) * unit, first: i, last: i + 1, offset: -1}
	}
	top, ok := pack(blocks)
	require.True(t, ok)
	assert.Equal(t, (2*links-1)*unit, top)

	_, ok = pack(slices.Repeat([]block{{size: unit, last: 1, offset: -1}}, links))
	assert.False(t, ok, "so many at once are left to the interpreter")
}
