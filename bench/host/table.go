package main

import (
	"fmt"
	"math"
	"strings"

	"github.com/klauspost/cpuid/v2"
)

// tables prints the results as Markdown. A ratio is our time over the peer's, so less is better.
func tables(results []*result) string {
	var text strings.Builder
	line := func(cells ...string) { fmt.Fprintf(&text, "| %s |\n", strings.Join(cells, " | ")) }
	fmt.Fprintf(&text, "\nOn %s (%d logical cores, x86-64 level %d).\n\n", cpuid.CPU.BrandName, cpuid.CPU.LogicalCores, cpuid.CPU.X64Level())

	line("model", "ireego", "peer", "its time", "ratio", "goal", "largest difference")
	line("---", "---:", "---", "---:", "---:", "---", "---:")
	logarithms, tiny := 0.0, 0.0
	for _, r := range results {
		if r.peer == "" {
			continue
		}
		ratio := r.ours[1] / r.native
		line(r.name, duration(r.ours[1]), r.peer, duration(r.native), fmt.Sprintf("%.2f", ratio), goal(ratio, r.limit), fmt.Sprintf("%.2g", r.worstError))
		if r.peer == liteRT {
			logarithms, tiny = logarithms+math.Log(ratio), tiny+1
		}
	}
	if mean := math.Exp(logarithms / tiny); tiny > 0 {
		line("int8 models, geometric mean", "", liteRT, "", fmt.Sprintf("%.2f", mean), goal(mean, tinyLimit), "")
	}

	text.WriteString("\n")
	line("model", "threads", "ireego", "iree-benchmark-module", "ratio", "goal", "allocations in a call")
	line("---", "---:", "---:", "---:", "---:", "---", "---:")
	for _, r := range results {
		allocations := fmt.Sprint(r.allocations)
		for _, threads := range r.threads {
			ours, theirs := r.ours[threads], r.iree[threads]
			line(r.name, fmt.Sprint(threads), duration(ours), duration(theirs), fmt.Sprintf("%.2f", ours/theirs), goal(ours/theirs, r.ireeLimit), allocations)
			allocations = ""
		}
	}
	return text.String()
}

func goal(ratio, limit float64) string {
	switch {
	case limit == 0:
		return ""
	case ratio > limit:
		return fmt.Sprintf("%g, **missed**", limit)
	}
	return fmt.Sprintf("%g, met", limit)
}

func duration(nanoseconds float64) string {
	switch {
	case nanoseconds >= 1e6:
		return fmt.Sprintf("%.1f ms", nanoseconds/1e6)
	case nanoseconds >= 1e3:
		return fmt.Sprintf("%.1f µs", nanoseconds/1e3)
	}
	return fmt.Sprintf("%.0f ns", nanoseconds)
}
