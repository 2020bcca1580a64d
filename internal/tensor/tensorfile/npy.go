package tensorfile

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ireego/ireego/internal/tensor"
)

const npyMagic = "\x93NUMPY"

// npyTypes are NumPy's codes. It has no bfloat16, which ml_dtypes saves as two opaque bytes.
var npyTypes = map[string]tensor.Type{
	"b1": tensor.Bool, "i1": tensor.Int8, "u1": tensor.Uint8, "i2": tensor.Int16, "u2": tensor.Uint16,
	"i4": tensor.Int32, "u4": tensor.Uint32, "i8": tensor.Int64, "u8": tensor.Uint64,
	"f2": tensor.Float16, "V2": tensor.BFloat16, "f4": tensor.Float32, "f8": tensor.Float64,
}

// The header is a Python dictionary with these three keys.
var (
	npyDescr   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:['"]([<>|=]?)([^'"]*)['"]|\[)`)
	npyFortran = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\s,L]*)\)`)
	digits     = regexp.MustCompile(`\d+`)
)

func (r *reader) decodeNPY(file []byte) (array, error) {
	header, data, ok := cutNPY(file)
	descr, fortran, dimensions := npyDescr.FindStringSubmatch(header), npyFortran.FindStringSubmatch(header), npyShape.FindStringSubmatch(header)
	if !ok || descr == nil || fortran == nil || dimensions == nil {
		return array{}, r.errorf("the .npy header is cut off or damaged").Hintf("save it again with numpy.save")
	}
	t := tensor.Tensor{Type: npyTypes[descr[2]], Shape: parseSizes(dimensions[1]), Data: data}
	if t.Type == tensor.Invalid {
		kind := cmp.Or(map[string]string{"": "records", "O": "Python objects"}[descr[2]], fmt.Sprintf("values of NumPy's type %q", shortened(descr[2])))
		return array{}, r.errorf("it holds %s, not plain numbers", kind).Hintf("convert it first, as with array.astype(numpy.float32)")
	}
	if size, err := r.sizeOf(t.Type, t.Shape); err != nil {
		return array{}, err
	} else if len(data) < size {
		return array{}, r.errorf("the file is cut off: %s takes %d bytes, and there are %d", t, size, len(data)).Hintf("copy or save it again")
	} else if len(data) > size {
		return array{}, r.errorf("%d more bytes follow the %s array", len(data)-size, t).Hintf("save one array in each .npy file, or several in a .npz")
	}
	if descr[1] == ">" {
		for element := range slices.Chunk(t.Data, t.Type.Size()) {
			slices.Reverse(element)
		}
	}
	if fortran[1] == "True" {
		t = rowMajor(t)
	}
	return array{Tensor: t}, nil
}

// cutNPY splits a file after its header, whose length takes two bytes in version 1 and four in versions 2 and 3.
func cutNPY(file []byte) (header string, data []byte, ok bool) {
	if len(file) < 12 || file[6] < 1 || file[6] > 3 {
		return "", nil, false
	}
	start, length := 10, int(binary.LittleEndian.Uint16(file[8:]))
	if file[6] > 1 {
		start, length = 12, int(binary.LittleEndian.Uint32(file[8:]))
	}
	if length > min(len(file)-start, 1<<16) {
		return "", nil, false
	}
	return string(file[start : start+length]), file[start+length:], true
}

// parseSizes reads each run of digits. One that overflows becomes the largest int, which is past every limit.
func parseSizes(text string) tensor.Shape {
	shape := tensor.Shape{}
	for _, word := range digits.FindAllString(text, -1) {
		size, _ := strconv.Atoi(word)
		shape = append(shape, size)
	}
	return shape
}

// rowMajor reorders a tensor whose first axis varies fastest.
func rowMajor(t tensor.Tensor) tensor.Tensor {
	out := tensor.New(t.Type, t.Shape)
	for from := range t.Len() {
		to, rest := 0, from
		for _, size := range t.Shape {
			to, rest = to*size+rest%size, rest/size
		}
		out.SetBits(to, t.Bits(from))
	}
	return out
}

// encodeNPY writes the same bytes as numpy.save.
func encodeNPY(t tensor.Tensor) []byte {
	descr := "<"
	if t.Type.Size() == 1 {
		descr = "|"
	}
	for code, element := range npyTypes {
		if element == t.Type {
			descr += code
		}
	}
	shape := strings.ReplaceAll(strings.Trim(fmt.Sprint([]int(t.Shape)), "[]"), " ", ", ")
	if len(t.Shape) == 1 {
		shape += ","
	}
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, shape)
	const preamble, alignment = 10, 64
	header += strings.Repeat(" ", alignment-(preamble+len(header)+1)%alignment) + "\n"
	file := binary.LittleEndian.AppendUint16([]byte(npyMagic+"\x01\x00"), uint16(len(header)))
	return append(append(file, header...), t.Data...)
}
