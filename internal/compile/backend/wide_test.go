package backend_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

// wideCores has the kernels, or reasons, that the usual seed must reach on each.
var wideCores = map[string][]string{
	"cortex-m4f": {
		"dsp int16 conv", "dsp int16 pointwise", "dsp int16 depthwise", "dsp int16 int4", "dsp int4", "fpu float16", "fpu hybrid",
		"dsp int16 max pool", "portable int16 average pool", "in place", " by ", "a sum may pass 32 bits", "rounds twice",
	},
	"cortex-m55": {
		"helium int16 conv", "helium int16 depthwise", "helium int16 int4", "helium int4", "from float16", "from hybrid",
		"helium int16 max pool", "helium int16 mean", "helium int16 add",
	},
	"cortex-m0plus": {"thumb1 int16 conv", "thumb1 int16 depthwise", "portable int4", "portable float16", "from hybrid"},
}

const usualWideSeed = 9

func TestTheUsualSeedReachesEveryWideKernel(t *testing.T) {
	for core, wanted := range wideCores {
		reached := kernelsOn(t, core, &drawSchemes(usualWideSeed).graph)
		for _, kernel := range wanted {
			assert.True(t, strings.Contains(reached, kernel), "%s on %s", kernel, core)
		}
	}
}

// The subtests are named for a seed and then a core.
func TestInt16AndPackedWeightsMatchTheDefinitions(t *testing.T) {
	first, last := seeds(t)
	cores := slices.Sorted(maps.Keys(wideCores))
	if last-first+1 == usualSeeds {
		first, last = usualWideSeed, usualWideSeed
	}
	if testenv.Full() {
		cores = append(cores, "cortex-m3", "rv32imac", "rv64imac", "host")
	}
	for seed := first; seed <= last; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			testenv.Toolchain(t)
			drawn := drawSchemes(seed)
			inputs, want := drawn.interpreted()
			requireVaried(t, want[0])
			for _, core := range cores {
				t.Run(core, func(t *testing.T) {
					got := outputsOn(t, core, &drawSchemes(seed).graph, compile.Options{}, inputs)
					for i, strand := range drawn.strands {
						for kind := range samples {
							assert.Empty(t, firstDifference(want[kind][i], got[kind][i]), "sample %d, after%s", kind, strand)
						}
					}
					if t.Failed() {
						t.Log("the kernels were:\n" + kernelsOn(t, core, &drawSchemes(seed).graph))
					}
				})
			}
		})
	}
}

// interpreted draws samples, and gives what the definitions make of them.
func (d *drawer) interpreted() (inputs, outputs [samples][]tensor.Tensor) {
	for kind := range samples {
		inputs[kind] = d.wideSample(kind)
		var raw [][]byte
		for _, x := range inputs[kind] {
			raw = append(raw, x.Data)
		}
		for i, data := range graph.NewInterpreter(&d.graph).Run(raw...) {
			y := d.graph.Outputs[i].Tensor
			outputs[kind] = append(outputs[kind], tensor.Tensor{Type: y.Type, Shape: y.Shape, Data: data})
		}
	}
	return inputs, outputs
}
