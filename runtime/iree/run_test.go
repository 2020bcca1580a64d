package iree_test

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/runtime/iree"
)

// oracleFlags writes tensors to files, and returns a flag of iree-run-module for each.
func oracleFlags(t *testing.T, flag string, tensors []iree.Tensor) (flags []string) {
	for _, x := range tensors {
		path := filepath.Join(t.TempDir(), "tensor.bin")
		require.NoError(t, os.WriteFile(path, x.Data, 0o644))
		shape := ""
		for _, d := range x.Shape {
			shape += fmt.Sprint(d, "x")
		}
		flags = append(flags, fmt.Sprintf("--%s=%s%s=@%s", flag, shape, strings.NewReplacer("float", "f", "int", "i").Replace(x.Type.String()), path))
	}
	return flags
}

func TestProgramsAgreeWithIREE(t *testing.T) {
	vmfb := compile(t, "programs")
	modules := []*iree.Module{open(t, vmfb, iree.WithThreads(1)), open(t, vmfb, iree.WithThreads(3))}
	for _, c := range []struct {
		function string
		inputs   []iree.Tensor
	}{
		{"dense", []iree.Tensor{ramp(1, 64), ramp(64, 3)}},
		{"dense", []iree.Tensor{ramp(257, 64), ramp(64, 192)}},
		{"insert", []iree.Tensor{ramp(8), vector[float32](7, 9)}},
		{"aliases", []iree.Tensor{vector[int32](1, -2, 3, 4)}},
		{"grow", []iree.Tensor{vector[int32](3, -1), scalar[int32](100)}},
		{"grow", []iree.Tensor{vector[int32](3, -1), scalar[int32](0)}},
		{"prefix", []iree.Tensor{ramp(8), scalar[int32](5)}},
		{"add", []iree.Tensor{ramp(100_001), ramp(100_001)}},
		{"repeat", []iree.Tensor{vector(slices.Repeat([]int32{1, 2}, 8)...)}},
	} {
		before := bytes.Clone(c.inputs[0].Data)
		outputs := run(t, function(t, modules[0], c.function), c.inputs...)
		printed := haltest.Oracle(t, vmfb, c.function, slices.Concat([]string{"--expected_f32_threshold=0"},
			oracleFlags(t, "input", c.inputs), oracleFlags(t, "expected_output", outputs))...)
		assert.Contains(t, printed, "[SUCCESS]", c.function)
		for _, m := range modules {
			assert.Equal(t, outputs, run(t, function(t, m, c.function), c.inputs...), "%s, again", c.function)
		}
		assert.Equal(t, before, c.inputs[0].Data, "%s changed its input", c.function)
	}
}

func TestSeldomUsedImports(t *testing.T) {
	vmfb, input := compile(t, "by_hand"), iree.NewTensor(make([]int8, 6), 2, 3)
	outputs := run(t, function(t, open(t, vmfb), ""), input)
	assert.Equal(t, "efgh\x01\x02\x01\x02abcd\x08\x00\x00\x00", string(outputs[0].Data))
	assert.Contains(t, haltest.Oracle(t, vmfb, "main", "--input=2x3xi8", oracleFlags(t, "expected_output", outputs)[0]), "[SUCCESS]")
}

func TestBareNumbers(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "numbers")
	for where, want := range map[int32][]float32{2: {-5, -4, 1.5, -2}, -1: {-5, -4, -3, -2}} {
		outputs := run(t, f, ramp(4), scalar[float32](1.5), scalar(where))
		assert.Equal(t, []iree.Tensor{vector(want...), scalar[float32](2.25), scalar(int64(where))}, outputs)
	}
}

func TestEmptyTensors(t *testing.T) {
	m := open(t, compile(t, "programs"))
	for _, output := range []iree.Tensor{
		run(t, function(t, m, "add"), ramp(0), ramp(0))[0],
		run(t, function(t, m, "prefix"), ramp(8), scalar[int32](0))[0],
	} {
		assert.Equal(t, []int{0}, output.Shape)
		assert.Empty(t, output.Data)
	}
}

