package iree

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/toolchain"
)

// hostFlags suit every model on a machine with an operating system.
var hostFlags = []string{
	"--iree-opt-level=O2",
	"--iree-llvmcpu-stack-allocation-limit=262144", // tiled kernels take up to 70 KB
}

// needsUkernels matches the ONNX operators that are fast only on IREE's hand-written kernels.
var needsUkernels = regexp.MustCompile(`onnx\.(Conv|MatMulInteger|QLinear|DequantizeLinear)|aten\.convolution`)

// moduleTiling lays out the operands of matrix products and convolutions for the processor's vectors.
// A module does that to its weights when it is loaded.
func moduleTiling(in Input) []string {
	kernels := []string{"--iree-llvmcpu-enable-ukernels=all"}
	if in.FixedONNX && !needsUkernels.Match(in.MLIR) {
		// These suit float products of fixed sizes, as in a transformer, and slow those of open sizes. One that has
		// absorbed a transpose can lose its tiling, and generated code does attention's small ones in a third of the time.
		kernels = []string{"--iree-global-opt-propagate-transposes=false", "--iree-llvmcpu-enable-ukernels=none"}
	}
	return append(kernels,
		"--iree-opt-data-tiling",
		"--iree-dispatch-creation-experimental-set-data-tiling-ops=matmul",
		"--iree-dispatch-creation-experimental-set-data-tiling-ops=convolution",
	)
}

// A library is not loaded. The compiler can tile its weights itself, but only those of matrix products.
var libraryTiling = []string{
	"--iree-llvmcpu-enable-ukernels=all",
	"--iree-global-opt-data-tiling",
	"--iree-global-opt-use-im2col-for-convs",
}

// tilingThreshold is the size of program, mostly weights, below which tiling gains less than it costs to compile.
const tilingThreshold = 64 << 10

// runFastest is run with tiling, if that suits the program and IREE manages it. A graph needs none, since
// we write the kernels of its heavy layers.
func (c *Compiler) runFastest(ctx context.Context, in Input, flags, tiling []string) (string, error) {
	if c.Codegen.Hosted && c.Tuned && in.Blame != nil && len(in.MLIR) >= tilingThreshold {
		dir, err := c.runKeepingCopies(ctx, in, slices.Concat(flags, tiling))
		if _, failed := errors.AsType[*toolchain.Failure](err); !failed {
			return dir, err
		}
		c.Warnings = append(c.Warnings, "IREE could not tile the model's data, so it may run several times slower")
	}
	return c.runKeepingCopies(ctx, in, flags)
}

var featureList = regexp.MustCompile(`cpu_features = "([^"]*)"`)

// cpuFeatures finds, in the compiler's IR, the features that it took the CPU's name to mean.
func cpuFeatures(ir string) []string {
	var features []string
	if list := featureList.FindStringSubmatch(ir); list != nil {
		for entry := range strings.SplitSeq(list[1], ",") {
			name := strings.TrimLeft(entry, "+-")
			features = slices.DeleteFunc(features, func(earlier string) bool { return earlier == name }) // the last word counts
			if strings.HasPrefix(entry, "+") {
				features = append(features, name)
			}
		}
	}
	return features
}
