package report

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/mitchellh/go-wordwrap"
)

const (
	pageWidth       = 100 // but a table may take all of a wide terminal, to show details beside their rows
	wideTerminal    = 130
	tableIndent     = 2
	barWidth        = 7
	narrowestName   = 12
	readableName    = 18
	comfortableName = 28
)

func (g page) render(p *Printer) {
	width := min(p.Width(), pageWidth)
	p.Linef("%s", Bold(g.Title))
	for _, line := range wrapped(g.Intro, width) {
		p.Linef("%s", Faint(line))
	}
	for _, s := range g.Sheets {
		p.Linef("")
		if s.Title != "" {
			p.Linef("%s", Bold(s.Title))
		}
		p.Table(s.table(p.Width()))
	}
	if len(g.Advice) > 0 {
		p.Linef("")
		p.Linef("%s", Bold("Advice"))
	}
	for _, advice := range g.Advice {
		for i, line := range wrapped(advice, width-4) {
			p.Linef("  %s %s", Accent([]string{"-", " "}[min(i, 1)]), line)
		}
	}
}

func wrapped(paragraph string, width int) (lines []Text) {
	for line := range strings.Lines(wordwrap.WrapString(string(text(paragraph)), uint(width))) {
		lines = append(lines, Text(strings.TrimSuffix(line, "\n")))
	}
	return lines
}

// fit chooses the columns that a terminal has room for, and the width to lay them out in.
func (s *sheet) fit(terminal int) (columns []int, width int) {
	for i := range s.Layout {
		columns = append(columns, i)
	}
	if terminal >= wideTerminal && s.roomForNames(columns, terminal) >= comfortableName {
		return columns, terminal
	}
	columns, width = slices.DeleteFunc(columns, func(i int) bool { return s.Layout[i] == 'd' }), min(terminal, pageWidth)
	for _, title := range s.Spare {
		if terminal < pageWidth && s.roomForNames(columns, width) < readableName {
			columns = slices.DeleteFunc(columns, func(i int) bool { return s.Header[i] == title })
		}
	}
	return columns, width
}

// table lays a sheet out for a terminal of the given width.
func (s *sheet) table(terminal int) *Table {
	t := &Table{Indent: tableIndent}
	columns, width := s.fit(terminal)
	for _, i := range columns {
		if t.Align += s.Layout[i : i+1]; s.Header != nil {
			t.Header = append(t.Header, s.Header[i])
		}
	}
	labels, room := s.labels(), s.roomForNames(columns, width)
	for r, row := range s.Rows {
		var cells []any
		for _, i := range columns {
			cell := text(row.Cells[i])
			switch s.Layout[i] {
			case 'n':
				cell = elided(text(labels[r]), room)
			case 'f':
				cell = tailOf(cell, room)
			}
			if row.Failed {
				cell = Bad(cell)
			}
			cells = append(cells, cell)
		}
		t.Row(append(cells, Bar(row.Bar, barWidth))...)
		if details := s.details(row); details != "" && len(columns) < len(s.Layout) {
			const beforeDetails = 10 // at most
			for _, line := range wrapped(details, max(width-beforeDetails, narrowestName)) {
				t.Under(strings.IndexByte(t.Align, 'n'), "  "+Faint(line))
			}
		}
	}
	return t
}

// roomForNames is the width that the other columns leave.
func (s *sheet) roomForNames(columns []int, width int) int {
	const gap = 2
	room := width - tableIndent
	for _, i := range columns {
		if s.Layout[i] != 'n' && s.Layout[i] != 'f' {
			room -= s.columnWidth(i) + gap
		}
	}
	if s.HasBars {
		room -= barWidth + gap
	}
	return max(room, narrowestName)
}

func (s *sheet) columnWidth(i int) (width int) {
	if s.Header != nil {
		width = len(s.Header[i])
	}
	for _, row := range s.Rows {
		width = max(width, lipgloss.Width(string(text(row.Cells[i]))))
	}
	return width
}

// tailOf takes the start off a path that is too wide.
func tailOf(t Text, width int) Text {
	if excess := ansi.StringWidth(string(t)) - width; excess > 0 {
		return Text(ansi.TruncateLeft(string(t), excess+1, "…"))
	}
	return t
}

// elided takes the middle out of text that is too wide, since names differ at either end.
func elided(t Text, width int) Text {
	whole := ansi.StringWidth(string(t))
	if whole <= width {
		return t
	}
	tail := (width - 1) / 3
	return Text(ansi.Truncate(string(t), width-tail, "…") + ansi.TruncateLeft(string(t), whole-tail, ""))
}
