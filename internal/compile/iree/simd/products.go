package simd

import (
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/compile/iree/mlir"
)

// products is a way to multiply a tile's inputs by its weights. Where a list has a value for each pixel and each
// vector of channels, the pixels go slowest.
type products interface {
	// cost gives the registers that a tile needs, and the cycles of a step, on a core that does two of most things at once.
	cost(pixels, vectors int) (registers int, cycles float64)
	// span is the most steps that one call of step takes.
	span() int

	// begin returns the running sums, in a form of its own, given where each vector's start.
	begin(c code, starts []value, pixels int) []value
	step(c code, sums []value, pixels, weights []place, steps int) []value
	end(c code, sums []value, pixels int) []value
}

// x86 names an intrinsic that SSE2, AVX2 and AVX-512 each call otherwise, by the lanes of 32 bits.
func x86(lanes int, sse2, avx2, avx512 string) string {
	return map[int]string{4: "x86.sse2." + sse2, 8: "x86.avx2." + avx2, 16: "x86.avx512." + avx512 + ".512"}[lanes]
}

// multiplyPairs multiplies 16-bit values and adds neighbouring products.
func multiplyPairs(c code, sum, x, w value) value {
	if c.unit.Dot == VNNI {
		return c.Intrinsic(sum, fmt.Sprint("x86.avx512.vpdpwssd.", 32*sum.Lanes()), sum, x, w)
	}
	return c.add(sum, c.Intrinsic(sum, x86(sum.Lanes(), "pmadd.wd", "pmadd.wd", "pmaddw.d"), x, w))
}

// repeated fills so many lanes of 32 bits with copies of some elements.
func (c code) repeated(p place, count, lanes int) value {
	if count == 1 {
		return c.Broadcast(c.load(p, 0), lanes)
	}
	x := c.load(p, count)
	size := count * x.Element.Size()
	word := c.Define(c.Scalar(mlir.Type(fmt.Sprint("i", 8*size))), "llvm.bitcast %s : %s to i%d", x, x.Type, 8*size)
	return c.Bitcast(c.Broadcast(word, 4*lanes/size), x.Element)
}

// lanewise keeps a channel's sum in a lane, and in a step multiplies 32 bits of inputs by 32 bits of weights for each.
type lanewise struct {
	depthwise bool // each lane has inputs of its own
}

func (l lanewise) cost(pixels, vectors int) (int, float64) {
	sums := pixels * vectors
	registers, loads := sums+vectors+1, pixels+vectors
	if l.depthwise {
		registers, loads = registers+1, sums+vectors
	}
	if pixels == 1 {
		registers = sums + 2
	}
	return registers, max(float64(max(sums, loads))/2, 4)
}

func (lanewise) span() int                                   { return 1 }
func (lanewise) begin(_ code, starts []value, n int) []value { return slices.Repeat(starts, n) }
func (lanewise) end(_ code, sums []value, _ int) []value     { return sums }

func (l lanewise) step(c code, sums []value, pixels, weights []place, _ int) (next []value) {
	lanes, count := sums[0].Lanes(), 4/weights[0].memory.Element.Size()
	factors := make([]value, len(weights))
	for v, w := range weights {
		factors[v] = c.load(w, lanes*count)
	}
	for _, pixel := range pixels {
		var x value
		for v, w := range factors {
			if l.depthwise {
				x = c.load(pixel.plus(v*lanes*count), lanes*count)
			} else if v == 0 {
				x = c.repeated(pixel, count, lanes)
			}
			next = append(next, multiplyAdd(c, sums[len(next)], x, w))
		}
	}
	return next
}

func multiplyAdd(c code, sum, x, w value) value {
	switch {
	case w.Element == mlir.F32:
		return c.Apply("vector.fma", x, w, sum)
	case w.Element == mlir.I32:
		return c.add(sum, c.Apply("arith.muli", x, w))
	case w.Element == mlir.I16:
		return multiplyPairs(c, sum, x, w)
	case c.unit.Dot == VNNI: // LLVM takes this name for AVX-VNNI too
		return c.Intrinsic(sum, fmt.Sprint("x86.avx512.vpdpbusd.", 32*sum.Lanes()), sum, x, w)
	case c.unit.Dot == "":
		// AVX2 multiplies bytes with no sign by bytes with one, into pairs that saturate. With x's sign moved to w, none can.
		pairs := c.Intrinsic(c.Vector(16, mlir.I16), "x86.avx2.pmadd.ub.sw", c.Apply("math.absi", x), c.Intrinsic(w, "x86.avx2.psign.b", w, x))
		return multiplyPairs(c, sum, pairs, c.Splat(pairs, 1))
	}
	return c.Intrinsic(sum, "aarch64.neon.sdot", sum, w, x)
}

// halves is for a processor that can only add products in pairs. A step has four weights for each channel, so a channel's
// sum lies in two lanes until the end, and a vector of channels takes two registers.
type halves struct{}

