package flash

import (
	"hash/fnv"

	"github.com/ireego/ireego/internal/tensor"
)

// fill is what the self-test puts in an input, named as the stub names it.
type fill string

const (
	fillZero   fill = "FILL_ZERO"
	fillBytes  fill = "FILL_BYTES"
	fillFloats fill = "FILL_FLOATS"
)

// fillOf leaves wide integers at 0, since they are often indices.
func fillOf(t tensor.Type) fill {
	switch t {
	case tensor.Int8, tensor.Uint8, tensor.Int16:
		return fillBytes
	case tensor.Float32:
		return fillFloats
	}
	return fillZero
}

// SelfTestInputs makes the inputs that the stub makes when it has no host.
func SelfTestInputs(specs []tensor.Spec) (inputs []tensor.Tensor) {
	random := uint32(1)
	for _, spec := range specs {
		data, kind := make([]byte, spec.Size()), fillOf(spec.Type)
		for i := range data {
			random = random*1664525 + 1013904223
			if kind == fillFloats && i%4 == 3 {
				data[i] = 0x3E
			} else if kind != fillZero {
				data[i] = byte(random >> 24)
			}
		}
		inputs = append(inputs, tensor.Tensor{Type: spec.Type, Shape: spec.Shape, Data: data})
	}
	return inputs
}

// Checksum is what the stub prints for these outputs.
func Checksum(outputs []tensor.Tensor) uint32 {
	hash := fnv.New32a()
	for _, output := range outputs {
		hash.Write(output.Data)
	}
	return hash.Sum32()
}
