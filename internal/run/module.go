package run

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
	"github.com/ireego/ireego/runtime/iree"
)

// moduleOf compiles a model. A .vmfb is used where it lies, since it may be large, with the manifest beside it if any.
func moduleOf(ctx context.Context, tools *toolchain.Toolchain, source compile.Source, options compile.Options) (*compile.Build, error) {
	stem, compiled := strings.CutSuffix(source.Path(), ".vmfb")
	if _, err := os.Stat(source.Path()); !compiled || err != nil || len(options.Shapes)+len(options.Dims) > 0 {
		return compile.Module(ctx, tools, source, options)
	}
	m := &manifest.Manifest{}
	if text, err := os.ReadFile(stem + ".json"); err != nil || json.Unmarshal(text, m) != nil || m.Version != manifest.Version ||
		options.Function != "" && options.Function != m.Function {
		m = &manifest.Manifest{Function: options.Function}
	}
	m.Name = filepath.Base(stem)
	return &compile.Build{Dir: filepath.Dir(stem), Manifest: m}, nil
}

// describes reports whether a manifest is that of a function. If so, it adds names, quantisation and state to the signature.
func describes(m *manifest.Manifest, function *iree.Function) bool {
	var states []tensor.Spec
	for _, state := range m.States {
		states = append(states, state.Spec)
	}
	agree := func(described, declared tensor.Spec) bool {
		return declared.Type == tensor.Invalid || described.Type.Size() == declared.Type.Size() && declared.Shape.Admits(described.Shape)
	}
	return slices.EqualFunc(append(describedSpecs(m.Inputs), states...), declaredSpecs(function.Inputs()), agree) &&
		slices.EqualFunc(append(describedSpecs(m.Outputs), states...), declaredSpecs(function.Outputs()), agree)
}

func describedSpecs(tensors []manifest.Tensor) (specs []tensor.Spec) {
	for _, t := range tensors {
		specs = append(specs, t.Spec)
	}
	return specs
}

func declaredSpecs(declared []iree.Spec) (specs []tensor.Spec) {
	for _, spec := range declared {
		specs = append(specs, tensor.Spec{Name: spec.Name, Type: tensor.Type(spec.Type), Shape: spec.Shape})
	}
	return specs
}
