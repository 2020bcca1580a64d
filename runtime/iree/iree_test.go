package iree_test

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/toolchain"
	"github.com/ireego/ireego/runtime/iree"
)

func source(t testing.TB, name string) []byte {
	return haltest.Read(t, filepath.Join("testdata", name+".mlir"))
}

// compile returns the path of a module from testdata, built for this machine.
func compile(t testing.TB, name string, flags ...string) string {
	return haltest.Compile(t, source(t, name), haltest.CPU(flags...)...)
}

// compiled stands for `ireego compile` in the examples.
func compiled(path string) string {
	mlir, readErr := os.ReadFile(path)
	tools, toolsErr := toolchain.New(toolchain.Options{CacheDir: os.Getenv("IREEGO_CACHE_DIR")})
	if err := errors.Join(readErr, toolsErr); err != nil {
		log.Fatal(err)
	}
	vmfb, err := haltest.Build(context.Background(), tools, toolchain.IREECompile, mlir, haltest.CPU())
	if err != nil {
		log.Fatal(err)
	}
	return vmfb
}

func open(t testing.TB, vmfb string, options ...iree.Option) *iree.Module {
	t.Helper()
	m, err := iree.Open(vmfb, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, m.Close()) })
	return m
}

func function(t testing.TB, m *iree.Module, name string) *iree.Function {
	t.Helper()
	f, err := m.Function(name)
	require.NoError(t, err)
	return f
}

func try(t testing.TB, f *iree.Function, inputs ...iree.Tensor) ([]iree.Tensor, error) {
	outputs := make([]iree.Tensor, len(f.Outputs()))
	return outputs, f.Run(t.Context(), inputs, outputs)
}

func run(t testing.TB, f *iree.Function, inputs ...iree.Tensor) []iree.Tensor {
	t.Helper()
	outputs, err := try(t, f, inputs...)
	require.NoError(t, err)
	return outputs
}

func vector[T iree.Element](elements ...T) iree.Tensor {
	return iree.NewTensor(elements, len(elements))
}
func scalar[T iree.Element](value T) iree.Tensor { return iree.NewTensor([]T{value}) }

// ramp returns small whole numbers, whose sums are exact in any order.
func ramp(shape ...int) iree.Tensor {
	count := 1
	for _, d := range shape {
		count *= d
	}
	elements := make([]float32, count)
	for i := range elements {
		elements[i] = float32(i%11 - 5)
	}
	return iree.NewTensor(elements, shape...)
}

// checkBasic runs both functions of basic.mlir.
func checkBasic(t *testing.T, m *iree.Module) {
	t.Helper()
	x := vector[float32](1, 2, 3, 4)
	require.Equal(t, vector[float32](1, 4, 9, 16), run(t, function(t, m, "multiply"), x, x)[0])
	require.Equal(t, vector[float32](2, -5, -3), run(t, function(t, m, "lookup"), ramp(8), vector[int64](7, 0, 2))[0])
}
