package glue

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ireego/ireego/internal/target"
)

// cpuCheck is a C expression that holds if the processor has a feature. It runs in every call, so it only reads memory:
// a hypervisor takes microseconds to answer CPUID, and the library has nowhere to keep the answer.
type cpuCheck struct {
	Feature, Test string
	Guard         string // holds for the compilers that know the test; "" for all
}

// amd64Features are those that IREE's code can use, under LLVM's names, by the first GCC that can test them. Clang can
// test those under 0, and from version 19 the rest.
var amd64Features = map[int]string{
	0: `sse3 ssse3 sse4.1 sse4.2 sse4a popcnt avx avx2 fma fma4 xop bmi bmi2 gfni avx512f avx512vl avx512bw avx512dq avx512cd
		avx512ifma avx512vnni avx512vbmi avx512vbmi2 avx512bitalg avx512vpopcntdq`,
	11: "lzcnt movbe f16c tbm avxvnni avx512bf16",
	12: "avx512fp16",
	13: "avxifma avxvnniint8 avxneconvert",
	14: "avxvnniint16",
}

// Arm64Features gives the bit of Linux's AT_HWCAP for each, or from 32 on of AT_HWCAP2.
var Arm64Features = map[string]int{
	"fullfp16": 10, "rdm": 12, "complxnum": 14, "sha3": 17, "dotprod": 20, "sve": 22, "fp16fml": 23,
	"sve2": 32 + 1, "fptoint": 32 + 8, "i8mm": 32 + 13, "bf16": 32 + 14, "sme": 32 + 23, "cssc": 32 + 34, "mops": 32 + 43,
}

func cpuChecks(arch target.Arch, features []string) []cpuCheck {
	var checks []cpuCheck
	for _, feature := range features {
		if bit, ok := Arm64Features[feature]; ok && arch == target.Arm64 {
			word := "AT_HWCAP"
			if bit >= 32 {
				word, bit = "AT_HWCAP2", bit-32
			}
			checks = append(checks, cpuCheck{Feature: feature, Test: fmt.Sprintf("(getauxval(%s) >> %d & 1)", word, bit)})
		}
		for gcc, names := range amd64Features {
			if arch == target.AMD64 && slices.Contains(strings.Fields(names), feature) {
				check := cpuCheck{Feature: feature, Test: fmt.Sprintf("__builtin_cpu_supports(%q)", feature)}
				if gcc > 0 {
					check.Guard = fmt.Sprintf("__GNUC__ >= %d || __clang_major__ >= 19", gcc)
				}
				checks = append(checks, check)
			}
		}
	}
	return checks
}
