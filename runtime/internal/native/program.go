package native

// #include "execute.h"
import "C"

import (
	"bytes"
	"context"
	"encoding/binary"
	"runtime"
	"time"
	"unsafe"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/plan"
)

// Program is a list of commands in the form that C runs. Several calls may run it at once.
type Program struct {
	pool      *C.ireego_pool
	kernels   []*kernel // of each command, or nil
	commands  []C.ireego_command
	ranges    []C.ireego_range
	constants []C.uint32_t
}

// Compile translates commands whose dispatches this device has loaded.
func (d *Device) Compile(commands []plan.Command) *Program {
	count := len(commands)
	p := &Program{pool: d.pool, kernels: make([]*kernel, count), commands: make([]C.ireego_command, count), ranges: make([]C.ireego_range, 0, 4*count)}
	for i, command := range commands {
		c, ranges := &p.commands[i], command.Ranges()
		c.first_range, c.range_count = C.uint32_t(len(p.ranges)), C.uint32_t(len(ranges))
		p.addRanges(ranges...)
		switch command := command.(type) {
		case *plan.Fill:
			c.kind, c.pattern = C.IREEGO_FILL, C.uint32_t(binary.LittleEndian.Uint32(bytes.Repeat(command.Pattern, 4)))
		case *plan.Copy:
			c.kind = C.IREEGO_COPY
		case *plan.Dispatch:
			p.kernels[i] = command.Export.(*kernel)
			p.addDispatch(c, command, p.kernels[i])
		}
	}
	return p
}

func (p *Program) addRanges(ranges ...plan.Range) {
	for _, r := range ranges {
		p.ranges = append(p.ranges, C.ireego_range{C.size_t(r.Buffer), C.size_t(r.Offset), C.size_t(r.Size)})
	}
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
	if c.indirect = d.Counts != nil; c.indirect {
		p.addRanges(*d.Counts)
	}
}

// timeSlice is how long C runs before a context that can end is looked at. Watching it instead would allocate.
const timeSlice = time.Millisecond

// Run runs the program on buffers that hold all of its ranges. It uses addresses, which is as long as buffers, for
// room. If times is not nil, it gets the time of each command.
func (p *Program) Run(ctx context.Context, buffers [][]byte, addresses []uintptr, times []time.Duration) error {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	for i, buffer := range buffers {
		pinner.Pin(unsafe.SliceData(buffer))
		addresses[i] = address(unsafe.SliceData(buffer))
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
			(*C.uintptr_t)(unsafe.Pointer(unsafe.SliceData(addresses))), slice, (*C.int64_t)(unsafe.Pointer(unsafe.SliceData(times))))
		if next = outcome.next; outcome.status != 0 || outcome.fault.signal != 0 {
			return failure(p.kernels[next], outcome)
		}
	}
	return nil
}

func failure(k *kernel, outcome C.ireego_outcome) error {
	switch {
	case k == nil:
		return diag.Errorf(diag.Tool, "a copy %s", describeFault(outcome.fault)).Hintf("do not change the module's files while it is loaded")
	case outcome.fault.signal == 0:
		return diag.Errorf(diag.Input, "the model's kernel %q failed with status %d", k.name, outcome.status).Hintf("check the inputs")
	}
	return diag.Errorf(diag.Input, "the model's kernel %q %s", k.name, describeFault(outcome.fault)).
		Hintf("check that the inputs are in range, above all indices such as token ids")
}
