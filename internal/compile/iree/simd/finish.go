package simd

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/ireego/ireego/internal/compile/backend/requant"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// finisher turns a layer's sums into its output, with a table that has a column for each of the packed channels.
type finisher struct {
	*filter
	packing  Packing
	encoding encoding
	short    []requant.Constants // nil if a channel needs all the steps of the reference
	reals    []requant.Real      // nil unless all channels have that form, and it is the processor's fastest
	others   []value             // the memories of the tail's
}

// result is a vector of sums, with its columns of the table, and where so many of its lanes go.
type result struct {
	sum        value
	table, out place
	count      int
}

// The table's rows. Floats have only the first, which is their bias.
const (
	startRow = iota // an integer sum's first value
	multiplierRow
	shiftRow
	termRow      // in the short form, and otherwise the left shift
	evenTermsRow // the short form's terms in 64 bits, which lie over an even channel's column and the next
	oddTermsRow
	tableRows

	lowBiasRow, highBiasRow = evenTermsRow, oddTermsRow // the halves of one of 64 bits
	belowRow, turnRow       = evenTermsRow, oddTermsRow // in the form for floats: the term for sums below a bound
)

func newFinisher(f *filter, p Packing, e encoding, unit Unit) *finisher {
	k := &finisher{filter: f, packing: p, encoding: e}
	if f.whole != nil && f.Out.Type == tensor.Int8 && !f.hasWideBias() {
		out := requant.Output{ZeroPoint: int(f.Out.ZeroPoint()), Min: int(f.Clamp.Min), Max: int(f.Clamp.Max)}
		if k.short = requant.Exact(f.whole.sums, out); unit.Lanes > 4 { // AVX2 or AVX-512
			k.reals = requant.Reals(f.whole.sums, out, !k.dropsNegatives())
		}
	}
	return k
}

// cycles is what so many vectors take, roughly.
func (k *finisher) cycles(vectors int) float64 {
	if k.whole == nil {
		return 1.5 * float64(vectors)
	}
	return 4*float64(vectors) + 3*float64(ceilDiv(vectors, 4))
}

// stride is from a row to the next. An odd channel's multiplier is read one column further on.
func (k *finisher) stride() int { return k.groups*k.packing.columns() + 16 }

// dropsNegatives reports whether every sum below 0 gives the lowest output, so that it cannot matter how those round.
func (k *finisher) dropsNegatives() bool { return k.Clamp.Min >= float64(k.Out.ZeroPoint()) }

func (k *finisher) table() Constant {
	if k.whole == nil {
		data := make([]byte, 4*k.stride())
		for channel := range k.OutChannels {
			binary.LittleEndian.PutUint32(data[4*k.packing.column(channel):], uint32(k.bias.Bits(channel)))
		}
		return Constant{tensor.Float32, data}
	}
	data := make([]byte, 4*tableRows*k.stride())
	for channel, weights := range k.whole.weights {
		column := k.packing.column(channel)
		set := func(row int, v int32) { binary.LittleEndian.PutUint32(data[4*(row*k.stride()+column):], uint32(v)) }
		// Inputs keep their zero point, so its products are taken off here. Both may wrap, and the sum is still right.
		start, bias, m := int32(0), k.bias.Bits(channel), k.Rescale[channel]
		for _, w := range weights {
			start -= int32(w) * (k.In.ZeroPoint() + k.encoding.offset())
		}
		if k.hasWideBias() {
			set(startRow, start)
			set(multiplierRow, int32(min((int(m.M)+1<<15)>>16, 0x7fff)))
			set(shiftRow, int32(max(14-m.Shift, 0)))
			set(lowBiasRow, int32(bias))
			set(highBiasRow, int32(bias>>32))
			continue
		}
		if k.reals != nil {
			r := k.reals[channel]
			set(startRow, start+int32(bias)+r.Start)
			set(multiplierRow, int32(math.Float32bits(r.M)))
			set(termRow, int32(math.Float32bits(r.C)))
			set(belowRow, int32(math.Float32bits(r.Below)))
			set(turnRow, r.Start)
			continue
		}
		set(startRow, start+int32(bias))
		if k.short == nil {
			set(multiplierRow, m.M)
			set(shiftRow, int32(max(-m.Shift, 0)))
			set(termRow, int32(max(m.Shift, 0)))
			continue
		}
		s := k.short[channel]
		term := int64(s.C)<<32 + 1<<31
		if k.dropsNegatives() {
			term /= 2
		}
		set(multiplierRow, s.M)
		set(shiftRow, s.Shift-1)
		set(termRow, s.C)
		binary.LittleEndian.PutUint64(data[4*((evenTermsRow+column%2)*k.stride()+column&^1):], uint64(term))
	}
	return Constant{tensor.Int32, data}
}

