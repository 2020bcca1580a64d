package front

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"regexp"

	"github.com/ireego/ireego/internal/compile/front/tflite"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

func openTFLite(f *File, data []byte) error {
	f.Read = func(o Options) (Model, error) {
		// A .tflite names no dimensions, so a lone size is the shape of an input of rank 1.
		shapes := map[string]tensor.Shape{}
		for name, size := range o.Dims {
			shapes[name] = tensor.Shape{size}
		}
		maps.Copy(shapes, o.Shapes)
		g, err := tflite.Read(data, tflite.Options{Function: o.Function, Shapes: shapes, Outputs: o.Outputs, Supplied: o.Supplied})
		if err != nil {
			return Model{}, fmt.Errorf("%s: %w", f.Path, err)
		}
		return Model{Graph: g}, nil
	}
	return nil
}

var (
	product = regexp.MustCompile(`matmul|matvec|vecmat|mmt4d|conv_|conv\d|convolution|contract|dot|fully_connected|aten\.b?mm|linear|"reduction"|MatMul|Conv`)
	ofBytes = regexp.MustCompile(`[x,<][su]?i8\b|qu?int8`)
)

// multipliesBytes errs towards yes. Bytecode spells out its operations, and not its types.
func multipliesBytes(mlir []byte) bool {
	return (bytes.HasPrefix(mlir, []byte("ML\xefR")) || ofBytes.Match(mlir)) && product.Match(mlir)
}

func openMLIR(f *File, data []byte) error {
	f.Read = func(o Options) (Model, error) {
		if len(o.Shapes)+len(o.Dims) > 0 {
			return Model{}, diag.Errorf(diag.Input, "the shapes in %s cannot be changed", f.Path).Hintf("write them in the MLIR itself")
		}
		return Model{Custom: true, MultipliesBytes: multipliesBytes(data), Import: func(ctx context.Context, c *iree.Compiler, _ bool) (iree.Input, error) {
			return c.UsersMLIR(ctx, f.Path, data)
		}}, nil
	}
	return nil
}

func openVMFB(f *File, data []byte) (err error) {
	f.Read = func(Options) (Model, error) { return Model{Module: data}, nil }
	f.Beside, err = manifest.Beside(f.Path)
	return err
}
