package report

import (
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

// Status says how a generated file on disk stands.
type Status string

// The statuses. Only `compile --check` leaves a file Stale or Missing.
const (
	Written Status = "written"
	Removed Status = "removed" // it was of another build
	Current Status = "up to date"
	Stale   Status = "stale"
	Missing Status = "missing"
)

// File is a generated file.
type File struct {
	Path   string `json:"path"`
	Bytes  int    `json:"bytes"`
	Status Status `json:"status"`
}

// Compiled is the result of `ireego compile` for one model and target.
type Compiled struct {
	Name     string            `json:"name"`
	Inputs   []tensor.Spec     `json:"inputs"`
	Outputs  []tensor.Spec     `json:"outputs"`
	Flash    int               `json:"flash_bytes,omitempty"`
	RAM      int               `json:"ram_bytes,omitempty"`
	Optimize string            `json:"optimize,omitempty"`
	Fitted   *manifest.Fitted  `json:"fitted,omitempty"`
	Regions  []manifest.Region `json:"regions,omitempty"`
	Files    []File            `json:"files"`

	manifest *manifest.Manifest
	checked  bool
}

// NewCompiled describes a build whose files are written or, if checked, only compared. The caller adds the Files.
func NewCompiled(m *manifest.Manifest, checked bool) *Compiled {
	c := &Compiled{Name: m.Name, Inputs: manifest.Specs(m.Inputs), Outputs: manifest.Specs(m.Outputs), manifest: m, checked: checked}
	if m.Memory != nil && m.Memory.IsMeasured() {
		c.Flash, c.RAM = m.Memory.Flash(), m.Memory.RAM()
		c.Optimize, c.Fitted, c.Regions = m.Optimize, m.Fitted, m.Memory.Regions
	}
	return c
}

// Render shows what the model takes, gives and needs, and then its files.
func (c *Compiled) Render(p *Printer) {
	p.Linef("%s for %s", Bold(c.Name), Bold(c.manifest.Target))
	if !c.checked {
		p.Table(c.facts())
	}
	files := &Table{Indent: 2, Align: "llr"}
	for _, file := range c.Files {
		status := Good(file.Status)
		if file.Status == Stale || file.Status == Missing {
			status = Bad(file.Status)
		}
		files.Row(status, file.Path, Faint(Bytes(file.Bytes)))
	}
	p.Table(files)
}

func (c *Compiled) facts() *Table {
	facts := &Table{Indent: 2}
	if a := c.manifest.Audio; a != nil {
		facts.Row(Faint("front end"), describeAudio(a))
	}
	for _, spec := range c.Inputs {
		facts.Row(Faint("input"), describe(spec))
	}
	for _, spec := range c.Outputs {
		facts.Row(Faint("output"), describe(spec))
	}
	if variants := c.manifest.Variants; variants != nil {
		facts.Row(Faint("variants"), Textf("%s", strings.Join(variants, ", ")))
	}
	if m := c.manifest.Memory; m != nil {
		state := ""
		if m.State > 0 {
			state = ", state " + Bytes(m.State)
		}
		if !m.IsMeasured() {
			facts.Row(Faint("flash"), Textf("weights %s %s", Bytes(m.Weights), Faint("(and code, whose size is up to your compiler)")))
			facts.Row(Faint("RAM"), Textf("arena %s%s %s", Bytes(m.Arena), state, Faint("(and stack, likewise)")))
			return facts
		}
		ram := fmt.Sprintf("arena %s, stack %s%s", Bytes(m.Arena), Bytes(m.Stack), state)
		facts.Row(Faint("flash"), Textf("%s %s", Bytes(c.Flash), Faint(fmt.Sprintf("(weights %s, code %s)", Bytes(m.Weights), Bytes(m.Code)))))
		facts.Row(Faint("RAM"), Textf("%s %s", Bytes(c.RAM), Faint("("+ram+")")))
		if c.Regions != nil {
			facts.Row(Faint("regions"), describeRegions(c.manifest))
		}
		if step := c.manifest.Step; step != nil {
			m := step.Memory
			parts := fmt.Sprintf("(arena %s, stack %s, state %s), in place of those", Bytes(m.Arena), Bytes(m.Stack), Bytes(m.State))
			facts.Row(Faint("by steps"), Textf("flash %s, RAM %s %s", Bytes(m.Flash()), Bytes(m.RAM()), Faint(parts)))
		}
	}
	return facts
}

// describeRegions gives "arena: 9.7 KiB in dtcm; weights: 1.0 KiB in flash, 2.0 MiB in qspi".
func describeRegions(m *manifest.Manifest) string {
	var parts []string
	for _, kind := range []target.MemoryKind{target.RAM, target.Flash} {
		var places []string
		for _, r := range m.Memory.Used(kind) {
			places = append(places, Bytes(r.Size)+" in "+r.Name)
		}
		if places != nil {
			parts = append(parts, map[target.MemoryKind]string{target.RAM: "arena: ", target.Flash: "weights: "}[kind]+strings.Join(places, ", "))
		}
	}
	staged := 0
	for _, layer := range m.Plan {
		staged += layer.StagedBytes
	}
	if staged > 0 {
		parts = append(parts, Bytes(staged)+" of them staged in RAM")
	}
	return strings.Join(parts, "; ")
}

// describe gives "scores: 1x10 int8 (scale 0.003906, zero point -128)".
func describe(spec tensor.Spec) Text {
	if spec.Type == tensor.Invalid {
		return Textf("%s: %s", spec.Name, Faint("the module declares no type"))
	}
	if spec.IsQuantised() {
		return Textf("%s: %s %s %s", spec.Name, spec.Shape, spec.Type, Faint(fmt.Sprintf("(scale %.4g, zero point %d)", spec.Scale, spec.ZeroPoint)))
	}
	return Textf("%s: %s %s", spec.Name, spec.Shape, spec.Type)
}
