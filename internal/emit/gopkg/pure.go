package gopkg

import (
	"github.com/ireego/ireego/internal/compile/purego"
)

// The pure Go has no build constraint, since no one command knows which targets a folder has. It gives the type engine
// its methods by embedding, and a target's file, where Go takes that, declares the same ones on engine itself.

// PureFile names the file of a model's pure Go.
func PureFile(model string) string { return model + "_pure.go" }

type pureData struct {
	data
	Files     []dataFile
	Constants []pureConstant
	PureAlign int
}

type pureConstant struct {
	purego.Constant
	File, Offset int
}

// addPure gives no two constants the same place, even if they have the same file, since each is made ready where it lies.
func (d data) addPure(files Files) {
	s, p := store{d.Name, files}, pureData{data: d, PureAlign: purego.Align}
	p.Constants = make([]pureConstant, len(d.Pure.Weights))
	for i, c := range d.Pure.Weights {
		if isLarge(c.Data) {
			p.Constants[i], p.Files = pureConstant{c, len(p.Files), 0}, append(p.Files, s.add(c.Data))
		}
	}
	var small []byte
	for i, c := range d.Pure.Weights {
		if !isLarge(c.Data) {
			p.Constants[i], small = pureConstant{c, len(p.Files), len(small)}, pad(append(small, c.Data...), purego.Align)
		}
	}
	if len(p.Files) < len(p.Constants) {
		p.Files = append(p.Files, s.add(small))
	}
	files[PureFile(d.Name)] = render("pure.go.tmpl", p)
}
