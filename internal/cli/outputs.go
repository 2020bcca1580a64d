package cli

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/run"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
)

// outputFlags say where a model's outputs go, and what they should be.
type outputFlags struct {
	outputs, expects []string
	outputValues     choice
	tolerance        run.Tolerance

	// By output, once prepared.
	paths    []string
	expected []*tensorfile.Samples
}

func (f *outputFlags) add(flags *pflag.FlagSet) {
	f.outputValues = meaningChoice()
	flags.StringArrayVarP(&f.outputs, "output", "o", nil, "write an output to `[NAME=]FILE` (.npy .npz .bin .csv .json); repeats")
	flags.StringArrayVar(&f.expects, "expect", nil, "exit 1 unless an output matches `[NAME=]FILE`, in any form of --input; repeats")
	flags.Var(&f.outputValues, "output-values", "what files hold for a quantised output (default: quantised)")
	flags.Func("atol", "the absolute `ERROR` that --expect allows (default: 0 for integers, 1e-4 for float32)", setError(&f.tolerance.Absolute))
	flags.Func("rtol", "the relative `ERROR` that --expect allows (default: 0 for integers, 1e-5 for floats)", setError(&f.tolerance.Relative))
}

func setError(field **float64) func(string) error {
	return func(text string) error {
		x, err := strconv.ParseFloat(text, 64)
		if err != nil || !(x >= 0) || math.IsInf(x, 0) {
			return errors.New("give a number that is 0 or more, such as 1e-3")
		}
		*field = &x
		return nil
	}
}

// prepare matches files to outputs, and reads the expected values.
func (f *outputFlags) prepare(j *job, specs []tensor.Spec, samples int) error {
	bindings, err := tensorfile.Bind("--output", f.outputs, specs)
	if err != nil {
		return err
	}
	for _, binding := range bindings {
		path := strings.TrimPrefix(binding.Argument, "@")
		if err := tensorfile.CheckWritable(path); err != nil && path != "" {
			return err
		}
		f.paths = append(f.paths, path)
	}
	if bindings, err = tensorfile.Bind("--expect", f.expects, specs); err != nil {
		return err
	}
	f.expected = make([]*tensorfile.Samples, len(specs))
	options := tensorfile.Options{Values: tensorfile.Meaning(f.outputValues.value), Expected: true, Warn: j.console.Warn}
	for i, binding := range bindings {
		if binding.Argument == "" {
			if len(f.expects) > 0 {
				j.warn(fmt.Sprintf("%q has no --expect, and is not checked", specs[i].Name))
			}
			continue
		}
		want, err := tensorfile.Read(binding, specs[i], options)
		if err != nil {
			return err
		}
		if want.Count != samples && specs[i].Type != tensor.Invalid && specs[i].Shape.IsStatic() {
			return diag.Errorf(diag.Input, "the number of samples is %d in %s, but %d in the input", want.Count, binding.Argument, samples).
				Hintf("give the expected values of every sample, in the same order")
		}
		f.expected[i] = &want
	}
	return nil
}

// write gives each file the outputs that belong in it.
func (f *outputFlags) write(j *job, outputs []report.Output) error {
	for first, path := range f.paths {
		if path == "" || slices.Contains(f.paths[:first], path) {
			continue
		}
		var specs []tensor.Spec
		var tensors []tensor.Tensor
		for i, output := range outputs {
			if f.paths[i] == path {
				specs, tensors = append(specs, output.Spec), append(tensors, f.stored(output))
			}
		}
		data, err := tensorfile.Encode(path, specs, tensors)
		if err == nil {
			err = j.claim(path, data)
		}
		if err == nil {
			err = writeFile(path, data)
		}
		if err != nil {
			return err
		}
	}
	for i, path := range f.paths {
		outputs[i].File = path
	}
	return nil
}

func (f *outputFlags) stored(output report.Output) tensor.Tensor {
	if f.outputValues.value == string(tensorfile.Real) {
		return output.Spec.Dequantise(output.Values.Tensor)
	}
	return output.Values.Tensor
}

func (f *outputFlags) compare(outputs []report.Output) error {
	var names, notes []string
	for i, output := range outputs {
		if f.expected[i] == nil {
			continue
		}
		comparison, err := run.Compare(output.Spec, output.Values, *f.expected[i], f.tolerance)
		if err != nil {
			return err
		}
		outputs[i].Comparison = &comparison
		if comparison.Failed > 0 {
			names, notes = append(names, strconv.Quote(output.Spec.Name)), append(notes, report.Difference(comparison))
		}
	}
	if names == nil {
		return nil
	}
	err := diag.Errorf(diag.Check, "the values of %s are not those expected", strings.Join(names, " and "))
	err.Notes = notes
	return err.Hintf("if errors of that size are acceptable, allow them with --atol or --rtol")
}
