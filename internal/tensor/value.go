package tensor

import (
	"encoding/binary"
	"math"
	"slices"
	"strconv"

	"github.com/x448/float16"
)

// New returns a tensor of zeros.
func New(t Type, shape Shape) Tensor {
	return Tensor{t, shape, make([]byte, shape.Count()*t.Size())}
}

// Len is the number of elements.
func (t Tensor) Len() int { return len(t.Data) / t.Type.Size() }

// String gives the shape and type, as in "1x49x10 int8".
func (t Tensor) String() string { return t.Shape.String() + " " + t.Type.String() }

// Bits returns element i's bit pattern.
func (t Tensor) Bits(i int) uint64 {
	var word [8]byte
	size := t.Type.Size()
	copy(word[:], t.Data[i*size:(i+1)*size])
	return binary.LittleEndian.Uint64(word[:])
}

// SetBits sets element i to the low bits of a pattern.
func (t Tensor) SetBits(i int, bits uint64) {
	var word [8]byte
	size := t.Type.Size()
	binary.LittleEndian.PutUint64(word[:], bits)
	copy(t.Data[i*size:(i+1)*size], word[:])
}

// Int returns element i of an integer tensor. A Uint64 past the range of int64 wraps.
func (t Tensor) Int(i int) int64 {
	if t.Type.IsUnsigned() {
		return int64(t.Bits(i))
	}
	unused := 64 - 8*t.Type.Size()
	return int64(t.Bits(i)<<unused) >> unused
}

// Float returns element i of a tensor of any type.
func (t Tensor) Float(i int) float64 {
	switch bits := t.Bits(i); t.Type {
	case Float16:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case BFloat16:
		return float64(math.Float32frombits(uint32(bits) << 16))
	case Float32:
		return float64(math.Float32frombits(uint32(bits)))
	case Float64:
		return math.Float64frombits(bits)
	case Uint64:
		return float64(bits)
	}
	return float64(t.Int(i))
}

// SetFloat sets element i of a floating-point tensor to the nearest value that it can hold.
func (t Tensor) SetFloat(i int, x float64) {
	switch single := math.Float32bits(float32(x)); t.Type {
	case Float16:
		t.SetBits(i, uint64(float16.Fromfloat32(float32(x)).Bits()))
	case BFloat16:
		if !math.IsNaN(x) {
			single += 0x7fff + single>>16&1 // ties go to even
		}
		t.SetBits(i, uint64(single>>16))
	case Float32:
		t.SetBits(i, uint64(single))
	default:
		t.SetBits(i, math.Float64bits(x))
	}
}

// Text gives element i in the fewest digits that read back as the same value.
func (t Tensor) Text(i int) string {
	switch {
	case t.Type == Float64:
		return strconv.FormatFloat(t.Float(i), 'g', -1, 64)
	case t.Type.IsFloat():
		return strconv.FormatFloat(t.Float(i), 'g', -1, 32)
	case t.Type.IsUnsigned():
		return strconv.FormatUint(t.Bits(i), 10)
	}
	return strconv.FormatInt(t.Int(i), 10)
}

// Range returns the least and the greatest value of an integer type.
func (t Type) Range() (least int64, greatest uint64) {
	switch bits := 8 * t.Size(); {
	case t == Bool:
		return 0, 1
	case t.IsUnsigned():
		return 0, math.MaxUint64 >> (64 - bits)
	default:
		return -1 << (bits - 1), 1<<(bits-1) - 1
	}
}

// IsStatic reports whether no dimension is Dynamic.
func (s Shape) IsStatic() bool { return !slices.Contains(s, Dynamic) }

// Admits reports whether other is s, with any size in place of a Dynamic dimension.
func (s Shape) Admits(other Shape) bool {
	return slices.EqualFunc(s, other, func(want, got int) bool { return want == got || want == Dynamic })
}

// Index gives the coordinates of element i.
func (s Shape) Index(i int) []int {
	index := make([]int, len(s))
	for axis, size := range slices.Backward(s) {
		index[axis], i = i%size, i/size
	}
	return index
}

// IsQuantised reports whether the tensor's integers stand for real numbers.
func (s Spec) IsQuantised() bool { return s.Scale != 0 && !s.Type.IsFloat() }

// Real is the number that a stored value stands for.
func (s Spec) Real(stored float64) float64 {
	if !s.IsQuantised() {
		return stored
	}
	return (stored - float64(s.ZeroPoint)) * float64(s.Scale)
}

// RealRange returns the least and the greatest number that an integer tensor can stand for.
func (s Spec) RealRange() (least, greatest float64) {
	low, high := s.Type.Range()
	return s.Real(float64(low)), s.Real(float64(high))
}

// Quantise gives the stored value nearest to x, rounding as TFLite's QUANTIZE does, and whether x was out of range.
func (s Spec) Quantise(x float64) (stored int64, clipped bool) {
	least, greatest := s.Type.Range()
	steps := math.Round(float64(float32(x)/s.Scale)) + float64(s.ZeroPoint)
	kept := min(max(steps, float64(least)), float64(greatest))
	return int64(kept), kept != steps
}

// Dequantise returns the real numbers of a quantised tensor as Float32, and any other tensor as it is.
func (s Spec) Dequantise(t Tensor) Tensor {
	if !s.IsQuantised() {
		return t
	}
	out := New(Float32, t.Shape)
	for i := range t.Len() {
		out.SetFloat(i, s.Real(t.Float(i)))
	}
	return out
}
