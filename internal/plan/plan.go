// Package plan holds a static program as a flat list of dispatch, fill and copy commands.
package plan

import (
	"slices"

	"github.com/ireego/ireego/internal/tensor"
)

// Plan is one call of one function. Its commands run in order.
type Plan struct {
	Buffers  []Buffer
	Inputs   []Value // each is the whole of a Writable buffer of its own
	Outputs  []Value // may share a buffer with each other, with an input or with a constant
	Commands []Command
}

// Buffer is a block of memory that the plan needs.
type Buffer struct {
	Size int
	Data []byte // the contents of a constant; nil for memory whose contents do not outlive the call
}

// Writable reports whether the buffer needs RAM.
func (b Buffer) Writable() bool { return b.Data == nil }

// Range is a part of Plan.Buffers[Buffer].
type Range struct {
	Buffer, Offset, Size int

	Stride int // in a static library's loop, the bytes that it moves by with each trip
}

// Value is an argument or a result, and where it lies.
type Value struct {
	Type  tensor.Type
	Shape tensor.Shape
	Range Range
}

// Command is a *Dispatch, a *Fill or a *Copy; or in a recording for the host, an *Expect.
type Command interface {
	// Ranges lists the memory that the command reads or writes.
	Ranges() []Range
}

// Dispatch calls a function that IREE generated, once for each workgroup.
type Dispatch struct {
	Library    string // the executable's data: for a static library, the name that it is found by
	Function   string // the export's name, which is also its symbol in a static library; "" from iree-compile 3.11
	Check      string // if it is a check, the sentence that explains its failure
	Workgroups [3]uint32
	Constants  []uint32
	Bindings   []Range

	// Only a plan that the host is about to run has these.
	Export any    // the function, as the executor loaded it
	Counts *Range // if not nil, where to read Workgroups from
}

// Fill repeats a pattern of 1, 2 or 4 bytes.
type Fill struct {
	Target  Range
	Pattern []byte
}

// Copy moves bytes between ranges that do not overlap.
type Copy struct {
	Source, Target Range
}

// Expect ends the call unless its 1 to 4 bytes hold a value, on which the commands after it depend.
type Expect struct {
	Source Range
	Value  uint32
}

func (e *Expect) Ranges() []Range   { return []Range{e.Source} }
func (d *Dispatch) Ranges() []Range { return d.Bindings }
func (f *Fill) Ranges() []Range     { return []Range{f.Target} }
func (c *Copy) Ranges() []Range     { return []Range{c.Source, c.Target} }

// Moved returns a copy of a command, with each of its ranges replaced.
func Moved(command Command, move func(Range) Range) Command {
	switch c := command.(type) {
	case *Fill:
		return &Fill{move(c.Target), c.Pattern}
	case *Copy:
		return &Copy{move(c.Source), move(c.Target)}
	case *Expect:
		return &Expect{move(c.Source), c.Value}
	}
	d := *command.(*Dispatch)
	d.Bindings = slices.Grow([]Range(nil), len(d.Bindings))
	for _, binding := range command.Ranges() {
		d.Bindings = append(d.Bindings, move(binding))
	}
	if d.Counts != nil {
		d.Counts = new(move(*d.Counts))
	}
	return &d
}
