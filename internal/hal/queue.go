package hal

import (
	"slices"

	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/vm"
)

// queue turns commands on buffers into a plan.
type queue struct {
	plan.Plan
	memories []*allocation // behind each of Plan.Buffers
	indices  map[*allocation]int
}

// place adds a buffer's memory to the plan.
func (q *queue) place(b buffer) plan.Range {
	index, known := q.indices[b.memory]
	if !known {
		if q.indices == nil {
			q.indices = map[*allocation]int{}
		}
		index = len(q.memories)
		q.indices[b.memory], q.memories = index, append(q.memories, b.memory)
		q.Buffers = append(q.Buffers, plan.Buffer{Size: b.memory.size, Data: b.memory.data})
	}
	return plan.Range{Buffer: index, Offset: b.offset, Size: b.size}
}

func (q *queue) value(v *view, t tensor.Type, size int) plan.Value {
	return plan.Value{Type: t, Shape: slices.Clone(v.shape), Range: q.place(v.buffer.part(0, size))}
}

func (q *queue) add(command plan.Command) {
	if len(q.Commands) >= maxCommands {
		notStatic(hostOnly, "it makes more than %d commands", maxCommands)
	}
	q.Commands = append(q.Commands, command)
}

func (q *queue) fill(target buffer, pattern []byte) {
	target.checkWritable()
	if target.size%len(pattern) != 0 {
		vm.Failf("the module fills %d bytes with a pattern of %d", target.size, len(pattern))
	}
	if target.size > 0 {
		q.add(&plan.Fill{Target: q.place(target), Pattern: pattern})
	}
}

func (q *queue) copy(source, target buffer) {
	target.checkWritable()
	size := min(source.size, target.size)
	if size > 0 {
		q.add(&plan.Copy{Source: q.place(source.part(0, size)), Target: q.place(target.part(0, size))})
	}
}

// repeat adds the commands of another queue, if there is one.
func (q *queue) repeat(other *queue) {
	if other == nil {
		return
	}
	for _, command := range other.Commands {
		q.add(plan.Moved(command, func(r plan.Range) plan.Range {
			return q.place(buffer{other.memories[r.Buffer], r.Offset, r.Size})
		}))
	}
}

// submit runs what has been queued, unless the call is dry.
func (c *call) submit() {
	if q := &c.queue; !c.dry() && len(q.Commands) > 0 {
		check(c.executor(c.thread.Context, &q.Plan))
		clear(q.indices)
		q.memories, q.Buffers, q.Commands = q.memories[:0], q.Buffers[:0], q.Commands[:0]
	}
}

// The first four arguments of each queue operation are the device, its queue, and the fences to wait for and to signal.

func queueAlloca(v *vm.Call)   { v.ReturnRef(0, host(v).allocateFor(v.Int32(6), v.Int64(7))) }
func queueDealloca(v *vm.Call) { host(v).release(vm.Arg[*buffer](v, 4).memory) }

// partArg reads a buffer and then an offset.
func partArg(v *vm.Call, first, length int) buffer {
	return vm.Arg[*buffer](v, first).part(v.Int64(first+1), length)
}

func queueFill(v *vm.Call) {
	host(v).queue.fill(partArg(v, 4, v.Int64(6)), patternArg(v, 7))
	host(v).submit()
}

func queueCopy(v *vm.Call)   { copyFrom(v, partArg(v, 4, v.Int64(8))) }
func queueUpdate(v *vm.Call) { copyFrom(v, *snapshot(v, 4, v.Int64(8))) }
func queueRead(v *vm.Call)   { copyFrom(v, vm.Arg[*file](v, 4).contents.part(v.Int64(5), v.Int64(8))) }

func copyFrom(v *vm.Call, source buffer) {
	host(v).queue.copy(source, partArg(v, 6, source.size))
	host(v).submit()
}

func queueExecute(v *vm.Call) { host(v).execute(vm.Arg[*commandBuffer](v, 4), nil) }

func queueExecuteIndirect(v *vm.Call) {
	const first, slotSize = 6, 3
	slots := make([]buffer, v.Repeats(first))
	for i := range slots {
		if at := first + slotSize*i; vm.OptionalArg[*buffer](v, at) != nil {
			slots[i] = partArg(v, at, v.Int64(at+2))
		}
	}
	host(v).execute(vm.Arg[*commandBuffer](v, 4), slots)
}

func (c *call) execute(b *commandBuffer, slots []buffer) {
	if c.trial != nil {
		return
	}
	for _, command := range b.commands {
		command(&c.queue, slots)
	}
	c.submit()
}
