package target

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/klauspost/cpuid/v2"

	"github.com/ireego/ireego/internal/diag"
)

// Host names the machine that ireego runs on.
const Host = "host"

// system is a kind of machine with an operating system, to ship to.
type system struct {
	name, description string
	arch              Arch
	triple, prefix    string
	baseline          string // the CPU that nearly every such machine is
}

var systems = []system{
	{"linux-amd64", "Linux on x86-64", AMD64, "x86_64-unknown-linux-gnu", "x86_64-linux-gnu-", "x86-64-v3"},
	{"linux-arm64", "Linux on 64-bit Arm", Arm64, "aarch64-unknown-linux-gnu", "aarch64-linux-gnu-", "generic"},
}

// always holds what every processor of a hosted architecture has.
var always = map[Feature]bool{FPU: true, Unaligned: true, NEON: true}

// fromHost knows this machine.
func fromHost(_ context.Context, request Request) (*Profile, error) {
	if !strings.EqualFold(request.Name, Host) {
		return nil, nil
	}
	arch := Arch(runtime.GOARCH)
	if arch != AMD64 && arch != Arm64 {
		return nil, diag.Errorf(diag.Input, "ireego cannot run models on a %s machine", arch).Hintf("choose another target; see `ireego targets`")
	}
	return system{name: Host, description: "this machine", arch: arch, baseline: Host}.profile(request)
}

// fromSystem knows the other machines that a model can be shipped to.
func fromSystem(_ context.Context, request Request) (*Profile, error) {
	i := slices.IndexFunc(systems, func(s system) bool { return strings.EqualFold(s.name, request.Name) })
	if i < 0 {
		return nil, nil
	}
	return systems[i].profile(request)
}

func (s system) profile(request Request) (*Profile, error) {
	native := s.name == Host || s.name == runtime.GOOS+"-"+runtime.GOARCH
	name := cmp.Or(strings.ToLower(request.CPU), s.baseline)
	p, err := parseProcessor(s.arch, name)
	switch {
	case err != nil:
		return nil, err
	case request.FloatABI == "soft":
		return nil, diag.Errorf(diag.Input, "%s has no soft-float build", s.name).Hintf("leave out --float-abi")
	case name == Host && !native:
		return nil, diag.Errorf(diag.Input, "--cpu host means this machine, which is not %s", s.name).Hintf("name the CPU as LLVM does, or leave out --cpu")
	case native:
		s.prefix = ""
	}
	known, source, machine := p.features, "the definition of "+name, ""
	if name == Host {
		known, source = hostFeatures(), "this machine's CPU"
		machine = fmt.Sprint(cpuid.CPU.VendorID, cpuid.CPU.Family, cpuid.CPU.Model, cpuid.CPU.FeatureSet())
	}
	facts := []Fact{{FactArch, string(s.arch), s.description}, {FactBits, 64, s.description}, {FactCore, name, "--cpu, or its default"}}
	for _, feature := range features[s.arch] {
		fact := Fact{Name: string(feature)}
		if has, ok := known[feature]; ok {
			fact.Value, fact.Source = has, source
		} else if always[feature] {
			fact.Value, fact.Source = true, "the architecture"
		}
		facts = append(facts, fact)
	}
	return &Profile{name: s.name, description: s.description, kind: KindHost, facts: facts, codegen: Codegen{
		Arch: s.arch, WordSize: 8, Hosted: true, Features: featuresOf(s.arch, facts), Triple: s.triple, CPU: p.name,
		CPUFeatures: p.added, Machine: machine, ToolPrefix: s.prefix,
	}}, nil
}