func TestOutputsGoIntoTheCallersMemory(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "stored")
	want := run(t, f, ramp(4096))[0]
	require.Equal(t, vector[float32](5, 4).Data, want.Data[:8])
	for offset := range 17 { // aligned for kernels and not
		room := make([]float32, 4096+17)
		outputs := []iree.Tensor{vector(room[offset:][:4096]...)}
		require.NoError(t, f.Run(t.Context(), []iree.Tensor{ramp(4096)}, outputs))
		assert.Equal(t, want, vector(room[offset:][:4096]...))
		assert.Zero(t, room[offset+4096])
	}
	both := []iree.Tensor{ramp(4096)}
	require.NoError(t, f.Run(t.Context(), both, both))
	assert.Equal(t, want, both[0])
}

func TestShapesOfTheCallerAreNotWrittenTo(t *testing.T) {
	m, shared := open(t, compile(t, "programs")), []int{1}
	for name, other := range map[string]iree.Tensor{"insert": ramp(2), "prefix": scalar[int32](5)} { // recorded, and not
		outputs := []iree.Tensor{{Shape: shared}}
		require.NoError(t, function(t, m, name).Run(t.Context(), []iree.Tensor{ramp(8), other}, outputs))
		assert.Equal(t, []int{1}, shared, name)
	}
}

// The constants take their values from an internal package, and must not change with it.
func TestTypesKeepTheirValues(t *testing.T) {
	for i, name := range strings.Fields("unknown bool int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 bfloat16 float32 float64 unknown") {
		assert.Equal(t, name, iree.Type(i).String())
	}
}

func TestMoreShapesThanAreRemembered(t *testing.T) {
	f := function(t, open(t, compile(t, "programs")), "add")
	for i := range 700 {
		x := vector(slices.Repeat([]float32{1}, 1+i%300)...)
		require.Equal(t, vector(slices.Repeat([]float32{2}, 1+i%300)...), run(t, f, x, x)[0])
	}
}

func TestSignatures(t *testing.T) {
	m := open(t, compile(t, "basic"))
	require.Len(t, m.Functions(), 2)
	f := function(t, m, "lookup")
	assert.Equal(t, "lookup", f.Name())
	assert.Equal(t, []iree.Spec{{"table", iree.Float32, []int{8}}, {"ids", iree.Int64, []int{iree.Dynamic}}}, f.Inputs())
	assert.Equal(t, []iree.Spec{{"output0", iree.Float32, []int{iree.Dynamic}}}, f.Outputs())
	_, err := m.Function("")
	assert.EqualError(t, err, `the module has several functions: ["multiply" "lookup"]`)
	_, err = m.Function("divide")
	assert.ErrorContains(t, err, `no function "divide"`)
}

func TestBadInputsAreNamed(t *testing.T) {
	m := open(t, compile(t, "programs"))
	for _, c := range []struct {
		function, want string
		inputs         []iree.Tensor
	}{
		{"insert", "has 2 inputs and 1 outputs, and was given 1 and 1", []iree.Tensor{ramp(8)}},
		{"insert", `input 1 ("input1") must be 2 float32, not 3 float32`, []iree.Tensor{ramp(8), ramp(3)}},
		{"insert", "must be 2 float32, not 2 int32", []iree.Tensor{ramp(8), vector[int32](1, 2)}},
		{"insert", "has 4 bytes", []iree.Tensor{ramp(8), iree.NewTensor([]float32{1}, 2)}},
		{"add", "has 0 bytes", []iree.Tensor{{Type: iree.Float32, Shape: []int{1 << 62}}, ramp(1)}},
		{"add", "has no type", []iree.Tensor{{Type: 200}, ramp(1)}},
		{"prefix", "count is at most 8", []iree.Tensor{ramp(8), scalar[int32](9)}},
		{"dense", "bytes of memory", []iree.Tensor{{iree.Float32, []int{1 << 19, 64}, huge()}, {iree.Float32, []int{64, 1 << 19}, huge()}}},
	} {
		_, err := try(t, function(t, m, c.function), c.inputs...)
		require.ErrorContains(t, err, c.want)
		assert.Equal(t, diag.Input, diag.From(err).Kind)
	}
	_, err := iree.Values[int8](ramp(1))
	assert.EqualError(t, err, "the tensor holds float32, not int8")
}

