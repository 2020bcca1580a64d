package glue

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/program"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
)

// invoke is what NAME.c holds.
type invoke struct {
	ResetName        string
	Name, Header     string
	Hosted, Portable bool
	CPU              []cpuCheck
	HasState         bool
	Regions          regions
	Stores           []store
	Stages           bool // some weights are copied to the arena
	HasGrids         bool // some dispatch has other than one workgroup
	FillsPattern     bool // some fill is more than memset can do
	Prototypes       []string
	Dispatches       []string
	Imports          []imported
	Parts            []part
	Reset            []string
	NPUStages        [][]string // nil unless the target has one
	Feed             *feed
	Rows             *manifest.Tensor // the input that comes a row at a time, if any

	program  *program.Program
	memory   *manifest.Memory
	routines *routines
	trip     string // the counter of the loop that is being printed
}

// layersPerPart keeps the C compiler's time linear: it grows with the square of a function's length.
const layersPerPart = 128

// part is a run of layers that is printed as one function.
type part struct {
	Layers     []layer
	Unused     []string // parameters that no layer touches
	Dispatches bool
}

type layer struct {
	Index         int
	Name, Summary string
	Statements    []string
}

type imported struct {
	Name     string
	Optional bool
}

func newInvoke(l Library, r *routines, stores []store) *invoke {
	p := l.Program
	v := &invoke{
		Name: l.Manifest.Name, HasState: p.Size(program.State) > 0, Regions: regionsOf(l.Manifest.Memory), Stores: stores,
		Feed: newFeed(l), ResetName: resetName(l.Manifest), Prototypes: r.prototypes, program: p, memory: l.Manifest.Memory, routines: r,
		Rows: l.Manifest.RowInput(), Header: l.Manifest.Header(), Hosted: l.hosted(), Portable: l.portable(),
	}
	if l.Package == "" {
		v.CPU = cpuChecks(l.Arch, l.Manifest.CPUFeatures)
	}
	for _, function := range p.DispatchFunctions() {
		v.Dispatches = append(v.Dispatches, DispatchSymbol(v.Name, function))
	}
	for _, symbol := range l.Imports {
		name, optional := strings.CutPrefix(symbol, "?")
		v.Imports = append(v.Imports, imported{name, optional})
	}
	for _, command := range p.Commands() {
		if d, ok := command.(*plan.Dispatch); ok && d.Workgroups != [3]uint32{1, 1, 1} {
			v.HasGrids = true
		}
	}
	for layers := range slices.Chunk(p.Layers, layersPerPart) {
		v.Parts = append(v.Parts, v.part(layers, len(v.Parts)*layersPerPart))
	}
	if l.Manifest.NPU != nil {
		v.NPUStages = v.stages()
	}
	for _, command := range p.Reset {
		v.Reset = append(v.Reset, v.statements(command)...)
	}
	return v
}

func (v *invoke) part(layers []program.Layer, first int) (p part) {
	touched := map[program.Use]bool{}
	for i, source := range layers {
		printed := layer{Index: first + i, Name: comment(source.Name), Summary: summary(source.Layer)}
		for _, command := range source.Commands {
			printed.Statements = append(printed.Statements, v.statements(command)...)
		}
		for _, command := range source.All() {
			_, isDispatch := command.(*plan.Dispatch)
			p.Dispatches = p.Dispatches || isDispatch
			for _, r := range command.Ranges() {
				if buffer := v.program.Buffers[r.Buffer]; buffer.Size > 0 {
					touched[buffer.Use] = true
				}
			}
		}
		p.Layers = append(p.Layers, printed)
	}
	if !touched[program.Arena] && v.Regions.Several() {
		p.Unused = append(p.Unused, "regions")
	} else if !touched[program.Arena] {
		p.Unused = append(p.Unused, "arena")
	}
	if v.HasState && !touched[program.State] {
		p.Unused = append(p.Unused, "state")
	}
	return p
}

func summary(l manifest.Layer) string {
	join := func(shapes []tensor.Shape) string { return list(shapes, tensor.Shape.String) }
	text := l.Operator
	if l.Outputs != nil {
		text += " " + join(l.Inputs) + " -> " + join(l.Outputs)
	}
	return text + ", kernel: " + l.Kernel
}

