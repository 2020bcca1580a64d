//go:build cgo && unix

package iree

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// borrow stands for a call that needs an arena of that size, and returns the arena's first byte.
func borrow(t *testing.T, g *gate, size int, lasts time.Duration) *byte {
	f, err := g.enter(t.Context())
	require.NoError(t, err)
	defer g.leave(f)
	arena, err := f.arena(size)
	require.NoError(t, err)
	time.Sleep(lasts)
	arena[0], arena[size-1] = 1, 1
	return &arena[0]
}

func held(g *gate) (bytes int) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, f := range g.idle {
		bytes += cap(f.block)
	}
	return bytes
}

func TestArenaIsKeptWhileInUseAndGivenBackWhenIdle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{limit: 4}
		first := borrow(t, g, 8<<20, 0)
		for i := range 30 {
			time.Sleep(time.Second)
			require.Equal(t, 10<<20, held(g))
			require.Same(t, first, borrow(t, g, []int{100, 3 << 20, 9 << 20}[i%3], 0))
		}
		time.Sleep(2*sweepInterval + time.Second)
		assert.Zero(t, held(g))
		g.mutex.Lock()
		defer g.mutex.Unlock()
		assert.False(t, g.sweeping, "an idle module must not keep a timer")
	})
}

func TestOneHugeCallIsForgottenUnderLoad(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := &gate{limit: 1}
		borrow(t, g, 200<<20, 0)
		for range 15 { // the frame is in use at every sweep
			borrow(t, g, 3<<20, 999*time.Millisecond)
		}
		assert.Equal(t, 4<<20, held(g))
		g.close()
		assert.Zero(t, held(g))
	})
}
