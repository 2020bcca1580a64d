package hal

import (
	"fmt"
	"math/bits"

	"github.com/ireego/ireego/internal/tensor"
)

// elementType is IREE's code for a type: its class in the top byte, and its bits in the lowest.
type elementType uint32

const (
	classSignless = 0x10 << 24
	classSigned   = 0x11 << 24
	classUnsigned = 0x12 << 24
	classBoolean  = 0x13 << 24
	classFloat    = 0x21 << 24
	classBrain    = 0x22 << 24
)

var elementTypes = [...]elementType{
	tensor.Bool: classBoolean | 8,
	tensor.Int8: classSignless | 8, tensor.Int16: classSignless | 16, tensor.Int32: classSignless | 32, tensor.Int64: classSignless | 64,
	tensor.Uint8: classUnsigned | 8, tensor.Uint16: classUnsigned | 16, tensor.Uint32: classUnsigned | 32, tensor.Uint64: classUnsigned | 64,
	tensor.Float16: classFloat | 16, tensor.BFloat16: classBrain | 16, tensor.Float32: classFloat | 32, tensor.Float64: classFloat | 64,
}

// tensorType is tensor.Invalid for the types that we have no name for: complex numbers and those narrower than a byte.
func (e elementType) tensorType() tensor.Type {
	if e&^0xff == classSigned {
		e = classSignless | e&0xff
	}
	for t, known := range elementTypes {
		if known == e {
			return tensor.Type(t)
		}
	}
	return tensor.Invalid
}

func (e elementType) String() string {
	if t := e.tensorType(); t != tensor.Invalid {
		return t.String()
	}
	return fmt.Sprintf("elements of an unsupported type (%d bits)", e&0xff)
}

func sameIntegers(a, b tensor.Type) bool { return !a.IsFloat() && !b.IsFloat() && a.Size() == b.Size() }

// maxSize keeps sums of sizes and offsets from overflowing.
const maxSize = 1 << 46

// byteSize is the size of a tensor, if there can be one of that type and shape.
func byteSize(t tensor.Type, shape tensor.Shape) (int, bool) {
	if t == tensor.Invalid || int(t) >= len(elementTypes) {
		return 0, false
	}
	size := uint64(t.Size())
	for _, d := range shape {
		var high uint64
		if high, size = bits.Mul64(size, uint64(d)); d < 0 || high != 0 || size > maxSize {
			return 0, false
		}
	}
	return int(size), true
}
