package target

import (
	"slices"
	"strings"

	"golang.org/x/sys/cpu"

	"github.com/ireego/ireego/internal/diag"
)

// A processor is what --cpu says: one of LLVM's names, and then any features to add, as in x86-64-v3+avxvnni.
type processor struct {
	name     string
	added    string           // as LLVM lists them
	features map[Feature]bool // those that are known to be there, or not to be
}

// generation is some processors, by LLVM's names, and which of the features that choose kernels they have.
type generation struct {
	names    string
	features []Feature
}

// LLVM knows the features of other processors too; here they are unknown, and get the plainest kernels.
var generations = map[Arch][]generation{
	AMD64: {
		{"x86-64 x86-64-v2", nil},
		{"x86-64-v3 haswell broadwell skylake znver1 znver2 znver3", []Feature{AVX2}},
		{"alderlake raptorlake meteorlake arrowlake lunarlake sierraforest", []Feature{AVX2, AVXVNNI}},
		{"x86-64-v4 skylake-avx512", []Feature{AVX2, AVX512}},
		{"cascadelake cooperlake icelake-client icelake-server tigerlake rocketlake znver4", []Feature{AVX2, AVX512, AVX512VNNI}},
		{"sapphirerapids emeraldrapids graniterapids znver5", []Feature{AVX2, AVXVNNI, AVX512, AVX512VNNI}},
	},
	Arm64: {
		{"cortex-a53 cortex-a57 cortex-a72 cortex-a73", nil},
		{"cortex-a55 cortex-a75 cortex-a76 cortex-a77 cortex-a78 cortex-x1 neoverse-n1 apple-m1", []Feature{DotProd}},
		{"ampere1 apple-m2 apple-m3 apple-m4", []Feature{DotProd, I8MM}},
		{"cortex-a510 cortex-a710 cortex-a715 cortex-x2 cortex-x3 neoverse-n2 neoverse-v1 neoverse-v2", []Feature{DotProd, I8MM, SVE}},
	},
}

// additions holds the features that may follow a name, each with one that must be there already.
var additions = map[Arch]map[Feature]Feature{
	AMD64: {AVXVNNI: AVX2, AVX512VNNI: AVX512},
	Arm64: {DotProd: "", I8MM: DotProd},
}

func parseProcessor(arch Arch, text string) (processor, error) {
	parts := strings.Split(text, "+")
	p := processor{name: parts[0], features: map[Feature]bool{}}
	for _, g := range generations[arch] {
		if !slices.Contains(strings.Fields(g.names), p.name) {
			continue
		}
		for _, f := range features[arch] {
			p.features[f] = always[f] || slices.Contains(g.features, f)
		}
	}
	var added []string
	for _, name := range parts[1:] {
		needs, ok := additions[arch][Feature(name)]
		if !ok || p.name == "" || p.name == Host || needs != "" && !p.features[needs] {
			return p, diag.Errorf(diag.Input, "--cpu %s adds the feature %q, which cannot follow what is before it", text, name).
				Hintf("the forms are x86-64-v3+avxvnni, x86-64-v4+avx512vnni, generic+dotprod and generic+dotprod+i8mm")
		}
		p.features[Feature(name)], added = true, append(added, "+"+name)
	}
	p.added = strings.Join(added, ",")
	return p, nil
}

func hostFeatures() map[Feature]bool {
	wide := cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
	return map[Feature]bool{
		AVX2: cpu.X86.HasAVX2, AVXVNNI: cpu.X86.HasAVXVNNI, AVX512: wide, AVX512VNNI: wide && cpu.X86.HasAVX512VNNI,
		DotProd: cpu.ARM64.HasASIMDDP, I8MM: cpu.ARM64.HasI8MM, SVE: cpu.ARM64.HasSVE,
	}
}
