package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/klauspost/cpuid/v2"
)

// tables prints the results as Markdown. A ratio is our figure over the peer's, and is bold where it misses its goal.
func tables(results []*result, loads []load) string {
	heading := fmt.Sprintf("\nOn %s (%d logical cores, x86-64 level %d).\n", cpuid.CPU.BrandName, cpuid.CPU.LogicalCores, cpuid.CPU.X64Level())
	return heading + peerTable(results) + ireeTable(results) + loadTable(loads)
}

// table leaves out the columns that are empty, and all if there is no row.
func table(heads []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	rule := slices.Repeat([]string{"---:"}, len(heads))
	rule[0] = "---"
	text := "\n"
	for _, row := range append([][]string{heads, rule}, rows...) {
		for i, cell := range row {
			if slices.ContainsFunc(rows, func(r []string) bool { return r[i] != "" }) {
				text += "| " + cell + " "
			}
		}
		text += "|\n"
	}
	return text
}

func peerTable(results []*result) string {
	var rows [][]string
	logarithms := map[lane][]float64{} // of the int8 models' ratios
	columns := func(threads int, limit float64, cell func(lane, float64) string) []string {
		if threads > 1 {
			limit = 0 // the goals are for one thread
		}
		return []string{cell(lane{vmfb, threads}, limit), cell(lane{shipped, threads}, limit)}
	}
	for _, r := range results {
		if r.peer == "" {
			continue
		}
		row := []string{r.name, fmt.Sprint(r.limit)}
		for threads := 1; threads <= 2; threads++ {
			theirs := r.times[lane{r.peer, threads}]
			row = append(append(row, duration(theirs)), columns(threads, r.limit, func(l lane, limit float64) string {
				if r.times[l] == 0 {
					return ""
				} else if r.peer == liteRT {
					logarithms[l] = append(logarithms[l], math.Log(r.times[l]/theirs))
				}
				return fmt.Sprintf("%s (%s)", duration(r.times[l]), ratio(r.times[l]/theirs, limit))
			})...)
		}
		rows = append(rows, append(row, fmt.Sprintf("%.2g", r.worstError), fmt.Sprint(r.allocations)))
	}
	mean := func(l lane, limit float64) string {
		if len(logarithms[l]) == 0 {
			return ""
		}
		sum := 0.0
		for _, x := range logarithms[l] {
			sum += x
		}
		return "(" + ratio(math.Exp(sum/float64(len(logarithms[l]))), limit) + ")"
	}
	if len(logarithms[lane{vmfb, 1}]) > 1 {
		rows = append(rows, slices.Concat([]string{"int8, geometric mean", fmt.Sprint(tinyLimit), ""},
			columns(1, tinyLimit, mean), []string{""}, columns(2, tinyLimit, mean), []string{"", ""}))
	}
	return table([]string{
		"model", "goal", "peer", vmfb, shipped, "peer, 2 threads", vmfb + ", 2 threads", shipped + ", 2 threads", "largest difference", "allocations",
	}, rows)
}

func ireeTable(results []*result) string {
	var rows [][]string
	for _, r := range results {
		if r.times[lane{ireeRuntime, 1}] == 0 {
			continue
		}
		row := []string{r.name, fmt.Sprint(r.ireeLimit)}
		for threads := 1; threads <= 2; threads++ {
			if ours, theirs := r.times[lane{vmfb, threads}], r.times[lane{ireeRuntime, threads}]; theirs == 0 {
				row = append(row, "", "")
			} else {
				row = append(row, duration(theirs), fmt.Sprintf("%s (%s)", duration(ours), ratio(ours/theirs, r.ireeLimit)))
			}
		}
		rows = append(rows, row)
	}
	return table([]string{"model", "goal", ireeRuntime, "ireego", "its, 2 threads", "ours, 2 threads"}, rows)
}

// loadTable holds ours to the best of the peer's figures, whichever of its settings gave each.
func loadTable(loads []load) string {
	least, fastest := math.Inf(1), math.Inf(1)
	for _, l := range loads {
		if l.lane.who == onnxRuntime {
			least, fastest = min(least, l.bytes), min(fastest, l.nanoseconds)
		}
	}
	var rows [][]string
	for _, l := range loads {
		name, memory, rate := l.lane.who, fmt.Sprintf("%.0f MiB", l.bytes/(1<<20)), fmt.Sprintf("%.1f", 1e9/l.nanoseconds)
		if l.lane.threads == 1 {
			name += ", one thread for a call"
		}
		if l.lane.who != onnxRuntime {
			memory, rate = memory+" ("+ratio(l.bytes/least, 1)+")", rate+" ("+ratio(l.nanoseconds/fastest, 1)+" of the time)"
		}
		rows = append(rows, []string{name, memory, rate})
	}
	return table([]string{fmt.Sprint(clientCount, " clients of MiniLM"), "peak memory", "calls a second"}, rows)
}

// ratio takes a limit of 0 for none.
func ratio(value, limit float64) string {
	if limit != 0 && value > limit {
		return fmt.Sprintf("**%.2f**", value)
	}
	return fmt.Sprintf("%.2f", value)
}

func duration(nanoseconds float64) string {
	switch {
	case nanoseconds == 0:
		return ""
	case nanoseconds >= 1e6:
		return fmt.Sprintf("%.1f ms", nanoseconds/1e6)
	case nanoseconds >= 1e3:
		return fmt.Sprintf("%.1f µs", nanoseconds/1e3)
	}
	return fmt.Sprintf("%.0f ns", nanoseconds)
}
