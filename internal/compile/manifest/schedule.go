package manifest

// Schedule ties the commands of a .vmfb's call to the model's layers. The file cannot: like layers share one dispatch
// function, and IREE chooses their order.
type Schedule struct {
	Layers []Layer
	Owners map[Run]int   // the layer that each run works for
	Fused  map[int][]int // for a layer, the others that are part of it
}

// Run is one run of a command in a call.
type Run struct {
	Command string // a dispatch function's name, "fill" or "copy"
	Earlier int    // how often it has run before
}
