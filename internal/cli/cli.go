// Package cli is ireego's command line: a frame, and one file for each verb.
//
// A verb is a function in the list `verbs` that returns its cobra command. One that works on models and targets
// describes a task and hands it to forEachJob; any other wraps its body in action. Either way it returns a result and
// an error, and the frame shows them.
package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/ireego/ireego/internal/cli/project"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/report"
	"github.com/ireego/ireego/internal/toolchain"
)

// app is one invocation of ireego.
type app struct {
	args    []string
	global  globalFlags
	console *report.Console

	// These are ready once a verb's body starts.
	project        *project.Project
	tools          *toolchain.Toolchain
	result         report.Result
	started        bool
	outlastsSignal bool     // the result is whole, though a signal ended the verb
	claims         sync.Map // by absolute path, what jobs write there
}

// outcome is how an invocation ended.
type outcome struct {
	command string
	result  report.Result
	err     error
	silent  bool // cobra has printed help or completions, and there is no more to show
}

// patience is how long a cancelled verb has to stop its children and remove its partial files.
const patience = 5 * time.Second

// Main runs ireego and returns its exit code.
func Main(args []string, stdout, stderr io.Writer) int {
	a := &app{args: args, console: report.NewConsole(stdout, stderr)}
	a.console.JSON = asksForJSON(args)
	ctx, cancel := context.WithCancelCause(context.Background())
	defer cancel(nil)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	defer signal.Stop(signals)

	done := make(chan outcome, 1)
	go func() { done <- a.execute(ctx, stdout) }()
	var end outcome
	select {
	case end = <-done:
	case received := <-signals:
		// Shells expect 128 plus the signal's number.
		interrupted := diag.Errorf(diag.Kind(128+received.(syscall.Signal)), "interrupted")
		cancel(interrupted)
		select {
		case end = <-done:
		case <-signals:
		case <-time.After(patience):
		}
		end.err, end.silent = interrupted, false
	}
	if end.silent {
		return 0
	}
	if err := diag.Guard(func() error { return a.console.Finish(end.command, end.result, end.err) }); err != nil {
		a.console.Error(err)
		return report.ExitCode(err)
	}
	return report.ExitCode(end.err)
}

func (a *app) execute(ctx context.Context, stdout io.Writer) (end outcome) {
	end.err = diag.Guard(func() error {
		root := a.root(stdout)
		root.SetArgs(append([]string{}, a.args...))
		cmd, err := root.ExecuteContextC(ctx)
		end.command = strings.TrimSpace(strings.TrimPrefix(cmd.CommandPath(), root.Name()))
		if err != nil && !a.started {
			return usageError(cmd, err)
		}
		return err
	})
	if end.silent = end.err == nil && !a.started; ctx.Err() == nil || a.outlastsSignal {
		end.result = a.result
	}
	return end
}

// action makes a verb's body into a command's RunE. The body finds its flags filled in from every source.
func (a *app) action(body func(ctx context.Context, args []string) (report.Result, error)) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		a.started = true
		if err := a.configure(cmd); err != nil {
			return err
		}
		a.result, err = body(cmd.Context(), args)
		return err
	}
}
