package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
)

// Contenders take turns, round after round. A turn is some batches of calls, and the fastest batch of all counts.
const (
	batchTime    = time.Millisecond // or one call, if that is longer
	turnTime     = 100 * time.Millisecond
	leastBatches = 4
	// The peers' threads spin for a while after a call, which would slow whoever is next.
	settleTime = 100 * time.Millisecond
)

// lane is a contender on some threads.
type lane struct {
	who     string
	threads int
}

type result struct {
	model
	times       map[lane]float64 // nanoseconds for a call
	allocations float64          // the most of ours, in a call on one thread
	worstError  float64          // of our outputs against the peer's
}

func (r *result) note(l lane, nanoseconds float64) {
	r.times[l] = min(cmp.Or(r.times[l], math.Inf(1)), nanoseconds)
}

// race is the measurement of one model.
type race struct {
	*result
	bench  *bench
	build  *compile.Build
	dir    string
	inputs []input

	calls, batches int // in a batch, and in a turn
}

func (b *bench) newRace(ctx context.Context, m model) (*race, error) {
	host, err := target.Resolve(ctx, target.Request{Name: target.Host})
	if err != nil {
		return nil, err
	}
	r := &race{result: &result{model: m, times: map[lane]float64{}}, bench: b}
	if r.build, err = compile.Module(ctx, b.tools, compile.File(m.path), compile.Options{Target: target.Host, Codegen: host.Codegen(), Dims: m.dims}); err != nil {
		return nil, err
	}
	if r.dir, err = os.MkdirTemp(b.dir, "race"); err != nil {
		return nil, err
	}
	return r, r.drawInputs()
}

func (b *bench) measure(ctx context.Context, m model) (*result, error) {
	r, err := b.newRace(ctx, m)
	if err != nil {
		return nil, err
	}
	programs, err := r.programs(ctx)
	if err != nil {
		return nil, err
	}
	var field []*contender
	defer func() {
		for _, c := range field {
			c.stop()
		}
	}()
	for _, threads := range r.threadCounts() {
		for _, p := range programs {
			if threads > 1 && p.serial {
				continue
			}
			c, err := p.start(ctx, r.request(p, threads))
			if err != nil {
				return nil, err
			}
			field = append(field, c)
			if err := r.warmUp(c); err != nil {
				return nil, err
			}
		}
	}
	for range b.rounds {
		if err := r.round(ctx, field); err != nil {
			return nil, err
		}
	}
	return r.result, r.compare(programs)
}

func (r *race) threadCounts() []int {
	if r.peer == "" {
		return []int{1}
	}
	return []int{1, 2}[:r.bench.threads]
}

// warmUp waits for a contender to load. The first sets the length of a turn for all.
func (r *race) warmUp(c *contender) error {
	f, err := c.turn(1, 2)
	if err == nil && r.calls == 0 {
		r.calls = int(float64(batchTime)/f.Nanoseconds) + 1
		r.batches = max(int(float64(turnTime)/f.Nanoseconds)/r.calls, leastBatches)
	}
	if c.lane.who != r.peer && c.lane.threads == 1 {
		r.allocations = max(r.allocations, f.Allocations)
	}
	return err
}

func (r *race) round(ctx context.Context, field []*contender) error {
	for _, c := range field {
		f, err := c.turn(r.calls, r.batches)
		if err != nil {
			return err
		}
		if r.note(c.lane, f.Nanoseconds); c.lane.who == r.peer && c.lane.threads > 1 {
			time.Sleep(settleTime)
		}
	}
	if r.ireeLimit == 0 || !r.bench.iree {
		return nil
	}
	for _, threads := range r.threadCounts() {
		if err := r.timeIREE(ctx, threads); err != nil {
			return err
		}
	}
	return nil
}

// compare holds each program's output to that of the peer, which is the last.
func (r *race) compare(programs []program) error {
	read := func(p program) (tensor.Tensor, error) {
		t := r.build.Manifest.Outputs[0].Type
		data, err := os.ReadFile(r.request(p, 1).Output)
		return tensor.Tensor{Type: t, Shape: tensor.Shape{len(data) / t.Size()}, Data: data}, err
	}
	theirs, err := read(programs[len(programs)-1])
	if err != nil {
		return err
	}
	for _, p := range programs {
		ours, err := read(p)
		if err != nil {
			return err
		} else if len(ours.Data) != len(theirs.Data) {
			return fmt.Errorf("the output of the %s has %d bytes, and that of %s %d", p.who, len(ours.Data), r.peer, len(theirs.Data))
		}
		for i := range theirs.Shape.Count() {
			r.worstError = max(r.worstError, math.Abs(theirs.Float(i)-ours.Float(i)))
		}
	}
	return nil
}

// drawInputs draws int8 and float inputs from their usual range. MiniLM's get token ids, a full mask and one segment,
// Magika's bytes, and Silero's its sample rate.
func (r *race) drawInputs() error {
	random := rand.New(rand.NewPCG(1, 1))
	for i, port := range r.build.Manifest.Inputs {
		if !port.Shape.IsStatic() {
			port.Shape = r.shapes[i]
		}
		t := tensor.New(port.Type, port.Shape)
		for at := range t.Shape.Count() {
			switch {
			case port.Type == tensor.Float32:
				t.SetFloat(at, random.NormFloat64())
			case port.Type == tensor.Int8:
				t.SetBits(at, random.Uint64N(256))
			case port.Name == "input_ids":
				t.SetBits(at, random.Uint64N(30000))
			case port.Name == "bytes":
				t.SetBits(at, random.Uint64N(256))
			case port.Name == "sr":
				t.SetBits(at, 16000)
			case port.Name == "attention_mask":
				t.SetBits(at, 1)
			}
		}
		r.inputs = append(r.inputs, input{port.Name, filepath.Join(r.dir, fmt.Sprint(i, ".bin")), t.Type, t.Shape})
		if err := os.WriteFile(r.inputs[i].Path, t.Data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
