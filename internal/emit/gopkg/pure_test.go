package gopkg_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/front/onnx/onnxtest"
	"github.com/ireego/ireego/internal/compile/front/tflite"
	"github.com/ireego/ireego/internal/compile/front/tflite/tflitetest"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/emit/gopkg"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

// batch is many models side by side in one graph, so that one build serves them all.
type batch struct {
	graph  graph.Graph
	inputs [3][][]byte // of each call
	want   [3][]tensor.Tensor

	// Of each output's model.
	names      []string
	tolerances []float64
}

func (b *batch) add(name string, tolerance float64, g *graph.Graph, call func(i int) (inputs, outputs []tensor.Tensor)) {
	for i := range b.inputs {
		inputs, outputs := call(i)
		for _, input := range inputs {
			b.inputs[i] = append(b.inputs[i], input.Data)
		}
		b.want[i] = append(b.want[i], outputs...)
	}
	for range g.Outputs {
		b.names, b.tolerances = append(b.names, name), append(b.tolerances, tolerance)
	}
	all := &b.graph
	all.Inputs, all.Outputs = append(all.Inputs, g.Inputs...), append(all.Outputs, g.Outputs...)
	all.States, all.Nodes = append(all.States, g.States...), append(all.Nodes, g.Nodes...)
}

// interpreted adds a model with the outputs that its definitions give for some inputs, by default random ones, unless those fail a check.
func (b *batch) interpreted(name string, g *graph.Graph, given ...tensor.Tensor) {
	random, interpreter := rand.New(rand.NewPCG(1, 2)), graph.NewInterpreter(g)
	var inputs, outputs [3][]tensor.Tensor
	for call := range inputs {
		var data [][]byte
		for i, port := range g.Inputs {
			var input tensor.Tensor
			if given != nil {
				input = given[i]
			} else {
				input = tflitetest.Values(random, port.Tensor.Type, port.Tensor.Shape)
			}
			inputs[call], data = append(inputs[call], input), append(data, input.Data)
		}
		for i, result := range interpreter.Run(data...) {
			outputs[call] = append(outputs[call], tensor.Tensor{Type: g.Outputs[i].Tensor.Type, Shape: g.Outputs[i].Tensor.Shape, Data: result})
		}
		if interpreter.Fault != nil {
			return
		}
	}
	b.add(name, 0, g, func(call int) (_, _ []tensor.Tensor) { return inputs[call], outputs[call] })
}

func (b *batch) check(t *testing.T) {
	testenv.Toolchain(t)
	ports := func(list []graph.Port) (tensors []manifest.Tensor) {
		for i, port := range list {
			port.Name = fmt.Sprint("t", i)
			tensors = append(tensors, manifest.Tensor{Spec: port.Spec()})
		}
		return tensors
	}
	m := &manifest.Manifest{
		Name: "model", Inputs: ports(b.graph.Inputs), Outputs: ports(b.graph.Outputs), Memory: &manifest.Memory{},
		States: make([]manifest.State, len(b.graph.States)),
	}
	code, err := compile.PureGo(compile.Graph(&b.graph), compile.Options{Codegen: target.Codegen{Hosted: true}})
	require.NoError(t, err)
	made, err := gopkg.Linked(gopkg.Model{Manifest: m, GOOS: "plan9", GOARCH: "arm", Pure: code}, nil, nil)
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS("testdata/caller")))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module app\n\ngo 1.21\n"), 0o644))
	require.NoError(t, os.MkdirAll(filepath.Join(dir, "model", gopkg.DataFolder("model")), 0o755))
	for name, data := range made.Files {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "model", name), data, 0o644))
	}

	calls, err := json.Marshal(b.inputs)
	require.NoError(t, err)
	var stderr bytes.Buffer
	run := exec.CommandContext(t.Context(), "go", "run", ".")
	run.Dir, run.Env, run.Stdin, run.Stderr = dir, append(os.Environ(), "CGO_ENABLED=0"), bytes.NewReader(calls), &stderr
	stdout, err := run.Output()
	require.NoError(t, err, stderr.String())
	var got [3][][]byte
	require.NoError(t, json.Unmarshal(stdout, &got))
	for call, outputs := range b.want {
		for i, want := range outputs {
			result := want
			result.Data = got[call][i]
			assert.NoError(t, tflitetest.Compare(want, result, b.tolerances[i]), "%s, call %d", b.names[i], call)
		}
	}
}

func TestPureGoIsEachOperatorsDefinition(t *testing.T) {
	var b batch
	seeds := 1
	if testenv.Full() {
		seeds = 3
	}
	for _, layer := range tflitetest.DrawAll(t, seeds) {
		g, err := tflite.Read(tflitetest.Write(layer.Subgraph), tflite.Options{})
		require.NoError(t, err)
		b.add(layer.Name, 0, g, func(i int) (inputs, outputs []tensor.Tensor) { return layer.Calls[i].Inputs, layer.Calls[i].Outputs })
	}
	b.check(t)
}

