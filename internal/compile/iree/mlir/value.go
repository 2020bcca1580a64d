package mlir

import (
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// Type is a type as MLIR spells it.
type Type string

// The scalar types.
const (
	I1    Type = "i1"
	I8    Type = "i8"
	I16   Type = "i16"
	I32   Type = "i32"
	I64   Type = "i64"
	F32   Type = "f32"
	Index Type = "index"
)

// ElementType is how memory holds a type: integers have no sign, and a Bool takes a byte.
func ElementType(t tensor.Type) Type {
	if t.IsFloat() {
		return Type(fmt.Sprint("f", 8*t.Size()))
	}
	return Type(fmt.Sprint("i", 8*t.Size()))
}

// Size is the bytes in an element of memory.
func (t Type) Size() int { return map[string]int{"8": 1, "16": 2, "32": 4, "64": 8}[string(t[1:])] }

// TensorType spells that of a tensor.
func TensorType(shape tensor.Shape, element Type) Type {
	if len(shape) == 0 {
		return "tensor<" + element + ">"
	}
	return Type(fmt.Sprintf("tensor<%sx%s>", shape, element))
}

// Value is an SSA value. It prints as its name.
type Value struct {
	Name string
	Type Type

	Shape   tensor.Shape // of a tensor or a vector
	Element Type         // of those or of memory; a scalar's is its Type
}

func (v Value) String() string { return v.Name }

// Typed gives "%x: i32", as arguments are declared.
func (v Value) Typed() string { return v.Name + ": " + string(v.Type) }

// Lanes is those of a vector, and 0 for a scalar.
func (v Value) Lanes() int {
	if len(v.Shape) == 0 {
		return 0
	}
	return v.Shape[0]
}

// Join puts commas between the texts of a list.
func Join[T any](list []T, text func(T) string) string {
	parts := make([]string, len(list))
	for i, element := range list {
		parts[i] = text(element)
	}
	return strings.Join(parts, ", ")
}

// Names lists values.
func Names(values []Value) string { return Join(values, Value.String) }

// Types lists their types.
func Types(values []Value) string {
	return Join(values, func(v Value) string { return string(v.Type) })
}

func decimal(n int) string { return fmt.Sprint(n) }

func upTo(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}
