package cli

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const defaultTarget = "host"

// modelFlags say how to compile a model, and for what.
type modelFlags struct {
	targets       []string
	floatABI, cpu string
	name, kernels string
	function      string
	shapes        []string
}

// addTo gives a command the flags, with their completions.
func (m *modelFlags) addTo(cmd *cobra.Command) {
	m.add(cmd.Flags())
}

func (m *modelFlags) add(flags *pflag.FlagSet) {
	flags.StringSliceVarP(&m.targets, "target", "t", nil, "host (the default), a core, a board or a board file; `T` may repeat")
	flags.StringVar(&m.name, "name", "", "the `NAME` of generated files and symbols (default: the model file's)")
	flags.StringVar(&m.kernels, "kernels", "tuned", "which `KIND` of kernels to use: tuned, or generic for IREE's code alone")
	flags.StringVar(&m.function, "function", "", "the entry point or signature to use, by `NAME`")
	flags.StringArrayVar(&m.shapes, "shape", nil, "fix an input's shape or a named dimension, as `NAME=1x49x10` or batch=4")
	flags.StringVar(&m.floatABI, "float-abi", "", "a core's float `ABI`: soft or hard (default: hard where there is an FPU)")
	flags.StringVar(&m.cpu, "cpu", "", "the `CPU` of a Linux target, such as x86-64-v3 or cortex-a53")
}
