package compile

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile/front"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/toolchain"
)

// makeModule takes a model through the phases of a .vmfb, or takes the user's own:
//
//	read -> simplify -> lower -+-> iree-compile
//	     -> import ------------+
func makeModule(ctx context.Context, c *iree.Compiler, f *front.File, o Options, b *Build) ([]byte, error) {
	if !o.Codegen.Hosted {
		return nil, diag.Errorf(diag.Input, "a .vmfb needs an operating system, and %s has none", o.Target).Hintf("use --emit static")
	}
	model, err := o.read(f, b.Manifest)
	if err != nil {
		return nil, err
	}
	vmfb := model.Module
	if vmfb == nil {
		in, err := moduleInput(ctx, c, f, model, o, b.Manifest)
		if err != nil {
			return nil, err
		}
		if vmfb, err = c.Module(ctx, in); err != nil {
			return nil, err
		}
		vmfb, b.Manifest.CPUFeatures = manifest.Mark(vmfb, f.Digest), c.CPUFeatures
	}
	if model.Graph == nil {
		module, err := hal.Read(vmfb)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", f.Path, err)
		}
		if err := cmp.Or(checkArchitecture(f, module, o), describeModule(b.Manifest, f, module, o.Function)); err != nil {
			return nil, err
		}
	}
	return vmfb, b.write(o.Name+".vmfb", vmfb)
}

func moduleInput(ctx context.Context, c *iree.Compiler, f *front.File, model front.Model, o Options, m *manifest.Manifest) (iree.Input, error) {
	if model.Graph == nil {
		return model.Import(ctx, c, false)
	}
	if err := checkNoOperators(f, model.Graph); err != nil {
		return iree.Input{}, err
	}
	describeGraph(m, model.Graph, o)
	m.Function = lower.Entry(model.Graph)
	return c.Lower(f.Path, simplify(model.Graph, o)), nil
}

// checkArchitecture keeps the user's own .vmfb from being passed on for a target that could not run it.
func checkArchitecture(f *front.File, module *hal.Module, o Options) error {
	have, want := module.Architectures(), map[target.Arch]string{target.AMD64: "x86_64", target.Arm64: "arm_64"}[o.Codegen.Arch]
	if have == nil || slices.Contains(have, want) {
		return nil
	}
	return diag.Errorf(diag.Input, "%s is already compiled for %s, and %s needs %s", f.Path, strings.Join(have, " and "), o.Target, want).
		Hintf("choose the matching --target, or give the file that it was made from")
}

// ScheduleOf ties the commands of a model's Module to its layers. That of a model which is no graph is empty.
func ScheduleOf(ctx context.Context, tools *toolchain.Toolchain, source Source, o Options) (manifest.Schedule, error) {
	f, err := source.open()
	if err != nil {
		return manifest.Schedule{}, err
	}
	model, err := o.read(f, &manifest.Manifest{})
	if err != nil || model.Graph == nil {
		return manifest.Schedule{}, err
	}
	o.Dump = nil // the module's build has shown it
	return o.compiler(tools).Schedule(ctx, simplify(model.Graph, o))
}
