package purego

import (
	"crypto/sha256"
	"fmt"
)

// Constant is an element of the code's variable weights, as it is stored.
type Constant struct {
	Data  []byte // little-endian
	Width int    // of an element, whose bytes a big-endian processor has to reverse
}

// weights holds each constant once.
type weights struct {
	list   []Constant
	blocks map[contents]*block
}

type contents struct {
	digest [sha256.Size]byte
	width  int
}

func (w *weights) add(data []byte, width int) *block {
	key := contents{sha256.Sum256(data), width}
	if w.blocks[key] == nil {
		w.blocks[key] = &block{memory: fmt.Sprintf("weights[%d]", len(w.list)), constant: true, size: len(data)}
		w.list = append(w.list, Constant{Data: data, Width: width})
	}
	return w.blocks[key]
}
