package hal

import (
	"math/bits"
	"sync"
	"unsafe"

	"github.com/pbnjay/memory"

	"github.com/ireego/ireego/internal/vm"
)

// Alignment is what compiled code expects of the start of every buffer, in bytes.
const Alignment = 64

// MaxAllocation is the size of the machine's memory. Go cannot recover from asking for more, so we never do.
var MaxAllocation = int(memory.TotalMemory())

// Allocate returns aligned memory.
func Allocate(size int) []byte {
	block := make([]byte, size+Alignment)
	return block[-address(block)%Alignment:][:size]
}

// Aligned reports whether compiled code can use data where it lies.
func Aligned(data []byte) bool { return address(data)%Alignment == 0 }

func address(data []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(data))) }

// allocation is the memory behind one or more buffers.
type allocation struct {
	size      int
	data      []byte  // nil in a dry call, except in constants
	readOnly  bool    // it lies in the module's file, or in a parameter archive
	constant  bool    // the module promises not to change it after start-up
	lent      bool    // to a call, which may release it; other memory is shared between calls that may overlap
	block     *[]byte // if it is from the pool
	preserved int
}

// pool keeps memory between calls, so that a model's temporaries are neither cleared nor collected each time.
// Blocks come in four sizes to each power of two.
type pool [4 * 48]sync.Pool

func sizeClass(size int) (class, rounded int) {
	shift := max(bits.Len(uint(size)), 9) - 3
	steps := (size + 1<<shift - 1) >> shift
	return 4*shift + steps, steps << shift
}

func (p *pool) get(size int) *[]byte {
	class, rounded := sizeClass(size)
	if block, ok := p[class].Get().(*[]byte); ok {
		return block
	}
	return new(Allocate(rounded))
}

func (p *pool) put(block *[]byte) {
	class, _ := sizeClass(len(*block))
	p[class].Put(block)
}

func (c *call) allocate(size int) *buffer {
	if size < 0 {
		vm.Failf("the model computes a negative size for a tensor")
	} else if size > maxSize || !c.dry() && size > MaxAllocation {
		vm.Failf("the model asks for %d bytes of memory, which this machine does not have", size)
	}
	m := &allocation{size: size}
	switch {
	case c.dry():
	case c.starting:
		c.lasting(m)
	default:
		if m.lent, m.data = true, c.scratch.place(m); m.data == nil {
			m.block = c.instance.pool.get(size)
			m.data = (*m.block)[:size]
		}
	}
	c.allocated += size
	c.peak = max(c.peak, c.allocated)
	return &buffer{m, 0, size}
}

// release reuses memory that was lent. Any other that is in the heap is left to the collector.
func (c *call) release(m *allocation) {
	if c.starting && c.instance.mapped[m] {
		c.instance.unmap(m)
	}
	if !m.lent {
		return
	}
	if c.scratch.vacate(m); m.block != nil {
		c.instance.pool.put(m.block)
	}
	c.allocated -= m.size
	*m = allocation{data: []byte{}}
}

// wrap makes a buffer of bytes from the module or an archive, which it copies only if they are out of alignment.
func (c *call) wrap(data []byte, readOnly bool) *buffer {
	m := &allocation{size: len(data), data: data, readOnly: readOnly, constant: readOnly}
	if data == nil || !c.dry() && !Aligned(data) {
		c.lasting(m)
		copy(m.data, data)
	}
	return &buffer{m, 0, len(data)}
}
