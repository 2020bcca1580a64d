// Package tensorfile reads and writes tensors in the forms that users have them.
//
// Reading has three steps: a decoder for the format gives an array, the array's shape is split into samples of the
// model's shape (layout.go), and its values are converted to the model's type (convert.go).
package tensorfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"math/bits"
	"os"
	"strings"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// The limits on what is read.
const (
	maxBytes     = 1 << 30  // of a file, and of the tensor in it
	maxTextBytes = 64 << 20 // of a CSV or JSON file
	maxRank      = 32
	maxSamples   = 1 << 20
)

// Meaning says what the numbers given for a quantised tensor stand for.
type Meaning string

// The meanings. Without one, fractions and float types are real, and the tensor's own type is quantised.
const (
	Real      Meaning = "real"
	Quantised Meaning = "quantised"
)

// Options settle what a file leaves open.
type Options struct {
	Values Meaning
	Pixels *PixelRange // nil to go by a quantised tensor's own range

	// Expected reads the values that an output is to be compared with. Real numbers then stay real, as Float64,
	// and whole numbers for a quantised tensor are stored values unless Values says otherwise.
	Expected bool

	Warn func(warning string)
}

// array is what a decoder found.
type array struct {
	tensor.Tensor
	untyped  bool // the file has numbers and no type: Int64 or Uint64 if all are written as integers, or else Float64
	signless bool // an integer type says only how wide the values are
	layout   layout
}

// reader reads one argument for one of a model's tensors.
type reader struct {
	Options
	Binding
	label string // the argument, for messages
	spec  tensor.Spec
}

// Read returns the samples that an argument holds for a tensor. The argument is a path, ARCHIVE.npz:NAME, a list of
// numbers, or one of IREE's forms. A spec with no type takes whatever the argument holds.
func Read(binding Binding, spec tensor.Spec, options Options) (Samples, error) {
	r := &reader{Options: options, Binding: binding, label: shortened(binding.Argument), spec: spec}
	a, err := r.open(binding.Argument)
	if err != nil {
		return Samples{}, err
	}
	return r.fit(a)
}

func (r *reader) fit(a array) (Samples, error) {
	if r.spec.Type == tensor.Invalid {
		if a.untyped {
			return Samples{}, r.unknownType()
		}
		return Samples{Tensor: a.Tensor, Count: 1, Sample: a.Shape}, nil
	}
	samples, err := r.split(a)
	if err != nil {
		return Samples{}, err
	}
	converted, err := r.convert(a)
	samples.Type, samples.Data = converted.Type, converted.Data
	return samples, err
}

func (r *reader) open(argument string) (array, error) {
	if !exists(argument) {
		if form := ireeForm.FindStringSubmatch(argument); form != nil {
			return r.decodeForm(form[1], form[2], form[3])
		} else if numberList.MatchString(argument) {
			return r.decodeList(argument)
		}
	}
	path, member := locate(argument)
	data, err := readFile(path)
	if err != nil {
		return array{}, err
	}
	return r.decode(data, extensionOf(path), member)
}

// locate finds the file that an argument names, and the member that it picks from an archive.
func locate(argument string) (path, member string) {
	if exists(argument) {
		return argument, ""
	}
	path = strings.TrimPrefix(argument, "@")
	if before, after, found := strings.Cut(path, ".npz:"); found && !exists(path) {
		return before + ".npz", after
	}
	return path, ""
}

func (r *reader) decode(data []byte, extension, member string) (array, error) {
	raw := extension == ".bin" || extension == ".raw"
	switch {
	case bytes.HasPrefix(data, []byte(npyMagic)):
		return r.decodeNPY(data)
	case raw && !bytes.HasPrefix(data, []byte("version https:")): // any bytes but a Git LFS pointer's may be values
		return r.decodeRaw(data)
	case bytes.HasPrefix(data, []byte("\x89PNG")) || bytes.HasPrefix(data, []byte("\xff\xd8\xff")):
		return r.decodeImage(data)
	case bytes.HasPrefix(data, []byte("PK")) && (extension == ".npz" || extension == ""):
		return r.decodeNPZ(data, member)
	}
	if what, hint := diag.Foreign(data); what != "" && !strings.HasPrefix(what, "an image") && extension != ".xlsx" {
		return array{}, r.errorf("the file is %s", what).Hintf("%s", hint)
	}
	switch extension {
	case ".csv", ".tsv", ".txt":
		return r.decodeCSV(data)
	case ".json":
		return r.decodeJSON(data)
	case ".npy", ".npz", ".png", ".jpg", ".jpeg":
		return array{}, r.errorf("this does not start as a %s file does", extension).Hintf("save it again, or give it the extension of its real format")
	}
	return array{}, r.errorf("this is not a kind of tensor file that ireego reads").Hintf("save it as .npy, .npz, raw .bin, .csv, .json, .png or .jpg")
}

