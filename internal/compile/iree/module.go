package iree

import (
	"context"
	"fmt"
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

// LargeConstant is the size from which a Go package shares a constant among all its code.
const LargeConstant = 4096

// Module makes a .vmfb.
func (c *Compiler) Module(ctx context.Context, in Input) ([]byte, error) {
	flags := c.targetFlags()
	if c.Apart {
		// IREE starts a new pool of constants wherever one would pass this size. It bounds nothing else.
		flags = append(flags, fmt.Sprint("--iree-stream-resource-max-allocation-size=", LargeConstant-1))
	}
	dir, err := c.runFastest(ctx, in, flags, moduleTiling(in))
	if err != nil {
		return nil, err
	}
	vmfb, err := os.ReadFile(filepath.Join(dir, moduleFile))
	if c.Apart {
		c.CPUFeatures = cpuFeatures(string(vmfb)) // its message for a missing device has them
	}
	return vmfb, err
}