func (k *finisher) write(c code, results []result) {
	if k.whole == nil {
		for _, r := range results {
			x := c.Apply("arith.addf", r.sum, c.load(r.table, r.sum.Lanes()))
			c.store(k.apply(c, c.part(k.clampReal(c, x), 0, r.count), r.out), r.out)
		}
		return
	}
	if k.Out.Type == tensor.Int16 {
		for _, r := range results {
			c.store(c.part(c.Cast("arith.trunci", k.clamp(c, k.scale(c, r.sum, r.table)), mlir.I16), 0, r.count), r.out)
		}
		return
	}
	for four := range slices.Chunk(results, 4) {
		var scaled []value
		for _, r := range four {
			scaled = append(scaled, k.scale(c, r.sum, r.table))
		}
		storeBytes(c, k.clamp(c, narrow(c, scaled)), four)
	}
}

// clampReal leaves a NaN as it is.
func (k *finisher) clampReal(c code, x value) value {
	for _, bound := range []struct {
		limit     float64
		predicate string
	}{{k.Clamp.Min, "ogt"}, {k.Clamp.Max, "olt"}} {
		if !math.IsInf(bound.limit, 0) {
			limit := c.Splat(x, int64(math.Float32bits(float32(bound.limit))))
			x = c.Select(c.Compare("arith.cmpf", bound.predicate, limit, x), limit, x)
		}
	}
	return x
}

func (k *finisher) clamp(c code, x value) value {
	return c.Apply("arith.minsi", c.Apply("arith.maxsi", x, c.Splat(x, int64(k.Clamp.Min))), c.Splat(x, int64(k.Clamp.Max)))
}

// narrow saturates up to four vectors into one of bytes.
func narrow(c code, vectors []value) value {
	lanes, at := vectors[0].Lanes(), func(i int) value { return vectors[min(i, len(vectors)-1)] }
	halve := func(x, y value, element mlir.Type, name string) value {
		if c.unit.Pairs {
			return c.Intrinsic(c.Vector(2*x.Lanes(), element), x86(lanes, name+".128", name, name), x, y)
		}
		half := c.Vector(x.Lanes(), element)
		return c.join(c.Intrinsic(half, "aarch64.neon.sqxtn", x), c.Intrinsic(half, "aarch64.neon.sqxtn", y))
	}
	bytes := halve(halve(at(0), at(1), mlir.I16, "packssdw"), halve(at(2), at(3), mlir.I16, "packssdw"), mlir.I8, "packsswb")
	// Each 128 bits have been packed apart, and hold four channels of each vector.
	words, quarters := c.Bitcast(bytes, mlir.I32), lanes/4
	return c.Bitcast(c.Shuffle(words, words, lanes, func(i int) int { return i%quarters*4 + i/quarters }), mlir.I8)
}

// storeBytes stores neighbours together.
func storeBytes(c code, bytes value, results []result) {
	lanes := bytes.Lanes() / 4
	for i := 0; i < len(results); {
		first, out, count := i, results[i].out, results[i].count
		for i++; i < len(results) && count%lanes == 0 && results[i].out.offset == out.offset+count; i++ {
			count += results[i].count
		}
		c.store(c.part(bytes, first*lanes, count), out)
	}
}