// huge is one side of a product that takes a terabyte.
func huge() []byte { return make([]byte, 4*64<<19) }

func TestFaultInKernelIsAnError(t *testing.T) {
	for _, threads := range []int{1, 4} {
		m := open(t, compile(t, "basic"), iree.WithThreads(threads))
		for _, id := range []int64{1 << 44, -1 << 50} {
			_, err := try(t, function(t, m, "lookup"), ramp(8), vector(slices.Repeat([]int64{id}, 100_000)...))
			require.ErrorContains(t, err, "touched memory out of bounds")
			assert.Equal(t, diag.Input, diag.From(err).Kind)
			checkBasic(t, m)
		}
	}
	var nowhere *iree.Tensor
	assert.Panics(t, func() { nowhere.Type++ }, "Go must still get its own faults")
}

func TestReadJustOutsideAnInputSeesZeros(t *testing.T) {
	f := function(t, open(t, compile(t, "basic")), "lookup")
	assert.Equal(t, vector[float32](0, 0, 0, 0, 0), run(t, f, ramp(8), vector[int64](8, 16, 71, -1, -64))[0])
}

func TestDenormalsAreKept(t *testing.T) {
	const least, normal = math.SmallestNonzeroFloat32, 0x1p-126
	f := function(t, open(t, compile(t, "basic")), "multiply")
	product := run(t, f, vector[float32](least, least, normal, normal), vector[float32](2, 0x1p100, 0.5, 1))[0]
	assert.Equal(t, vector[float32](2*least, 0x1p-49, normal/2, normal), product)
}

func TestCancellation(t *testing.T) {
	m := open(t, compile(t, "programs"))
	for name, inputs := range map[string][]iree.Tensor{
		"slow": {ramp(384, 384)},                        // recorded
		"grow": {vector[int32](0, 0), scalar[int32](1)}, // interpreted, and endless
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
		defer cancel()
		assert.ErrorIs(t, function(t, m, name).Run(ctx, inputs, make([]iree.Tensor, 1)), context.DeadlineExceeded, name)
	}
}

func TestState(t *testing.T) {
	vmfb := compile(t, "state")
	m := open(t, vmfb)
	accumulate, get := function(t, m, "accumulate"), function(t, m, "get")
	assert.Equal(t, vector[int32](0, 0), run(t, get)[0])
	run(t, accumulate, vector[int32](1, 2))
	assert.Equal(t, []iree.Tensor{vector[int32](11, 22), scalar[int32](2)}, run(t, accumulate, vector[int32](10, 20)))

	kept := []int32{5, 6}
	run(t, function(t, m, "set"), vector(kept...))
	clear(kept)
	assert.Equal(t, vector[int32](5, 6), run(t, get)[0])
	assert.Equal(t, vector[int32](0, 0), run(t, function(t, open(t, vmfb), "get"))[0], "each module has its own")
}

func TestProfile(t *testing.T) {
	profile, err := function(t, open(t, compile(t, "programs")), "dense").Profile(t.Context(), []iree.Tensor{ramp(10, 64), ramp(64, 20)})
	require.NoError(t, err)
	require.NotEmpty(t, profile.Commands)
	last := profile.Commands[len(profile.Commands)-1]
	assert.Contains(t, last.Name, "matmul")
	assert.Positive(t, last.Time)
	assert.GreaterOrEqual(t, profile.PeakMemory, 4*(10*64+64*20+10*20))
}
