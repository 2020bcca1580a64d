package cli

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/sync/errgroup"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/report"
)

// task is what a verb does with one model on one target. Every job gets a new task, whose flags hold that job's settings.
type task interface {
	addFlags(flags *pflag.FlagSet)
	do(ctx context.Context, j *job) (report.Result, error)
}

// job is one model on one target.
type job struct {
	*app
	modelFlags
	model, target, vector string
	severalTargets        bool           // the model has other targets, in this command or in ireego.yaml
	flags                 *pflag.FlagSet // Changed tells which were set, by any source
	task                  task
}

// batchVerb is a verb that works on models and targets.
type batchVerb struct {
	newTask func() task

	// summarise, if set, makes the command's result from its jobs', as for a table that compares them.
	summarise func(*report.Batch) (report.Result, error)
}

// batchFlags hold for all of a command's jobs.
type batchFlags struct {
	jobs  int
	junit string
}

func (b *batchFlags) add(flags *pflag.FlagSet) {
	flags.IntVarP(&b.jobs, "jobs", "j", 0, "work on up to `N` models and targets at once (default: one for each processor)")
	flags.StringVar(&b.junit, "junit", "", "write each job's outcome to `FILE` as JUnit XML")
}

// forEachJob makes cmd do the verb's task for each model named, or else each in ireego.yaml, on each of its targets.
func (a *app) forEachJob(cmd *cobra.Command, verb batchVerb) *cobra.Command {
	var options batchFlags
	new(modelFlags).addTo(cmd)
	verb.newTask().addFlags(cmd.Flags())
	options.add(cmd.Flags())
	cmd.RunE = a.action(func(ctx context.Context, args []string) (report.Result, error) {
		if options.jobs < 0 {
			return nil, diag.Errorf(diag.Input, "--jobs is %d", options.jobs).Hintf("give 1 or more")
		}
		jobs, err := a.planJobs(cmd, verb, args)
		if err != nil {
			return nil, err
		}
		batch := &report.Batch{Jobs: make([]report.Job, len(jobs)), Single: len(args) == 1 && len(jobs) == 1}
		if err := a.doJobs(ctx, jobs, batch, options.jobs); err != nil {
			return nil, err
		}
		var result report.Result = batch
		if verb.summarise != nil {
			result, err = verb.summarise(batch)
		}
		return result, worst(batch.Err(), err, writeJUnit(options.junit, cmd.Name(), batch))
	})
	return cmd
}

func (a *app) doJobs(ctx context.Context, jobs []*job, batch *report.Batch, limit int) error {
	if slices.ContainsFunc(jobs, (*job).usesHardware) {
		limit = 1
	} else if limit == 0 {
		limit = runtime.GOMAXPROCS(0)
	}
	var group errgroup.Group
	group.SetLimit(limit)
	for i, j := range jobs {
		group.Go(func() error {
			if ctx.Err() == nil {
				batch.Jobs[i] = j.do(ctx)
			}
			if ctx.Err() == nil && !batch.Single {
				a.announce(batch.Jobs[i])
			}
			return context.Cause(ctx)
		})
	}
	return group.Wait()
}

// usesHardware reports whether the job may need a real board, which serves one job at a time.
func (j *job) usesHardware() bool {
	return slices.ContainsFunc([]string{"probe", "probe-config", "server"}, j.flags.Changed)
}

func (j *job) do(ctx context.Context) report.Job {
	done := report.Job{Model: j.model, Target: j.target, Vector: j.vector}
	start := time.Now()
	done.Err = diag.Guard(func() (err error) {
		done.Result, err = j.task.do(ctx, j)
		return err
	})
	done.Duration = time.Since(start)
	return done
}

// warn shows a warning about the job's model.
func (j *job) warn(warning string) { j.console.Warnf("%s: %s", j.model, warning) }

func (a *app) announce(done report.Job) {
	if done.Err != nil {
		a.console.Error(fmt.Errorf("%s: %w", done.Title(), done.Err))
		return
	}
	a.console.Progressf("%s %s %s", report.Good("ok:"), done.Title(), report.Faint(fmt.Sprintf("(%.1f s)", done.Duration.Seconds())))
}

func writeJUnit(path, command string, batch *report.Batch) error {
	if path == "" {
		return nil
	}
	data, err := batch.JUnit(command)
	if err != nil {
		return err
	}
	return writeFile(path, data)
}

// worst returns the first of the errors with the highest exit code.
func worst(errs ...error) error {
	return slices.MaxFunc(errs, func(a, b error) int { return report.ExitCode(a) - report.ExitCode(b) })
}

func firstNonEmpty(lists ...[]string) []string {
	return lists[slices.IndexFunc(lists, func(list []string) bool { return len(list) > 0 })]
}
