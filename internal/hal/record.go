package hal

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/vm"
)

// ErrNotStatic is the cause when a sound function cannot be recorded, and needs the interpreter.
var ErrNotStatic = errors.New("is not a static program")

// Record turns functions of a module for any CPU into plans. The name "" stands for the only entry point.
//
// A plan lists only the buffers that it uses, inputs first, and its constants are parts of the .vmfb where they can be.
// Its commands may overwrite its inputs.
func Record(m *Module, functions ...string) ([]*plan.Plan, error) {
	instance, err := m.Start(context.Background(), Options{})
	if err != nil {
		return nil, err
	}
	plans := make([]*plan.Plan, len(functions))
	for n, name := range functions {
		f, err := m.Function(name)
		if err != nil {
			return nil, err
		}
		inputs, err := f.staticInputs()
		if err == nil {
			plans[n], err = instance.Record(context.Background(), f, inputs, nil)
		}
		if err != nil {
			return nil, fmt.Errorf("function %q: %w", f.Name, err)
		}
	}
	return plans, nil
}

// notStatic ends a dry call.
func notStatic(hint, reason string, args ...any) { vm.Fail(whyNotStatic(hint, reason, args...)) }

func whyNotStatic(hint, reason string, args ...any) error {
	return diag.Errorf(diag.Input, "the model %w: %s", ErrNotStatic, fmt.Sprintf(reason, args...)).Hintf("%s", hint)
}

const hostOnly = "such a model runs only with --target host"

// Record returns the commands that f makes for any inputs of these types and shapes, from which it reads back these values.
func (i *Instance) Record(ctx context.Context, f *Function, inputs []tensor.Tensor, reads Reads) (p *plan.Plan, err error) {
	defer vm.Catch(&err)
	if i.Stateful {
		notStatic("pass the state as an argument and return it as a result", "it keeps state in globals")
	}
	if strings.ContainsAny(f.code.Signature.String(), "iIfF") {
		notStatic("pass each number as a tensor, such as tensor<i32>", "it takes or returns a bare number")
	}
	c := i.newCall(ctx, nil)
	c.thread.MaxSteps, c.reads = maxDrySteps, reads
	arguments := c.arguments(f, inputs)
	for n, from := range f.sources {
		if from.kind == fromInput {
			v := arguments[n].Ref.(*view)
			c.queue.Inputs = append(c.queue.Inputs, c.queue.value(v, inputs[from.index].Type, v.buffer.size))
		}
	}
	c.queue.repeat(i.prologue)
	results, err := c.run(f.code, arguments)
	if errors.Is(err, vm.ErrTooLong) {
		notStatic(hostOnly, "it loops more than %d times", maxDrySteps)
	} else if err != nil {
		return nil, err
	}
	for n, result := range results {
		c.queue.Outputs = append(c.queue.Outputs, c.queue.value(f.result(n, result)))
	}
	return &c.queue.Plan, nil
}

// staticInputs returns inputs without data.
func (f *Function) staticInputs() ([]tensor.Tensor, error) {
	inputs := make([]tensor.Tensor, len(f.Inputs))
	for n, spec := range f.Inputs {
		if spec.Type == tensor.Invalid {
			return nil, whyNotStatic("remove the input if the model does not use it", "the type of input %d (%q) is unknown", n, spec.Name)
		}
		if _, ok := byteSize(spec.Type, spec.Shape); !ok {
			return nil, whyNotStatic("fix its size with --shape", "input %d (%q) has the dynamic shape %s", n, spec.Name, spec.Shape)
		}
		inputs[n] = tensor.Tensor{Type: spec.Type, Shape: spec.Shape}
	}
	return inputs, nil
}

// maxSettled bounds the constants that start-up may build for a recorded plan.
const maxSettled = 1 << 28

// settle deals with the commands of a dry start-up. Fills and copies are done here and now, which makes constants of
// their targets. A dispatch cannot be, so then all the commands are left for each plan to begin with.
func (i *Instance) settle(q *queue) error {
	if slices.ContainsFunc(q.Commands, func(c plan.Command) bool { _, is := c.(*plan.Dispatch); return is }) {
		i.prologue = q
		return nil
	}
	total := 0
	for _, m := range q.memories {
		if m.data != nil {
			continue
		}
		if total += m.size; total > maxSettled {
			return diag.Errorf(diag.Input, "the model builds more than %d MiB of constants when it starts", maxSettled>>20).Hintf(hostOnly)
		}
		m.data = make([]byte, m.size)
	}
	contents := func(r plan.Range) []byte { return q.memories[r.Buffer].data[r.Offset:][:r.Size] }
	for _, command := range q.Commands {
		switch c := command.(type) {
		case *plan.Fill:
			copy(contents(c.Target), bytes.Repeat(c.Pattern, c.Target.Size/len(c.Pattern)))
		case *plan.Copy:
			copy(contents(c.Target), contents(c.Source))
		}
	}
	return nil
}
