package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/run"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
)

// classFlags name a classifier's classes, and measure its accuracy.
type classFlags struct {
	namesFile, labelsFile string
	minAccuracy           *float64

	// Once prepared.
	names []string
	truth []int
}

func (f *classFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.namesFile, "class-names", "", "name the first output's classes, from a `FILE` with one on each line")
	flags.StringVar(&f.labelsFile, "labels", "", "report accuracy against a `FILE` with each sample's true class")
	flags.Func("min-accuracy", "exit 1 if accuracy is below `SHARE`, such as 0.9 or 90%", f.setMinAccuracy)
}

func (f *classFlags) setMinAccuracy(text string) error {
	number, percent := strings.CutSuffix(strings.TrimSpace(text), "%")
	if number = strings.TrimSpace(number); percent {
		number += "e-2" // exact, where dividing by 100 is not
	}
	share, err := strconv.ParseFloat(number, 64)
	if err != nil || !(share >= 0 && share <= 1) {
		return errors.New("give a share from 0 to 1, or a percentage with its sign, as in 0.9 or 90%")
	}
	f.minAccuracy = &share
	return nil
}

func (f *classFlags) prepare(j *job) (err error) {
	if f.namesFile != "" {
		if f.names, err = tensorfile.ReadClassNames(f.namesFile); err != nil {
			return err
		}
	}
	if f.labelsFile != "" {
		f.truth, err = tensorfile.ReadLabels(f.labelsFile, f.names, j.console.Warn)
	}
	// Models come with a labels.txt of class names, which cannot be true classes while the classes have no names.
	if errors.Is(err, tensorfile.ErrNames) && f.minAccuracy == nil {
		if names, _ := tensorfile.ReadClassNames(f.labelsFile); areDistinct(names) {
			j.console.Warnf("%s holds words, so it was read as --class-names; for accuracy, give both flags", f.labelsFile)
			f.names, f.labelsFile, err = names, "", nil
		}
	}
	if err == nil && f.minAccuracy != nil && f.labelsFile == "" {
		return diag.Errorf(diag.Input, "--min-accuracy needs the true classes").Hintf("add --labels FILE, with one class for each sample")
	}
	return err
}

func areDistinct(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names)
}

// classify reads the first output as classes if the flags say that it is, and any output that looks like probabilities.
func (f *classFlags) classify(result *report.Ran) error {
	for i, output := range result.Outputs {
		if c, err := run.NewClassifier(output.Spec, output.Values, nil); err == nil && len(output.Values.Sample) <= 2 && c.HasProbabilities() {
			result.Outputs[i].Classifier = c
		}
	}
	if f.names == nil && f.labelsFile == "" {
		return nil
	} else if len(result.Outputs) == 0 {
		return diag.Errorf(diag.Input, "the model has no output to read classes from").Hintf("leave out --labels and --class-names")
	}
	first := &result.Outputs[0]
	classifier, err := run.NewClassifier(first.Spec, first.Values, f.names)
	if err != nil {
		return err
	}
	if first.Classifier = classifier; f.labelsFile == "" {
		return nil
	}
	accuracy, err := classifier.Score(f.truth)
	if err != nil {
		return fmt.Errorf("%s: %w", f.labelsFile, err)
	}
	if result.Accuracy = &accuracy; f.minAccuracy != nil && accuracy.Share() < *f.minAccuracy {
		return diag.Errorf(diag.Check, "accuracy is %.4g%% (%d of %d), below the minimum of %.4g%%", 100*accuracy.Share(), accuracy.Correct(), accuracy.Total, 100**f.minAccuracy).
			Hintf("check that the inputs are scaled as in training, and that the classes are in the model's order")
	}
	return nil
}
