package iree

import (
	"context"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestGateAdmitsInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{limit: 1}
		first, err := g.enter(t.Context())
		require.NoError(t, err)
		var order []int
		for i := range 5 {
			go func() {
				f, err := g.enter(t.Context())
				assert.NoError(t, err)
				assert.Same(t, first, f)
				order = append(order, i)
				g.leave(f)
			}()
			synctest.Wait()
		}
		assert.Empty(t, order)
		g.leave(first)
		synctest.Wait()
		assert.Equal(t, []int{0, 1, 2, 3, 4}, order)
	})
}

// Deadlines fall on the very instants at which places are handed on, and no place may be lost or doubled by that.
func TestGateKeepsCountWhileCallsGiveUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{limit: 3}
		var inside, served atomic.Int32
		var group sync.WaitGroup
		for i := range 300 {
			group.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(1+i/10)*time.Second)
				defer cancel()
				f, err := g.enter(ctx)
				if err != nil {
					assert.ErrorIs(t, err, context.DeadlineExceeded)
					return
				}
				assert.LessOrEqual(t, inside.Add(1), int32(3))
				time.Sleep(time.Second)
				inside.Add(-1)
				served.Add(1)
				g.leave(f)
			})
		}
		group.Wait()
		assert.Greater(t, served.Load(), int32(3))
		assert.Zero(t, g.running)
		assert.Empty(t, g.waiting)
		assert.Len(t, g.idle, 3)
	})
}

func TestClosingGateEndsWaitsAndAwaitsCalls(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{limit: 1}
		first, err := g.enter(t.Context())
		require.NoError(t, err)
		var waited error
		var closed atomic.Bool
		go func() { _, waited = g.enter(t.Context()) }()
		synctest.Wait()
		go func() { g.close(); closed.Store(true) }()
		synctest.Wait()
		require.ErrorIs(t, waited, ErrClosed)
		assert.False(t, closed.Load())
		g.leave(first)
		synctest.Wait()
		assert.True(t, closed.Load())
		_, err = g.enter(t.Context())
		assert.ErrorIs(t, err, ErrClosed)
	})
}
