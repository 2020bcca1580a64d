package native

import (
	"debug/elf"
	"runtime"

	"golang.org/x/sys/cpu"
)

type feature struct {
	present bool
	bit     int // in the processor data that kernels can read
}

const noBit = -1

// architecture describes this machine. Its features go by LLVM's names. They leave out those that the compiler's code
// does not use and those that Go cannot detect; should one of these be missing after all, the fault is still caught.
var architecture = map[string]struct {
	name     string // as the compiler has it
	machine  elf.Machine
	features map[string]feature
}{
	"amd64": {"x86_64", elf.EM_X86_64, map[string]feature{
		"sse3":            {cpu.X86.HasSSE3, 0},
		"ssse3":           {cpu.X86.HasSSSE3, 1},
		"sse4.1":          {cpu.X86.HasSSE41, 2},
		"sse4.2":          {cpu.X86.HasSSE42, 3},
		"popcnt":          {cpu.X86.HasPOPCNT, noBit},
		"lzcnt":           {cpu.X86.HasLZCNT, noBit},
		"movbe":           {cpu.X86.HasMOVBE, noBit},
		"bmi":             {cpu.X86.HasBMI1, noBit},
		"bmi2":            {cpu.X86.HasBMI2, noBit},
		"avx":             {cpu.X86.HasAVX, 10},
		"fma":             {cpu.X86.HasFMA, 11},
		"f16c":            {cpu.X86.HasF16C, 14},
		"avx2":            {cpu.X86.HasAVX2, 15},
		"avxifma":         {cpu.X86.HasAVXIFMA, noBit},
		"avxvnni":         {cpu.X86.HasAVXVNNI, noBit},
		"avxvnniint8":     {cpu.X86.HasAVXVNNIInt8, noBit},
		"avx512f":         {cpu.X86.HasAVX512F, 20},
		"avx512cd":        {cpu.X86.HasAVX512CD, 21},
		"avx512vl":        {cpu.X86.HasAVX512VL, 22},
		"avx512dq":        {cpu.X86.HasAVX512DQ, 23},
		"avx512bw":        {cpu.X86.HasAVX512BW, 24},
		"avx512ifma":      {cpu.X86.HasAVX512IFMA, 25},
		"avx512vbmi":      {cpu.X86.HasAVX512VBMI, 26},
		"avx512vpopcntdq": {cpu.X86.HasAVX512VPOPCNTDQ, 27},
		"avx512vnni":      {cpu.X86.HasAVX512VNNI, 28},
		"avx512vbmi2":     {cpu.X86.HasAVX512VBMI2, 29},
		"avx512bitalg":    {cpu.X86.HasAVX512BITALG, 30},
		"avx512bf16":      {cpu.X86.HasAVX512BF16, 31},
		"amx-tile":        {cpu.X86.HasAMXTile, 50},
		"amx-int8":        {cpu.X86.HasAMXInt8, 51},
		"amx-bf16":        {cpu.X86.HasAMXBF16, 52},
	}},
	"arm64": {"arm_64", elf.EM_AARCH64, map[string]feature{
		"fp-armv8": {cpu.ARM64.HasFP, 0},
		"lse":      {cpu.ARM64.HasATOMICS, 1},
		"rdm":      {cpu.ARM64.HasASIMDRDM, noBit},
		"fullfp16": {cpu.ARM64.HasASIMDHP, 10},
		"fp16fml":  {cpu.ARM64.HasASIMDFHM, 11},
		"dotprod":  {cpu.ARM64.HasASIMDDP, 12},
		"i8mm":     {cpu.ARM64.HasI8MM, 13},
		"sve":      {cpu.ARM64.HasSVE, 20},
		"sve2":     {cpu.ARM64.HasSVE2, 21},
	}},
}[runtime.GOARCH]
