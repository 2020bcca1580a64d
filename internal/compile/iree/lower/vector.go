package lower

import "fmt"

// This file writes operations on vectors, for the kernels of a host.

const i16 mlirType = "i16"

// pairIntrinsics names that instruction, by the lanes of its result.
var pairIntrinsics = map[int]string{4: "llvm.x86.sse2.pmadd.wd", 8: "llvm.x86.avx2.pmadd.wd", 16: "llvm.x86.avx512.pmaddw.d.512"}

func (b *builder) vector(lanes int, element mlirType) value {
	v := b.scalar(mlirType(fmt.Sprintf("vector<%dx%s>", lanes, element)))
	v.shape, v.element = []int{lanes}, element
	return v
}

func (v value) lanes() int { return v.shape[0] }

// lanewise is apply for vectors.
func (b *builder) lanewise(op string, operands ...value) value {
	x := operands[0]
	return b.define(b.like(x), "%s %s : %s", op, names(operands), x.kind)
}

// recast converts each lane.
func (b *builder) recast(op string, x value, element mlirType) value {
	if x.element == element {
		return x
	}
	result := b.vector(x.lanes(), element)
	return b.define(result, "%s %s : %s to %s", op, x, x.kind, result.kind)
}

func (b *builder) broadcast(x value, lanes int) value {
	result := b.vector(lanes, x.kind)
	return b.define(result, "vector.broadcast %s : %s to %s", x, x.kind, result.kind)
}

// splat is a constant of x's type.
func (b *builder) splat(x value, bits int64) value {
	return b.broadcast(b.constant(x.element, bits), x.lanes())
}

// choose gives yes in the lanes where x is less than y, and no in the others.
func (b *builder) choose(x, y, yes, no value) value {
	op, predicate := "arith.cmpi", "slt"
	if x.element == f32 {
		op, predicate = "arith.cmpf", "olt"
	}
	less := b.define(b.vector(x.lanes(), i1), "%s %s, %s, %s : %s", op, predicate, x, y, x.kind)
	return b.define(b.like(no), "arith.select %s, %s, %s : %s, %s", less, yes, no, less.kind, no.kind)
}

func (b *builder) load(memory, at value, lanes int) value {
	result := b.vector(lanes, memory.element)
	return b.define(result, "vector.load %s[%s] : %s, %s", memory, at, memory.kind, result.kind)
}

// store writes the first so many lanes of x.
func (b *builder) store(x value, lanes int, memory, at value) {
	if lanes < x.lanes() {
		part := b.vector(lanes, x.element)
		x = b.define(part, "vector.shuffle %s, %s [%s] : %s, %s", x, x, join(upTo(lanes), decimal), x.kind, x.kind)
	}
	b.line("vector.store %s, %s[%s] : %s, %s", x, memory, at, memory.kind, x.kind)
}

// loadRepeated fills a vector with copies of one element, or of a pair of them.
func (b *builder) loadRepeated(memory, at value, count, lanes int) value {
	if count == 1 {
		return b.broadcast(b.define(b.scalar(memory.element), "memref.load %s[%s] : %s", memory, at, memory.kind), lanes)
	}
	pair := b.load(memory, at, 2)
	words := b.broadcast(b.define(b.scalar(i32), "llvm.bitcast %s : %s to i32", pair, pair.kind), lanes)
	result := b.vector(2*lanes, i16)
	return b.define(result, "llvm.bitcast %s : %s to %s", words, words.kind, result.kind)
}

// multiplyAdd adds products to sum. Factors with twice its lanes add two to each.
func (b *builder) multiplyAdd(sum, x, w value) value {
	switch {
	case sum.element == f32:
		return b.lanewise("vector.fma", x, w, sum)
	case x.lanes() == sum.lanes():
		return b.lanewise("arith.addi", sum, b.lanewise("arith.muli", b.recast("arith.extsi", x, i32), b.recast("arith.extsi", w, i32)))
	}
	w = b.recast("arith.extsi", w, i16)
	products := b.define(b.like(sum), "llvm.call_intrinsic %q(%s, %s) : (%s, %s) -> %s",
		pairIntrinsics[sum.lanes()], x, w, x.kind, w.kind, sum.kind)
	return b.lanewise("arith.addi", sum, products)
}

// rescale is graph.Multiplier.Apply after its left shift.
func (b *builder) rescale(x, multiplier, right value) value {
	product := b.lanewise("arith.muli", b.recast("arith.extsi", x, i64), b.recast("arith.extsi", multiplier, i64))
	product = b.lanewise("arith.addi", product, b.splat(product, 1<<30))
	high := b.recast("arith.trunci", b.lanewise("arith.shrui", product, b.splat(product, 31)), i32)

	// Comparing the remainder cannot overflow, as adding a half could.
	one := b.splat(x, 1)
	mask := b.lanewise("arith.subi", b.lanewise("arith.shli", one, right), one)
	half := b.lanewise("arith.addi", b.lanewise("arith.shrui", mask, one), b.lanewise("arith.shrui", high, b.splat(x, 31)))
	floor := b.lanewise("arith.shrsi", high, right)
	return b.choose(half, b.lanewise("arith.andi", high, mask), b.lanewise("arith.addi", floor, one), floor)
}

func (b *builder) index(n int) value { return b.constant(index, int64(n)) }

// offset is base + i*stride.
func (b *builder) offset(base, i value, stride int) value {
	return b.apply("arith.addi", base, b.apply("arith.muli", i, b.index(stride)))
}

func (b *builder) plus(base value, n int) value { return b.apply("arith.addi", base, b.index(n)) }

// repeat is loop from 0 to count.
func (b *builder) repeat(count int, initial []value, body func(i value, running []value) []value) []value {
	return b.loop(b.index(0), b.index(count), 1, initial, body)
}

func (b *builder) each(count int, body func(i value)) {
	b.repeat(count, nil, func(i value, _ []value) []value { body(i); return nil })
}

// blocks covers count elements with blocks of a size, and a smaller last one if need be.
func (b *builder) blocks(count, size int, body func(start value, size int)) {
	if count >= size {
		b.each(count/size, func(i value) { body(b.apply("arith.muli", i, b.index(size)), size) })
	}
	if rest := count % size; rest > 0 {
		body(b.index(count-rest), rest)
	}
}
