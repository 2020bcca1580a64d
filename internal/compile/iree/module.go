package iree

import (
	"context"
	"os"
	"path/filepath"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree/lower"
	"github.com/ireego/ireego/internal/compile/iree/simd"
)

// Lower writes a whole graph as MLIR.
func (c *Compiler) Lower(path string, g *graph.Graph) Input {
	mlir, _ := lower.Module(g, c.lowerOptions())
	return Input{Path: path, MLIR: mlir}
}

func (c *Compiler) lowerOptions() lower.Options {
	return lower.Options{Codegen: c.Codegen, Tuned: c.Tuned}
}

// Vectors returns those for which an imported model gets our own kernels, or nil if it gets none.
func (c *Compiler) Vectors() *simd.Unit {
	if !c.Codegen.Hosted || !c.Tuned {
		return nil
	}
	return new(simd.UnitOf(c.Codegen))
}

// Module makes a .vmfb.
func (c *Compiler) Module(ctx context.Context, in Input) ([]byte, error) {
	dir, err := c.runFastest(ctx, in, c.targetFlags(), moduleTiling(in))
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, moduleFile))
}
