package simd

import (
	"fmt"
	"math/bits"

	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

type value = mlir.Value

// code is a kernel's body while it is written. It adds loops and addresses to the builder.
type code struct {
	*mlir.Builder
	unit Unit
}

// place is an address: so many elements into some memory, of which the last part is known.
type place struct {
	memory, at value
	offset     int
}

func (p place) plus(n int) place {
	p.offset += n
	return p
}

func (c code) start(memory value) place { return place{memory: memory, at: c.index(0)} }

// stride moves a place by i times so many elements.
func (c code) stride(p place, i value, elements int) place {
	p.at = c.add(p.at, c.times(i, elements))
	return p
}

func (c code) address(p place) value {
	if p.offset == 0 {
		return p.at
	}
	return c.add(p.at, c.index(p.offset))
}

func (c code) load(p place, lanes int) value { return c.Load(p.memory, c.address(p), lanes) }
func (c code) store(x value, p place)        { c.Store(x, p.memory, c.address(p)) }

// prefetch asks for a line of the cache. The place need not be a valid one.
func (c code) prefetch(p place) {
	c.Line("memref.prefetch %s[%s], read, locality<2>, data : %s", p.memory, c.address(p), p.memory.Type)
}

// stack is memory that lasts as long as a workgroup. It must be called outside any loop.
func (c code) stack(count int, element mlir.Type) place {
	memory := c.Scalar(mlir.Type(fmt.Sprintf("memref<%dx%s>", count, element)))
	memory.Element = element
	return c.start(c.Define(memory, "\"memref.alloca\"() <{alignment = 64 : i64, operandSegmentSizes = array<i32: 0, 0>}> : () -> %s", memory.Type))
}

// part is count lanes of x, from the first given.
func (c code) part(x value, first, count int) value {
	if count == x.Lanes() {
		return x
	}
	return c.Shuffle(x, x, count, func(i int) int { return first + i })
}

func (c code) join(x, y value) value {
	return c.Shuffle(x, y, 2*x.Lanes(), func(i int) int { return i })
}

// zip takes a lane of x and of y in turn.
func (c code) zip(x, y value) value {
	return c.Shuffle(x, y, 2*x.Lanes(), func(i int) int { return i/2 + i%2*x.Lanes() })
}

func (c code) zeros(lanes int, element mlir.Type) value {
	return c.Broadcast(c.Constant(element, 0), lanes)
}

func (c code) index(n int) value           { return c.Constant(mlir.Index, int64(n)) }
func (c code) add(x, y value) value        { return c.Apply("arith.addi", x, y) }
func (c code) times(x value, n int) value  { return c.Apply("arith.muli", x, c.index(n)) }
func (c code) atMost(x value, n int) value { return c.Apply("arith.minui", x, c.index(n)) }

// below compares without a sign, so a negative place is not below any size.
func (c code) below(x value, n int) value { return c.Compare("arith.cmpi", "ult", x, c.index(n)) }

func (c code) divide(x value, n int) (quotient, remainder value) {
	return c.Apply("arith.divui", x, c.index(n)), c.Apply("arith.remui", x, c.index(n))
}

// workgroup is this one's number, of so many.
func (c code) workgroup(count int) value {
	if count == 1 {
		return c.index(0)
	}
	return c.Workgroup()
}

// share is one of some nearly equal parts of the numbers below count.
func (c code) share(count int, part value, parts int) (from, to value) {
	bound := func(part value) value { return c.Apply("arith.divui", c.times(part, count), c.index(parts)) }
	return bound(part), bound(c.add(part, c.index(1)))
}

func (c code) between(from, to value, body func(i value)) {
	c.Loop(from, to, 1, nil, func(i value, _ []value) []value { body(i); return nil })
}

func (c code) each(count int, body func(i value)) { c.between(c.index(0), c.index(count), body) }

// fold is each with values that it carries.
func (c code) fold(count int, initial []value, body func(i value, running []value) []value) []value {
	return c.Loop(c.index(0), c.index(count), 1, initial, body)
}

// blocks divides count elements into blocks of a size, and visits those of a range. The last may be smaller.
func (c code) blocks(count, size int, from, to value, body func(first value, size int)) {
	whole := count / size
	if whole > 0 {
		c.between(from, c.atMost(to, whole), func(i value) { body(c.times(i, size), size) })
	}
	if count%size > 0 {
		c.between(c.Apply("arith.maxui", from, c.index(whole)), to, func(value) { body(c.index(whole*size), count%size) })
	}
}

func (c code) allBlocks(count, size int, body func(first value, size int)) {
	c.blocks(count, size, c.index(0), c.index(ceilDiv(count, size)), body)
}

// cover visits count elements with vectors of up to so many lanes. The last overlaps the one before it.
func (c code) cover(count, lanes int, body func(first value, lanes int)) {
	if count == 0 {
		return
	}
	lanes = min(lanes, 1<<(bits.Len(uint(count))-1))
	c.each(count/lanes, func(i value) { body(c.times(i, lanes), lanes) })
	if count%lanes > 0 {
		body(c.index(count-lanes), lanes)
	}
}
