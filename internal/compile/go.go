package compile

import (
	"github.com/ireego/ireego/internal/compile/purego"
)

// PureGo prints a model as Go, with no outside program. The code is the same for every target.
// It is nil for a model that is no graph, or that calls the user's C.
func PureGo(source Source, o Options) (*purego.Code, error) {
	o.PlainC, o.Dump = true, nil // as for any processor; the library's build has shown the phases
	g, err := Read(source, o)
	if err != nil || g == nil || g.Imports() != nil {
		return nil, err
	}
	o.PlainC = false // the kernels' passes, and so their weights
	return purego.Print(simplify(g, o), !o.Generic), nil
}
