// Package glue prints a placed program as C and assembly.
package glue

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/template"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/program"
	"github.com/ireego/ireego/internal/target"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"upper": strings.ToUpper}).ParseFS(templateFiles, "templates/*"))

// Library is a model that is ready to be printed.
type Library struct {
	Manifest *manifest.Manifest // complete but for the sizes of code and stack
	Program  *program.Program
	Arch     target.Arch
	OnlyC    bool     // no .S files: see onlyc.go
	Object   []byte   // IREE's code, if there is any
	Imports  []string // the object's import table; "?" starts an optional one
	Package  string   // if not "", the model whose Go package defines the constants and checks the processor

	StepHeader []byte          // that of the manifest's Step
	Driver     *backend.Driver // of the manifest's NPU
}

func (l Library) hosted() bool { return l.Arch == target.AMD64 || l.Arch == target.Arm64 }

func (l Library) portable() bool { return l.Arch == target.C99 }

// Glue is the generated code of one library.
type Glue struct {
	// Sources holds the C and assembly files, and IREE's object, by name.
	Sources map[string][]byte
	// The library's functions, as the linker knows them. Reset is "" for a model with no state.
	Invoke, InvokeHooked, Reset string
	// Feeds are those that take samples, in a library with an audio front end.
	Feeds []string
	// Pointed lists the functions that it calls through pointers.
	Pointed []string
	// Symbols names the kernels' routines.
	Symbols map[*backend.Kernel]string
	// Constants are those that it leaves undefined.
	Constants []Constant

	header header
}

// DispatchSymbol is the name that the glue calls one of IREE's dispatch functions by.
func DispatchSymbol(model, function string) string { return model + "_iree_" + Identifier(function) }

// HookedPrefix starts the name of each function that only the entry with a hook needs.
func HookedPrefix(model string) string { return model + "_invoke_hooked" }

// Generate prints a library's sources.
func Generate(l Library) *Glue {
	name := l.Manifest.Name
	g := &Glue{Sources: map[string][]byte{}, header: newHeader(l)}
	routines := collectRoutines(name, l.Program)
	var stores []store
	stores, g.Constants = l.stores()
	calls := newInvoke(l, routines, stores)
	g.Symbols = routines.symbols
	g.Sources[name+".c"], g.Pointed = render("invoke.c.tmpl", calls), calls.Dispatches
	if l.Object != nil {
		g.Sources[name+"_iree.o"] = l.Object
	}
	routines.print(g.Sources, l.OnlyC)
	l.printDriver(g.Sources)
	if l.portable() {
		for file, text := range g.Sources {
			g.Sources[file] = portable(name, text)
		}
	}
	if hasWeights := l.Program.Size(program.Weights) > 0 && l.Package == ""; hasWeights && l.portable() {
		g.Sources[name+"_weights.c"] = weightsInC(name, l.Program)
	} else if hasWeights && l.OnlyC {
		g.Sources[name+"_weights.c"] = weightsAsArrays(name, l.Program, calls.Stores)
	} else if hasWeights {
		g.Sources[name+"_weights.S"] = weights(name, l.Program, calls.Stores)
	}

	// The functions' names carry a digest of the header, so that a stale one fails to link. The stack's size is not
	// known until they have been compiled, so the code that decides it stands in for it.
	digest := sha256.New()
	digest.Write(g.Header(0))
	for _, file := range slices.Sorted(maps.Keys(g.Sources)) {
		digest.Write(g.Sources[file])
	}
	g.header.Suffix = fmt.Sprintf("_for_header_%x", digest.Sum(nil)[:4])
	g.Invoke, g.InvokeHooked = name+"_invoke"+g.header.Suffix, HookedPrefix(name)+g.header.Suffix
	if g.header.Feed != nil {
		g.Feeds = []string{name + "_feed" + g.header.Suffix}
	}
	if g.header.Memory.State > 0 {
		g.Reset = g.header.Reset + g.header.Suffix
	}
	return g
}

// Header prints NAME.h for a library that needs so many bytes of stack.
func (g *Glue) Header(stack int) []byte {
	h := g.header
	h.Stack = stack
	return render("header.h.tmpl", h)
}

// CMake prints NAME.cmake, which makes a target of the archive.
func (g *Glue) CMake() []byte { return render("library.cmake.tmpl", g.header) }

func render(file string, data any) []byte {
	var out bytes.Buffer
	if err := templates.ExecuteTemplate(&out, file, data); err != nil {
		panic(err)
	}
	return out.Bytes()
}
