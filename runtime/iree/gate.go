package iree

import (
	"context"
	"slices"
	"sync"
	"time"
)

// sweepInterval is how often frames are trimmed, while any has memory to give back.
const sweepInterval = 5 * time.Second

// gate bounds the calls in flight, and lends each a frame. A call that leaves hands its frame to the one that has waited
// longest. So there are only as many frames as calls have run at once.
type gate struct {
	limit int

	mutex    sync.Mutex
	running  int
	idle     []*frame      // the last is lent first, so that the others can be trimmed
	waiting  []chan *frame // each gets a frame, or nil if the gate closes
	sweeps   int
	sweeping bool // a sweep is to come
	closed   bool
	drained  chan struct{} // if close is waiting; the last call to leave closes it
}

// enter begins a call. If it succeeds, leave must follow.
func (g *gate) enter(ctx context.Context) (*frame, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	g.mutex.Lock()
	if g.closed {
		g.mutex.Unlock()
		return nil, ErrClosed
	}
	if g.running == g.limit {
		verdict := make(chan *frame, 1)
		g.waiting = append(g.waiting, verdict)
		g.mutex.Unlock()
		return g.await(ctx, verdict)
	}
	if g.running++; len(g.idle) == 0 {
		g.idle = append(g.idle, &frame{sweeps: g.sweeps})
	}
	f := g.idle[len(g.idle)-1]
	g.idle = g.idle[:len(g.idle)-1]
	g.mutex.Unlock()
	return f, nil
}

func (g *gate) await(ctx context.Context, verdict chan *frame) (*frame, error) {
	select {
	case f := <-verdict:
		if f == nil {
			return nil, ErrClosed
		}
		return f, nil
	case <-ctx.Done():
	}
	g.mutex.Lock()
	g.waiting = slices.DeleteFunc(g.waiting, func(c chan *frame) bool { return c == verdict })
	g.mutex.Unlock()
	if len(verdict) > 0 { // it came just now
		if f := <-verdict; f != nil {
			g.leave(f)
		}
	}
	return nil, context.Cause(ctx)
}

func (g *gate) leave(f *frame) {
	g.mutex.Lock()
	g.tend(f)
	if len(g.waiting) > 0 {
		g.waiting[0] <- f
		g.waiting = g.waiting[1:]
	} else {
		g.idle = append(g.idle, f)
		if g.running--; g.running == 0 && g.drained != nil {
			close(g.drained)
		}
	}
	g.mutex.Unlock()
}

// tend trims a frame once for each sweep: there and then if it is idle, and otherwise when its call leaves.
func (g *gate) tend(f *frame) {
	if f.sweeps != g.sweeps {
		f.trim()
		f.sweeps = g.sweeps
	}
	if f.mapped && !g.sweeping {
		g.sweeping = true
		time.AfterFunc(sweepInterval, g.sweep)
	}
}

func (g *gate) sweep() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.sweeps, g.sweeping = g.sweeps+1, false
	for _, f := range g.idle {
		g.tend(f)
	}
}

// close turns away the calls that wait and all later ones, awaits those that run, and frees the frames.
// It must not overlap itself.
func (g *gate) close() {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, verdict := range g.waiting {
		verdict <- nil
	}
	if g.closed, g.waiting = true, nil; g.running > 0 {
		g.drained = make(chan struct{})
		g.mutex.Unlock()
		<-g.drained
		g.mutex.Lock()
	}
	for _, f := range g.idle {
		f.free()
	}
	g.idle = nil
}
