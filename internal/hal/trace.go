package hal

import (
	"context"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/vm"
)

// tracer finds the signatures that a module does not declare. It calls a function with blank tensors, which take on the
// type and shape that the function asserts, and looks at what comes back. No command runs.
type tracer struct {
	instance *Instance // nil if the module does not start
	steps    int       // left for all of the module's functions together
}

// trial is the setting of a traced call, and what the call did.
type trial struct {
	size     int  // of every dynamic dimension, and of every number among the arguments
	readBack bool // so the sizes of results may depend on data
}

func newTracer(m *Module) *tracer {
	instance := &Instance{module: m, trial: &trial{size: 1}}
	if err := instance.start(context.Background()); err != nil {
		instance = nil
	}
	return &tracer{instance, maxDrySteps}
}

// describe traces twice: a dimension that differs between the two calls is dynamic.
func (t *tracer) describe(f *Function) {
	signature := f.code.Signature
	f.Inputs, f.Outputs, f.sources = blankSpecs("input", signature.Arguments), blankSpecs("output", signature.Results), nil
	for i := range f.Inputs {
		f.sources = append(f.sources, source{fromInput, i})
	}
	first, second := &trial{size: 32}, &trial{size: 64}
	a, b := t.trace(f, first), t.trace(f, second)
	if a == nil || b == nil {
		return
	}
	for i := range f.Outputs {
		x, isView := a[i].Ref.(*view)
		y, _ := b[i].Ref.(*view)
		if !isView || y == nil || x.element.tensorType() == tensor.Invalid || len(x.shape) != len(y.shape) {
			continue
		}
		output := &f.Outputs[i]
		output.Type, output.Shape = x.element.tensorType(), slices.Clone(x.shape)
		for d := range x.shape {
			if x.shape[d] != y.shape[d] || first.readBack {
				output.Shape[d] = tensor.Dynamic
			}
		}
	}
}

func blankSpecs(prefix, kinds string) []tensor.Spec {
	specs := make([]tensor.Spec, len(kinds))
	for i := range specs {
		specs[i] = parseSpec(fmt.Sprint(prefix, i), kinds[i])
	}
	return specs
}

// trace fills in f.Inputs as far as the call gets, and returns its results, or nil if it fails.
func (t *tracer) trace(f *Function, trial *trial) []vm.Value {
	if t.instance == nil || t.steps <= 0 {
		return nil
	}
	arguments := make([]vm.Value, len(f.Inputs))
	for i := range arguments {
		arguments[i] = vm.Value{Bits: uint64(trial.size), Ref: &view{blank: &blank{spec: &f.Inputs[i]}}}
	}
	c := t.instance.newCall(context.Background(), nil)
	c.trial, c.thread.MaxSteps = trial, min(t.steps, maxDrySteps/64)
	results, _ := c.run(f.code, arguments)
	t.steps -= c.thread.Steps
	return results
}

// blank is what an argument of a traced call has in place of a type and a shape.
type blank struct {
	spec    *tensor.Spec
	dynamic []int // the dimensions that the function asked about
}

// adopt gives a blank view the type and shape that the function asserts.
func (v *view) adopt(c *call, element elementType, shape tensor.Shape) {
	spec, dynamic := v.blank.spec, v.blank.dynamic
	size, ok := byteSize(element.tensorType(), shape)
	if !ok {
		vm.Failf("the function takes %s", element)
	}
	*v = view{buffer: c.allocate(size), element: element, shape: shape}
	spec.Type, spec.Shape = element.tensorType(), slices.Clone(shape)
	for _, d := range dynamic {
		if d >= 0 && d < len(shape) {
			spec.Shape[d] = tensor.Dynamic
		}
	}
}
