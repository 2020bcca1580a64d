package iree

import (
	"context"
	"slices"
	"sync"
)

// gate bounds the calls in flight. A call that leaves hands its place to the one that has waited longest.
type gate struct {
	limit int

	mutex   sync.Mutex
	running int
	waiting []chan bool // each is told whether it got a place
	closed  bool
	drained chan struct{} // if close is waiting; the last call to leave closes it
}

// enter begins a call. If it succeeds, leave must follow.
func (g *gate) enter(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	g.mutex.Lock()
	switch {
	case g.closed:
		g.mutex.Unlock()
		return ErrClosed
	case g.running < g.limit:
		g.running++
		g.mutex.Unlock()
		return nil
	}
	verdict := make(chan bool, 1)
	g.waiting = append(g.waiting, verdict)
	g.mutex.Unlock()
	select {
	case admitted := <-verdict:
		if !admitted {
			return ErrClosed
		}
		return nil
	case <-ctx.Done():
		if !g.withdraw(verdict) && <-verdict {
			g.leave()
		}
		return context.Cause(ctx)
	}
}

// withdraw takes a call out of the queue, and reports false if its verdict has already been sent.
func (g *gate) withdraw(verdict chan bool) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	at := slices.Index(g.waiting, verdict)
	if at >= 0 {
		g.waiting = slices.Delete(g.waiting, at, at+1)
	}
	return at >= 0
}

func (g *gate) leave() {
	g.mutex.Lock()
	if len(g.waiting) > 0 {
		g.waiting[0] <- true
		g.waiting = slices.Delete(g.waiting, 0, 1)
	} else if g.running--; g.running == 0 && g.drained != nil {
		close(g.drained)
	}
	g.mutex.Unlock()
}

// close turns away the calls that wait and all later ones, and returns when none is running. It must not overlap itself.
func (g *gate) close() {
	g.mutex.Lock()
	for _, verdict := range g.waiting {
		verdict <- false
	}
	drained, busy := make(chan struct{}), g.running > 0
	g.closed, g.waiting, g.drained = true, nil, drained
	g.mutex.Unlock()
	if busy {
		<-drained
	}
}
