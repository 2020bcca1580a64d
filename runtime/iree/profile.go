package iree

import (
	"context"
	"time"

	"github.com/ireego/ireego/internal/plan"
)

// Profile says where the time and memory of one call went.
type Profile struct {
	Commands   []Command // in the order that they ran
	PeakMemory int       // the most bytes that inputs, outputs and temporaries took at once; weights are not counted
}

// Command is one step of a call.
type Command struct {
	Name string // of the kernel, or "fill" or "copy"
	Time time.Duration
}

// Profile calls the function as [Function.Run] does, times each of its commands and drops its outputs.
func (f *Function) Profile(ctx context.Context, inputs []Tensor) (Profile, error) {
	outputs := make([]Tensor, len(f.code.Outputs))
	if err := f.check(inputs, len(outputs)); err != nil {
		return Profile{}, err
	}
	frame, err := f.module.gate.enter(ctx)
	if err != nil {
		return Profile{}, err
	}
	defer f.module.gate.leave(frame)
	var commands []Command
	outcome, err := f.interpret(ctx, frame, func(ctx context.Context, p *plan.Plan) error {
		times := make([]time.Duration, len(p.Commands))
		err := f.module.execute(ctx, frame, p, times)
		for i, command := range p.Commands {
			commands = append(commands, Command{commandName(command), times[i]})
		}
		return err
	}, inputs, outputs)
	return Profile{commands, outcome.Peak}, err
}

func commandName(command plan.Command) string {
	switch c := command.(type) {
	case *plan.Dispatch:
		return c.Function
	case *plan.Fill:
		return "fill"
	}
	return "copy"
}
