package backend_test

import (
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/pass"
	"github.com/ireego/ireego/internal/compile/selector"
	"github.com/ireego/ireego/internal/run"
	"github.com/ireego/ireego/internal/target"
	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/testenv"
)

const usualSeeds = 2

// seeds reads IREEGO_TEST_SEEDS, which is one seed or a range such as 100-149.
func seeds(t *testing.T) (first, last uint64) {
	text := os.Getenv("IREEGO_TEST_SEEDS")
	switch {
	case text == "" && testenv.Full():
		return 1, 20
	case text == "":
		return 1, usualSeeds
	}
	read, _ := fmt.Sscanf(text, "%d-%d", &first, &last)
	require.NotZero(t, read, "IREEGO_TEST_SEEDS is a seed, or FIRST-LAST")
	return first, max(first, last)
}

// fewerSeeds is seeds for a test in which each takes every core, so that the usual run has only one.
func fewerSeeds(t *testing.T) (first, last uint64) {
	if first, last = seeds(t); last-first+1 == usualSeeds {
		last = first
	}
	return first, last
}

// A trial is one kind of graph, and the cores that run it.
type trial struct {
	element tensor.Type
	strands int
	cores   map[string][]string // each with the kernels, or reasons, that the usual seeds must reach
}

var trials = []trial{
	{tensor.Int8, 18, map[string][]string{
		"cortex-m4f":    {"dsp conv", "dsp dense", "dsp depthwise", "dsp add", "dsp max pool", "dsp mean"},
		"cortex-m55":    {"helium conv", "helium pointwise", "helium dense", "helium depthwise", "helium add"},
		"cortex-m0plus": {"thumb1 conv 2x", "thumb1 dense 1x", "portable depthwise"},
		"cortex-m3": {"portable conv", "portable dense", "portable add", "portable max pool", "portable average pool",
			"portable multiply", "portable table", "portable concat", "portable move"},
		"rv32imac": {"portable pointwise", "portable depthwise", "portable paired", "portable laned", "a scale is 1/2 or more", "a sum may reach 2^29"},
		"rv64imac": {"portable conv", "portable depthwise", "portable paired", "portable laned conv", "portable laned pointwise"},
	}},
	{tensor.Float32, 10, map[string][]string{
		"cortex-m4f":    {"fpu conv", "fpu pointwise", "fpu dense", "fpu depthwise", "rowwise", "fpu max pool", "fpu mean"},
		"cortex-m55":    {"helium float conv", "helium float dense", "helium float depthwise", "helium float max pool"},
		"cortex-m0plus": {"thumb1 float conv", "thumb1 float depthwise", "thumb1 float max pool"},
		"rv32imafc":     {"riscv float conv", "riscv float depthwise", "riscv float dense"},
	}},
}

func TestTheUsualSeedsReachEveryKernel(t *testing.T) {
	for _, trial := range trials {
		for core, wanted := range trial.cores {
			reached := ""
			for seed := range uint64(usualSeeds) {
				reached += kernelsOn(t, core, &drawGraph(seed+1, trial.element, trial.strands).graph)
			}
			for _, kernel := range wanted {
				assert.True(t, strings.Contains(reached, kernel), "%s on %s", kernel, core)
			}
		}
	}
}

// The subtests are named for a seed and then a core, so -run //cortex-m55 picks one family.
func TestEveryFamilyMatchesTheGenericLowering(t *testing.T) {
	first, last := seeds(t)
	for _, trial := range trials {
		for seed := first; seed <= last; seed++ {
			t.Run(fmt.Sprint(trial.element, "-seed-", seed), func(t *testing.T) { trial.run(t, seed) })
		}
	}
}

func (trial trial) run(t *testing.T, seed uint64) {
	draw := func() *drawer { return drawGraph(seed, trial.element, trial.strands) }
	drawn := draw()
	var inputs, want [samples][]tensor.Tensor
	for kind := range inputs {
		inputs[kind] = drawn.sample(kind)
	}

	for _, core := range append(slices.Sorted(maps.Keys(trial.cores)), target.Host) {
		t.Run(core, func(t *testing.T) {
			if want[0] == nil {
				want = outputsOn(t, "host", &draw().graph, compile.Options{Generic: true}, inputs)
				requireVaried(t, want[0])
			}
			got := outputsOn(t, core, &draw().graph, compile.Options{}, inputs)
			for i, strand := range drawn.strands {
				for kind := range samples {
					if difference := firstDifference(want[kind][i], got[kind][i]); difference != "" {
						t.Errorf("sample %d: %s, after%s", kind, difference, strand)
						break
					}
				}
			}
			if t.Failed() {
				t.Log("the kernels were:\n" + kernelsOn(t, core, &draw().graph))
			}
		})
	}
}

func resolve(t *testing.T, name string) *target.Profile {
	t.Helper()
	profile, err := target.Resolve(t.Context(), target.Request{Name: name})
	require.NoError(t, err)
	return profile
}

func outputsOn(t *testing.T, name string, g *graph.Graph, options compile.Options, inputs [samples][]tensor.Tensor) (outputs [samples][]tensor.Tensor) {
	t.Helper()
	options.Name = "drawn"
	instance, err := run.Open(t.Context(), testenv.Toolchain(t), compile.Graph(g), resolve(t, name), run.Options{Compile: options})
	require.NoError(t, err)
	defer func() { assert.NoError(t, instance.Close()) }()
	for kind, sample := range inputs {
		outputs[kind], err = instance.Run(t.Context(), sample)
		require.NoError(t, err)
	}
	return outputs
}

// tuned lists the picks that have a routine.
func tuned(t *testing.T, g *graph.Graph, c target.Codegen) selector.Selection {
	pass.Optimize(g)
	picks, err := selector.Select(g, c, compile.Backends(g, compile.Options{Codegen: c}))
	require.NoError(t, err)
	return slices.DeleteFunc(picks, func(p *selector.Pick) bool { return p.Kernel.View || p.Kernel.Name == manifest.Generic })
}

// kernelsOn lists the tuned kernels that a core uses, a line for each, and why none is faster.
func kernelsOn(t *testing.T, core string, g *graph.Graph) string {
	var list strings.Builder
	for _, p := range tuned(t, g, resolve(t, core).Codegen()) {
		fmt.Fprintf(&list, "%s: %s; %s\n", p.Name, p.Kernel.Name, p.Reason)
	}
	return list.String()
}

// requireVaried guards the test itself: outputs that were all at their clamps would agree whatever the kernels did.
func requireVaried(t *testing.T, outputs []tensor.Tensor) {
	t.Helper()
	varied := 0
	for _, output := range outputs {
		if distinct := len(slices.Compact(slices.Sorted(slices.Values(output.Data)))); distinct > min(len(output.Data)/4, 20) {
			varied++
		}
	}
	require.GreaterOrEqual(t, varied, len(outputs)/2)
}

// firstDifference allows floats 1e-5, absolute and relative, and integers nothing.
func firstDifference(want, got tensor.Tensor) string {
	for i := range want.Shape.Count() {
		w, g := want.Float(i), got.Float(i)
		if near := math.Abs(w-g) <= 1e-5*(1+math.Abs(w)); !near {
			return fmt.Sprintf("element %d of %v is %v, not %v", i, want.Shape, g, w)
		}
	}
	return ""
}
