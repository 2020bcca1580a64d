//go:build unix

package native

// #include "execute.h"
import "C"

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"time"
	"unsafe"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/plan"
)

// Program is a list of commands in the form that C runs. Several calls may run it at once.
type Program struct {
	pool      *C.ireego_pool
	labels    []label // of each command
	commands  []C.ireego_command
	ranges    []C.ireego_range
	constants []C.uint32_t
}

// label is what an error says of a command.
type label struct {
	kernel *kernel // nil for a fill or a copy
	check  string
}

// Compile translates commands whose dispatches this device has loaded. It reuses the memory that p has.
func (d *Device) Compile(p *Program, commands []plan.Command) {
	*p = Program{d.pool, slices.Grow(p.labels[:0], len(commands)), slices.Grow(p.commands[:0], len(commands)), p.ranges[:0], p.constants[:0]}
	for i, command := range commands {
		p.labels, p.commands = append(p.labels, label{}), append(p.commands, C.ireego_command{first_range: C.uint32_t(len(p.ranges))})
		c := &p.commands[i]
		switch command := command.(type) {
		case *plan.Fill:
			c.kind, c.pattern = C.IREEGO_FILL, C.uint32_t(binary.LittleEndian.Uint32(bytes.Repeat(command.Pattern, 4)))
			c.range_count = p.addRanges(command.Target)
		case *plan.Copy:
			c.kind, c.range_count = C.IREEGO_COPY, p.addRanges(command.Source, command.Target)
		case *plan.Expect:
			c.kind, c.pattern, c.range_count = C.IREEGO_EXPECT, C.uint32_t(command.Value), p.addRanges(command.Source)
		case *plan.Dispatch:
			p.labels[i] = label{command.Export.(*kernel), command.Check}
			p.addDispatch(c, command, p.labels[i].kernel)
		}
	}
}

// Size is the bytes that the program takes.
func (p *Program) Size() int {
	return bytesOf(p.labels) + bytesOf(p.commands) + bytesOf(p.ranges) + bytesOf(p.constants)
}

func bytesOf[T any](list []T) int {
	var zero T
	return cap(list) * int(unsafe.Sizeof(zero))
}

func (p *Program) addRanges(ranges ...plan.Range) C.uint32_t {
	for _, r := range ranges {
		p.ranges = append(p.ranges, C.ireego_range{C.size_t(r.Buffer), C.size_t(r.Offset), C.size_t(r.Size)})
	}
	return C.uint32_t(len(ranges))
}

func (p *Program) addDispatch(c *C.ireego_command, d *plan.Dispatch, k *kernel) {
	c.kind, c.kernel, c.environment, c.local_memory_size = C.IREEGO_DISPATCH, k.code, k.environment, k.localMemory
	c.first_constant, c.constant_count = C.uint32_t(len(p.constants)), C.uint32_t(len(d.Constants))
	for _, constant := range d.Constants {
		p.constants = append(p.constants, C.uint32_t(constant))
	}
	for i, count := range d.Workgroups {
		c.workgroups[i] = C.uint32_t(count)
	}
	c.range_count = p.addRanges(d.Bindings...)
	if c.indirect = d.Counts != nil; c.indirect {
		p.addRanges(*d.Counts)
	}
}

// timeSlice is the least that C runs before a context that can end is looked at. Watching it instead would allocate.
const timeSlice = time.Millisecond

// Memory is the buffers of one run, which must hold all of the program's ranges.
type Memory struct {
	Buffers   [][]byte
	addresses []C.uintptr_t
}

// Run runs the program. If times is not nil, it gets the time of each command.
func (p *Program) Run(ctx context.Context, m *Memory, times []time.Duration) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	var arena *C.uint8_t
	m.addresses = m.addresses[:0]
	for i, buffer := range m.Buffers {
		start := unsafe.SliceData(buffer)
		if i == 0 {
			arena = (*C.uint8_t)(start)
		} else {
			pinner.Pin(start)
		}
		m.addresses = append(m.addresses, C.uintptr_t(address(start)))
	}
	var slice C.int64_t
	if ctx.Done() != nil {
		slice = C.int64_t(timeSlice)
	}
	for next, count := C.size_t(0), C.size_t(len(p.commands)); next < count; {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		outcome := C.ireego_execute(p.pool, unsafe.SliceData(p.commands), next, count, unsafe.SliceData(p.ranges), unsafe.SliceData(p.constants),
			arena, unsafe.SliceData(m.addresses), slice, (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(times))))
		if next = outcome.next; outcome.status != 0 || outcome.fault.signal != 0 {
			if p.commands[next].kind == C.IREEGO_EXPECT {
				return Unexpected(next)
			}
			return p.labels[next].failure(outcome)
		}
	}
	return nil
}

func (l label) failure(outcome C.ireego_outcome) error {
	k := l.kernel
	switch {
	case k == nil:
		return diag.Errorf(diag.Tool, "a copy %s", describeFault(outcome.fault)).Hintf("do not change the module's files while it is loaded")
	case outcome.fault.signal == 0 && l.check != "":
		return plan.FailedCheck(l.check)
	case outcome.fault.signal == 0:
		return diag.Errorf(diag.Input, "the model's kernel %q failed with status %d", k.name, outcome.status).Hintf("check the inputs")
	}
	return diag.Errorf(diag.Input, "the model's kernel %q %s", k.name, describeFault(outcome.fault)).
		Hintf("check that the inputs are in range, above all indices such as token ids")
}
