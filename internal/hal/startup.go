package hal

import "github.com/ireego/ireego/internal/vm"

// Pages gives zeroed, aligned memory that the collector knows nothing of.
type Pages struct {
	Map   func(size int) ([]byte, error)
	Unmap func([]byte)
}

// leastMapped is the size from which weights that start-up copies or repacks are kept out of Go's heap.
const leastMapped = 4 << 20

// lasting gives m memory that may outlive start-up.
func (c *call) lasting(m *allocation) {
	i := c.instance
	if !c.starting || m.size < leastMapped || i.options.Pages.Map == nil {
		m.data = Allocate(m.size)
		return
	}
	data, err := i.options.Pages.Map(m.size)
	check(err)
	m.data, i.mapped[m] = data, true
}

// unmapAllBut frees what start-up has mapped, except for the memory that is marked.
func (i *Instance) unmapAllBut(kept map[*allocation]bool) {
	for m := range i.mapped {
		if !kept[m] {
			i.unmap(m)
		}
	}
}

func (i *Instance) unmap(m *allocation) {
	i.options.Pages.Unmap(m.data)
	delete(i.mapped, m)
	*m = allocation{data: []byte{}}
}

// Close frees the instance's Pages. No call may be running, or run afterwards.
func (i *Instance) Close() { i.unmapAllBut(nil) }

// markMemory marks all that refs lead to.
func markMemory(refs []vm.Ref, seen map[vm.Ref]bool, marks map[*allocation]bool) {
	for _, ref := range refs {
		if seen[ref] {
			continue
		}
		seen[ref] = true
		switch ref := ref.(type) {
		case *buffer:
			marks[ref.memory] = true
		case *view:
			marks[ref.buffer.memory] = true
		case *commandBuffer:
			markMemory(ref.buffers, seen, marks)
		case *vm.List:
			for _, item := range ref.Items {
				markMemory([]vm.Ref{item.Ref}, seen, marks)
			}
		}
	}
}
