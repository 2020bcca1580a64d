package report

import (
	"fmt"
	"strings"
	"testing"

	"charm.land/lipgloss/v2"
	pprof "github.com/google/pprof/profile"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/profile"
	"github.com/ireego/ireego/internal/tensor"
)

// heavyProfile has large figures in every column, and a layer, a tensor and a change under each of the names.
func heavyProfile(names ...string) *Profiled {
	cost := func(n int64) profile.Cost { return profile.Cost{Instructions: &n, ModelledCycles: new(2 * n)} }
	p := &profile.Profile{
		Name: "net", Target: "board", Emulator: "mps2-an386", Cost: cost(400e6 * int64(len(names))), MACs: 1e8, FoldedMACs: 1e8,
		Board: &profile.Board{FlashBytes: 1000 << 10, RAMBytes: 640 << 10, ClockMHz: 120}, FlashBytes: 900 << 10, RAMBytes: 600 << 10,
		Memory: &profile.Memory{Memory: manifest.Memory{Weights: 800 << 10, Code: 100 << 10, Arena: 500 << 10, State: 100 << 10, Stack: 1000}},
	}
	shape := tensor.Shape{1, 224, 224, 128}
	for i, name := range names {
		p.Layers = append(p.Layers, profile.Layer{Name: name, Cost: cost(400e6), Step: &profile.Step{
			Operator: "conv + max pool", Kernel: "dsp depthwise 3x3 sliding", Reason: "it is dilated", MACs: 123e6, FoldedMACs: 1e6,
			Inputs: []tensor.Shape{shape, shape, shape}, Outputs: []tensor.Shape{shape}, WeightBytes: 300 << 10, LiveBytes: 500 << 10,
		}})
		p.Memory.Blocks = append(p.Memory.Blocks, manifest.Block{Name: name, Offset: 125 << 10, Size: 250 << 10, First: i, Last: i})
	}
	r := NewProfiled(p)
	r.Advice = profile.Advise(p, nil)
	r.Baseline = &profile.Comparison{}
	for _, name := range names {
		r.Baseline.Layers = append(r.Baseline.Layers, profile.LayerChange{Name: name, Status: profile.Added, Change: profile.Change{Metric: profile.ModelledCycles}})
	}
	return r
}

func fileOf(t *testing.T, r *Profiled, name string) string {
	data, err := Profiles{&Batch{Jobs: []Job{{Result: r}}, Single: true}}.File(name)
	require.NoError(t, err)
	return string(data)
}

func TestProfileKeepsTo100Columns(t *testing.T) {
	var names []string
	for i := range 120 {
		names = append(names, fmt.Sprintf("model/block_%d/%sRelu;model/%s", i, strings.Repeat("畳み込み/", i%9), strings.Repeat("BiasAdd;", 30)))
	}
	shown := plainText(heavyProfile(names...).Render)
	for line := range strings.Lines(shown) {
		assert.LessOrEqual(t, lipgloss.Width(line), 100, line)
	}
	assert.Contains(t, shown, "  9  block_9/Relu ")
}

func TestNarrowTerminalKeepsEachLayerOnItsLine(t *testing.T) {
	var shown strings.Builder
	p := NewPrinter(&shown)
	p.width, p.wraps = 80, true
	heavyProfile("activation_1/Relu", "activation_2/Relu").Render(p)
	assert.Regexp(t, `\n  0  activation_1/Relu +800,000,000 .* 50.0%  █+\n`, shown.String())
}

func TestShortNames(t *testing.T) {
	assert.Equal(t, []string{"conv/Relu", "dense/MatMul", "Identity"}, shortNames([]string{"net/conv/Relu;net/conv/BiasAdd", "net/dense/MatMul", "Identity"}))
	for _, kept := range [][]string{{"a/x/Relu", "b/x/Relu"}, {"conv/Relu", "conv/BiasAdd"}, {"net/conv/Relu"}, {";odd"}} {
		assert.Equal(t, kept, shortNames(kept))
	}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	const name = "<script>|\"*a*\x1b[2J\n_b_@c"
	r := heavyProfile(name)

	assert.NotContains(t, plainText(r.Render), "\x1b")

	page := fileOf(t, r, "r.HTML")
	assert.NotContains(t, page, "<script")
	assert.NotContains(t, page, "ZgotmplZ", "html/template refused a value")
	assert.Contains(t, page, `>&lt;script&gt;|&#34;*a*\x1b[2J\n_b_@c<`)

	markdown := fileOf(t, r, "r.md")
	assert.NotContains(t, markdown, "<script")
	assert.Contains(t, markdown, `| &lt;script&gt;\|"\*a\*\\x1b\[2J\\n_b\_@&#8288;c |`)

	parsed, err := pprof.ParseData([]byte(fileOf(t, r, "r.pb.gz")))
	require.NoError(t, err)
	assert.Equal(t, `0 <script>|"*a*\x1b[2J\n_b_@c`, parsed.Sample[0].Location[0].Line[0].Function.Name)
	assert.Equal(t, []int64{400e6, 800e6, 123e6, 300 << 10}, parsed.Sample[0].Value)
}

func TestArenaPicturePlacesTensors(t *testing.T) {
	page := fileOf(t, heavyProfile("a", "b"), "r.html")
	assert.Contains(t, page, "left: 50.000%; width: 50.000%; bottom: 25.000%; height: 50.000%")
	assert.NotRegexp(t, `https?:|src=|href=|url\(|@import`, page, "the page needs nothing else")
}