func (r *reader) decodeRaw(data []byte) (array, error) {
	if r.spec.Type == tensor.Invalid {
		return array{}, r.unknownType()
	}
	element := r.spec.Type
	if r.Values == Real && r.spec.IsQuantised() {
		element = tensor.Float32
	}
	if len(data)%element.Size() != 0 {
		return array{}, r.errorf("%d bytes are not a whole number of %s values", len(data), element).Hintf("%s", r.wanted())
	}
	if r.Values == "" && r.spec.IsQuantised() && r.passesForReal(data) {
		flag := "--input-values"
		if r.Expected {
			flag = "--output-values"
		}
		r.warnf("this was read as stored %s values, but looks like float32; %s real or quantised settles it", element, flag)
	}
	return array{Tensor: tensor.Tensor{Type: element, Shape: tensor.Shape{len(data) / element.Size()}, Data: data}, layout: stream}, nil
}

// passesForReal reports whether bytes are also whole samples of float32 numbers of ordinary size, as stored values hardly ever are.
func (r *reader) passesForReal(data []byte) bool {
	floats := tensor.Tensor{Type: tensor.Float32, Shape: tensor.Shape{len(data) / 4}, Data: data}
	if _, _, fits := splitStream(floats.Len(), r.spec.Shape); !fits || len(data)%4 != 0 {
		return false
	}
	ordinary := 0
	for i := range floats.Len() {
		if size := math.Abs(floats.Float(i)); size > 1e-12 && size < 1e6 {
			ordinary++
		} else if size != 0 {
			return false
		}
	}
	return ordinary >= 8
}

func readFile(path string) ([]byte, error) {
	unreadable := func(err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return diag.Errorf(diag.Input, "%s does not exist", shortened(path)).Hintf("give a file, or values as in 1x3xf32=0.1,0.2,0.3")
		}
		return diag.Errorf(diag.Input, "cannot read %s: %w", shortened(path), errors.Unwrap(err)).Hintf("give a file that you can read")
	}
	tooLarge := diag.Errorf(diag.Input, "%s is larger than the limit of 1 GiB", path).Hintf("split its samples over several files")
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(err)
	}
	defer file.Close()
	var data bytes.Buffer
	if info, err := file.Stat(); err == nil && info.Size() > maxBytes {
		return nil, tooLarge
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if size, err := data.ReadFrom(io.LimitReader(file, maxBytes+1)); err != nil {
		return nil, unreadable(err)
	} else if size > maxBytes {
		return nil, tooLarge
	}
	return data.Bytes(), nil
}

// sizeOf returns the bytes of a tensor whose shape a file claims, once that shape is within the limits.
func (r *reader) sizeOf(element tensor.Type, shape tensor.Shape) (int, error) {
	bound := uint64(element.Size())
	for _, size := range shape {
		var overflow uint64
		if overflow, bound = bits.Mul64(bound, uint64(max(size, 1))); overflow != 0 || bound > maxBytes || len(shape) > maxRank {
			return 0, r.errorf("the shape %s is past the limits of 1 GiB and %d dimensions", shortened(shape.String()), maxRank).
				Hintf("split its samples over several files")
		}
	}
	return shape.Count() * element.Size(), nil
}

func (r *reader) errorf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Input, "%s: "+format, append([]any{r.label}, args...)...)
}

func (r *reader) warnf(format string, args ...any) {
	if r.Warn != nil {
		r.Warn(r.label + ": " + fmt.Sprintf(format, args...))
	}
}

func (r *reader) unknownType() error {
	return r.errorf("neither this nor the model says what type and shape %q has", r.spec.Name).
		Hintf("use .npy, or one of IREE's forms: 2x3xf32=1,2,3,4,5,6 or 2x3xf32=@raw.bin")
}

// wanted says what the model has.
func (r *reader) wanted() string {
	return fmt.Sprintf("the model's %q is %s %s", r.spec.Name, r.spec.Shape, r.spec.Type)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// shortened keeps a message readable when it quotes thousands of inline values.
func shortened(text string) string {
	const limit = 200
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}
