package iree

import (
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/compile/program"
)

// targetFlags tell iree-compile what to generate code for.
func (c *Compiler) targetFlags() []string {
	flags := []string{
		"--iree-hal-target-device=local",
		"--iree-hal-local-target-device-backends=llvm-cpu",
		"--iree-input-demote-f64-to-f32=false",
		"--iree-opt-strip-assertions=false",
		// Or ONNX's and Torch's operators take it on trust that open dimensions agree, and read out of bounds if not.
		"--iree-torch-use-strict-symbolic-shapes=false",
		"--iree-llvmcpu-debug-symbols=false",
	}
	t := c.Codegen
	if t.FloatABI == "softfp" { // LLVM's "soft" is about arguments alone, and the features say whether there is an FPU
		t.FloatABI = "soft"
	}
	for _, option := range [][2]string{{"triple", t.Triple}, {"cpu", t.CPU}, {"cpu-features", t.CPUFeatures}, {"abi", t.ABI}, {"float-abi", t.FloatABI}} {
		if option[1] != "" {
			flags = append(flags, fmt.Sprintf("--iree-llvmcpu-target-%s=%s", option[0], option[1]))
		}
	}
	if t.Hosted {
		flags = append(flags, hostFlags...)
	}
	return flags
}

// libraryFlags ask for an object file, and for a program that runs on one thread in little memory.
func (c *Compiler) libraryFlags() []string {
	return slices.Concat(c.targetFlags(), []string{
		"--iree-llvmcpu-link-embedded=false",
		"--iree-llvmcpu-link-static",
		"--iree-llvmcpu-static-library-output-path=" + objectFile,
		"--iree-llvmcpu-disable-distribution",
		"--iree-stream-partitioning-favor=min-peak-memory",
		// Each binding is then exactly its tensor, with no offset compiled into the code, so that we can move it.
		"--iree-scheduling-optimize-bindings=false",
		fmt.Sprint("--iree-stream-resource-min-offset-alignment=", program.Alignment(c.Codegen)),
		dumpPhases,
	})
}

// dumpPhases is for the stream phase, which says which bindings are written.
const dumpPhases = "--dump-compilation-phases-to=" + phasesFolder

// elideConstants keeps the weights out of the phases that the compiler prints.
var elideConstants = []string{"--mlir-elide-elementsattrs-if-larger=16", "--mlir-elide-resource-strings-if-larger=16"}