func (halves) cost(pixels, vectors int) (int, float64) {
	sums := 2 * pixels * vectors
	return sums + min(pixels, 2*vectors) + 2, float64(2*sums+2*vectors) / 3
}

func (halves) span() int { return 1 }

func (halves) begin(c code, starts []value, pixels int) (sums []value) {
	for _, start := range starts {
		both, lanes := c.zip(start, c.Splat(start, 0)), start.Lanes()
		sums = append(sums, c.part(both, 0, lanes), c.part(both, lanes, lanes))
	}
	return slices.Repeat(sums, pixels)
}

func (halves) step(c code, sums []value, pixels, weights []place, _ int) []value {
	sums, lanes := slices.Clone(sums), sums[0].Lanes()
	factors, inputs := make([]value, 2*len(weights)), make([]value, len(pixels))
	multiply := func(p, h int) {
		if factors[h].Name == "" {
			factors[h] = c.Cast("arith.extsi", c.load(weights[h/2].plus(h%2*2*lanes), 2*lanes), mlir.I16)
		}
		if inputs[p].Name == "" {
			inputs[p] = c.Cast("arith.extsi", c.repeated(pixels[p], 4, lanes*pixels[p].memory.Element.Size()/2), mlir.I16)
		}
		sum := &sums[p*len(factors)+h]
		switch x, w := inputs[p], factors[h]; {
		case c.unit.Pairs:
			*sum = multiplyPairs(c, *sum, x, w)
		case weights[0].memory.Element == mlir.I8 && pixels[0].memory.Element == mlir.I8: // no product of two bytes overflows 16 bits
			*sum = c.add(*sum, c.Intrinsic(*sum, "aarch64.neon.saddlp", c.Apply("arith.muli", x, w)))
		default:
			all := c.Apply("arith.muli", c.Cast("arith.extsi", x, mlir.I32), c.Cast("arith.extsi", w, mlir.I32))
			*sum = c.add(*sum, addNeighbours(c, c.part(all, 0, lanes), c.part(all, lanes, lanes)))
		}
	}
	// Whichever are fewer stay in registers while the others pass.
	for i := range sums {
		if len(pixels) < len(factors) {
			multiply(i%len(pixels), i/len(pixels))
		} else {
			multiply(i/len(factors), i%len(factors))
		}
	}
	return sums
}

func (halves) end(c code, sums []value, _ int) (whole []value) {
	for pair := range slices.Chunk(sums, 2) {
		whole = append(whole, addNeighbours(c, pair[0], pair[1]))
	}
	return whole
}

func addNeighbours(c code, x, y value) value {
	every := func(first int) value { return c.Shuffle(x, y, x.Lanes(), func(i int) int { return 2*i + first }) }
	return c.add(every(0), every(1))
}

// squares is for I8MM, whose register holds the sums of two pixels by two channels, and takes two steps at a time.
// A last pixel that has no partner is paired with itself.
type squares struct {
	stride int // of the weights, from a step to the next
}

func (squares) cost(pixels, vectors int) (int, float64) {
	pairs := ceilDiv(pixels, 2)
	return 2*pairs*vectors + pairs + 4, max(float64(2*pairs*vectors+2*vectors+pairs)/4, 2)
}

func (squares) span() int { return 2 }

func (squares) begin(c code, starts []value, pixels int) (sums []value) {
	for _, start := range starts {
		for half := range 2 {
			sums = append(sums, c.Shuffle(start, start, 4, func(i int) int { return 2*half + i%2 }))
		}
	}
	return slices.Repeat(sums, ceilDiv(pixels, 2))
}

func (s squares) step(c code, sums []value, pixels, weights []place, steps int) []value {
	sums = slices.Clone(sums)
	var inputs []value
	for pair := range slices.Chunk(pixels, 2) {
		x, y := c.load(pair[0], 4*steps), c.load(pair[len(pair)-1], 4*steps)
		inputs = append(inputs, c.Shuffle(x, y, 16, func(i int) int { return i/8*4*steps + i%(4*steps) }))
	}
	for v, w := range weights {
		first, second := c.Bitcast(c.load(w, 16), mlir.I32), c.zeros(4, mlir.I32)
		if steps == 2 {
			second = c.Bitcast(c.load(w.plus(s.stride), 16), mlir.I32)
		}
		for half := range 2 {
			factor := c.Bitcast(c.part(c.zip(first, second), 4*half, 4), mlir.I8)
			for p, x := range inputs {
				sum := &sums[2*(p*len(weights)+v)+half]
				*sum = c.Intrinsic(*sum, "aarch64.neon.smmla", *sum, x, factor)
			}
		}
	}
	return sums
}

func (squares) end(c code, sums []value, pixels int) (whole []value) {
	vectors := len(sums) / 2 / ceilDiv(pixels, 2)
	for p := range pixels {
		for v := range vectors {
			both := sums[2*(p/2*vectors+v):]
			whole = append(whole, c.Shuffle(both[0], both[1], 4, func(i int) int { return i/2*4 + p%2*2 + i%2 }))
		}
	}
	return whole
}
