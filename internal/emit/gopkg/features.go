package gopkg

import (
	"fmt"

	"github.com/ireego/ireego/internal/compile/glue"
)

// A package asks the processor itself. A C compiler's own test knows only the features of its day, and where a library
// can pass over one that it cannot test, a package would then choose code that does not run.

// The registers of CPUID.
const eax, ebx, ecx, edx = 0, 1, 2, 3

// The registers that the system has to save for a feature, as XCR0 lists them.
const none, ymm, zmm = 0, 0x6, 0xe6

// amd64Features are those that IREE's code can use, under LLVM's names, with their bits.
var amd64Features = []struct {
	leaf, part, register, saved uint32
	bits                        map[string]int
}{
	{1, 0, ecx, none, map[string]int{"sse3": 0, "ssse3": 9, "sse4.1": 19, "sse4.2": 20, "movbe": 22, "popcnt": 23}},
	{1, 0, ecx, ymm, map[string]int{"fma": 12, "avx": 28, "f16c": 29}},
	{7, 0, ebx, none, map[string]int{"bmi": 3, "bmi2": 8}},
	{7, 0, ebx, ymm, map[string]int{"avx2": 5}},
	{7, 0, ebx, zmm, map[string]int{"avx512f": 16, "avx512dq": 17, "avx512ifma": 21, "avx512cd": 28, "avx512bw": 30, "avx512vl": 31}},
	{7, 0, ecx, none, map[string]int{"gfni": 8}},
	{7, 0, ecx, zmm, map[string]int{"avx512vbmi": 1, "avx512vbmi2": 6, "avx512vnni": 11, "avx512bitalg": 12, "avx512vpopcntdq": 14}},
	{7, 0, edx, zmm, map[string]int{"avx512fp16": 23}},
	{7, 1, eax, ymm, map[string]int{"avxvnni": 4, "avxifma": 23}},
	{7, 1, eax, zmm, map[string]int{"avx512bf16": 5}},
	{7, 1, edx, ymm, map[string]int{"avxvnniint8": 4, "avxneconvert": 5, "avxvnniint16": 10}},
	{0x80000001, 0, ecx, none, map[string]int{"lzcnt": 5, "sse4a": 6, "tbm": 21}},
	{0x80000001, 0, ecx, ymm, map[string]int{"xop": 11, "fma4": 16}},
}

// featureTest gives the arguments of the template's cpuHas, or "" for a feature that the code does not use.
// On macOS there is one variant, which the runtime checks.
func featureTest(goos, goarch, feature string) string {
	if bit, ok := glue.Arm64Features[feature]; ok && goos == "linux" && goarch == "arm64" {
		return fmt.Sprint(bit)
	}
	for _, f := range amd64Features {
		if bit, ok := f.bits[feature]; ok && goos == "linux" && goarch == "amd64" {
			return fmt.Sprintf("%#x, %d, %d, %d, %#x", f.leaf, f.part, f.register, bit, f.saved)
		}
	}
	return ""
}
