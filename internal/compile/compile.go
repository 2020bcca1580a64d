// Package compile turns a model file into artefacts: a .vmfb for the host runtime, or a static library.
// It is the driver: library.go and module.go call the phases in order, and each phase has a folder below.
package compile

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ireego/ireego/internal/compile/front"
	"github.com/ireego/ireego/internal/compile/front/audio"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/selector"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
)

// Source is a model to compile.
type Source struct {
	path  string
	graph *graph.Graph
	audio audio.Options
}

// File is the model in a .tflite, .onnx, .mlir, .mlirbc or .vmfb file, or in a microWakeWord manifest.
func File(path string) Source { return Source{path: path} }

// Graph is a model made in memory. Compiling changes the graph, so each serves once.
func Graph(g *graph.Graph) Source { return Source{path: "graph", graph: g} }

// Path is the model's file.
func (s Source) Path() string { return s.path }

func (s Source) open() (*front.File, error) {
	if s.graph != nil {
		return front.InMemory(s.graph), nil
	}
	return front.OpenListening(s.path, s.audio)
}

// Options say what to make of a model.
type Options struct {
	Name     string // starts each file's name and each C symbol; "" for the model's DefaultName
	Target   string // for the manifest and messages
	Codegen  target.Codegen
	Generic  bool                    // no tuned kernels and no graph passes
	PlainC   bool                    // on a system too, a graph becomes C and not IREE's vector code
	Function string                  // the entry point or signature; "" for the default
	Shapes   map[string]tensor.Shape // of inputs, by name
	Dims     map[string]int          // the sizes of named dimensions

	Edits Edits

	Package string // set on the way: the name of the model, if this is one of its Go package's variants

	OnlyC   bool // a core's library has its assembly within C files
	Unbuilt bool // it stops at its sources, as portable C does, so its code and its stack count for nothing in its plan

	// These choose among the plans of a static library.
	Optimize selector.Build
	Fit      selector.Limits // it must keep to these
	Room     selector.Limits // what the board has left for it, in its main memories; if no plan fits that, the nearest is made
	Survey   bool            // the manifest is to list other plans too, which takes time

	Regions []target.Memory // all of the board's, if it lists them

	InputRows bool // a static library asks a function for its largest input, a row at a time

	Stream   *int   // if not nil, the axis of time: a library gains an entry that takes one step, and a module is that step
	StepOnly bool   // a library is that step too
	Step     *Build // set on the way: the step that a library is to hold

	Dump io.Writer `json:"-"` // if not nil, gets the model as each phase leaves it
}

// read adds to the manifest what only it knows.
func (o Options) read(f *front.File, m *manifest.Manifest) (front.Model, error) {
	model, err := o.Edits.read(f, front.Options{Function: o.Function, Shapes: o.Shapes, Dims: o.Dims, Hosted: o.Codegen.Hosted && !o.PlainC && o.Stream == nil})
	if m.Audio = model.Audio; m.Audio != nil && (o.Stream != nil || o.InputRows) {
		return model, errListensOnly()
	}
	if err == nil && model.Graph != nil {
		err = o.checkOffloads(f, model.Graph)
	}
	if err != nil || o.Stream == nil {
		return model, err
	}
	return asStep(f, model, o, m)
}

func (o Options) stopsAtSources() bool { return o.Unbuilt || o.Codegen.Arch == target.C99 }

func (o Options) nameFor(source Source) string { return cmp.Or(o.Name, DefaultName(source.path)) }

func (o Options) compiler(tools *toolchain.Toolchain) *iree.Compiler {
	return &iree.Compiler{Tools: tools, Codegen: o.Codegen, Tuned: !o.Generic, Apart: o.Package != ""}
}

func (o Options) dump(phase string, result fmt.Stringer) {
	if o.Dump != nil {
		fmt.Fprintf(o.Dump, "== %s for %s, after %s\n%s\n", o.Name, o.Target, phase, result)
	}
}

