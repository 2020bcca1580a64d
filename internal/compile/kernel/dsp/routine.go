package dsp

import (
	"encoding/binary"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/kernel"
	"github.com/ireego/ireego/internal/compile/kernel/asm"
)

// The registers in which a routine with one input gets its arguments.
const (
	argInput   = asm.R0
	argOutput  = asm.R1
	argData    = asm.R2
	argScratch = asm.R3
)

// maxOffset is the furthest that a load or a store reaches from its base.
const maxOffset = 4095

// routine is a kernel being written. It may use every register, and keeps the rest of its state in stack slots.
type routine struct {
	asm.Program
	slots int
	cold  []func()
}

// write makes a whole routine of a body, which it runs twice: the first time counts its slots.
func write(body func(*routine)) kernel.Routine {
	var draft, r routine
	body(&draft)
	saved := asm.Span(asm.R4, asm.R11)
	r.Op("push", append(saved, asm.LR))
	r.AddConst(asm.SP, asm.SP, -4*draft.slots)
	body(&r)
	r.AddConst(asm.SP, asm.SP, 4*draft.slots)
	r.Op("pop", append(saved, asm.PC))
	for _, code := range r.cold {
		code()
	}
	return r.Routine()
}

// slot reserves a word of stack.
func (r *routine) slot() asm.Mem {
	r.slots++
	return asm.SP.At(4 * (r.slots - 1))
}

// keep stores a register in a new slot.
func (r *routine) keep(value asm.Reg) asm.Mem {
	slot := r.slot()
	r.Op("str", value, slot)
	return slot
}

// bump adds to a slot.
func (r *routine) bump(slot asm.Mem, amount int, temp asm.Reg) {
	if amount != 0 {
		r.Op("ldr", temp, slot)
		r.AddConst(temp, temp, amount)
		r.Op("str", temp, slot)
	}
}

// aside writes code that seldom runs after the routine's end, out of the hot path's way. It must end in a branch.
func (r *routine) aside(name string, code func()) asm.Label {
	label := r.Label(name)
	r.cold = append(r.cold, func() {
		r.Mark(label)
		code()
	})
	return label
}

// loop runs body count times. Its counter is on the stack, so it needs temp only between one pass and the next.
func (r *routine) loop(count int, name string, temp asm.Reg, body func()) {
	if count <= 1 {
		r.Repeat(temp, count, name, body)
		return
	}
	r.Const(temp, count)
	top := r.Here(name)
	counter := r.keep(temp)
	body()
	r.Op("ldr", temp, counter)
	r.Op("subs", temp, asm.Imm(1))
	r.Branch(asm.NE, top)
}

// loopThenOnceMore runs body count times, then stepBack, then body again, with one copy of its code.
func (r *routine) loopThenOnceMore(count int, name string, temp asm.Reg, body, stepBack func()) {
	r.Const(temp, count)
	top := r.Here(name)
	counter := r.keep(temp)
	body()
	r.Op("ldr", temp, counter)
	r.Op("subs", temp, asm.Imm(1))
	r.Branch(asm.GT, top)
	r.Branch(asm.EQ, r.aside("step_back", func() {
		stepBack()
		r.Const(temp, 0)
		r.Branch(asm.Always, top)
	}))
}

// compare sets the flags from a register and any constant.
func (r *routine) compare(reg asm.Reg, value int, temp asm.Reg) {
	if asm.Encodable(uint32(value)) {
		r.Op("cmp", reg, asm.Imm(value))
		return
	}
	r.Const(temp, value)
	r.Op("cmp", reg, temp)
}

// cursor is a pointer register that has moved a known distance from a base. Its methods take offsets from that base.
type cursor struct {
	r     *routine
	reg   asm.Reg
	moved int
}

func (r *routine) cursor(reg asm.Reg) *cursor { return &cursor{r: r, reg: reg} }

// at addresses an offset, first moving the register if that is out of its reach.
func (c *cursor) at(offset int) asm.Mem {
	if offset < c.moved || offset-c.moved > maxOffset {
		c.moveTo(offset)
	}
	return c.reg.At(offset - c.moved)
}

func (c *cursor) moveTo(offset int) {
	c.r.AddConst(c.reg, c.reg, offset-c.moved)
	c.moved = offset
}

// stride is how far a cursor moves in each pass of a loop.
type stride struct {
	*cursor
	bytes int
}

// sweep writes a loop whose body addresses the first pass, and leaves the cursors knowing where the last one ends.
// The repeat function writes the loop itself.
func sweep(count int, repeat func(body func()), body func(), strides ...stride) {
	if count <= 1 {
		repeat(body)
		return
	}
	starts := make([]int, len(strides))
	for i, s := range strides {
		starts[i] = s.moved
	}
	repeat(func() {
		body()
		for i, s := range strides {
			s.moveTo(starts[i] + s.bytes)
		}
	})
	for i, s := range strides {
		s.moved = starts[i] + count*s.bytes
	}
}

// sweep is a loop over cursors that counts in a register.
func (r *routine) sweep(counter asm.Reg, count int, name string, body func(), strides ...stride) {
	sweep(count, func(pass func()) { r.Repeat(counter, count, name, pass) }, body, strides...)
}

// sized gives the load or store that moves 1, 2 or 4 bytes.
func sized(mnemonic string, size int) string {
	return mnemonic + [...]string{1: "b", 2: "h", 4: ""}[size]
}

// loadValue and extend name the instructions that widen a tensor's stored bytes, which are unsigned if it is flipped.
func loadValue(t *graph.Tensor) string {
	if t.Flipped {
		return "ldrb"
	}
	return "ldrsb"
}

func extend(t *graph.Tensor, mnemonic string) string {
	if t.Flipped {
		return "u" + mnemonic
	}
	return "s" + mnemonic
}

// stored is what those instructions give for a value.
func stored(t *graph.Tensor, value int) int {
	if t.Flipped {
		return value + 128
	}
	return value
}

// fourOf fills a word with a byte.
func fourOf(value int) uint32 { return uint32(uint8(value)) * 0x01010101 }

// data is a kernel's constants.
type data []byte

func (d *data) words(values ...int32) {
	for _, v := range values {
		*d = binary.LittleEndian.AppendUint32(*d, uint32(v))
	}
}

func (d *data) halves(low, high int) { d.words(int32(high<<16 | low&0xffff)) }
