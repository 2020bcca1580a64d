package profile

import (
	"math"

	"github.com/ireego/ireego/internal/compile/manifest"
)

// apportion divides the total of a plain call among the layers, given what each took in a call with the layer hook.
// The hook costs the same for each layer, so its share comes off first. The parts add up to the total exactly.
// A span past the last layer's is the return, which counts as part of that layer.
func apportion(total int64, hooked []int64, layers []Layer) []int64 {
	if len(layers) == 0 {
		return nil
	}
	var sum int64
	taken := make([]int64, len(layers))
	for i, span := range hooked {
		taken[min(i, len(layers)-1)] += span
		sum += span
	}
	hook := max(0, float64(sum-total)) / float64(len(layers))

	weights := make([]float64, len(layers))
	var whole float64
	for i, layer := range layers {
		if layer.Kernel != manifest.Free {
			weights[i] = max(0, float64(taken[i])-hook)
			whole += weights[i]
		}
	}
	if whole == 0 {
		weights[0], whole = 1, 1 // the call itself is all that takes time
	}

	// Rounding the running sum, and not each part, leaves no remainder.
	parts := make([]int64, len(layers))
	var running float64
	var given int64
	for i, weight := range weights {
		running += weight
		parts[i] = int64(math.Round(float64(total)*(running/whole))) - given
		given += parts[i]
	}
	return parts
}
