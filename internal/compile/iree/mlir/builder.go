// Package mlir is the builder through which we write MLIR as text.
package mlir

import (
	"fmt"
	"strings"
)

// Builder writes the operations of one function.
type Builder struct {
	Text   strings.Builder
	Lines  int
	Depth  int // of indentation
	values int
}

// Scalar is a new value, which is yet to be defined.
func (b *Builder) Scalar(t Type) Value {
	b.values++
	return Value{Name: fmt.Sprint("%", b.values), Type: t, Element: t}
}

// Like is a new value of v's type.
func (b *Builder) Like(v Value) Value {
	v.Name = b.Scalar(v.Type).Name
	return v
}

// Line writes an operation that has no result.
func (b *Builder) Line(format string, args ...any) {
	b.Text.WriteString(strings.Repeat("  ", b.Depth+1))
	fmt.Fprintf(&b.Text, format+"\n", args...)
	b.Lines++
}

// Define writes the operation that gives a new value its meaning.
func (b *Builder) Define(result Value, format string, args ...any) Value {
	b.Line("%s = "+format, append([]any{result}, args...)...)
	return result
}

// Region writes what body does as the region of the operation just written, and then the text that closes it.
func (b *Builder) Region(body func(), closing string) {
	b.Depth++
	body()
	b.Depth--
	b.Line("%s", closing)
}

// Constant is a scalar. A float is given by its bits.
func (b *Builder) Constant(t Type, bits int64) Value {
	if t == F32 {
		return b.Define(b.Scalar(t), "arith.constant 0x%08X : f32", bits)
	}
	return b.Define(b.Scalar(t), "arith.constant %d : %s", bits, t)
}

// Apply writes an operation whose result has the type of its last operand. It, Compare, Select and Cast take vectors too.
func (b *Builder) Apply(op string, operands ...Value) Value {
	last := operands[len(operands)-1]
	return b.Define(b.Like(last), "%s %s : %s", op, Names(operands), last.Type)
}

// Compare takes arith.cmpi or arith.cmpf.
func (b *Builder) Compare(op, predicate string, x, y Value) Value {
	return b.Define(b.Vector(x.Lanes(), I1), "%s %s, %s, %s : %s", op, predicate, x, y, x.Type)
}

// Select gives yes where the condition holds, and no elsewhere.
func (b *Builder) Select(condition, yes, no Value) Value {
	if condition.Lanes() == 0 {
		return b.Apply("arith.select", condition, yes, no)
	}
	return b.Define(b.Like(no), "arith.select %s, %s, %s : %s, %s", condition, yes, no, condition.Type, no.Type)
}

// Cast converts x, unless its elements have that type already.
func (b *Builder) Cast(op string, x Value, element Type) Value {
	if x.Element == element {
		return x
	}
	result := b.Vector(x.Lanes(), element)
	return b.Define(result, "%s %s : %s to %s", op, x, x.Type, result.Type)
}

// Loop writes a loop that carries values, and returns what they are at its end.
func (b *Builder) Loop(from, to Value, step int, initial []Value, body func(i Value, running []Value) []Value) []Value {
	stride, i := b.Constant(from.Type, int64(step)), b.Scalar(from.Type)
	if len(initial) == 0 {
		b.Line("scf.for %s = %s to %s step %s : %s {", i, from, to, stride, i.Type)
		b.Region(func() { body(i, nil) }, "}")
		return nil
	}
	var running, results []Value
	var carried []string
	for _, v := range initial {
		running, results = append(running, b.Like(v)), append(results, b.Like(v))
		carried = append(carried, running[len(running)-1].Name+" = "+v.Name)
	}
	b.Line("%s = scf.for %s = %s to %s step %s iter_args(%s) -> (%s) : %s {",
		Names(results), i, from, to, stride, strings.Join(carried, ", "), Types(initial), i.Type)
	b.Region(func() { b.Line("scf.yield %s : %s", Names(body(i, running)), Types(initial)) }, "}")
	return results
}

// If writes a branch that gives no value.
func (b *Builder) If(condition Value, yes, no func()) {
	b.Line("scf.if %s {", condition)
	b.Region(yes, "} else {")
	b.Region(no, "}")
}
