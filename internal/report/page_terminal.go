package report

import (
	"slices"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/mitchellh/go-wordwrap"
)

const (
	pageWidth     = 100 // unless a terminal is wide enough to show details beside their rows
	wideTerminal  = 170
	barWidth      = 7
	narrowestName = 12
)

func (g page) render(p *Printer) {
	width := p.Width()
	if width < wideTerminal {
		width = min(width, pageWidth)
	}
	p.Linef("%s", Bold(g.Title))
	for _, line := range wrapped(g.Intro, width) {
		p.Linef("%s", Faint(line))
	}
	for _, s := range g.Sheets {
		p.Linef("")
		if s.Title != "" {
			p.Linef("%s", Bold(s.Title))
		}
		p.Table(s.table(width))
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

// table lays a sheet out for a terminal: names take the room that the other columns leave.
func (s *sheet) table(width int) *Table {
	const indent, gap = 2, 2
	t := &Table{Indent: indent}
	var beside, below []int
	room := width - indent
	for i, letter := range s.Layout {
		if letter == 'd' && width < wideTerminal {
			below = append(below, i)
			continue
		}
		beside, t.Align = append(beside, i), t.Align+string(letter)
		if s.Header != nil {
			t.Header = append(t.Header, s.Header[i])
		}
		if letter != 'n' && letter != 'f' {
			room -= s.columnWidth(i) + gap
		}
	}
	if s.HasBars {
		room -= barWidth + gap
	}
	labels := s.labels()
	for r, row := range s.Rows {
		var cells []any
		for _, i := range beside {
			cell := text(row.Cells[i])
			switch s.Layout[i] {
			case 'n':
				cell = elided(text(labels[r]), max(room, narrowestName))
			case 'f':
				cell = tailOf(cell, max(room, narrowestName))
			}
			if row.Failed {
				cell = Bad(cell)
			}
			cells = append(cells, cell)
		}
		t.Row(append(cells, Bar(row.Bar, barWidth))...)
		if details := pick(row.Cells, below); details != nil {
			t.Under(strings.IndexByte(t.Align, 'n'), Faint(elided(text(strings.Join(details, " · ")), width-10)))
		}
	}
	return t
}

// pick returns the cells at the indices, without those that are empty.
func pick(cells []string, indices []int) (picked []string) {
	for i, cell := range cells {
		if cell != "" && slices.Contains(indices, i) {
			picked = append(picked, cell)
		}
	}
	return picked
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
