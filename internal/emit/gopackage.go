package emit

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/emit/gopkg"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

// goPackage links a model that can be a static library, and embeds the .vmfb of any other.
type goPackage struct{}

// shipped lists the processors that a package is for, the best last. Nearly every machine can run the first.
var shipped = map[target.Arch][]compile.Processor{
	target.AMD64: {{Name: "x86-64-v3"}, {Name: "x86-64-v3+avxvnni", Bytes: true}, {Name: "x86-64-v4"}, {Name: "x86-64-v4+avx512vnni", Bytes: true}},
	target.Arm64: {{Name: "generic"}, {Name: "generic+dotprod", Bytes: true}, {Name: "generic+dotprod+i8mm", Bytes: true}},
}

func (goPackage) Emit(ctx context.Context, j *Job) (files []File, err error) {
	o := j.Options
	if !o.Codegen.Hosted {
		return nil, diag.Errorf(diag.Input, "a Go package needs an operating system, and %s has none", o.Target).
			Hintf("use --emit static for a C library, or --target linux-amd64 or linux-arm64")
	}
	o.InputRows, o.StepOnly = false, true // its callers have whole tensors, and one Run
	m := gopkg.Model{GOOS: runtime.GOOS, GOARCH: string(o.Codegen.Arch), Chosen: o.Function}
	if strings.Contains(o.Codegen.Triple, "linux") {
		m.GOOS = "linux"
	}
	processors := []compile.Processor{{Name: o.Codegen.CPU + strings.ReplaceAll(o.Codegen.CPUFeatures, ",", ""), Codegen: o.Codegen}}
	// A package gets shipped, so unless --cpu says otherwise it is for any machine of this kind.
	if j.CPU == "" && m.GOOS == "linux" {
		o.Target, processors = m.GOOS+"-"+m.GOARCH, slices.Clone(shipped[o.Codegen.Arch])
		for i, p := range processors {
			profile, err := target.Resolve(ctx, target.Request{Name: o.Target, CPU: p.Name})
			if err != nil {
				return nil, err
			}
			processors[i].Codegen = profile.Codegen()
		}
		o.Codegen = processors[0].Codegen
	}
	made, err := packageOf(ctx, j, m, o, processors)
	if err != nil {
		return nil, err
	}
	if extra := made.Stored - made.Least; extra > max(made.Least/4, 2<<20) {
		j.Warn(fmt.Sprintf("IREE lays out some weights for each processor, which adds %v to the package for %s; --cpu would keep one layout",
			target.Size(extra), o.Target))
	}
	for _, name := range slices.Sorted(maps.Keys(made.Files)) {
		files = append(files, File{Name: name, Data: made.Files[name], Shared: true})
	}
	return files, nil
}

func packageOf(ctx context.Context, j *Job, m gopkg.Model, o compile.Options, processors []compile.Processor) (gopkg.Package, error) {
	if m.GOOS == "linux" {
		variants, err := compile.LibraryVariants(ctx, j.Tools, j.Source, o, processors)
		if err != nil && diag.From(err).Kind != diag.Input {
			return gopkg.Package{}, err
		}
		// Custom kernels come from plugins, which only the runtime loads.
		if err == nil && variants[0].Manifest.Imports == nil {
			return linkedPackage(ctx, j, j.adoptVariants(m, variants), o, variants)
		}
	}
	variants, err := compile.ModuleVariants(ctx, j.Tools, j.Source, o, processors)
	if err != nil {
		return gopkg.Package{}, err
	}
	if variants[0].Manifest.Source.Format == "vmfb" {
		variants[0].CPU = "vmfb" // it is for whatever processor its maker chose
	}
	return embeddedPackage(j.adoptVariants(m, variants), variants)
}

// adoptVariants lets the first variant's manifest stand for all.
func (j *Job) adoptVariants(m gopkg.Model, variants []compile.Variant) gopkg.Model {
	m.Manifest = variants[0].Manifest
	for _, v := range slices.Backward(variants) {
		m.Variants = append(m.Variants, v.CPU)
		for _, warning := range v.Manifest.Warnings {
			if !slices.Contains(m.Warnings, warning) {
				m.Warnings = append(m.Warnings, warning)
			}
		}
	}
	j.adopt(&compile.Build{Manifest: m.Manifest})
	return m
}

func linkedPackage(ctx context.Context, j *Job, m gopkg.Model, o compile.Options, variants []compile.Variant) (_ gopkg.Package, err error) {
	if m.Pure, err = compile.PureGo(j.Source, o); err != nil {
		return gopkg.Package{}, err
	}
	object, err := linkVariants(ctx, j.Tools, toolchain.GNU(o.Codegen.ToolPrefix, "gcc"), variants)
	if err != nil {
		return gopkg.Package{}, err
	}
	return gopkg.Linked(m, variants, object)
}

// linkVariants makes one object of what a package calls in their archives. Those paths hold the builds' own keys.
func linkVariants(ctx context.Context, tools *toolchain.Toolchain, gcc toolchain.Tool, variants []compile.Variant) ([]byte, error) {
	const linked = "linked.o"
	args := []string{"-r", "-nostdlib", "-Wl,--gc-sections,--discard-all,-z,noexecstack", "-o", linked}
	for _, v := range variants {
		for _, symbol := range strings.Fields(v.Library.Invoke + " " + v.Library.Reset) {
			args = append(args, "-Wl,--require-defined="+symbol)
		}
		args = append(args, v.Library.Archive)
	}
	dir, err := tools.Cached(ctx, toolchain.Key("syso", args), func(dir string) error {
		_, err := tools.Run(ctx, toolchain.Command{Tool: gcc, Dir: dir, Args: args, Hint: "`ireego doctor` checks the C toolchain"})
		return err
	})
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, linked))
}

func embeddedPackage(m gopkg.Model, variants []compile.Variant) (gopkg.Package, error) {
	switch {
	case m.Function == "":
		return gopkg.Package{}, diag.Errorf(diag.Input, "%s has several entry points, and a Go package has one Run", m.Name).Hintf("choose one with --function")
	case m.States != nil:
		return gopkg.Package{}, diag.Errorf(diag.Input, "%s keeps state, which a Go package can hold only if it links the model", m.Name).
			Hintf("compile its .tflite for a Linux target, where --emit static says what prevents that")
	}
	return gopkg.Embedded(m, variants)
}
