// Package manifest describes a compiled model. It is the format of NAME.json.
package manifest

import (
	"bytes"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// Version is the version of the format.
const Version = 1

// Manifest says what a compiled model takes and gives, what it does, and what it needs.
type Manifest struct {
	Version  int      `json:"version"`
	Name     string   `json:"name"`
	Target   string   `json:"target"`
	Kernels  string   `json:"kernels"`
	Function string   `json:"function,omitempty"` // the entry point in a .vmfb; "" leaves it to the module
	Source   Source   `json:"source"`
	Versions Versions `json:"versions"`
	Inputs   []Tensor `json:"inputs"`
	Outputs  []Tensor `json:"outputs"`

	// States follow the inputs among a .vmfb's arguments, and the outputs among its results.
	States []State `json:"states,omitempty"`

	// Stream is set if the model is one step of another. Step is such a model, which a library holds beside its own.
	Stream *Stream   `json:"stream,omitempty"`
	Step   *Manifest `json:"step,omitempty"`

	Audio *Audio `json:"audio,omitempty"`

	// Plan and Memory describe a static library.
	Plan   []Layer `json:"plan,omitempty"`
	Memory *Memory `json:"memory,omitempty"`

	// Optimize, FitRAM and FitFlash are the flags that chose the plan.
	Optimize string        `json:"optimize,omitempty"`
	FitRAM   int           `json:"fit_ram_bytes,omitempty"`
	FitFlash int           `json:"fit_flash_bytes,omitempty"`
	Fitted   *Fitted       `json:"fitted,omitempty"`
	Tradeoff []Alternative `json:"tradeoff,omitempty"` // only in a build that is made for a profile

	NPU *NPU `json:"npu,omitempty"`

	// CPUFeatures are what a static library for Linux or a Go package needs of the processor, under LLVM's names.
	CPUFeatures []string `json:"cpu_features,omitempty"`
	// Variants are the processors that a Go package has code for, the best first. All else describes the last.
	Variants []string `json:"variants,omitempty"`

	// Imports are the functions that the user's firmware or plugins must provide.
	Imports  []string `json:"imports,omitempty"`
	Warnings []string `json:"warnings,omitempty"`

	// Seal ties the function, the tensors and the state to one .vmfb, or to none. The first release wrote no seal.
	Seal string `json:"seal,omitempty"`
}

// Source identifies the model file.
type Source struct {
	Format  string `json:"format"`
	SHA256  string `json:"sha256"`
	InPlace bool   `json:"in_place,omitempty"` // the .vmfb beside the manifest is the model file itself, and no copy
}

// Versions names the programs that made the artefacts.
type Versions struct {
	Ireego string `json:"ireego"`
	IREE   string `json:"iree"`
}

// NotUsed is the version of a program that had no part in a build.
const NotUsed = "none"

// Tensor is an input or an output.
type Tensor struct {
	tensor.Spec
	Offset int `json:"offset"` // in a static library's arena

	// Rows, if not 0, counts the equal parts in which a library asks for an input. It then has no place in the arena,
	// and Offset is where the library keeps the function to ask.
	Rows int `json:"rows,omitempty"`
}

// RowSize is the bytes that a library asks for at a time, or 0 if the tensor lies in its arena.
func (t Tensor) RowSize() int {
	if t.Rows == 0 {
		return 0
	}
	return t.Size() / t.Rows
}

// RowInput is the input that a library asks for a row at a time, or nil.
func (m *Manifest) RowInput() *Tensor {
	if i := slices.IndexFunc(m.Inputs, func(t Tensor) bool { return t.Rows > 0 }); i >= 0 {
		return &m.Inputs[i]
	}
	return nil
}

// State is a tensor that lasts between calls.
type State struct {
	tensor.Spec
	Initial []byte `json:"initial,omitempty"` // absent when every byte is 0
}

// NewState describes a state with the given first contents.
func NewState(spec tensor.Spec, initial []byte) State {
	if bytes.Count(initial, []byte{0}) == len(initial) {
		initial = nil
	}
	return State{spec, initial}
}

// Layer is one step of the plan. The layer hook reports its index.
type Layer struct {
	Name        string         `json:"name"`
	Operator    string         `json:"operator"`
	Inputs      []tensor.Shape `json:"input_shapes,omitempty"`
	Outputs     []tensor.Shape `json:"output_shapes,omitempty"`
	Kernel      string         `json:"kernel"`           // a tuned kernel's name, Generic or Free
	Reason      string         `json:"reason,omitempty"` // why no faster kernel took it
	Check       string         `json:"check,omitempty"`  // what it means when the layer returns a status
	MACs        int64          `json:"macs"`
	FoldedMACs  int64          `json:"folded_macs,omitempty"` // removed at compile time; not part of MACs
	WeightBytes int            `json:"weight_bytes"`
	StagedBytes int            `json:"staged_bytes,omitempty"` // weights that are copied to the arena before it runs
	LiveBytes   int            `json:"live_bytes,omitempty"`   // arena bytes in use while it runs

	NPUCycles int64 `json:"vela_estimated_npu_cycles,omitempty"` // absent for a file that Vela had compiled already
}

// ShortName is for messages: converters join the names of all that they fused into a layer, and this is the first.
func (l Layer) ShortName() string {
	first, _, _ := strings.Cut(l.Name, ";")
	return first
}

// Values of Layer.Kernel other than a tuned kernel's name.
const (
	Generic = "generic" // no tuned kernel: plain loops, in C or from IREE
	Free    = "none"    // no code at all, as for a reshape
	Loop    = "loop"    // the kernels of its body, for each trip
	Fused   = "fused"   // on the host, part of another layer's code
)

// Memory is what a static library adds to a firmware, in bytes.
type Memory struct {
	Weights int `json:"weight_bytes"`
	Code    int `json:"code_bytes"` // with what it pulls in from the C library
	Arena   int `json:"arena_bytes"`
	State   int `json:"state_bytes"`
	Stack   int `json:"stack_bytes"`
	Align   int `json:"arena_align"`

	Blocks  []Block  `json:"blocks"`
	Regions []Region `json:"regions,omitempty"` // every one of a board that lists them
}

// IsMeasured reports whether Code and Stack are known. They are 0 for portable C, which ireego does not compile.
func (m *Memory) IsMeasured() bool { return m.Stack > 0 }

// Flash is the read-only memory needed.
func (m *Memory) Flash() int { return m.Weights + m.Code }

// RAM is the writable memory needed.
func (m *Memory) RAM() int { return m.Arena + m.State + m.Stack }

// Fitted compares a library that was made to fit with the build that did not.
type Fitted struct {
	To          string  `json:"to"` // the board or the flags, for people
	RAMBefore   int     `json:"ram_bytes_before"`
	FlashBefore int     `json:"flash_bytes_before"`
	TimeRatio   float64 `json:"estimated_time_ratio"` // above 1 if it is slower now
}

// Alternative is a plan that a library could have had.
type Alternative struct {
	Builds    []string `json:"builds,omitempty"` // the values of --optimize that give it
	Chosen    bool     `json:"chosen,omitempty"`
	RAM       int      `json:"ram_bytes"`
	TimeRatio float64  `json:"estimated_time_ratio"` // to the chosen one's
}

// Block is a part of the arena, in use from layer First to layer Last.
type Block struct {
	Name   string `json:"name"`
	Offset int    `json:"offset"`
	Size   int    `json:"size"`
	First  int    `json:"first"`
	Last   int    `json:"last"`
	Region string `json:"region,omitempty"`
}
