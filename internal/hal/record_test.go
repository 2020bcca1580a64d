package hal_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/tensor"
)

// forCore compiles a static library for a 32-bit core.
func forCore(t testing.TB, mlir []byte) []byte {
	return haltest.Read(t, haltest.Compile(t, mlir, haltest.Static(
		"--iree-llvmcpu-target-triple=thumbv7em-unknown-none-eabihf", "--iree-llvmcpu-disable-distribution",
		"--iree-scheduling-optimize-bindings=false", "--iree-stream-resource-min-offset-alignment=4", "--iree-opt-const-eval=false",
	)...))
}

func layers(t testing.TB) []byte { return forCore(t, haltest.Read(t, "testdata/layers.mlir")) }

func record(vmfb []byte, functions ...string) ([]*plan.Plan, error) {
	m, err := hal.Read(vmfb)
	if err != nil {
		return nil, err
	}
	return hal.Record(m, functions...)
}

func TestRecordLayers(t *testing.T) {
	vmfb := layers(t)
	plans, err := record(vmfb, "scale", "reshape", "constant", "splat")
	require.NoError(t, err)
	scale, reshape, constant, splat := plans[0], plans[1], plans[2], plans[3]

	input, output := plan.Range{Buffer: 0, Size: 300}, plan.Range{Buffer: 1, Size: 300}
	assert.Equal(t, &plan.Plan{
		Buffers: []plan.Buffer{{Size: 300}, {Size: 300}},
		Inputs:  []plan.Value{{Type: tensor.Int8, Shape: tensor.Shape{300}, Range: input}},
		Outputs: []plan.Value{{Type: tensor.Int8, Shape: tensor.Shape{300}, Range: output}},
		Commands: []plan.Command{&plan.Dispatch{
			Library: "module_linked", Function: "scale_dispatch_0_elementwise_300_i8",
			Workgroups: [3]uint32{1, 1, 1}, Constants: []uint32{}, Bindings: []plan.Range{input, output},
		}},
	}, scale)

	assert.Empty(t, reshape.Commands)
	assert.Equal(t, []plan.Value{{Type: tensor.Int16, Shape: tensor.Shape{2, 2}, Range: reshape.Inputs[0].Range}}, reshape.Outputs)

	assert.Equal(t, []plan.Command{&plan.Fill{Target: splat.Outputs[0].Range, Pattern: []byte{2, 1}}}, splat.Commands)

	source := constant.Outputs[0].Range
	if len(constant.Commands) > 0 {
		source = constant.Commands[0].(*plan.Copy).Source
	}
	data := constant.Buffers[source.Buffer].Data[source.Offset:][:source.Size]
	assert.Equal(t, []byte{11, 22, 33}, data)
	assert.Same(t, &vmfb[bytes.Index(vmfb, data)], &data[0], "a constant stays in the module")
}

func TestRecordSaysWhyNot(t *testing.T) {
	stateful := forCore(t, []byte(`util.global private mutable @x = dense<1> : tensor<2xi32>
		func.func @main(%new: tensor<2xi32>) -> tensor<2xi32> {
			%old = util.global.load @x : tensor<2xi32>
			util.global.store %new, @x : tensor<2xi32>
			return %old : tensor<2xi32>
		}`))
	for _, c := range []struct {
		vmfb           []byte
		function, want string
	}{
		{layers(t), "dynamic", "the dynamic shape ?x2"},
		{layers(t), "reads_back", "depends on values that it computes"},
		{layers(t), "number", "a bare number"},
		{stateful, "", "keeps state in globals"},
	} {
		_, err := record(c.vmfb, c.function)
		require.ErrorIs(t, err, hal.ErrNotStatic)
		assert.ErrorContains(t, err, c.want)
		assert.NotEmpty(t, diag.From(err).Hint)
	}
}

