package iree_test

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/runtime/iree"
)

// chosen is what the function choose gives for ramp(4096).
func chosen(t *testing.T, which int32) iree.Tensor {
	values, err := iree.Values[float32](ramp(4096))
	require.NoError(t, err)
	for i, x := range values {
		if values[i] = x * x; which == 0 {
			values[i] = x + x
		}
	}
	return vector(values...)
}

// isRecorded goes by allocations, which the interpreter always makes.
func isRecorded(t *testing.T, f *iree.Function, inputs ...iree.Tensor) bool {
	outputs := run(t, f, inputs...)
	return testing.AllocsPerRun(3, func() { require.NoError(t, f.Run(context.Background(), inputs, outputs)) }) == 0
}

func TestEachBranchIsRecorded(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "choose")
	for _, which := range []int32{0, 0, 1, 0, 1, 1, 0} {
		both := []iree.Tensor{ramp(4096), scalar(which)}
		require.NoError(t, f.Run(t.Context(), both, both[:1]))
		assert.Equal(t, chosen(t, which), both[0], "a call that starts again must still have its input")
	}
	assert.True(t, isRecorded(t, f, ramp(4096), scalar[int32](0)))
	assert.True(t, isRecorded(t, f, ramp(4096), scalar[int32](1)))
}

func TestBranchesOfOverlappingCalls(t *testing.T) {
	f := function(t, open(t, compile(t, "programs"), iree.WithConcurrency(3)), "choose")
	var group sync.WaitGroup
	for n := range int32(6) {
		want := []iree.Tensor{chosen(t, 0), chosen(t, 1)}
		group.Go(func() {
			for i := range int32(50) {
				outputs, err := try(t, f, ramp(4096), scalar((n+i)%2))
				assert.NoError(t, err)
				assert.Equal(t, want[(n+i)%2], outputs[0])
			}
		})
	}
	group.Wait()
	assert.True(t, isRecorded(t, f, ramp(4096), scalar[int32](1)))
}

func TestManyOutcomesAreLeftToTheInterpreter(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "grow")
	assert.True(t, isRecorded(t, f, vector[int32](1, 2), scalar[int32](1)))
	for limit := range int32(30) {
		require.Equal(t, vector(limit+1, 2*limit+2), run(t, f, vector[int32](1, 2), scalar(limit+1))[0])
	}
	assert.False(t, isRecorded(t, f, vector[int32](1, 2), scalar[int32](1)))
}

func TestLateValuesThatDifferAreLeftToTheInterpreter(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "late")
	all := func(value int32) iree.Tensor { return vector(slices.Repeat([]int32{value}, 1<<19)...) }
	assert.True(t, isRecorded(t, f, all(1)))

	_, err := try(t, f, all(-1))
	require.Error(t, err)
	assert.True(t, isRecorded(t, f, all(1)), "bad input must not slow the calls after it")

	for _, n := range []int32{2, 3, 1} {
		assert.Equal(t, vector(slices.Repeat([]int32{2 * n}, int(2*n))...), run(t, f, all(n))[0])
	}
	assert.False(t, isRecorded(t, f, all(1)))
}

func TestManyTemporariesAreRecorded(t *testing.T) {
	assert.True(t, isRecorded(t, function(t, open(t, compile(t, "programs")), "repeat"), vector(make([]int32, 16)...)))
}

func TestRecordingDoesNotExcuseBadTensors(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "add")
	run(t, f, ramp(4), ramp(4))
	_, err := try(t, f, ramp(4), iree.NewTensor([]float32{1}, 4))
	require.ErrorContains(t, err, "has 4 bytes")
	assert.ErrorContains(t, f.Run(t.Context(), []iree.Tensor{ramp(4), ramp(4)}, nil), "was given 2 and 0")
}

// heapTaken is the bytes that a function allocates from Go's heap, garbage included.
func heapTaken(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestLargeCallsOfManyShapesStayOutOfTheHeap(t *testing.T) {
	const most = 1 << 19
	m := open(t, compile(t, "programs"))
	floats, integers, outputs := make([]float32, most), make([]int32, most), []iree.Tensor{vector(make([]float32, most)...)}
	add, late := function(t, m, "add"), function(t, m, "late")
	run(t, late, vector(integers...))
	assert.Less(t, heapTaken(func() {
		for n := most; n > most/2; n -= most / 40 {
			require.NoError(t, add.Run(t.Context(), []iree.Tensor{vector(floats[:n]...), vector(floats[:n]...)}, outputs))
			require.NoError(t, late.Run(t.Context(), []iree.Tensor{vector(integers[:n]...)}, outputs)) // interpreted, as its shape is new
		}
	}), 4*most/2, "all the calls together must take less than one of their tensors")
}
