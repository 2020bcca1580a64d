package report

import (
	"encoding/json"
	"math"

	"github.com/ireego/ireego/internal/tensor"
	"github.com/ireego/ireego/internal/tensor/tensorfile"
)

type jsonRan struct {
	Name     string   `json:"name"`
	Samples  int      `json:"samples"`
	Outputs  []Output `json:"outputs"`
	Accuracy *float64 `json:"accuracy,omitempty"`
	Correct  *int     `json:"correct,omitempty"`
	Wrong    []int    `json:"wrong_samples,omitempty"`
}

type jsonOutput struct {
	tensor.Spec
	Values     json.RawMessage `json:"values"`
	Top        [][]jsonClass   `json:"top,omitempty"`
	Comparison *jsonComparison `json:"comparison,omitempty"`
	File       string          `json:"file,omitempty"`
}

type jsonClass struct {
	Class int      `json:"class"`
	Name  string   `json:"name,omitempty"`
	Score *float64 `json:"score"`
}

type jsonComparison struct {
	Values       int      `json:"values"`
	Different    int      `json:"different"`
	Failed       int      `json:"failed"`
	LargestError *float64 `json:"largest_error"`
	At           []int    `json:"at,omitempty"`
	Absolute     float64  `json:"atol"`
	Relative     float64  `json:"rtol"`
}

// MarshalJSON gives every value of every output.
func (r *Ran) MarshalJSON() ([]byte, error) {
	out := jsonRan{Name: r.Name, Samples: r.Samples, Outputs: append([]Output{}, r.Outputs...)}
	if a := r.Accuracy; a != nil {
		out.Accuracy, out.Correct = new(a.Share()), new(a.Correct())
		for _, mistake := range a.Mistakes {
			out.Wrong = append(out.Wrong, mistake.Row)
		}
	}
	return json.Marshal(out)
}

// MarshalJSON gives the stored values as one flat list.
func (o Output) MarshalJSON() ([]byte, error) {
	out := jsonOutput{Spec: o.Spec, Values: tensorfile.JSONList(o.Values.Tensor), File: o.File}
	out.Type, out.Shape = o.Values.Type, append(tensor.Shape{}, o.Values.Shape...)
	if c := o.Classifier; c != nil {
		out.Top = make([][]jsonClass, c.Rows())
		for row := range out.Top {
			for _, class := range c.Top(row, topClasses) {
				out.Top[row] = append(out.Top[row], jsonClass{class.Index, class.Name, finite(class.Score)})
			}
		}
	}
	if c := o.Comparison; c != nil {
		out.Comparison = &jsonComparison{c.Values, c.Different, c.Failed, finite(c.LargestError), c.At, c.Absolute, c.Relative}
	}
	return json.Marshal(out)
}

// finite gives null for a number that JSON cannot hold.
func finite(x float64) *float64 {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return nil
	}
	return &x
}
