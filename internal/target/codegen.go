// Package target turns a target's name, a board file or a live device into a profile of facts.
package target

// Arch is an instruction set.
type Arch string

// The instruction sets. Arm is the 32-bit M profile.
const (
	Arm   Arch = "arm"
	RISCV Arch = "riscv"
	AMD64 Arch = "amd64"
	Arm64 Arch = "arm64"
	C99   Arch = "c99" // none: the code is for whatever the user's compiler is for
)

// Feature is something that a processor may have.
type Feature string

// The features that choose kernels.
const (
	Thumb2    Feature = "thumb2"
	DSP       Feature = "dsp"
	FPU       Feature = "fpu"
	Helium    Feature = "helium"
	Unaligned Feature = "unaligned"
	Vector    Feature = "vector" // RISC-V's V

	AVX2       Feature = "avx2"
	AVXVNNI    Feature = "avxvnni"
	AVX512     Feature = "avx512"
	AVX512VNNI Feature = "avx512vnni"
	NEON       Feature = "neon"
	DotProd    Feature = "dotprod"
	I8MM       Feature = "i8mm"
	SVE        Feature = "sve"
)

// features lists what a profile says of each instruction set, in the order shown.
var features = map[Arch][]Feature{
	Arm:   {Thumb2, DSP, FPU, Helium, Unaligned},
	RISCV: {FPU, Vector, Unaligned},
	AMD64: {FPU, Unaligned, AVX2, AVXVNNI, AVX512, AVX512VNNI},
	Arm64: {FPU, Unaligned, NEON, DotProd, I8MM, SVE},
}

// Codegen is all that the compiler needs to know of a profile.
type Codegen struct {
	Arch     Arch
	WordSize int       // bytes in a pointer
	Hosted   bool      // it has an operating system
	Features []Feature // those known to be there, which the float ABI lets us use

	// CodeCache is the bytes of the instruction cache that hot loops have to fit, or 0 if none is that small.
	CodeCache int

	NPU string // the kind of accelerator beside the core, if any

	// LLVM's names for the target, for iree-compile. Empty ones are left out.
	Triple, CPU, CPUFeatures, ABI, FloatABI string

	// Machine says what the CPU "host" is here, so that a cache that moves to another machine is not reused.
	Machine string

	ToolPrefix string   // before "gcc", "objcopy" and so on
	CFlags     []string // select the processor and the ABI, when compiling and linking
	LibC       []string // GCC's flags that select the C library, when compiling and linking
}
