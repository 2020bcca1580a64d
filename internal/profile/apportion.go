package profile

import "github.com/ireego/ireego/internal/compile/manifest"

// apportion divides the total of a plain call among the layers, given what each took in a call with the layer hook.
// A span past the last layer's is the return, which counts as part of that layer. The parts add up to the total exactly.
func apportion(total int64, hooked []int64, layers []Layer) []int64 {
	if len(layers) == 0 {
		return nil
	}
	parts, surplus := make([]int64, len(layers)), -total
	for i, span := range hooked {
		parts[min(i, len(parts)-1)] += span
		surplus += span
	}

	// The surplus is the hook's, which costs the same after each layer.
	hook, rest := surplus/int64(len(parts)), total
	var working []int
	for i, layer := range layers {
		if parts[i] = max(0, parts[i]-hook); layer.Kernel == manifest.Free {
			parts[i] = 0
		} else {
			working = append(working, i)
		}
		rest -= parts[i]
	}

	// What is left over is a few instructions of the call itself. Spreading it would let one layer's change show in all.
	for _, i := range append(working, 0) {
		given := max(rest, -parts[i])
		parts[i], rest = parts[i]+given, rest-given
	}
	return parts
}
