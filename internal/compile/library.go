package compile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ireego/ireego/internal/compile/arena"
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/cc"
	"github.com/ireego/ireego/internal/compile/front"
	"github.com/ireego/ireego/internal/compile/glue"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/pass"
	"github.com/ireego/ireego/internal/compile/program"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/target"
)

// makeLibrary takes a model through the phases of a static library:
//
//	read -> simplify -> select -> join -+-> place -> print -> archive -> measure
//	     -> import ---> record ---------+
//
// From select onwards they may run for several covers of a graph: see plan.go. On a board with regions they run
// once more, from a spreading in place of the placing: see regions.go.
func makeLibrary(ctx context.Context, c *iree.Compiler, f *front.File, o Options, b *Build) ([]byte, error) {
	model, err := o.read(f, b.Manifest)
	if err != nil {
		return nil, err
	}
	switch {
	case model.Graph != nil:
		describeGraph(b.Manifest, model.Graph, o)
		keepPending(model.Graph, model.Audio)
		err = libraryOfGraph(ctx, c, f, model.Graph, o, b)
	case model.Import != nil && o.Codegen.Arch == target.C99:
		err = notPortable(f, model)
	case model.Import != nil && o.InputRows:
		err = refuseRows(f).Notef("IREE compiles it whole: %s", cmp.Or(model.Reason, "it is MLIR"))
	case model.Import != nil:
		var joined code
		if joined, err = codeOfImport(ctx, c, f, model, o, b.Manifest); err == nil {
			err = libraryOfCode(ctx, c, joined, model.Custom, o, b)
		}
	default:
		err = diag.Errorf(diag.Input, "%s is already compiled, and runs only on the host", f.Path).
			Hintf("give the .tflite, .onnx or MLIR file that it was made from")
	}
	if err == nil && o.Step != nil {
		err = addStep(ctx, c.Tools, o, b)
	}
	if err != nil {
		return nil, err
	}
	b.Manifest.Optimize, b.Manifest.FitRAM, b.Manifest.FitFlash = string(o.Optimize), o.Fit.RAM, o.Fit.Flash
	if !b.Manifest.Memory.IsMeasured() && o.Fit.RAM+o.Fit.Flash > 0 {
		b.Manifest.Warnings = append(b.Manifest.Warnings, "--fit-ram and --fit-flash count no stack and no code here, since those are up to your compiler")
	}
	return nil, checkFit(b.Manifest, o)
}

// libraryOfCode makes the library of a model that has one plan.
func libraryOfCode(ctx context.Context, c *iree.Compiler, joined code, custom bool, o Options, b *Build) error {
	t := newTrials(ctx, c, joined.objects, custom, o, b)
	defer t.close()
	made, err := t.compile(joined.program, arena.Place(joined.program))
	if err == nil && o.Regions != nil {
		made, err = t.spread(made, o)
	}
	if err != nil {
		return err
	}
	o.dump("place", made.program)
	return made.keepAs(b)
}

// finish takes a placed program onwards. A custom one may call functions of the user's.
func finish(ctx context.Context, c *iree.Compiler, joined code, blocks []manifest.Block, custom bool, o Options, b *Build) error {
	if err := arena.Check(joined.program); err != nil {
		return diag.Errorf(diag.Bug, "the arena plan is unsafe: %w", err).Hintf("report this with the model; --kernels generic may avoid it")
	}
	describeProgram(b.Manifest, joined.program, blocks)
	describeRegions(b.Manifest, joined.program, o.Regions)
	b.Manifest.CPUFeatures = c.CPUFeatures
	stepHeader, err := o.stepHeader()
	if err != nil {
		return err
	}
	l := glue.Library{Manifest: b.Manifest, Program: joined.program, Arch: o.Codegen.Arch, OnlyC: o.OnlyC, StepHeader: stepHeader, Driver: driverFor(o.Codegen)}
	l.Package = o.Package
	if o.stopsAtSources() {
		return writeSources(glue.Generate(l), b)
	}

	workshop, err := cc.Open(c.Tools, o.Codegen, b.Dir)
	if err != nil {
		return err
	}
	defer workshop.Close()
	printed, err := printCode(ctx, workshop, l, joined, b)
	if err != nil {
		return err
	}
	if err := archive(ctx, workshop, printed, b); err != nil {
		return err
	}
	if o.Package != "" {
		if err := b.writeParts(printed, joined.objects); err != nil {
			return err
		}
	}
	return measure(ctx, workshop, printed, custom, b)
}

