package tensorfile

import (
	"errors"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ireego/ireego/internal/tensor"
)

// text decodes a file as UTF-8, or as its byte order mark says.
func (r *reader) text(data []byte) (string, error) {
	if len(data) > maxTextBytes {
		return "", r.errorf("a text file is limited to 64 MiB").Hintf("save it as .npy")
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// numbers collects values from text, and keeps integers exact for as long as there is nothing else.
type numbers struct {
	floats           []float64
	bits             []uint64
	negative, beyond bool // whether any integer is below 0, or past the range of int64
}

// add reports whether word is a number.
func (n *numbers) add(word string) bool {
	switch word = strings.ReplaceAll(word, "−", "-"); {
	case strings.EqualFold(word, "true"):
		word = "1"
	case strings.EqualFold(word, "false"):
		word = "0"
	}
	x, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return false
	}
	if len(n.bits) == len(n.floats) {
		if signed, err := strconv.ParseInt(word, 10, 64); err == nil {
			n.bits, n.negative = append(n.bits, uint64(signed)), n.negative || signed < 0
		} else if unsigned, unsignedErr := strconv.ParseUint(word, 10, 64); errors.Is(err, strconv.ErrRange) && unsignedErr == nil {
			n.bits, n.beyond = append(n.bits, unsigned), true
		}
	}
	n.floats = append(n.floats, x)
	return true
}

func isNumber(word string) bool { return new(numbers).add(word) }

func (n *numbers) array(shape tensor.Shape, layout layout) array {
	element := tensor.Int64
	if len(n.bits) < len(n.floats) || n.negative && n.beyond {
		element = tensor.Float64
	} else if n.beyond {
		element = tensor.Uint64
	}
	t := tensor.New(element, shape)
	for i, x := range n.floats {
		if element == tensor.Float64 {
			t.SetFloat(i, x)
		} else {
			t.SetBits(i, n.bits[i])
		}
	}
	return array{Tensor: t, untyped: true, layout: layout}
}
