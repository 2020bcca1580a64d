// Package importer turns an ONNX model that the graph cannot hold into MLIR, by way of IREE's importer.
package importer

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ireego/ireego/internal/compile/front/onnx"
	"github.com/ireego/ireego/internal/compile/iree/simd"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/toolchain"
)

//go:embed python/*.py python/*/*.py python/*.mlir
var sources embed.FS

// The files through which we talk to the importer.
const (
	requestFile = "request.json"
	refusalFile = "refusal.json"
	mlirFile    = "model.mlirbc"
)

// Import returns the model as MLIR bytecode with one function, which declares the model's own names and types.
// Shapes are those of its inputs. Given a host's vectors, it gets kernels that suit them.
func Import(ctx context.Context, tools *toolchain.Toolchain, m *onnx.Model, shapes map[string]tensor.Shape, vectors *simd.Unit) ([]byte, error) {
	path, err := filepath.Abs(m.Path)
	if err != nil {
		return nil, err
	}
	request, err := json.Marshal(map[string]any{"path": path, "shapes": shapes, "vectors": vectors})
	if err != nil {
		return nil, err
	}
	key := toolchain.Key("onnx", m.Digest, shapes, vectors, toolchain.ONNXImporter.Wheels, importerText())
	dir, err := tools.Cached(ctx, key, func(dir string) error { return runImporter(ctx, tools, m, dir, request, shapes) })
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, mlirFile))
}

func importerText() []byte {
	var text []byte
	_ = fs.WalkDir(sources, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := sources.ReadFile(name) // a folder has none
		text = append(text, data...)
		return nil
	})
	return text
}

func runImporter(ctx context.Context, tools *toolchain.Toolchain, m *onnx.Model, dir string, request []byte, shapes map[string]tensor.Shape) error {
	if err := errors.Join(os.CopyFS(dir, sources), os.WriteFile(filepath.Join(dir, requestFile), request, 0o644)); err != nil {
		return err
	}
	// -I keeps the user's own Python packages and settings out.
	if _, err := tools.Run(ctx, toolchain.Command{
		Tool: toolchain.ONNXImporter, Dir: dir, Args: []string{"-I", "python"}, Env: []string{"OPENBLAS_NUM_THREADS=1"},
		Hint: "check that ONNX Runtime or onnx.checker accepts " + m.Path,
	}); err != nil {
		return err
	}
	if refusal, err := os.ReadFile(filepath.Join(dir, refusalFile)); err == nil {
		return explain(m, refusal, shapes)
	}
	return errors.Join(os.RemoveAll(filepath.Join(dir, "python")), os.Remove(filepath.Join(dir, requestFile)))
}
