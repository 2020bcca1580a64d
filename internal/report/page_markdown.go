package report

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

func writeMarkdown(out *bytes.Buffer, ps Profiles) error {
	for i, g := range ps.pages() {
		if i > 0 {
			out.WriteString("\n")
		}
		fmt.Fprintf(out, "## %s\n\n%s\n", markdownText(g.Title), markdownText(g.Intro))
		for _, s := range g.summaryFirst() {
			s.writeMarkdown(out)
		}
		if len(g.Advice) > 0 {
			out.WriteString("\n### Advice\n\n")
		}
		for _, advice := range g.Advice {
			fmt.Fprintf(out, "- %s\n", markdownText(advice))
		}
	}
	return nil
}

func (s *sheet) writeMarkdown(out *bytes.Buffer) {
	if s.Title != "" {
		fmt.Fprintf(out, "\n### %s\n", s.Title)
	}
	out.WriteString("\n")
	line := func(cells []string, bar string) {
		if s.HasBars {
			cells = append(cells, bar)
		}
		fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
	}
	header, rule := make([]string, len(s.Layout)), make([]string, len(s.Layout))
	copy(header, s.Header)
	for i, letter := range s.Layout {
		if rule[i] = "---"; letter == 'r' {
			rule[i] = "--:"
		}
	}
	line(header, "")
	line(rule, "---")
	labels := s.labels()
	for r, row := range s.Rows {
		cells := make([]string, len(row.Cells))
		for i, cell := range row.Cells {
			if s.Layout[i] == 'n' {
				cell = labels[r]
			}
			if cells[i] = markdownText(cell); row.Failed && cell != "" {
				cells[i] = "**" + cells[i] + "**"
			}
		}
		line(cells, ansi.Strip(string(Bar(row.Bar, barWidth))))
	}
}

// markup finds what Markdown or a forge would act on. An underscore within a word is only text.
var markup = regexp.MustCompile("[\\\\`*~$|\\[\\]#]|\\b_+|_+\\b")

// A word joiner, which does not show, keeps a forge from making a mention or a link.
var entities = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", "->", "→", ">", "&gt;",
	"@", "@&#8288;", "://", ":&#8288;//", "  ", "&emsp;",
)

func markdownText(s string) string {
	return entities.Replace(markup.ReplaceAllStringFunc(string(text(s)), func(found string) string {
		return strings.Repeat(`\`+found[:1], len(found))
	}))
}
