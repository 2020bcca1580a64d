package compile

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ireego/ireego/internal/compile/front"
	"github.com/ireego/ireego/internal/compile/glue"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
)

// A Go package holds a model once for each processor that gets better code. Each of those variants is an ordinary build,
// but for two things. Its symbols have the processor's name after the model's, and it keeps its constants apart, so that
// the package can store equal ones once:
//
//	library  kws_x86_64_v4_invoke_hooked(...) reads kws_data_8f31..., a symbol for each constant, named by its contents
//	module   has a segment for each large constant, where IREE would pool them all
//
// Compiling is slow, so a variant that would have the kernels of the one before is left out beforehand where that can be
// told, and otherwise once its code is seen to be the same.

// Processor is one that a package may have code for.
type Processor struct {
	Name    string
	Codegen target.Codegen
	Bytes   bool // it differs from the one before only in how it multiplies bytes
}

// Variant is a model compiled for one processor: a library or a module.
type Variant struct {
	CPU      string
	Manifest *manifest.Manifest
	Library  *Parts
	Module   []byte

	code string // a digest of its machine code
}

// LibraryVariants compiles a static library for the first processor, and for each other that gains by it.
func LibraryVariants(ctx context.Context, tools *toolchain.Toolchain, source Source, o Options, list []Processor) ([]Variant, error) {
	return variants(ctx, tools, source, o, list, func(ctx context.Context, o Options) (Variant, error) {
		b, err := Library(ctx, tools, source, o)
		if err != nil {
			return Variant{}, err
		}
		return b.libraryVariant()
	})
}

// ModuleVariants does the same with a .vmfb.
func ModuleVariants(ctx context.Context, tools *toolchain.Toolchain, source Source, o Options, list []Processor) ([]Variant, error) {
	return variants(ctx, tools, source, o, list, func(ctx context.Context, o Options) (Variant, error) {
		b, err := Module(ctx, tools, source, o)
		if err != nil {
			return Variant{}, err
		}
		return b.moduleVariant()
	})
}

type variantMaker func(context.Context, Options) (Variant, error)

func variants(ctx context.Context, tools *toolchain.Toolchain, source Source, o Options, list []Processor, build variantMaker) ([]Variant, error) {
	o.Package = o.nameFor(source)
	f, err := source.open()
	if err != nil {
		return nil, err
	}
	if list, err = worthCompiling(f, o, list); err != nil {
		return nil, err
	}
	made, failures := make([]Variant, len(list)), make([]error, len(list))
	others, cancel := context.WithCancel(ctx)
	defer cancel()
	var group sync.WaitGroup
	for i, p := range list {
		release, err := reserve(others, f.Size+f.External)
		if failures[i] = err; err != nil {
			break
		}
		own := o
		if own.Name, own.Codegen = o.Package+"_"+glue.Identifier(p.Name), p.Codegen; i > 0 {
			own.Dump = nil
		}
		group.Go(func() {
			defer release()
			const brief = 2 * time.Second
			if len(list) > 1 {
				defer time.AfterFunc(brief, func() { tools.Progressf("compiling %s for %s: variant %d of %d", f.Path, p.Name, i+1, len(list)) }).Stop()
			}
			failures[i] = diag.Guard(func() (err error) {
				made[i], err = build(others, own)
				return err
			})
			if i == 0 && failures[i] != nil {
				cancel()
			}
		})
	}
	group.Wait()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	} else if failures[0] != nil {
		return nil, failures[0]
	}
	return distinct(made, failures, list, o.Package), nil
}

// distinct keeps the variants that have code of their own. The first serves every processor, so the package can do without any other.
func distinct(made []Variant, failures []error, list []Processor, model string) (kept []Variant) {
	for i, v := range made {
		if failures[i] != nil {
			first := kept[0].Manifest
			first.Warnings = append(first.Warnings, fmt.Sprintf("the package has no code for %s, and runs slower code there: %s; --cpu %[1]s shows more",
				list[i].Name, diag.From(failures[i]).Message))
		} else if !slices.ContainsFunc(kept, func(other Variant) bool { return other.code == v.code }) {
			v.CPU, v.Manifest.Name = list[i].Name, model
			kept = append(kept, v)
		}
	}
	return kept
}

// worthCompiling leaves out the processors that are sure to get the kernels of the one before.
func worthCompiling(f *front.File, o Options, list []Processor) ([]Processor, error) {
	if len(list) == 1 {
		return list, nil
	}
	o.Dump = nil
	model, err := o.read(f, &manifest.Manifest{})
	if err != nil || model.Module != nil {
		return list[:1], err
	}
	same := func(_, _ Processor) bool { return o.Generic || !model.MultipliesBytes }
	if g := model.Graph; g != nil && g.Imports() == nil {
		macs := map[tensor.Type]int64{}
		countMACs(macs, g, 1)
		if delete(macs, tensor.Float32); len(macs) > 0 {
			simplify(g, o)
			kernels := func(p Processor) []byte {
				o.Codegen = p.Codegen
				return o.compiler(nil).Lower(f.Path, g).MLIR
			}
			same = func(a, b Processor) bool { return bytes.Equal(kernels(a), kernels(b)) }
		}
	}
	var kept []Processor
	for i, p := range list {
		if !p.Bytes || !same(list[i-1], p) {
			kept = append(kept, p)
		}
	}
	return kept, nil
}