// simplify runs the passes, which change the graph and none of its outputs.
func simplify(g *graph.Graph, o Options) *graph.Graph {
	o.dump("read", g)
	if !o.Generic {
		passes := pass.All
		if o.Codegen.Hosted && !o.PlainC {
			passes = pass.ForVectors
		}
		for _, p := range passes {
			p.Apply(g)
			o.dump(p.Name, g)
		}
	}
	return g
}

// code is a program, and the paths of IREE's objects that hold its dispatch functions.
type code struct {
	program *program.Program
	objects []string
}

func codeOfImport(ctx context.Context, c *iree.Compiler, f *front.File, model front.Model, o Options, m *manifest.Manifest) (code, error) {
	in, err := model.Import(ctx, c, true)
	if err != nil {
		return code{}, err
	}
	whole, err := c.Whole(ctx, in, o.Function)
	if err != nil {
		return code{}, err
	}
	if err := describeFunction(m, f, whole.Module, o.Function); err != nil {
		return code{}, err
	}
	for i, output := range whole.Plan.Outputs {
		m.Outputs[i].Shape = output.Shape // a declaration may leave open what the plan settles
	}
	if model.Reason != "" && !o.Codegen.Hosted {
		m.Warnings = append(m.Warnings, fmt.Sprintf("the whole model runs IREE's own code, several times slower than tuned kernels: %s", model.Reason))
	}
	return code{whole.Program, []string{whole.Object}}, nil
}

func notPortable(f *front.File, model front.Model) error {
	return diag.Errorf(diag.Input, "%s cannot become portable C: %s", f.Path, cmp.Or(model.Reason, "only IREE reads it, and IREE's code is for one processor")).
		Hintf("give a .tflite or .onnx model with fixed shapes whose operators `ireego ops` lists, or name a processor with --target")
}

// printCode makes the library's sources, with IREE's object among them if it has one.
func printCode(ctx context.Context, w *cc.Workshop, l glue.Library, joined code, b *Build) (*glue.Glue, error) {
	if functions := joined.program.DispatchFunctions(); functions != nil {
		symbol := func(function string) string { return glue.DispatchSymbol(b.Manifest.Name, function) }
		var err error
		if l.Object, l.Imports, err = iree.Adopt(ctx, w, b.Manifest.Name, joined.objects, functions, symbol); err != nil {
			return nil, err
		}
		b.Manifest.Imports = append(b.Manifest.Imports, l.Imports...)
	}
	return glue.Generate(l), nil
}

func writeSources(g *glue.Glue, b *Build) error {
	for name, data := range g.Sources {
		if err := b.write(name, data); err != nil {
			return err
		}
	}
	return b.write(b.Manifest.Header(), g.Header(0))
}

func archive(ctx context.Context, w *cc.Workshop, g *glue.Glue, b *Build) error {
	if err := cmp.Or(writeSources(g, b), b.write(b.Manifest.Name+".cmake", g.CMake())); err != nil {
		return err
	}
	return w.Archive(ctx, b.Archive(), slices.Sorted(maps.Keys(g.Sources)))
}

// measure completes the manifest and the header, which need the sizes of the compiled code and of its stack.
func measure(ctx context.Context, w *cc.Workshop, g *glue.Glue, custom bool, b *Build) error {
	m := b.Manifest
	l := cc.Library{
		Name: m.Name, Archive: b.Archive(), Entries: append([]string{g.Invoke, g.InvokeHooked}, g.Feeds...), Pointed: g.Pointed, Rare: glue.HookedPrefix(m.Name), Open: custom,
	}
	if g.Reset != "" {
		l.Others = []string{g.Reset}
	}
	if m.NPU != nil {
		l.Others = append(l.Others, glue.NPUEntries...)
	}
	sizes, err := w.Measure(ctx, l)
	if err != nil {
		return err
	}
	if m.Memory.Code, m.Memory.Stack = sizes.Flash, sizes.Stack; g.Constants == nil {
		m.Memory.Code -= m.Memory.Weights
	}
	b.stacks = map[*backend.Kernel]int{}
	for kernel, symbol := range g.Symbols {
		b.stacks[kernel] = sizes.Stacks[symbol]
	}
	return b.write(m.Header(), g.Header(sizes.Stack))
}
