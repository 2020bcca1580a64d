package mlir

import "fmt"

// Vector is a new value with so many lanes, or a scalar for 0.
func (b *Builder) Vector(lanes int, element Type) Value {
	if lanes == 0 {
		return b.Scalar(element)
	}
	v := b.Scalar(Type(fmt.Sprintf("vector<%dx%s>", lanes, element)))
	v.Shape, v.Element = []int{lanes}, element
	return v
}

// Broadcast puts a scalar in every lane. What has those lanes already stays as it is.
func (b *Builder) Broadcast(x Value, lanes int) Value {
	if x.Lanes() == lanes {
		return x
	}
	result := b.Vector(lanes, x.Type)
	return b.Define(result, "vector.broadcast %s : %s to %s", x, x.Type, result.Type)
}

// Splat is a constant of x's type.
func (b *Builder) Splat(x Value, bits int64) Value {
	return b.Broadcast(b.Constant(x.Element, bits), x.Lanes())
}

// Load reads so many neighbours, or a scalar for 0.
func (b *Builder) Load(memory, at Value, lanes int) Value {
	result := b.Vector(lanes, memory.Element)
	if lanes == 0 {
		return b.Define(result, "memref.load %s[%s] : %s", memory, at, memory.Type)
	}
	return b.Define(result, "vector.load %s[%s] : %s, %s", memory, at, memory.Type, result.Type)
}

// Store writes a scalar or a vector.
func (b *Builder) Store(x, memory, at Value) {
	if x.Lanes() == 0 {
		b.Line("memref.store %s, %s[%s] : %s", x, memory, at, memory.Type)
		return
	}
	b.Line("vector.store %s, %s[%s] : %s, %s", x, memory, at, memory.Type, x.Type)
}

// Shuffle makes a vector whose i'th lane is lane source(i) of x and y, laid end to end. They have one type.
func (b *Builder) Shuffle(x, y Value, lanes int, source func(i int) int) Value {
	list := Join(upTo(lanes), func(i int) string { return decimal(source(i)) })
	return b.Define(b.Vector(lanes, x.Element), "llvm.shufflevector %s, %s [%s] : %s", x, y, list, x.Type)
}

// Bitcast sees the same bytes as a vector of other elements.
func (b *Builder) Bitcast(x Value, element Type) Value {
	if x.Element == element {
		return x
	}
	result := b.Vector(x.Lanes()*x.Element.Size()/element.Size(), element)
	return b.Define(result, "llvm.bitcast %s : %s to %s", x, x.Type, result.Type)
}

// Intrinsic calls one of LLVM's, for a result like the given one.
func (b *Builder) Intrinsic(like Value, name string, operands ...Value) Value {
	return b.Define(b.Like(like), `llvm.call_intrinsic "llvm.%s"(%s) : (%s) -> %s`, name, Names(operands), Types(operands), like.Type)
}
