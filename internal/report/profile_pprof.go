package report

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/ireego/ireego/internal/profile"
)

// writePprof makes each layer a sample, whose stack is the layer, its operator and its model.
func writePprof(out *bytes.Buffer, ps Profiles) error {
	results := ps.results()
	b := newPprofBuilder(results)
	for _, r := range results {
		for i, layer := range r.Layers {
			name := fmt.Sprint(i, " ", profile.Label(layer.Name))
			if len(results) > 1 {
				name += " (" + r.title() + ")" // or pprof would add up the namesakes of several targets
			}
			b.addSample(name, layer, r.title())
		}
	}
	return b.Write(out)
}

// pprofBuilder gives samples a value for each of its metrics, and then for MACs and for weights.
type pprofBuilder struct {
	*pprof.Profile
	metrics []profile.Metric
	frames  map[string]*pprof.Location
}

func newPprofBuilder(results []*Profiled) *pprofBuilder {
	mapping := &pprof.Mapping{ID: 1, File: "ireego", HasFunctions: true} // or pprof looks for a program to name them
	b := &pprofBuilder{Profile: &pprof.Profile{Mapping: []*pprof.Mapping{mapping}}, frames: map[string]*pprof.Location{}}
	for _, r := range results {
		for _, figure := range r.Cost.Figures() {
			if !slices.Contains(b.metrics, figure.Metric) {
				b.metrics = append(b.metrics, figure.Metric)
				b.SampleType = append(b.SampleType, &pprof.ValueType{Type: string(figure.Metric), Unit: string(figure.Metric.Unit())})
			}
		}
		b.DefaultSampleType = cmp.Or(b.DefaultSampleType, string(r.Best().Metric))
		b.Comments = append(b.Comments, string(text(r.title()+": "+r.method())))
	}
	b.SampleType = append(b.SampleType, &pprof.ValueType{Type: "macs", Unit: "count"}, &pprof.ValueType{Type: "weights", Unit: "bytes"})
	return b
}

func (b *pprofBuilder) addSample(name string, layer profile.Layer, model string) {
	sample := &pprof.Sample{Value: make([]int64, len(b.SampleType)), Location: []*pprof.Location{b.frame(name, layer.Name)}}
	for _, figure := range layer.Figures() {
		sample.Value[slices.Index(b.metrics, figure.Metric)] = figure.Value
	}
	if layer.Step != nil {
		copy(sample.Value[len(b.metrics):], []int64{layer.MACs, int64(layer.WeightBytes)})
		sample.Location = append(sample.Location, b.frame(layer.Operator, ""))
		sample.Label = map[string][]string{"kernel": {layer.Kernel}}
	}
	sample.Location = append(sample.Location, b.frame(model, ""))
	b.Sample = append(b.Sample, sample)
}

// frame returns the one location with a name. The whole name must differ from it, or pprof takes it for C++ to shorten.
func (b *pprofBuilder) frame(name, whole string) *pprof.Location {
	if b.frames[name] == nil {
		id := uint64(len(b.Location) + 1)
		function := &pprof.Function{ID: id, Name: string(text(name)), SystemName: string(text(whole))}
		b.frames[name] = &pprof.Location{ID: id, Mapping: b.Mapping[0], Line: []pprof.Line{{Function: function}}}
		b.Function, b.Location = append(b.Function, function), append(b.Location, b.frames[name])
	}
	return b.frames[name]
}
