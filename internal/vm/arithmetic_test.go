package vm_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/hal/haltest"
	"github.com/ireego/ireego/internal/vm"
)

// family is operations of one form, in which T stands for the type of the operands.
type family struct {
	names, operands, result string
	exact                   bool // or else the last bit is the math library's to choose
}

var integerFamilies = []family{
	{"add.T sub.T mul.T div.T.s div.T.u rem.T.s rem.T.u and.T or.T xor.T min.T.s min.T.u max.T.s max.T.u", "%a, %b : T", "T", true},
	{"abs.T not.T ctlz.T", "%a : T", "T", true},
	{"fma.T", "%a, %b, %a : T", "T", true},
	{"shl.T shr.T.s shr.T.u", "%a, %n : T", "T", true},
	{"select.T", "%n, %a, %b : T", "T", true},
	{"cmp.eq.T cmp.ne.T cmp.lt.T.s cmp.lt.T.u", "%a, %b : T", "i32", true},
	{"cmp.nz.T", "%a : T", "i32", true},
	{"cast.sT.f32 cast.uT.f32", "%a : T -> f32", "f32", true},
}

var floatFamilies = []family{
	{"add.T sub.T mul.T div.T rem.T min.T max.T", "%a, %b : T", "T", true},
	{"abs.T neg.T ceil.T floor.T round.T round.T.even sqrt.T", "%a : T", "T", true},
	{"atan.T cos.T sin.T exp.T exp2.T expm1.T log.T log10.T log1p.T log2.T rsqrt.T tanh.T erf.T", "%a : T", "T", false},
	{"atan2.T pow.T", "%a, %b : T", "T", false},
	{"fma.T", "%a, %b, %a : T", "T", false},
	{"select.T", "%n, %a, %b : T", "T", true},
	{"cmp.eq.T.o cmp.eq.T.u cmp.ne.T.o cmp.ne.T.u cmp.lt.T.o cmp.lt.T.u cmp.lte.T.o cmp.lte.T.u", "%a, %b : T", "i32", true},
	{"cmp.nan.T", "%a : T", "i32", true},
	// Out of range, C leaves a conversion undefined.
	{"cast.T.si64 cast.T.ui64", "%small : T -> i64", "i64", true},
}

// The compiler has no way to write the four conversions between f64 and 32-bit integers.
var families = map[string][]family{
	"i32": append([]family{
		{"trunc.i32.i8 trunc.i32.i16 ext.i8.i32.s ext.i8.i32.u ext.i16.i32.s ext.i16.i32.u", "%a : T -> i32", "i32", true},
		{"ext.i32.i64.s ext.i32.i64.u", "%a : T -> i64", "i64", true},
	}, integerFamilies...),
	"i64": append([]family{
		{"trunc.i64.i32", "%a : T -> i32", "i32", true},
		{"cast.sT.f64 cast.uT.f64", "%a : T -> f64", "f64", true},
	}, integerFamilies...),
	"f32": append([]family{
		{"ext.f32.f64", "%a : T -> f64", "f64", true},
		{"cast.T.si32 cast.T.ui32", "%small : T -> i32", "i32", true},
	}, floatFamilies...),
	"f64": append([]family{{"trunc.f64.f32", "%a : T -> f32", "f32", true}}, floatFamilies...),
}

type operation struct {
	name, result string
	exact        bool
}

// arithmeticModule writes a function that applies every operation on a type. Floats come and go as their bits.
func arithmeticModule(typ string) (mlir []byte, operations []operation) {
	body := "%a = vm.optimization_barrier %x : T\n%b = vm.optimization_barrier %y : T\n"
	if typ[0] == 'f' {
		body = "%a = vm.bitcast.iN.T %x : iN -> T\n%b = vm.bitcast.iN.T %y : iN -> T\n%small = vm.abs.T %b : T\n"
	}
	var values, types []string
	for _, f := range families[typ] {
		for name := range strings.FieldsSeq(f.names) {
			result := strings.ReplaceAll(f.result, "T", typ)
			value := fmt.Sprint("%r", len(values))
			body += fmt.Sprintf("%s = vm.%s %s\n", value, name, f.operands)
			if result[0] == 'f' {
				body += fmt.Sprintf("%[1]s_bits = vm.bitcast.f%[2]s.i%[2]s %[1]s : f%[2]s -> i%[2]s\n", value, result[1:])
				value += "_bits"
			}
			values, types = append(values, value), append(types, "i"+result[1:])
			operations = append(operations, operation{strings.ReplaceAll(name, "T", typ), result, f.exact})
		}
	}
	text := fmt.Sprintf("vm.module @m {\nvm.export @f\nvm.func @f(%%x : iN, %%y : iN, %%n : i32) -> (%[1]s) {\n%[2]svm.return %[3]s : %[1]s\n}\n}",
		strings.Join(types, ", "), body, strings.Join(values, ", "))
	return []byte(strings.NewReplacer("T", typ, "N", typ[1:]).Replace(text)), operations
}

// operands returns pairs, as bits.
func operands(typ string) (pairs [][2]int64) {
	switch typ {
	case "i32":
		return [][2]int64{{7, 7}, {0, -3}, {-2_000_000_000, 77}, {0x12345680, -0x7654}, {-1, math.MaxInt32}}
	case "i64":
		return [][2]int64{{7, 7}, {0, -3}, {-9e18, 77}, {0x123456789abcdef0, -0x765432100}, {-1, math.MaxInt64}}
	}
	for _, pair := range [][2]float64{{2.5, 2.5}, {-3.5, 0.75}, {0.3, -1000.5}, {17.125, 0}, {math.NaN(), 3.5}, {math.Inf(1), 1.49}} {
		if typ == "f32" {
			pairs = append(pairs, [2]int64{int64(int32(math.Float32bits(float32(pair[0])))), int64(int32(math.Float32bits(float32(pair[1]))))})
		} else {
			pairs = append(pairs, [2]int64{int64(math.Float64bits(pair[0])), int64(math.Float64bits(pair[1]))})
		}
	}
	return pairs
}

func (o operation) agrees(want, got uint64) bool {
	a, b := math.Float64frombits(want), math.Float64frombits(got)
	if o.result == "f32" {
		a, b = float64(math.Float32frombits(uint32(want))), float64(math.Float32frombits(uint32(got)))
	}
	const lastPlaces = 4
	return want == got || o.result[0] == 'f' && math.IsNaN(a) && math.IsNaN(b) || !o.exact && max(want, got)-min(want, got) <= lastPlaces
}

func TestArithmeticAgreesWithIREE(t *testing.T) {
	for typ := range families {
		mlir, operations := arithmeticModule(typ)
		vmfb := haltest.Compile(t, mlir, bytecodeOnly...)
		for i, pair := range operands(typ) {
			n := int64(i * 19)
			want := oracle(t, vmfb, "f", pair[0], pair[1], n)
			require.Len(t, want, len(operations))
			got, err := call(t, vm.Thread{}, vmfb, "f", uint64(pair[0]), uint64(pair[1]), uint64(n))
			require.NoError(t, err)
			for j, o := range operations {
				assert.True(t, o.agrees(want[j], got[j].Bits), "%s of %#x: IREE has %#x, we have %#x", o.name, pair, want[j], got[j].Bits)
			}
		}
	}
}
