package report

import (
	"bytes"
	"fmt"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/ireego/ireego/internal/profile"
)

// writePprof makes each layer a sample, whose stack is the layer, its operator and its model.
func writePprof(out *bytes.Buffer, ps Profiles) error {
	b := pprofBuilder{Profile: &pprof.Profile{}, frames: map[string]*pprof.Location{}}
	var metrics []profile.Metric
	for _, r := range ps.results() {
		for _, figure := range r.Cost.Figures() {
			if !slices.Contains(metrics, figure.Metric) {
				metrics = append(metrics, figure.Metric)
				b.SampleType = append(b.SampleType, &pprof.ValueType{Type: string(figure.Metric), Unit: string(figure.Metric.Unit())})
			}
		}
		b.DefaultSampleType = string(r.Best().Metric)
		b.Comments = append(b.Comments, string(text(r.title()+": "+r.method())))
	}
	b.SampleType = append(b.SampleType, &pprof.ValueType{Type: "macs", Unit: "count"}, &pprof.ValueType{Type: "weights", Unit: "bytes"})

	for _, r := range ps.results() {
		for i, layer := range r.Layers {
			sample := &pprof.Sample{Value: make([]int64, len(b.SampleType))}
			sample.Location = append(sample.Location, b.frame(fmt.Sprint(i, " ", profile.Label(layer.Name)), layer.Name))
			for _, figure := range layer.Figures() {
				sample.Value[slices.Index(metrics, figure.Metric)] = figure.Value
			}
			if layer.Step != nil {
				copy(sample.Value[len(metrics):], []int64{layer.MACs, int64(layer.WeightBytes)})
				sample.Location = append(sample.Location, b.frame(layer.Operator, ""))
				sample.Label = map[string][]string{"kernel": {layer.Kernel}}
			}
			sample.Location = append(sample.Location, b.frame(r.title(), ""))
			b.Sample = append(b.Sample, sample)
		}
	}
	if err := b.CheckValid(); err != nil {
		return err
	}
	return b.Write(out)
}

type pprofBuilder struct {
	*pprof.Profile
	frames map[string]*pprof.Location
}

// frame returns the one location with a name. The whole name must differ from it, or pprof takes it for C++ to shorten.
func (b *pprofBuilder) frame(name, whole string) *pprof.Location {
	if b.frames[name] == nil {
		id := uint64(len(b.Location) + 1)
		function := &pprof.Function{ID: id, Name: string(text(name)), SystemName: string(text(whole))}
		b.frames[name] = &pprof.Location{ID: id, Line: []pprof.Line{{Function: function}}}
		b.Function, b.Location = append(b.Function, function), append(b.Location, b.frames[name])
	}
	return b.frames[name]
}
