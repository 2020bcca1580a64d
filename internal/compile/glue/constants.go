package glue

import (
	"crypto/sha256"
	"fmt"

	"github.com/ireego/ireego/internal/compile/program"
)

// Constant is one that a library in a Go package leaves for the package to define. Its symbol comes of its contents,
// so the package's libraries ask for equal constants by one name.
type Constant struct {
	Symbol string
	Data   []byte
}

// stores lists where the weights lie. In a package, each constant is a store of its own.
func (l Library) stores() (stores []store, undefined []Constant) {
	if l.Package == "" {
		return storesOf(l.Manifest), nil
	}
	for _, b := range l.Program.Buffers {
		if b.Use == program.Weights && b.Size > 0 {
			digest := sha256.Sum256(b.Data)
			symbol := fmt.Sprintf("%s_data_%x", l.Package, digest[:8])
			stores, undefined = append(stores, store{Symbol: symbol, start: b.Offset, end: b.Offset + b.Size}), append(undefined, Constant{symbol, b.Data})
		}
	}
	return stores, undefined
}
