package simd

import (
	"slices"

	"github.com/ireego/ireego/internal/target"
)

// Unit describes a processor's vectors. The ONNX importer, which writes kernels too, gets it as JSON.
type Unit struct {
	Lanes     int  `json:"lanes"` // of 32 bits
	Registers int  `json:"registers"`
	Pairs     bool `json:"pairs"` // an instruction multiplies 16-bit values and adds the products in pairs, as on every x86-64
	Dot       Dot  `json:"dot"`
}

// Dot names the best instruction that multiplies bytes and adds the products in fours, or is "".
type Dot string

// A processor with I8MM has DotProd too.
const (
	VNNI    Dot = "vnni"    // unsigned by signed
	DotProd Dot = "dotprod" // signed by signed
	I8MM    Dot = "i8mm"    // two rows of eight by two columns
)

// UnitOf describes a host.
func UnitOf(c target.Codegen) Unit {
	has := func(f target.Feature) bool { return slices.Contains(c.Features, f) }
	u := Unit{Lanes: 4, Registers: 16, Pairs: true}
	switch {
	case c.Arch != target.AMD64:
		u = Unit{Lanes: 4, Registers: 32}
	case has(target.AVX512):
		u.Lanes, u.Registers = 16, 32
	case has(target.AVX2):
		u.Lanes = 8
	}
	switch {
	case has(target.AVX512VNNI), has(target.AVXVNNI) && u.Lanes == 8:
		u.Dot = VNNI
	case has(target.I8MM) && has(target.DotProd):
		u.Dot = I8MM
	case has(target.DotProd):
		u.Dot = DotProd
	}
	return u
}
