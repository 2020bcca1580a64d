package graph

import (
	"crypto/sha256"
	"fmt"
)

// Digest is a hash of all that the graph says, for the cache. It relies on operators holding no pointers.
func (g *Graph) Digest() string {
	hash := sha256.New()
	numbers := map[*Tensor]int{}
	write := func(tensors ...*Tensor) {
		for _, t := range tensors {
			if _, met := numbers[t]; !met {
				numbers[t] = len(numbers)
				fmt.Fprintf(hash, "%q %v %v %v %v %x ", t.Name, t.Type, t.Shape, t.Quant, t.Flipped, t.Data)
			}
			fmt.Fprintf(hash, "#%d ", numbers[t])
		}
		fmt.Fprintln(hash)
	}
	for _, ports := range [][]Port{g.Inputs, g.Outputs} {
		fmt.Fprintln(hash, len(ports))
		for _, port := range ports {
			fmt.Fprintf(hash, "%q ", port.Name)
			write(port.Tensor)
		}
	}
	for _, state := range g.States {
		fmt.Fprintf(hash, "%q %x ", state.Name, state.Initial)
		write(state.Current, state.Next)
	}
	for _, node := range g.Nodes {
		fmt.Fprintf(hash, "%q %#v ", node.Name, node.Op)
		write(node.Inputs...)
		write(node.Outputs...)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
