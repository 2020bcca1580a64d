package hal

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

// A declaration reads: sync func @f(%x: tensor<?x4xf32>, %n: i32, %y: !hal.buffer {iree.abi.output = 0 : index}) -> (%output0: ...)
var (
	declarationPattern = regexp.MustCompile(`(?s)^a?sync func @[^(]*\((.*?)\) -> \((%.*)?\)$`)
	tensorPattern      = regexp.MustCompile(`^tensor<((?:(?:\d+|\?)x)*)(\w+)>`)
	encodingPattern    = regexp.MustCompile(`iree\.abi\.encoding = (tensor<.*)`)
	storagePattern     = regexp.MustCompile(`^!hal\.buffer .*iree\.abi\.output = (\d+)`)
)

var mlirTypes = map[string]tensor.Type{
	"i1": tensor.Bool, "index": tensor.Int64,
	"i8": tensor.Int8, "i16": tensor.Int16, "i32": tensor.Int32, "i64": tensor.Int64,
	"si8": tensor.Int8, "si16": tensor.Int16, "si32": tensor.Int32, "si64": tensor.Int64,
	"ui8": tensor.Uint8, "ui16": tensor.Uint16, "ui32": tensor.Uint32, "ui64": tensor.Uint64,
	"f16": tensor.Float16, "bf16": tensor.BFloat16, "f32": tensor.Float32, "f64": tensor.Float64,
}

// declare fills in f's signature from the compiler's declaration, and reports whether it understood all of it.
func (f *Function) declare(declaration string) bool {
	parts := declarationPattern.FindStringSubmatch(declaration)
	if parts == nil {
		return false
	}
	signature := f.code.Signature
	arguments, results := splitValues(parts[1]), splitValues(parts[2])
	if len(arguments) > len(signature.Arguments) || len(results) != len(signature.Results) {
		return false
	}
	for i, result := range results {
		f.Outputs = append(f.Outputs, parseSpec(result, signature.Results[i]))
	}
	for i, argument := range arguments {
		_, typ, _ := strings.Cut(argument, ": ")
		if match := storagePattern.FindStringSubmatch(typ); match != nil {
			if output, err := strconv.Atoi(match[1]); err == nil && output < len(results) {
				f.sources = append(f.sources, source{fromOutput, output})
				continue
			}
		}
		f.sources = append(f.sources, source{fromInput, len(f.Inputs)})
		f.Inputs = append(f.Inputs, parseSpec(argument, signature.Arguments[i]))
	}
	for range signature.Arguments[len(arguments):] {
		f.sources = append(f.sources, source{kind: fromFence})
	}
	return true
}

func splitValues(list string) []string { return strings.Split(", "+list, ", %")[1:] }

// parseSpec reads "name: type {attributes}". The kind is the value's letter in the calling convention.
func parseSpec(value string, kind byte) tensor.Spec {
	name, typ, _ := strings.Cut(value, ": ")
	spec := tensor.Spec{Name: name}
	if kind != 'r' {
		word, _, _ := strings.Cut(typ, " ")
		spec.Type, spec.Shape = scalarTypes[kind], tensor.Shape{}
		if t := mlirTypes[word]; t != tensor.Invalid && !t.IsFloat() && t.Size() <= spec.Type.Size() {
			spec.Type = t
		}
		return spec
	}
	if encoding := encodingPattern.FindStringSubmatch(typ); encoding != nil { // the type that callers see
		typ = encoding[1]
	}
	match := tensorPattern.FindStringSubmatch(typ)
	if match == nil || mlirTypes[match[2]] == tensor.Invalid {
		return spec
	}
	spec.Type, spec.Shape = mlirTypes[match[2]], tensor.Shape{}
	for dimension := range strings.FieldsFuncSeq(match[1], func(r rune) bool { return r == 'x' }) {
		size, err := strconv.Atoi(dimension)
		if err != nil {
			size = tensor.Dynamic
		}
		spec.Shape = append(spec.Shape, size)
	}
	return spec
}

var scalarTypes = map[byte]tensor.Type{'i': tensor.Int32, 'I': tensor.Int64, 'f': tensor.Float32, 'F': tensor.Float64}
