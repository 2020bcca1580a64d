package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ireego/ireego/internal/tensor"
)

// request is the argument of a contender's program. See driver/main.go.
type request struct {
	Model   string   `json:"model"`
	Library string   `json:"library"`
	Threads int      `json:"threads"`
	Inputs  []input  `json:"inputs"`
	Outputs []string `json:"outputs"`
	Output  string   `json:"output"`
	Clients int      `json:"clients"`
	Calls   int      `json:"calls"`
}

// input is a tensor in a file.
type input struct {
	Name  string       `json:"name"`
	Path  string       `json:"path"`
	Type  tensor.Type  `json:"type"`
	Shape tensor.Shape `json:"shape"`
}

type figures struct{ Nanoseconds, Allocations, Bytes float64 }

func (r *race) request(p program, threads int) request {
	asked := request{Model: r.path, Library: p.library, Threads: threads, Inputs: r.inputs, Output: filepath.Join(r.dir, fmt.Sprint("output ", p.who, threads))}
	if p.who == vmfb {
		asked.Model = r.build.VMFB()
	}
	for _, port := range r.build.Manifest.Outputs {
		asked.Outputs = append(asked.Outputs, port.Name)
	}
	return asked
}

// contender is a process that has loaded a model, and sleeps between its turns.
type contender struct {
	lane       lane
	process    *exec.Cmd
	orders     io.WriteCloser
	answers    *json.Decoder
	complaints bytes.Buffer
}

func (p program) start(ctx context.Context, asked request) (*contender, error) {
	argument, err := json.Marshal(asked)
	if err != nil {
		return nil, err
	}
	c := &contender{lane: lane{p.who, asked.Threads}, process: exec.CommandContext(ctx, p.path, append(slices.Clip(p.args), string(argument))...)}
	c.process.Env, c.process.Stderr = append(os.Environ(), "OPENBLAS_NUM_THREADS=1"), &c.complaints
	if c.orders, err = c.process.StdinPipe(); err != nil {
		return nil, err
	}
	answers, err := c.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	c.answers = json.NewDecoder(answers)
	return c, c.process.Start()
}

func (c *contender) turn(calls, batches int) (figures, error) {
	_, _ = fmt.Fprintln(c.orders, calls, batches) // if it has ended, the missing answer says why
	return c.answer()
}

func (c *contender) answer() (f figures, err error) {
	if err := c.answers.Decode(&f); err != nil {
		c.stop()
		return f, fmt.Errorf("%s gave no answer (%w): %s", c.lane.who, err, &c.complaints)
	}
	return f, nil
}

// stop ends the process by ending its input. All that matters has been read by then.
func (c *contender) stop() {
	_ = c.orders.Close()
	_ = c.process.Wait()
}
