package vm

import (
	"bytes"
	"slices"

	"github.com/dchest/siphash"
)

// maxBuffer bounds the buffers that bytecode makes for its own use. Tensors are not among them.
const maxBuffer = 1 << 28

// Buffer is a block of bytes that belongs to the bytecode.
type Buffer struct {
	Data     []byte
	ReadOnly bool
}

func (*Buffer) TypeName() string { return "!vm.buffer" }

// Span returns a part of data, and fails the running call if there is no such part.
func Span(data []byte, offset, length int) []byte {
	CheckSpan(len(data), offset, length)
	return data[offset : offset+length : offset+length]
}

// CheckSpan fails the running call unless a buffer of that size has the given part.
func CheckSpan(size, offset, length int) {
	if offset < 0 || length < 0 || offset > size || length > size-offset {
		Failf("the module reaches for %d bytes at offset %d of a buffer of %d", length, offset, size)
	}
}

func (f *frame) size(in *instruction, register int) int {
	return int(get[int64](f, in.registers[register]))
}

func (f *frame) readable(in *instruction, register int) []byte {
	return as[*Buffer](f.refs[in.registers[register]]).Data
}

func (f *frame) writable(in *instruction, register int) []byte {
	buffer := as[*Buffer](f.refs[in.registers[register]])
	if buffer.ReadOnly {
		Failf("the module writes to a constant")
	}
	return buffer.Data
}

// elements is Span in units of T.
func elements[T number](data []byte, first, count int) []byte {
	CheckSpan(len(data), first, count) // so that the products cannot overflow
	return Span(data, first*sizeOf[T](), count*sizeOf[T]())
}

// loadElement widens an element of type T to a register of type R.
func loadElement[T, R number]() opcode {
	return opcode{layout: "rI" + letter[R](), run: func(f *frame, in *instruction) {
		set(f, in.registers[2], R(load[T](elements[T](f.readable(in, 0), f.size(in, 1), 1))))
	}}
}

func storeElement[T number]() opcode {
	return opcode{layout: "rI" + letter[T](), run: func(f *frame, in *instruction) {
		*pointer[T](elements[T](f.writable(in, 0), f.size(in, 1), 1)) = get[T](f, in.registers[2])
	}}
}

func fillElements[T number]() opcode {
	return opcode{layout: "rII" + letter[T](), run: func(f *frame, in *instruction) {
		for element := range slices.Chunk(elements[T](f.writable(in, 0), f.size(in, 1), f.size(in, 2)), sizeOf[T]()) {
			*pointer[T](element) = get[T](f, in.registers[3])
		}
	}}
}

// allocateBuffer ignores the alignment asked for: the host realigns whatever it hands to native code.
func allocateBuffer(f *frame, in *instruction) {
	size := f.size(in, 0)
	if size < 0 || size > maxBuffer {
		Failf("the module asks for a buffer of %d bytes, and the limit is %d", size, maxBuffer)
	}
	f.refs[in.registers[2]] = &Buffer{Data: make([]byte, size)}
}

func cloneBuffer(f *frame, in *instruction) {
	f.refs[in.registers[4]] = &Buffer{Data: bytes.Clone(Span(f.readable(in, 0), f.size(in, 1), f.size(in, 2)))}
}

func bufferLength(f *frame, in *instruction) { set(f, in.registers[1], int64(len(f.readable(in, 0)))) }

func copyBuffer(f *frame, in *instruction) {
	length := f.size(in, 4)
	copy(Span(f.writable(in, 2), f.size(in, 3), length), Span(f.readable(in, 0), f.size(in, 1), length))
}

func compareBuffers(f *frame, in *instruction) {
	length := f.size(in, 4)
	left, right := Span(f.readable(in, 0), f.size(in, 1), length), Span(f.readable(in, 2), f.size(in, 3), length)
	set(f, in.registers[5], flag(bytes.Equal(left, right)))
}

// hashBuffer is SipHash-2-4 under the key 0, 1, ... 15.
func hashBuffer(f *frame, in *instruction) {
	data := Span(f.readable(in, 0), f.size(in, 1), f.size(in, 2))
	set(f, in.registers[3], siphash.Hash(0x0706050403020100, 0x0f0e0d0c0b0a0908, data))
}