func (v *invoke) statements(command plan.Command) []string {
	switch c := command.(type) {
	case *program.Call:
		if c.Kernel.Offload != nil {
			return append([]string{v.call(c)}, checked(fmt.Sprintf("ireego_npu_run(%s);", v.job(c)))...)
		} else if c.Kernel.Routine.Status {
			return checked(v.call(c))
		}
		return []string{v.call(c)}
	case *program.Repeat:
		return v.repeat(c)
	case *plan.Copy:
		if v.program.Buffers[c.Target.Buffer].Staged || v.leavesWorkspace(c) {
			v.Stages = true
			return []string{fmt.Sprintf("%s_stage(%s, %s, %d);", v.Name, v.pointer(c.Target), v.pointer(c.Source), program.RoundUp(c.Target.Size, 4)/4)}
		}
		return []string{fmt.Sprintf("memcpy(%s, %s, %d);", v.pointer(c.Target), v.pointer(c.Source), c.Target.Size)}
	case *plan.Fill:
		return []string{v.fill(c)}
	case *plan.Dispatch:
		return v.dispatch(c)
	}
	panic(fmt.Sprintf("unknown command %T", command))
}

func (v *invoke) call(c *program.Call) string {
	return fmt.Sprintf("%s(%s);", v.routines.symbols[c.Kernel], list(c.Ranges(), v.pointer))
}

// checked returns a call's status, unless that is 0.
func checked(call string) []string {
	return []string{"{", "  const int fault = " + call, "  if (fault) return fault;", "}"}
}

func (v *invoke) fill(f *plan.Fill) string {
	word := bytes.Repeat(f.Pattern, 4)[:4]
	if bytes.Count(word, word[:1]) == len(word) {
		return fmt.Sprintf("memset(%s, %#02x, %d);", v.pointer(f.Target), word[0], f.Target.Size)
	}
	v.FillsPattern = true
	return fmt.Sprintf("%s_fill(%s, %d, %#08x);", v.Name, v.pointer(f.Target), f.Target.Size, binary.LittleEndian.Uint32(word))
}

// dispatch gives the bindings a block of their own, so that all dispatches share one place on the stack.
func (v *invoke) dispatch(d *plan.Dispatch) []string {
	lines := []string{"{"}
	arguments := []string{DispatchSymbol(v.Name, d.Function), "NULL", "NULL"}
	if len(d.Bindings) > 0 {
		lines = append(lines, fmt.Sprintf("  const void *bindings[] = {%s};", list(d.Bindings, v.pointer)))
		arguments[1] = "bindings"
	}
	unsigned := func(n uint32) string { return fmt.Sprint(n, "u") }
	if len(d.Constants) > 0 {
		lines = append(lines, fmt.Sprintf("  static const uint32_t %s_constants[] = {%s};", v.Name, list(d.Constants, unsigned)))
		arguments[2] = v.Name + "_constants"
	}
	if v.HasGrids {
		arguments = append(arguments, list(d.Workgroups[:], unsigned))
	}
	return append(lines,
		fmt.Sprintf("  status = %s_dispatch(%s);", v.Name, strings.Join(arguments, ", ")),
		"  if (status) return status;",
		"}",
	)
}

func (v *invoke) pointer(r plan.Range) string {
	buffer := v.program.Buffers[r.Buffer]
	if buffer.Size == 0 {
		return "NULL"
	}
	base, offset := "state", v.program.Offset(r)
	switch buffer.Use {
	case program.Arena:
		base, offset = v.inArena(buffer.Offset)
		offset += r.Offset
	case program.Weights:
		s := v.Stores[slices.IndexFunc(v.Stores, func(s store) bool { return s.holds(buffer.Offset) })]
		if base, offset = s.Symbol, offset-s.start; v.Portable {
			base = "(const uint8_t *)" + base
		}
	case program.State:
	}
	return fmt.Sprint(base, " + ", offset, v.stride(r))
}

// inArena gives the pointer from which a byte of the arena is reached, and how far on it lies.
func (v *invoke) inArena(offset int) (string, int) {
	if !v.Regions.Several() {
		return "arena", offset
	}
	region, offset := v.memory.Locate(offset)
	return "(uint8_t *)regions->" + region.Name + "_arena", offset
}

// Reader points to where the function that gives rows is kept.
func (v *invoke) Reader() string {
	base, offset := v.inArena(v.Rows.Offset)
	if !v.Regions.Several() {
		base = "(uint8_t *)" + base
	}
	return fmt.Sprint(base, " + ", offset)
}

func list[T any](items []T, format func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = format(item)
	}
	return strings.Join(parts, ", ")
}
