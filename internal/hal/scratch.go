package hal

import "slices"

// Scratch lends the interpreter one block for a call's large tensors, which keeps them out of Go's heap.
//
// Each tensor goes into the first gap that holds it. One that would end past the block comes from the heap, but still has
// its gap, so Wanted says how large a block the same call would fit in.
type Scratch struct {
	Block  []byte
	Wanted int

	tenants []tenant // by offset
	largest int
}

type tenant struct {
	memory      *allocation
	offset, end int
}

const (
	leastTenant = 32 << 10
	// A loop may drop tensors without releasing them, and only the collector can tell. So a block has only so many
	// tenants, and is at most so many times the largest.
	maxTenants, maxSpread = 256, 8
)

func (s *Scratch) reset() {
	clear(s.tenants)
	s.tenants, s.largest = s.tenants[:0], 0
}

// place returns nil if the memory must come from elsewhere.
func (s *Scratch) place(m *allocation) []byte {
	if s == nil || m.size < leastTenant || len(s.tenants) == maxTenants {
		return nil
	}
	size, at, offset := (m.size+Alignment-1)&^(Alignment-1), 0, 0
	for ; at < len(s.tenants) && s.tenants[at].offset-offset < size; at++ {
		offset = s.tenants[at].end
	}
	end := offset + size
	if s.largest = max(s.largest, size); end > min(maxSpread*s.largest, MaxAllocation) {
		return nil
	}
	s.tenants, s.Wanted = slices.Insert(s.tenants, at, tenant{m, offset, end}), max(s.Wanted, end)
	if end > len(s.Block) {
		return nil
	}
	return s.Block[offset:][:m.size:m.size]
}

func (s *Scratch) vacate(m *allocation) {
	if s != nil && m.size >= leastTenant {
		s.tenants = slices.DeleteFunc(s.tenants, func(t tenant) bool { return t.memory == m })
	}
}
