package iree

import (
	"slices"
	"unsafe"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// Type is the type of a tensor's elements.
type Type uint8

// The element types. Bool takes one byte. Go has no 16-bit floats, so tensors of those are made of their bytes.
const (
	Unknown  = Type(tensor.Invalid)
	Bool     = Type(tensor.Bool)
	Int8     = Type(tensor.Int8)
	Uint8    = Type(tensor.Uint8)
	Int16    = Type(tensor.Int16)
	Uint16   = Type(tensor.Uint16)
	Int32    = Type(tensor.Int32)
	Uint32   = Type(tensor.Uint32)
	Int64    = Type(tensor.Int64)
	Uint64   = Type(tensor.Uint64)
	Float16  = Type(tensor.Float16)
	BFloat16 = Type(tensor.BFloat16)
	Float32  = Type(tensor.Float32)
	Float64  = Type(tensor.Float64)
)

// String returns a name such as "float32".
func (t Type) String() string {
	if t == Unknown || t > Float64 {
		return "unknown"
	}
	return tensor.Type(t).String()
}

// Dynamic, which is -1, stands in a [Spec] for a dimension whose size can differ from call to call.
const Dynamic = tensor.Dynamic

// Spec describes an input or an output. A bare number counts as a tensor with no dimensions.
//
// Modules from IREE's own ONNX and PyTorch importers do not say whether integers are signed: their specs have the signed
// type, and they take either. Where a module says nothing of a tensor, or this package has no name for its elements,
// its Type is Unknown and it has no Shape.
type Spec struct {
	Name  string
	Type  Type
	Shape []int
}

func publicSpecs(specs []tensor.Spec) []Spec {
	out := make([]Spec, len(specs))
	for i, spec := range specs {
		out[i] = Spec{spec.Name, Type(spec.Type), slices.Clone(spec.Shape)}
	}
	return out
}

// Tensor is a dense array in memory that the caller owns. Data is row-major and little-endian.
type Tensor struct {
	Type  Type
	Shape []int
	Data  []byte
}

func (t Tensor) internal() tensor.Tensor {
	return tensor.Tensor{Type: tensor.Type(t.Type), Shape: t.Shape, Data: t.Data}
}

func internalTensors(tensors []Tensor) []tensor.Tensor {
	out := make([]tensor.Tensor, len(tensors))
	for i, t := range tensors {
		out[i] = t.internal()
	}
	return out
}

// Element is a Go type that a tensor can be made of.
type Element interface {
	bool | int8 | uint8 | int16 | uint16 | int32 | uint32 | int64 | uint64 | float32 | float64
}

// NewTensor returns a tensor that shares its memory with values. With no shape it is a scalar.
func NewTensor[T Element](values []T, shape ...int) Tensor {
	t := typeOf[T]()
	return Tensor{t, shape, unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*tensor.Type(t).Size())}
}

// Values returns the elements of a tensor, sharing its memory. It fails if they are not of type T.
func Values[T Element](t Tensor) ([]T, error) {
	if t.Type != typeOf[T]() {
		return nil, diag.Errorf(diag.Input, "the tensor holds %s, not %s", t.Type, typeOf[T]())
	}
	count := len(t.Data) / tensor.Type(t.Type).Size()
	if count == 0 {
		return nil, nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&t.Data[0])), count), nil
}

func typeOf[T Element]() Type {
	switch any((*T)(nil)).(type) {
	case *bool:
		return Bool
	case *int8:
		return Int8
	case *uint8:
		return Uint8
	case *int16:
		return Int16
	case *uint16:
		return Uint16
	case *int32:
		return Int32
	case *uint32:
		return Uint32
	case *int64:
		return Int64
	case *uint64:
		return Uint64
	case *float32:
		return Float32
	}
	return Float64
}
