package hal

import (
	"encoding/binary"

	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/vm"
)

// A function that branches on its data, or takes a size from it, reads values back from tensors. Given those values its
// commands are fixed. So the interpreter notes them, and a recording made from that note checks each where it is read:
//
//	dispatch rate == 16000 -> flag;  expect flag is 1;  the commands of that branch
//
// Only reads of the call's own tensors count, in both. A constant is simply read.

// maxReads bounds the note. A function that reads more is most likely in a loop over its data.
const maxReads = 256

// Reads are the values that a call read back, in order. Those of a long call are cut short.
type Reads []uint32

func bufferLoad(v *vm.Call) {
	c, b := host(v), vm.Arg[*buffer](v, 0)
	if c.trial != nil && b.memory.data == nil {
		c.trial.readBack = true
		v.ReturnInt32(0, 0)
		return
	}
	var word [4]byte
	offset, length := v.Int64(1), v.Int32(2)
	if b.memory.data == nil && len(c.reads) > 0 {
		source := c.queue.place(b.part(offset, length))
		source.Size = min(source.Size, len(word))
		c.queue.add(&plan.Expect{Source: source, Value: c.reads[0]})
		v.ReturnInt32(0, int(c.reads[0]))
		c.reads = c.reads[1:]
		return
	}
	copy(word[:], b.bytes(offset, length))
	value := binary.LittleEndian.Uint32(word[:])
	if b.memory.lent && !c.instance.Stateful && len(c.reads) < maxReads {
		c.reads = append(c.reads, value)
	}
	v.ReturnInt32(0, int(value))
}
