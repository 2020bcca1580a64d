package profile

import (
	"math/rand/v2"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// sample is the input that every call gets.
func (o Options) sample(specs []tensor.Spec) ([]tensor.Tensor, error) {
	if o.Inputs != nil {
		return o.Inputs(specs)
	}
	random := rand.New(rand.NewPCG(1, 1))
	inputs := make([]tensor.Tensor, len(specs))
	for i, spec := range specs {
		if spec.Type == tensor.Invalid || !spec.Shape.IsStatic() {
			return nil, diag.Errorf(diag.Input, "cannot make up the input %q, whose shape is not fixed", spec.Name).
				Hintf("give a typical one with --input")
		}
		inputs[i] = noise(spec, random)
	}
	return inputs, nil
}

// noise fills a tensor with values that any model should accept. Plain wide integers may be indices, so they stay 0.
func noise(spec tensor.Spec, random *rand.Rand) tensor.Tensor {
	t := tensor.New(spec.Type, spec.Shape)
	for i := range t.Len() {
		switch {
		case spec.Type.IsFloat():
			t.SetFloat(i, random.Float64())
		case spec.Type == tensor.Bool:
			t.SetBits(i, random.Uint64N(2))
		case spec.IsQuantised() || spec.Type.Size() == 1:
			t.SetBits(i, random.Uint64())
		}
	}
	return t
}
