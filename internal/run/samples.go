package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
)

// Inputs hold the same number of samples for each of a model's inputs.
type Inputs []tensorfile.Samples

// ReadInputs reads the arguments of --input, of which every input needs one.
func ReadInputs(arguments []string, specs []tensor.Spec, options tensorfile.Options) (Inputs, error) {
	bindings, err := tensorfile.Bind("--input", arguments, specs)
	if err != nil {
		return nil, err
	}
	inputs := make(Inputs, len(specs))
	for i, binding := range bindings {
		if binding.Argument == "" {
			return nil, tensorfile.ListTensors(diag.Errorf(diag.Input, "no --input is given for %q", specs[i].Name), specs).
				Hintf("add --input FILE for each of these, in that order, or --input NAME=FILE")
		}
		if inputs[i], err = tensorfile.Read(binding, specs[i], options); err != nil {
			return nil, err
		}
		if inputs[i].Count != inputs[0].Count {
			return nil, diag.Errorf(diag.Input, "the inputs hold different numbers of samples: %d for %q, and %d for %q",
				inputs[0].Count, specs[0].Name, inputs[i].Count, specs[i].Name).Hintf("give every input one sample for each run")
		}
	}
	return inputs, nil
}

// Count is the number of samples. A model with no inputs runs once.
func (in Inputs) Count() int {
	if len(in) == 0 {
		return 1
	}
	return in[0].Count
}

// At returns what one run takes.
func (in Inputs) At(sample int) []tensor.Tensor {
	tensors := make([]tensor.Tensor, len(in))
	for i, input := range in {
		tensors[i] = input.At(sample)
	}
	return tensors
}

// Series says how to run several samples.
type Series struct {
	Reset    bool           // start each sample from the initial state
	Progress func(done int) // may be nil
}

// Run runs the samples in order, and stacks each output as the inputs are stacked.
func (s Series) Run(ctx context.Context, instance Instance, inputs Inputs) ([]tensorfile.Samples, error) {
	stacks := make([]tensorfile.Samples, len(instance.Outputs()))
	for sample := range inputs.Count() {
		outputs, err := s.step(ctx, instance, inputs, sample)
		if err != nil && inputs.Count() > 1 {
			return nil, fmt.Errorf("sample %d: %w", sample, err)
		} else if err != nil {
			return nil, err
		}
		for i, output := range outputs {
			if sample > 0 && !slices.Equal(output.Shape, stacks[i].Sample) {
				return nil, diag.Errorf(diag.Input, "%q is %s for sample 0 and %s for sample %d, so they cannot be stacked",
					instance.Outputs()[i].Name, stacks[i].Sample, output.Shape, sample).Hintf("run the samples one at a time")
			}
			stacks[i].Type, stacks[i].Sample, stacks[i].Data = output.Type, output.Shape, append(stacks[i].Data, output.Data...)
		}
		if s.Progress != nil {
			s.Progress(sample + 1)
		}
	}
	sampleAxis := slices.ContainsFunc(inputs, tensorfile.Samples.HasSampleAxis)
	for i := range stacks {
		stacks[i].Count, stacks[i].Shape = inputs.Count(), tensorfile.Stacked(stacks[i].Sample, inputs.Count(), sampleAxis)
	}
	return stacks, nil
}

func (s Series) step(ctx context.Context, instance Instance, inputs Inputs, sample int) ([]tensor.Tensor, error) {
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	if s.Reset && sample > 0 {
		if err := instance.Reset(ctx); err != nil {
			return nil, err
		}
	}
	return instance.Run(ctx, inputs.At(sample))
}
