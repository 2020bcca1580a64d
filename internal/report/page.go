package report

import (
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/profile"
)

// page is a profile in words and figures, ready for a terminal, Markdown or HTML. None of its text is escaped yet.
type page struct {
	Title  string
	Intro  string
	Sheets []sheet
	Advice []string
}

// summaryFirst orders the sheets for a file, which is read from its top. A terminal is read from its end.
func (g page) summaryFirst() (sheets []sheet) {
	for _, long := range []bool{false, true} {
		for _, s := range g.Sheets {
			if s.HasBars == long {
				sheets = append(sheets, s)
			}
		}
	}
	return sheets
}

// sheet is a table that suits any format.
type sheet struct {
	Title  string
	Header []string // may be nil

	// Layout has a letter for each column: l or r for its side, n for a layer's name, which may be shortened,
	// f for a file's, or d for a detail, which may be shown below the name.
	Layout  string
	Rows    []sheetRow
	HasBars bool
	Spare   []string // the titles of the columns that a narrow terminal does without, in that order
}

type sheetRow struct {
	Cells  []string
	Bar    float64 // from 0 to 1
	Failed bool
}

// add adds a row, which the caller may amend until it adds the next.
func (s *sheet) add(cells ...string) *sheetRow {
	s.Rows = append(s.Rows, sheetRow{Cells: cells})
	return &s.Rows[len(s.Rows)-1]
}

// scaleBars gives the longest bar the whole length.
func (s *sheet) scaleBars() {
	var longest float64
	for _, row := range s.Rows {
		longest = max(longest, row.Bar)
	}
	for i := range s.Rows {
		if longest > 0 {
			s.Rows[i].Bar /= longest
		}
	}
}

// withoutEmptyColumns leaves out the columns that no row has a cell for. The sheet must have a header.
func (s sheet) withoutEmptyColumns() sheet {
	for i := range slices.Backward(s.Header) {
		if slices.ContainsFunc(s.Rows, func(row sheetRow) bool { return row.Cells[i] != "" }) {
			continue
		}
		s.Header, s.Layout = slices.Delete(s.Header, i, i+1), s.Layout[:i]+s.Layout[i+1:]
		for r := range s.Rows {
			s.Rows[r].Cells = slices.Delete(s.Rows[r].Cells, i, i+1)
		}
	}
	return s
}

// details joins a row's details into one line.
func (s *sheet) details(row sheetRow) string {
	var details []string
	for i, cell := range row.Cells {
		if s.Layout[i] == 'd' && cell != "" {
			details = append(details, cell)
		}
	}
	return strings.Join(details, " · ")
}

// labels gives each row's name as briefly as keeps its meaning, or nil if the sheet has no names.
func (s *sheet) labels() []string {
	column := strings.IndexByte(s.Layout, 'n')
	if column < 0 {
		return nil
	}
	var names []string
	for _, row := range s.Rows {
		names = append(names, row.Cells[column])
	}
	return shortNames(names)
}

// shortNames cuts converters' names to their first part, and drops the outermost scope if most of them share it.
func shortNames(names []string) []string {
	short, scopes := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		short[i] = profile.Label(name)
		if scope, rest, _ := strings.Cut(short[i], "/"); strings.Contains(rest, "/") {
			scopes[scope]++
		}
	}
	for i, name := range short {
		if scope, rest, _ := strings.Cut(name, "/"); rest != "" && 2*scopes[scope] > max(len(names), 2) {
			short[i] = rest
		}
	}
	return short
}
