package tflite_test

import (
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/tflite"
	"github.com/ireego/ireego/internal/compile/tflite/tflitetest"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
	"github.com/ireego/ireego/internal/toolchain"
)

// drawn is a random layer with inputs for three calls.
type drawn struct {
	kind     string // the operator and its type
	name     string
	subgraph *tflitetest.Subgraph
	graph    *graph.Graph
	calls    [3][]tensor.Tensor
}

// drawAll draws each operator in the table for each of its types, once for each seed.
func drawAll(t testing.TB, seeds int) (layers []drawn) {
	for _, op := range tflite.Operators() {
		for _, element := range op.Types {
			for seed := range seeds {
				d := drawn{kind: fmt.Sprint(op.Name, "-", element)}
				d.name = fmt.Sprint(d.kind, "-", seed)
				random := rand.New(rand.NewPCG(uint64(crc32.ChecksumIEEE([]byte(d.name))), 0))
				if d.subgraph = tflitetest.Draw(random, op.Name, element); d.subgraph != nil {
					d.finish(t, random)
					layers = append(layers, d)
				}
			}
		}
	}
	return layers
}

func (d *drawn) finish(t testing.TB, random *rand.Rand) {
	var err error
	d.graph, err = tflite.Read(tflitetest.Write(d.subgraph), tflite.Options{})
	require.NoError(t, err, d.name)
	for i, port := range d.graph.Outputs {
		d.subgraph.Outputs[i].Shape = port.Tensor.Shape
	}
	for call := range d.calls {
		for _, port := range d.graph.Inputs {
			d.calls[call] = append(d.calls[call], tflitetest.Values(random, port.Tensor.Type, port.Tensor.Shape))
		}
	}
}

func (d drawn) outputs() (outputs []tensor.Tensor) {
	run := interpret(d.graph)
	for _, inputs := range d.calls {
		outputs = append(outputs, run(inputs)...)
	}
	return outputs
}

func concatenated(tensors []tensor.Tensor) (data []byte) {
	for _, t := range tensors {
		data = append(data, t.Data...)
	}
	return data
}

// answers has the outputs that an interpreter gives for the layers that it can run.
func answers(t *testing.T, python, interpreter string, layers []drawn) map[string][]byte {
	dir := t.TempDir()
	for _, d := range layers {
		require.NoError(t, os.WriteFile(filepath.Join(dir, d.name+".tflite"), tflitetest.Write(d.subgraph), 0o644))
		require.NoError(t, os.WriteFile(filepath.Join(dir, d.name+".in"), concatenated(slices.Concat(d.calls[:]...)), 0o644))
	}
	_, err := testenv.Toolchain(t).Run(t.Context(), toolchain.Command{Tool: toolchain.Tool{Name: python}, Args: []string{"testdata/oracle.py", interpreter, dir}})
	require.NoError(t, err)
	outputs := map[string][]byte{}
	for _, d := range layers {
		if data, err := os.ReadFile(filepath.Join(dir, d.name+".out")); err == nil {
			outputs[d.name] = data
		}
	}
	return outputs
}

// TestDrawnLayersAgainstTheOracles needs two Pythons, one that can import tflite_micro and one ai_edge_litert, in the
// versions that docs/models.md gives. LiteRT answers for the layers that TFLite Micro refuses or gets wrong.
func TestDrawnLayersAgainstTheOracles(t *testing.T) {
	micro, litert := os.Getenv("IREEGO_TEST_MICRO_PYTHON"), os.Getenv("IREEGO_TEST_LITERT_PYTHON")
	if micro == "" || litert == "" {
		t.Skip("set IREEGO_TEST_MICRO_PYTHON and IREEGO_TEST_LITERT_PYTHON")
	}
	layers := drawAll(t, oracleSeeds)
	want := answers(t, micro, "micro", slices.DeleteFunc(slices.Clone(layers), func(d drawn) bool { return wrongInMicro[d.kind] != "" }))
	fallback := answers(t, litert, "litert", slices.DeleteFunc(slices.Clone(layers), func(d drawn) bool { return want[d.name] != nil }))
	counts := map[string]int{}
	for _, d := range layers {
		data, oracle := want[d.name], "micro"
		if data == nil {
			data, oracle = fallback[d.name], "litert"
		}
		if data == nil {
			oracle = "none"
			fmt.Println("NONE", d.kind)
		}
		counts[oracle]++
		for _, got := range d.outputs() {
			if data == nil || !assert.GreaterOrEqual(t, len(data), len(got.Data), d.name) {
				break
			}
			if err := tflitetest.Compare(tensor.Tensor{Type: got.Type, Shape: got.Shape, Data: data[:len(got.Data)]}, got, 1e-5); err != nil {
				t.Errorf("%s against %s: %v", d.name, oracle, err)
				break
			}
			data = data[len(got.Data):]
		}
	}
	t.Logf("layers by oracle: %v", counts)
}

const oracleSeeds = 8

var wrongInMicro = map[string]string{}
var _ = sha256.New
