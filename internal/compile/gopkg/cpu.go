package gopkg

import (
	"fmt"
	"slices"
	"strings"
)

// cpuCheck is a C expression that holds if the processor has a feature.
type cpuCheck struct {
	Feature, Test string
}

// amd64Features are those that IREE's code can use and that GCC and Clang can both test, under LLVM's names.
// No processor has the rest of an x86-64 level without these.
var amd64Features = strings.Fields(`ssse3 sse4.1 sse4.2 popcnt avx avx2 fma bmi bmi2 gfni avxvnni
	avx512f avx512vl avx512bw avx512dq avx512cd avx512vnni avx512vbmi avx512vbmi2 avx512bitalg avx512vpopcntdq avx512bf16 avx512fp16`)

// arm64Features gives the bit of Linux's AT_HWCAP for each, or from 32 on of AT_HWCAP2.
var arm64Features = map[string]int{"fullfp16": 10, "rdm": 12, "dotprod": 20, "sve": 22, "fp16fml": 23, "sve2": 32 + 1, "i8mm": 32 + 13, "bf16": 32 + 14}

func cpuChecks(arch string, features []string) []cpuCheck {
	var checks []cpuCheck
	for _, feature := range features {
		if bit, ok := arm64Features[feature]; ok && arch == "arm64" {
			checks = append(checks, cpuCheck{feature, fmt.Sprintf("(getauxval(%s) >> %d & 1)", []string{"AT_HWCAP", "AT_HWCAP2"}[bit/32], bit%32)})
		} else if slices.Contains(amd64Features, feature) && arch == "amd64" {
			checks = append(checks, cpuCheck{feature, fmt.Sprintf("__builtin_cpu_supports(%q)", feature)})
		}
	}
	return checks
}
