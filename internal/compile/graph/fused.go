package graph

// Fused is two layers that one tuned kernel computes together, so that the tensor between them never exists whole.
// Its node has First's inputs and Second's outputs. It has no definition of its own, and cannot be lowered.
type Fused struct {
	First, Second *Node
}

func (f *Fused) Kind() string     { return f.First.Op.Kind() + " + " + f.Second.Op.Kind() }
func (f *Fused) macs(*Node) int64 { return f.First.MACs() + f.Second.MACs() }