// Each layer's weights are an output too, so that they are needed both packed and as they are.
func TestPureGoUnpacksTheKernelsWeights(t *testing.T) {
	var b batch
	random := rand.New(rand.NewPCG(3, 4))
	floats := func(shape ...int) *graph.Tensor { return &graph.Tensor{Type: tensor.Float32, Shape: shape} }
	constant := func(shape ...int) *graph.Tensor {
		return &graph.Tensor{Type: tensor.Float32, Shape: shape, Data: tflitetest.Values(random, tensor.Float32, shape).Data}
	}
	for range 4 {
		in, out, groups, clamp := 5+random.IntN(20), 5+random.IntN(40), 1+random.IntN(2), graph.FullRange(tensor.Float32)
		window := graph.Window{StrideH: 1, StrideW: 1, DilationH: 1, DilationW: 1 + random.IntN(2)}
		image := func(channels int) *graph.Tensor { return floats(1, 7, 6+2*window.DilationW, channels) }
		for _, n := range []*graph.Node{
			{Op: &graph.Dense{Clamp: clamp}, Inputs: []*graph.Tensor{floats(50, in), constant(out, in), constant(out)}, Outputs: []*graph.Tensor{floats(50, out)}},
			{
				Op:     &graph.Conv{Window: window, Groups: groups, Clamp: clamp},
				Inputs: []*graph.Tensor{image(groups * in), constant(groups*out, 2, 3, in), constant(groups * out)}, Outputs: []*graph.Tensor{floats(1, 6, 6, groups*out)},
			},
			{
				Op:     &graph.Depthwise{Window: window, Clamp: clamp},
				Inputs: []*graph.Tensor{image(in), constant(1, 2, 3, groups*in), constant(groups * in)}, Outputs: []*graph.Tensor{floats(1, 6, 6, groups*in)},
			},
		} {
			_, packed := simd.PackingOf(backend.Bind(n)[0])
			require.True(t, packed)
			b.interpreted(n.Op.Kind(), &graph.Graph{
				Inputs: []graph.Port{{Tensor: n.Inputs[0]}}, Outputs: []graph.Port{{Tensor: n.Outputs[0]}, {Tensor: n.Inputs[1]}}, Nodes: []*graph.Node{n},
			})
		}
	}
	b.check(t)
}

func TestPureGoRunsLoops(t *testing.T) {
	var b batch
	for _, path := range []string{
		"families/gru_while_f32/model.tflite", "families/lstm_fused_int8/model.tflite", "field-cases/rnn_direction/model.onnx",
	} {
		g, err := compile.Read(compile.File(testenv.Shared(t, path)), compile.Options{})
		require.NoError(t, err)
		b.interpreted(path, g)
	}
	b.check(t)
}

func TestPureGoGivesTheReferenceOutputs(t *testing.T) {
	if !testenv.Full() {
		t.Skip("a wide sweep")
	}
	var b batch
	for _, c := range append(tflitetest.Cases(t), tflitetest.Models(t)...) {
		if c.Calls == 0 {
			continue
		}
		g, err := compile.Read(compile.File(c.Path), compile.Options{})
		require.NoError(t, err)
		b.add(c.Name, c.Tolerance, g, func(call int) (inputs, outputs []tensor.Tensor) {
			for i := range g.Inputs {
				inputs = append(inputs, c.Vector(t, "input", call, i))
			}
			for i := range g.Outputs {
				outputs = append(outputs, c.Vector(t, "output", call, i))
			}
			return inputs, outputs
		})
	}
	b.check(t)
}

func TestPureGoRunsTheFieldCases(t *testing.T) {
	if !testenv.Full() {
		t.Skip("a wide sweep")
	}
	paths, err := filepath.Glob(filepath.Join(testenv.Shared(t, "field-cases"), "*", "model.*"))
	require.NoError(t, err)
	var b batch
	for _, path := range paths {
		if g, err := compile.Read(compile.File(path), compile.Options{}); err == nil && g != nil {
			b.interpreted(filepath.Base(filepath.Dir(path)), g)
		}
	}
	require.Greater(t, len(b.names), 10)
	b.check(t)
}

func TestPureGoIsEachONNXOperatorsDefinition(t *testing.T) {
	if !testenv.Full() {
		t.Skip("a wide sweep")
	}
	var b batch
	for _, c := range onnxtest.Draw(t, "generate.py", `^p|^[A-Z].*_1?\d$`) {
		if g, err := compile.Read(compile.File(c.Path), compile.Options{Shapes: c.Options.Shapes}); err == nil && g != nil {
			b.interpreted(c.Name, g, c.Inputs...)
		}
	}
	require.Greater(t, len(b.names), 200)
	b.check(t)
}
