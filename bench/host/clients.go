package main

import (
	"cmp"
	"context"
	"math"
)

const (
	clients       = "clients" // among the names of models
	clientCount   = 8
	callsOfClient = 16
	loadRounds    = 3
)

// load is how a contender did with several clients: its highest peak, and its best time for each call that it served.
type load struct {
	lane               lane
	bytes, nanoseconds float64
}

// serve runs each contender with its defaults, in a new process for each round. ONNX Runtime also gets one thread for a
// call, as busy services set it.
func (b *bench) serve(ctx context.Context, m model) ([]load, error) {
	r, err := b.newRace(ctx, m)
	if err != nil {
		return nil, err
	}
	programs, err := r.programs(ctx)
	if err != nil {
		return nil, err
	}
	programs = append(programs, programs[len(programs)-1])
	loads := make([]load, len(programs))
	loads[len(loads)-1].lane.threads = 1
	for range min(b.rounds, loadRounds) {
		for i, p := range programs {
			l := &loads[i]
			asked := r.request(p, l.lane.threads)
			asked.Clients, asked.Calls = clientCount, callsOfClient
			c, err := p.start(ctx, asked)
			if err != nil {
				return nil, err
			}
			f, err := c.answer()
			if c.stop(); err != nil {
				return nil, err
			}
			*l = load{c.lane, max(l.bytes, f.Bytes), min(cmp.Or(l.nanoseconds, math.Inf(1)), f.Nanoseconds)}
		}
	}
	return loads, nil
}
