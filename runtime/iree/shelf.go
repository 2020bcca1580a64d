package iree

import (
	"sync"
	"sync/atomic"
)

// A function keeps its newest recordings, up to a count and to a size. Making one again costs about as much as
// interpreting the call, which for a large model is far less than its kernels take.
const maxRecordings, maxRecordedBytes = 256, 4 << 20

// shelf holds a function's recordings. Looking takes no lock.
type shelf struct {
	mutex   sync.Mutex              // held while changing
	closed  atomic.Bool             // it is empty, and stays so
	entries atomic.Pointer[[]entry] // newest first; the slice never changes
}

type entry struct {
	key       uint64 // of its inputs' shapes
	size      int
	recording *recording
}

func shapeKey(inputs []Tensor) (key uint64) {
	const prime = 1099511628211
	for i := range inputs {
		for _, d := range inputs[i].Shape {
			key = (key + uint64(d)) * prime
		}
	}
	return key
}

func (s *shelf) list() []entry {
	if entries := s.entries.Load(); entries != nil {
		return *entries
	}
	return nil
}

// from returns the entries from the first whose recording takes the inputs.
func (s *shelf) from(inputs []Tensor) []entry { return skipTo(s.list(), inputs) }

func skipTo(entries []entry, inputs []Tensor) []entry {
	key := shapeKey(inputs)
	for i := range entries {
		if entries[i].key == key && entries[i].recording.takes(inputs) {
			return entries[i:]
		}
	}
	return nil
}

func (s *shelf) close() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed.Store(true)
	s.entries.Store(nil)
}

// add shelves a recording, unless an overlapping call has just shelved its like.
func (s *shelf) add(key uint64, r *recording) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed.Load() {
		return
	}
	old := s.list()
	entries, bytes := append(make([]entry, 0, len(old)+1), entry{key, r.size(), r}), r.size()
	for _, e := range old {
		if e.key == key && e.recording.isLike(r) {
			return
		}
		if bytes += e.size; bytes <= maxRecordedBytes && len(entries) < maxRecordings {
			entries = append(entries, e)
		}
	}
	s.entries.Store(&entries)
}
