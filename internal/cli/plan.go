package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ireego/ireego/internal/cli/project"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/target"
)

func (a *app) planJobs(cmd *cobra.Command, verb batchVerb, args []string) ([]*job, error) {
	models, err := a.modelsFor(cmd, args)
	if err != nil {
		return nil, err
	}
	// A job with no layers of ireego.yaml shows what the command line and the environment ask for.
	asked, err := a.newJob(cmd, verb)
	if err != nil {
		return nil, err
	}
	if len(args) == 0 {
		models = a.withVectors(models, asked.flags)
	}
	var jobs []*job
	for _, model := range models {
		listed := a.project.TargetsOf(model)
		targets := firstNonEmpty(asked.targets, listed, []string{target.Host})
		for i, target := range targets {
			repeated := slices.ContainsFunc(targets[:i], func(other string) bool { return project.SameTarget(other, target) })
			if repeated || len(args) == 0 && a.project.Excludes(model, target) {
				continue
			}
			for _, vector := range vectorsOf(model, asked.flags) {
				j, err := a.newJob(cmd, verb, append(a.project.Layers(model, target), vector)...)
				if err != nil {
					return nil, err
				}
				j.model, j.target, j.vector = model.Path, target, strings.Join(vector["input"].Values, ", ")
				j.severalTargets = len(targets) > 1 || len(listed) > 1
				jobs = append(jobs, j)
			}
		}
	}
	if jobs == nil {
		return nil, diag.Errorf(diag.Input, "no model on %s has test vectors", strings.Join(asked.targets, " or ")).Hintf("add `vectors` to one in %s", project.FileName)
	}
	return jobs, nil
}

func (a *app) modelsFor(cmd *cobra.Command, args []string) ([]project.Model, error) {
	if len(args) == 0 && len(a.project.Models) == 0 {
		return nil, diag.Errorf(diag.Input, "there is no model to %s", cmd.Name()).
			Hintf("name one, as in `%s model.tflite`, or list your models in %s", cmd.CommandPath(), project.FileName)
	} else if len(args) == 0 {
		return a.project.Models, nil
	}
	var models []project.Model
	for _, path := range args {
		models = append(models, a.project.Find(path)...)
	}
	return models, nil
}

// withVectors leaves out the models that have nothing to be checked with, unless that is all of them.
func (a *app) withVectors(models []project.Model, asked *pflag.FlagSet) []project.Model {
	hasVectors := func(m project.Model) bool { return m.Vectors != nil }
	if asked.Lookup("expect") == nil || asked.Changed("input") || !slices.ContainsFunc(models, hasVectors) {
		return models
	}
	var kept []project.Model
	for _, model := range models {
		if hasVectors(model) {
			kept = append(kept, model)
		} else {
			a.console.Warnf("%s has no test vectors in %s, so it is not run", model.Path, project.FileName)
		}
	}
	return kept
}

// vectorsOf picks the test vectors that a verb gets: all if it checks outputs, and the first if it only takes inputs.
func vectorsOf(model project.Model, asked *pflag.FlagSet) []project.Settings {
	switch {
	case len(model.Vectors) == 0 || asked.Lookup("input") == nil || asked.Changed("input"):
		return []project.Settings{nil}
	case asked.Lookup("expect") == nil:
		return model.Vectors[:1]
	}
	return model.Vectors
}

func (a *app) newJob(cmd *cobra.Command, verb batchVerb, layers ...project.Settings) (j *job, err error) {
	j = &job{app: a, task: verb.newTask()}
	j.flags, err = a.parseAgain(cmd, layers, new(batchFlags).add, j.addModelFlags, j.task.addFlags)
	return j, err
}
