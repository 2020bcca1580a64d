package main

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// tables prints a Markdown table for each core. A ratio is the baseline's figure over ours, so more is better.
func tables(rows []row) string {
	var text strings.Builder
	p := message.NewPrinter(language.English)
	line := func(cells ...any) {
		fmt.Fprintf(&text, "| %-22s | %11s | %11s | %6s | %7s | %7s | %6s | %7s | %7s | %6s | %10s | %11s |\n", cells...)
	}
	versus := func(ours, baseline int) []any {
		return []any{p.Sprint(ours), p.Sprint(baseline), fmt.Sprintf("%.2f", float64(baseline)/float64(ours))}
	}
	for i, r := range rows {
		if i == 0 || r.core != rows[i-1].core {
			unit := "instructions"
			if r.ours.Cycles != 0 {
				unit = "modelled cycles"
			}
			fmt.Fprintf(&text, "\n**%s**: time in %s, flash and RAM in bytes\n\n", r.core, unit)
			line("model", "time", "TFLM", "ratio", "flash", "TFLM", "ratio", "RAM", "TFLM", "ratio", "MACs run", "MACs folded")
			line(append([]any{"---"}, slices.Repeat([]any{"---:"}, 11)...)...)
		}
		line(slices.Concat([]any{r.model},
			versus(r.ours.time(), r.baseline.time()), versus(r.ours.Flash, r.baseline.Flash), versus(r.ours.RAM, r.baseline.RAM),
			[]any{p.Sprint(r.macs), p.Sprint(r.foldedMACs)})...)
	}
	return text.String() + "\n"
}
