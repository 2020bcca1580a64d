package gopkg

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/program"
)

// A package's data lies in files that are named by their contents: one for each large constant, and one for all the small
// ones of a target. So variants, targets and the pure Go share what they have in common with no word between them,
// whichever commands wrote them and in whatever order.
//
//	kws_linux_amd64.S  .incbin "kws_data/8f31..."  its variants' biases and scales
//	                   .incbin "kws_data/c07a..."  a layer's weights
//	kws_linux_arm64.S  .incbin "kws_data/51be..."
//	                   .incbin "kws_data/c07a..."
//
// The assembler puts them in the program because go:embed cannot align them for the kernels, and a copy that could would
// take their size in each process. As read-only data they are read in when they are used, and processes share them.

// DataMark starts each file of data. Its name follows.
const DataMark = "ireego data "

// DataFolder names the folder of those files.
func DataFolder(model string) string { return model + "_data" }

const (
	headingSize = 32
	alignment   = 64 // of each constant in a program
)

// dataFile is one of those files. Size leaves out its heading, and is a multiple of the alignment.
type dataFile struct {
	Name string
	Size int
}

// store adds files of data to a package.
type store struct {
	model string
	files Files
}

// add pads the data, so that it is the same file whether or not its maker had done so.
func (s store) add(data []byte) dataFile {
	padding := make([]byte, program.RoundUp(len(data), alignment)-len(data))
	hash := sha256.New()
	hash.Write(data)
	hash.Write(padding)
	digest := fmt.Sprintf("%x", hash.Sum(nil)[:8])
	f := dataFile{DataFolder(s.model) + "/" + digest, len(data) + len(padding)}
	if s.files[f.Name] == nil {
		var heading [headingSize]byte // its zeros tell version control that the file is not text
		copy(heading[:], DataMark+digest)
		s.files[f.Name] = slices.Concat(heading[:], data, padding)
	}
	return f
}

func isLarge(data []byte) bool { return len(data) >= iree.LargeConstant }

// image is the files that a target's program holds end to end.
type image []dataFile

func (m image) size() (size int) {
	for _, f := range m {
		size += f.Size
	}
	return size
}

// arrange stores some blocks, equal ones once, and says where each lies in the image.
func (s store) arrange(blocks [][]byte) (m image, offsets []int) {
	offsets = make([]int, len(blocks))
	placed := map[string]int{}
	var small []byte
	for i, block := range blocks {
		if isLarge(block) {
			continue
		}
		if _, ok := placed[string(block)]; !ok {
			placed[string(block)] = len(small)
			small = pad(append(small, block...), alignment)
		}
		offsets[i] = placed[string(block)]
	}
	if len(small) > 0 {
		m = image{s.add(small)}
	}
	starts, end := map[dataFile]int{}, len(small)
	for i, block := range blocks {
		if !isLarge(block) {
			continue
		}
		f := s.add(block)
		if _, ok := starts[f]; !ok {
			starts[f], m, end = end, append(m, f), end+f.Size
		}
		offsets[i] = starts[f]
	}
	return m, offsets
}

func pad(data []byte, multiple int) []byte {
	return append(data, make([]byte, program.RoundUp(len(data), multiple)-len(data))...)
}
