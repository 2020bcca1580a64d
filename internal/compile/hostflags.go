package compile

import (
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

// tilingFlags lay out the operands of matrix products and convolutions in tiles, for IREE's hand-written kernels.
var tilingFlags = []string{
	"--iree-opt-data-tiling",
	"--iree-llvmcpu-enable-ukernels=all",
	"--iree-dispatch-creation-experimental-set-data-tiling-ops=matmul",
	"--iree-dispatch-creation-experimental-set-data-tiling-ops=convolution",
}

// tilingThreshold is the size of program, mostly weights, below which tiling gains less than it costs to compile.
const tilingThreshold = 64 << 10

// compileFastest is ireeCompile with the optimisations that suit the program. A graph's heavy layers need none, since
// we write their kernels.
func (j *job) compileFastest(mlir []byte, flags []string) (string, error) {
	if j.Codegen.Hosted && !j.Generic && !j.model.isGraph() && len(mlir) >= tilingThreshold {
		dir, err := j.ireeCompile(mlir, slices.Concat(flags, tilingFlags))
		if _, failed := errors.AsType[*toolchain.Failure](err); !failed {
			return dir, err
		}
		j.manifest.Warnings = append(j.manifest.Warnings, "IREE could not tile the data of "+j.Name+", so it may run several times slower")
	}
	return j.ireeCompile(mlir, flags)
}

var featureList = regexp.MustCompile(`cpu_features = "([^"]*)"`)

// cpuFeatures finds, in the compiler's IR, the features that it took the CPU's name to mean.
func cpuFeatures(ir string) []string {
	var features []string
	if list := featureList.FindStringSubmatch(ir); list != nil {
		for entry := range strings.SplitSeq(list[1], ",") {
			if name, has := strings.CutPrefix(entry, "+"); has {
				features = append(features, name)
			}
		}
	}
	return features
}
