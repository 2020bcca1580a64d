package report

import (
	"slices"

	"github.com/ireego/ireego/internal/profile"
)

// Profiles is the result of `ireego profile` for all of a command's jobs, whose results are *Profiled.
type Profiles struct {
	*Batch
}

func (ps Profiles) results() (results []*Profiled) {
	for _, job := range ps.Jobs {
		if r, ok := job.Result.(*Profiled); ok {
			results = append(results, r)
		}
	}
	return results
}

// Render shows one profile whole. Of several, it shows how each was judged, and then one table of them all.
func (ps Profiles) Render(p *Printer) {
	results := ps.results()
	if len(ps.Jobs) == 1 || len(results) == 0 {
		ps.Batch.Render(p)
		return
	}
	for _, r := range results {
		if judged := r.verdictSheets(); len(judged) > 0 {
			page{Title: r.title(), Sheets: judged}.render(p)
			p.Linef("")
		}
	}
	ps.comparison().render(p)
}

// pages gives a page for each profile, after one that compares them if there are several.
func (ps Profiles) pages() (pages []page) {
	if len(ps.Jobs) > 1 {
		pages = append(pages, ps.comparison())
	}
	for _, r := range ps.results() {
		pages = append(pages, r.page())
	}
	return pages
}

// comparisonColumn gives a cell for a profile. A column with no cells is left out.
type comparisonColumn struct {
	title string
	cell  func(*Profiled) string
}

var comparisonColumns = []comparisonColumn{
	{"instructions", total(profile.Instructions)},
	{"cycles", total(profile.MeasuredCycles, profile.ModelledCycles)},
	{"time", total(profile.MedianLatency, profile.Time)},
	{"flash", total(profile.Flash)},
	{"RAM", total(profile.RAM, profile.PeakMemory)},
}

func total(metrics ...profile.Metric) func(*Profiled) string {
	return func(r *Profiled) string {
		figure, known := r.Figure(metrics...)
		switch {
		case !known:
			return ""
		case r.Kind(figure.Metric) == profile.Modelled:
			return "~" + figure.String()
		}
		return figure.String()
	}
}

func (ps Profiles) comparison() page {
	results := ps.results()
	columns := slices.DeleteFunc(slices.Clone(comparisonColumns), func(c comparisonColumn) bool {
		return !slices.ContainsFunc(results, func(r *Profiled) bool { return c.cell(r) != "" })
	})
	s := sheet{Header: []string{"model", "target"}, Layout: "fl"}
	for _, c := range columns {
		s.Header, s.Layout = append(s.Header, c.title), s.Layout+"r"
	}
	s.Header, s.Layout = append(s.Header, "outcome"), s.Layout+"l"
	for _, job := range ps.Jobs {
		r, measured := job.Result.(*Profiled)
		cells := []string{job.Model, job.Target}
		for _, c := range columns {
			if cells = append(cells, ""); measured {
				cells[len(cells)-1] = c.cell(r)
			}
		}
		s.add(append(cells, outcome(r, job.Err))...).Failed = job.Err != nil
	}
	return page{
		Title:  "Comparison",
		Intro:  "Instructions and memory are counted. Cycles and times are measured or, after ~, modelled.",
		Sheets: []sheet{s},
	}
}

// outcome says in a word or two how a job ended. r is nil if it has no profile.
func outcome(r *Profiled, err error) string {
	switch {
	case r == nil || ExitCode(err) > 1:
		return "failed"
	case slices.ContainsFunc(r.Budgets, func(v profile.Verdict) bool { return v.Exceeded }):
		return "over budget"
	case r.Baseline != nil && slices.ContainsFunc(r.Baseline.Totals, func(c profile.Change) bool { return c.Regressed }):
		return "regressed"
	case err != nil:
		return "does not fit"
	case r.Board != nil:
		return "fits"
	}
	return "ok"
}
