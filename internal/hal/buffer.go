package hal

import (
	"encoding/binary"

	"github.com/ireego/ireego/internal/vm"
)

const (
	wholeBuffer    = -1      // as a length: up to the end
	usageImmutable = 1 << 19 // of a buffer that does not change once it has been filled
)

// buffer is a part of an allocation.
type buffer struct {
	memory       *allocation
	offset, size int
}

// file is the source of a read. Only those that wrap a part of the module exist.
type file struct{ contents *buffer }

func (*buffer) TypeName() string { return "!hal.buffer" }
func (*file) TypeName() string   { return "!hal.file" }

// part fails the call if the buffer has no such part, or has been released.
func (b *buffer) part(offset, length int) buffer {
	if length == wholeBuffer {
		length = b.size - offset
	}
	vm.CheckSpan(b.size, offset, length)
	vm.CheckSpan(b.memory.size, b.offset+offset, length)
	return buffer{b.memory, b.offset + offset, length}
}

// bytes is for the bytecode's own use of a buffer's contents, which a plan cannot express.
func (b *buffer) bytes(offset, length int) []byte {
	part := b.part(offset, length)
	if b.memory.data == nil {
		notStatic(hostOnly, "what it does depends on values that it computes")
	}
	return b.memory.data[part.offset:][:part.size]
}

func (b *buffer) checkWritable() {
	if b.memory.readOnly {
		vm.Failf("the module writes to a constant")
	}
}

func (c *call) allocateFor(usage, size int) *buffer {
	b := c.allocate(size)
	b.memory.constant = usage&usageImmutable != 0
	return b
}

func allocatorAllocate(v *vm.Call) { v.ReturnRef(0, host(v).allocateFor(v.Int32(3), v.Int64(4))) }

func allocatorImport(v *vm.Call) {
	source, offset, length := vm.Arg[*vm.Buffer](v, 5), v.Int64(6), v.Int64(7)
	if length == wholeBuffer {
		length = len(source.Data) - offset
	}
	v.ReturnRef(0, host(v).wrap(vm.Span(source.Data, offset, length), source.ReadOnly))
}

func fileFromMemory(v *vm.Call) {
	v.ReturnRef(0, &file{constant(vm.Span(vm.Arg[*vm.Buffer](v, 3).Data, v.Int64(4), v.Int64(5)))})
}

// constant wraps bytes that are only ever copied from, and so need no alignment.
func constant(data []byte) *buffer {
	return &buffer{&allocation{size: len(data), data: data, readOnly: true, constant: true}, 0, len(data)}
}

func bufferAssert(v *vm.Call) {
	if size, want := vm.Arg[*buffer](v, 0).size, v.Int64(3); size < want {
		host(v).misfit("%q has %d bytes, and needs %d", text(v, 1), size, want)
	}
}

func bufferLength(v *vm.Call) { v.ReturnInt64(0, vm.Arg[*buffer](v, 0).size) }

func bufferSubspan(v *vm.Call) {
	v.ReturnRef(0, new(vm.Arg[*buffer](v, 0).part(v.Int64(1), v.Int64(2))))
}

func bufferStore(v *vm.Call) {
	b := vm.Arg[*buffer](v, 1)
	b.checkWritable()
	if c := host(v); c.trial != nil {
		return
	} else if c.dry() {
		notStatic(hostOnly, "it writes single values from the host")
	}
	copy(b.bytes(v.Int64(2), v.Int32(3)), binary.LittleEndian.AppendUint32(nil, uint32(v.Int32(0))))
}

// The three functions below count the users of an allocation, so that the module knows when it may free one.
// Memory that is not lent is not counted: release would not free it anyway.

func bufferPreserve(v *vm.Call) {
	if m := vm.Arg[*buffer](v, 0).memory; m.lent {
		m.preserved++
	}
}

func bufferDiscard(v *vm.Call) {
	m := vm.Arg[*buffer](v, 0).memory
	bufferIsTerminal(v)
	if m.lent {
		m.preserved--
	}
}

func bufferIsTerminal(v *vm.Call) {
	m := vm.Arg[*buffer](v, 0).memory
	v.ReturnInt32(0, flag(m.lent && m.preserved == 0))
}
