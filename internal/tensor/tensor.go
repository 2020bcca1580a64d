// Package tensor holds element types, shapes and tensors.
package tensor

import (
	"strconv"
	"strings"
)

// Dynamic is the size of a dimension that is known only at run time.
const Dynamic = -1

// Shape lists dimensions, outermost first. A scalar has none.
type Shape []int

// Count is the number of elements in a shape with no Dynamic dimension.
func (s Shape) Count() int {
	n := 1
	for _, d := range s {
		n *= d
	}
	return n
}

// String gives "1x49x10", with "?" for a Dynamic dimension, or "scalar".
func (s Shape) String() string {
	if len(s) == 0 {
		return "scalar"
	}
	parts := make([]string, len(s))
	for i, d := range s {
		parts[i] = "?"
		if d != Dynamic {
			parts[i] = strconv.Itoa(d)
		}
	}
	return strings.Join(parts, "x")
}

// Tensor is a dense array, row-major and little-endian.
type Tensor struct {
	Type  Type
	Shape Shape
	Data  []byte
}

// Spec describes one input or output of a model. A Scale of 0 means that it is not quantised.
type Spec struct {
	Name      string  `json:"name"`
	Type      Type    `json:"type"`
	Shape     Shape   `json:"shape"`
	Scale     float32 `json:"scale,omitempty"`
	ZeroPoint int32   `json:"zero_point,omitempty"`
}

// Size is the bytes that a tensor of this static spec takes.
func (s Spec) Size() int { return s.Shape.Count() * s.Type.Size() }
