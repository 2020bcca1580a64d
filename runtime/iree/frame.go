package iree

import (
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/runtime/internal/native"
)

// leastMapped is the size from which an arena is kept outside Go's heap, and is given back when it is not needed.
const leastMapped = 1 << 20

// frame is the memory of one running call, of any of the module's functions.
type frame struct {
	memory  native.Memory
	program native.Program // the interpreter's latest submission
	scratch hal.Scratch

	block  []byte
	mapped bool
	// The largest arena since the block was made, which is how much of it is in RAM, and the largest since the last trim.
	touched, needed int
	sweeps          int // the gate's count at the last trim
}

// arena returns memory that lasts until the next call of a method of the frame.
func (f *frame) arena(size int) ([]byte, error) {
	if size > cap(f.block) {
		f.free()
		if size < leastMapped {
			f.block = hal.Allocate(size)
		} else {
			// What is not touched costs nothing, and spares growing again for the next shape.
			block, err := native.Map(size + size/4)
			if err != nil {
				return nil, err
			}
			f.block, f.mapped = block, true
		}
	}
	f.note(size)
	return f.block[:size], nil
}

func (f *frame) note(size int) { f.touched, f.needed = max(f.touched, size), max(f.needed, size) }

// trim gives the block back if the calls since the last trim have needed less than half of it.
func (f *frame) trim() {
	if f.mapped && f.needed < f.touched/2 {
		f.free()
	}
	f.needed = 0
}

func (f *frame) free() {
	if f.mapped {
		native.Unmap(f.block)
	}
	f.block, f.mapped, f.touched = nil, false, 0
}
