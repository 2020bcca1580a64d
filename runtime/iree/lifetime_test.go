package iree_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/runtime/iree"
)

func TestConcurrentRuns(t *testing.T) {
	const callers, rounds = 6, 30
	programs, state := open(t, compile(t, "programs"), iree.WithThreads(3), iree.WithConcurrency(4)), open(t, compile(t, "state"))
	dense, grow, accumulate := function(t, programs, "dense"), function(t, programs, "grow"), function(t, state, "accumulate")
	var group sync.WaitGroup
	for n := range int32(callers) {
		x, w := ramp(65+int(n), 64), ramp(64, 130)
		want := run(t, function(t, open(t, compile(t, "programs"), iree.WithThreads(1)), "dense"), x, w)
		group.Go(func() {
			for range rounds {
				outputs, err := try(t, dense, x, w)
				assert.NoError(t, err)
				assert.Equal(t, want, outputs)
				outputs, err = try(t, grow, vector(1, n), scalar[int32](5))
				assert.NoError(t, err)
				assert.Equal(t, vector(5, 5*n), outputs[0])
				_, err = try(t, accumulate, vector[int32](1, 2))
				assert.NoError(t, err)
			}
		})
	}
	group.Wait()
	assert.Equal(t, vector[int32](callers*rounds, 2*callers*rounds), run(t, function(t, state, "get"))[0])
}

func TestCloseWaitsForRunsAndEndsThem(t *testing.T) {
	m := open(t, compile(t, "programs"))
	f := function(t, m, "dense")
	kept := run(t, f, ramp(1, 64), ramp(64, 1))[0]
	var started, ended sync.WaitGroup
	for range 4 {
		started.Add(1)
		ended.Go(func() {
			_, err := try(t, f, ramp(70, 64), ramp(64, 70))
			for started.Done(); err == nil; {
				_, err = try(t, f, ramp(70, 64), ramp(64, 70))
			}
			assert.ErrorIs(t, err, iree.ErrClosed)
		})
	}
	started.Wait()
	require.NoError(t, m.Close())
	ended.Wait()
	_, err := f.Profile(t.Context(), []iree.Tensor{ramp(1, 64), ramp(64, 1)})
	assert.ErrorIs(t, err, iree.ErrClosed)
	assert.Equal(t, run(t, function(t, open(t, compile(t, "programs")), "dense"), ramp(1, 64), ramp(64, 1))[0], kept)
}

func TestCallBeyondTheBoundWaits(t *testing.T) {
	m := open(t, compile(t, "programs"), iree.WithConcurrency(1))
	grow, add := function(t, m, "grow"), function(t, m, "add")
	endless, end := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		assert.ErrorIs(t, grow.Run(endless, []iree.Tensor{vector[int32](0, 0), scalar[int32](1)}, make([]iree.Tensor, 1)), context.Canceled)
	})
	assert.Eventually(t, func() bool {
		ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
		defer cancel()
		return errors.Is(add.Run(ctx, []iree.Tensor{ramp(4), ramp(4)}, make([]iree.Tensor, 1)), context.DeadlineExceeded)
	}, time.Minute, time.Millisecond)
	end()
	assert.Equal(t, vector[float32](-10), run(t, add, ramp(1), ramp(1))[0])
	group.Wait()

	_, err := iree.Open(compile(t, "programs"), iree.WithConcurrency(-1))
	assert.ErrorContains(t, err, "at least 1, not -1")
}

// skipUnderRace is for tests of memory. The race detector makes pools drop things at random, and has a heap of its own.
func skipUnderRace(t *testing.T) {
	if info, _ := debug.ReadBuildInfo(); strings.Contains(info.String(), "-race=true") {
		t.Skip("built with -race")
	}
}

func TestRecordedCallIsOneCgoCallAndNoAllocation(t *testing.T) {
	skipUnderRace(t)
	m := open(t, compile(t, "programs"))
	for name, inputs := range map[string][]iree.Tensor{
		"aliases": {vector[int32](1, 2, 3, 4)},
		"stored":  {ramp(4096)},
		"dense":   {ramp(100, 64), ramp(64, 100)},
	} {
		f := function(t, m, name)
		outputs := run(t, f, inputs...)
		for _, ctx := range []context.Context{context.Background(), t.Context()} {
			assert.Zero(t, testing.AllocsPerRun(100, func() { _ = f.Run(ctx, inputs, outputs) }), name)
		}
		before := runtime.NumCgoCall()
		require.NoError(t, f.Run(context.Background(), inputs, outputs))
		assert.EqualValues(t, 1, runtime.NumCgoCall()-before, name)
	}
}

// usage is what the process holds of each thing that could leak.
type usage struct{ kilobytes, threads, mappings, files int }

func measure(t *testing.T) usage {
	debug.FreeOSMemory()
	status := strings.Fields(string(haltest.Read(t, "/proc/self/status")))
	field := func(name string) int {
		n, err := strconv.Atoi(status[slices.Index(status, name)+1])
		require.NoError(t, err)
		return n
	}
	files, err := os.ReadDir("/proc/self/fd")
	require.NoError(t, err)
	return usage{field("RssAnon:"), field("Threads:"), bytes.Count(haltest.Read(t, "/proc/self/maps"), []byte("\n")), len(files)}
}

// checkNoLeak allows the Go runtime some threads and memory of its own, and less than the smallest leak would take.
func checkNoLeak(t *testing.T, rounds int, round func()) {
	skipUnderRace(t)
	if runtime.GOOS != "linux" {
		t.Skip("reads /proc")
	}
	for range rounds / 10 {
		round()
	}
	before := measure(t)
	for range rounds {
		round()
	}
	after := measure(t)
	assert.Less(t, after.kilobytes-before.kilobytes, 2000)
	assert.Less(t, after.threads-before.threads, 10)
	assert.Less(t, after.mappings-before.mappings, 50)
	assert.LessOrEqual(t, after.files, before.files)
}

func TestRunsLeakNothing(t *testing.T) {
	multiply, accumulate := function(t, open(t, compile(t, "basic")), "multiply"), function(t, open(t, compile(t, "state")), "accumulate")
	x, step := ramp(4), vector[int32](1, 1)
	checkNoLeak(t, 100_000, func() {
		run(t, multiply, x, x)
		run(t, accumulate, step)
	})
}

func TestLoadsLeakNothing(t *testing.T) {
	good, incomplete := padded(t, compile(t, "basic")), compile(t, "weights", exportWeights...)
	checkNoLeak(t, 1000, func() {
		m, err := iree.Open(good, iree.WithThreads(3))
		require.NoError(t, err)
		checkBasic(t, m)
		require.NoError(t, m.Close())
		_, err = iree.Open(incomplete, iree.WithThreads(3))
		require.Error(t, err, "it has no parameters")
	})
}

func BenchmarkRun(b *testing.B) {
	for _, c := range []struct {
		module, function string
		inputs           []iree.Tensor
	}{
		{"basic", "multiply", []iree.Tensor{ramp(4), ramp(4)}},
		{"programs", "add", []iree.Tensor{ramp(4), ramp(4)}},
		{"programs", "grow", []iree.Tensor{vector[int32](1, 1), scalar[int32](100)}},
		{"state", "accumulate", []iree.Tensor{vector[int32](1, 1)}},
	} {
		b.Run(c.function, func(b *testing.B) {
			f := function(b, open(b, compile(b, c.module), iree.WithThreads(1)), c.function)
			outputs := run(b, f, c.inputs...)
			b.ReportAllocs()
			for b.Loop() {
				if err := f.Run(context.Background(), c.inputs, outputs); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
