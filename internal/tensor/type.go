package tensor

import "fmt"

// Type is an element type.
type Type uint8

// The element types. Bool takes one byte.
const (
	Invalid Type = iota
	Bool
	Int8
	Uint8
	Int16
	Uint16
	Int32
	Uint32
	Int64
	Uint64
	Float16
	BFloat16
	Float32
	Float64
)

var types = [...]struct {
	name string
	size int
}{
	Invalid: {"invalid", 0}, Bool: {"bool", 1},
	Int8: {"int8", 1}, Uint8: {"uint8", 1}, Int16: {"int16", 2}, Uint16: {"uint16", 2},
	Int32: {"int32", 4}, Uint32: {"uint32", 4}, Int64: {"int64", 8}, Uint64: {"uint64", 8},
	Float16: {"float16", 2}, BFloat16: {"bfloat16", 2}, Float32: {"float32", 4}, Float64: {"float64", 8},
}

func (t Type) String() string { return types[t].name }

// Size is the bytes that one element takes.
func (t Type) Size() int { return types[t].size }

// IsFloat reports whether t is a floating-point type.
func (t Type) IsFloat() bool { return t >= Float16 }

// IsUnsigned reports whether t is Bool or an unsigned integer type.
func (t Type) IsUnsigned() bool {
	return t == Bool || t == Uint8 || t == Uint16 || t == Uint32 || t == Uint64
}

// MarshalText writes the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads what MarshalText wrote.
func (t *Type) UnmarshalText(text []byte) error {
	for i, known := range types {
		if known.name == string(text) {
			*t = Type(i)
			return nil
		}
	}
	return fmt.Errorf("unknown element type %q", text)
}