func TestConstantsFromStartUp(t *testing.T) {
	mlir := haltest.Read(t, "testdata/start_up.mlir")
	plans, err := record(forCore(t, mlir), "")
	require.NoError(t, err)
	commands := plans[0].Commands
	require.Len(t, commands, 3, "the fill and the kernel of start-up come first")
	assert.Equal(t, commands[1].Ranges()[1], commands[2].Ranges()[1])
	assert.True(t, plans[0].Buffers[commands[2].Ranges()[1].Buffer].Writable())

	const begin, end = "util.global private @squares", "func.func"
	filledOnly := string(mlir[:bytes.Index(mlir, []byte(begin))]) + string(bytes.ReplaceAll(mlir[bytes.Index(mlir, []byte(end)):], []byte("@squares"), []byte("@sevens")))
	plans, err = record(forCore(t, []byte(filledOnly)), "")
	require.NoError(t, err)
	require.Len(t, plans[0].Commands, 1)
	sevens := plans[0].Commands[0].Ranges()[1]
	assert.Equal(t, bytes.Repeat([]byte{7, 0}, 4), plans[0].Buffers[sevens.Buffer].Data[sevens.Offset:][:8])
}

func TestDeclaredSignature(t *testing.T) {
	m, err := hal.Read(layers(t))
	require.NoError(t, err)
	f, err := m.Function("dynamic")
	require.NoError(t, err)
	assert.Equal(t, []tensor.Spec{{Name: "rows, or (none)", Type: tensor.Uint8, Shape: tensor.Shape{tensor.Dynamic, 2}}}, f.Inputs)
	assert.Error(t, f.CheckInput(0, tensor.Tensor{Type: tensor.Int8, Shape: tensor.Shape{0, 2}}))
}

func torch(t testing.TB) []byte {
	return haltest.Read(t, haltest.Compile(t, haltest.Read(t, "testdata/torch.mlir"), haltest.CPU()...))
}

func TestTracedSignature(t *testing.T) {
	m, err := hal.Read(torch(t))
	require.NoError(t, err)
	f, err := m.Function("")
	require.NoError(t, err)
	assert.Equal(t, []tensor.Spec{
		{Name: "input0", Type: tensor.Float32, Shape: tensor.Shape{tensor.Dynamic, 3}},
		{Name: "input1", Type: tensor.Bool, Shape: tensor.Shape{2}},
	}, f.Inputs)
	assert.Equal(t, []tensor.Spec{
		{Name: "output0", Type: tensor.Float32, Shape: tensor.Shape{3, tensor.Dynamic}},
		{Name: "output1", Type: tensor.Bool, Shape: tensor.Shape{2}},
	}, f.Outputs)
}

func TestOtherVersionsOfTheHAL(t *testing.T) {
	for want, mlir := range map[string]string{
		`needs version 8 of "hal", and this runtime has 7 (iree-compile 3.11 to 3.14)`: "@hal.devices.count() -> i32 attributes {minimum_version = 8 : i32}",
		`imports "hal.devices.weigh _i"`:                                               "@hal.devices.weigh() -> i32 attributes {minimum_version = 7 : i32}",
	} {
		name, _, _ := bytes.Cut([]byte(mlir), []byte("("))
		module := "vm.module @m {\nvm.import private " + mlir + "\nvm.export @f\nvm.func @f() -> i32 {\n%n = vm.call " + string(name) + "() : () -> i32\nvm.return %n : i32\n}\n}"
		_, err := hal.Read(haltest.Read(t, haltest.Compile(t, []byte(module), "--compile-mode=vm")))
		assert.ErrorContains(t, err, want)
	}
}

// recordAll checks that whatever is recorded stays within its buffers, and returns how many functions were.
func recordAll(t *testing.T, vmfb []byte) (recorded int) {
	m, err := hal.Read(vmfb)
	if err != nil {
		return 0
	}
	for _, f := range m.Functions[:min(len(m.Functions), 4)] {
		plans, err := record(vmfb, f.Name)
		if err != nil {
			continue
		}
		recorded++
		for _, command := range plans[0].Commands {
			for _, r := range command.Ranges() {
				require.True(t, r.Offset >= 0 && r.Size >= 0 && r.Offset+r.Size <= plans[0].Buffers[r.Buffer].Size, "%+v", r)
			}
		}
	}
	return recorded
}

func TestDamagedModuleNeverPanics(t *testing.T) {
	random, recorded := rand.New(rand.NewPCG(5, 6)), 0
	for _, vmfb := range [][]byte{layers(t), torch(t)} {
		for range 700 {
			recorded += recordAll(t, haltest.Damage(vmfb, random))
		}
	}
	assert.Greater(t, recorded, 100, "much damage must get past the verifier, or this tests only that")
}

func FuzzRecord(f *testing.F) {
	f.Add(layers(f))
	f.Add(torch(f))
	f.Fuzz(func(t *testing.T, vmfb []byte) { recordAll(t, vmfb) })
}