// Module compiles a model into a .vmfb.
func Module(ctx context.Context, tools *toolchain.Toolchain, source Source, options Options) (*Build, error) {
	options.Optimize, options.Fit, options.Room, options.Survey = "", selector.Limits{}, selector.Limits{}, false // IREE plans a module's memory
	options.InputRows, options.Regions = false, nil
	return cached(ctx, tools, source, options, "module", makeModule)
}

// Library compiles a model into a static library with a C header. For portable C it stops at the sources.
func Library(ctx context.Context, tools *toolchain.Toolchain, source Source, options Options) (*Build, error) {
	if options.Stream != nil && !options.StepOnly {
		return libraryWithStep(ctx, tools, source, options)
	}
	if options.InputRows && options.Fit.RAM == 0 { // whoever has no room for an image has little for anything else
		options.Optimize = cmp.Or(options.Optimize, selector.RAM)
	}
	options.Optimize = cmp.Or(options.Optimize, selector.Balanced)
	if options.stopsAtSources() {
		return cached(ctx, tools, source, options, "library", makeLibrary)
	}
	return cached(ctx, tools, source, options, "library", makeLibrary, toolchain.GNU(options.Codegen.ToolPrefix, "gcc"))
}

// maker fills a build's folder and its manifest. It returns the .vmfb that it wrote, if any.
type maker func(ctx context.Context, c *iree.Compiler, f *front.File, o Options, b *Build) (vmfb []byte, err error)

// cached finds a build in the cache, or has it made there.
func cached(ctx context.Context, tools *toolchain.Toolchain, source Source, o Options, kind string, fill maker, needed ...toolchain.Tool) (*Build, error) {
	o.Name = o.nameFor(source)
	if err := checkName(cmp.Or(o.Package, o.Name)); err != nil {
		return nil, err
	}
	f, err := source.open()
	if err != nil {
		return nil, err
	}
	stamps, err := stampsOf(ctx, tools, needed)
	if err != nil {
		_, readErr := o.read(f, &manifest.Manifest{})
		return nil, cmp.Or(readErr, err) // a bad model is the first thing to mend
	}
	if o.Dump != nil {
		stamps = append(stamps, rand.Text()) // the phases must run to be seen
	}
	dir, err := tools.Cached(ctx, toolchain.Key(kind, f.Digest, f.Beside, o, stamps), func(dir string) error {
		b, c := &Build{Dir: dir, Manifest: newManifest(f, o)}, o.compiler(tools)
		vmfb, err := fill(ctx, c, f, o, b)
		if err != nil {
			return err
		}
		b.Manifest.Warnings = append(b.Manifest.Warnings, c.Warnings...)
		if b.Manifest.Versions.IREE, err = c.Version(ctx); err != nil {
			return err
		}
		text, err := b.Manifest.Marshal(vmfb)
		if err != nil {
			return err
		}
		return b.write(o.Name+".json", text)
	})
	if err != nil {
		return nil, err
	}
	b := &Build{Dir: dir, Manifest: &manifest.Manifest{}}
	text, err := os.ReadFile(filepath.Join(dir, o.Name+".json"))
	if err == nil {
		err = json.Unmarshal(text, b.Manifest)
	}
	return b, err
}

// stampsOf identifies the programs that a build depends on, ireego included. That also stands for the iree-compile
// which it pins, and which most builds never need; another that the user names has a stamp of its own.
func stampsOf(ctx context.Context, tools *toolchain.Toolchain, needed []toolchain.Tool) (stamps []string, err error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	if other := os.Getenv(toolchain.IREECompile.Env); other != "" {
		stamp, _ := tools.StampOf(ctx, toolchain.IREECompile) // if it is missing, a build that needs it says so
		stamps = append(stamps, other, stamp)
	}
	for _, tool := range append(needed, toolchain.Tool{Name: self}) {
		stamp, err := tools.StampOf(ctx, tool)
		if err != nil {
			return nil, err
		}
		stamps = append(stamps, stamp)
	}
	return stamps, nil
}
