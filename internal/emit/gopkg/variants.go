package gopkg

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/ireego/ireego/internal/compile"
	"github.com/ireego/ireego/internal/emit/gopkg/carry"
)

// Package is a model's files for one target.
type Package struct {
	Files Files
	// Stored is the bytes of data that a program holds, and Least those that its largest variant would have by itself.
	Stored, Least int
}

// targetData is what the templates of a target's files see.
type targetData struct {
	data
	Variants []variant // the best first
	Tests    map[string]string
	Image    image
	Symbols  map[string]int // offsets in the image
}

type variant struct {
	compile.Variant
	Needs []string // features that have Tests
	Start int      // of a module, in the image
}

// newTarget takes the best variant last, as the compiler gives them.
func newTarget(m Model, variants []compile.Variant) (*targetData, error) {
	d, err := newData(m)
	t := &targetData{data: d, Tests: map[string]string{}, Symbols: map[string]int{}}
	for _, v := range slices.Backward(variants) {
		added := variant{Variant: v}
		for _, feature := range v.Manifest.CPUFeatures {
			if test := featureTest(m.GOOS, m.GOARCH, feature); test != "" {
				added.Needs, t.Tests[feature] = append(added.Needs, feature), test
			}
		}
		t.Variants = append(t.Variants, added)
	}
	return t, err
}

// Linked makes a package of static libraries, which are all in one object. It needs nothing but cgo, and not even that if
// the model is Pure.
func Linked(m Model, variants []compile.Variant, object []byte) (Package, error) {
	t, err := newTarget(m, variants)
	if err != nil {
		return Package{}, err
	}
	p := Package{Files: t.start("linked")}
	if m.Pure != nil {
		t.addPure(p.Files)
	}
	var symbols []string
	var blocks [][]byte
	for _, v := range t.Variants {
		size := 0
		for _, c := range v.Library.Constants {
			symbols, blocks, size = append(symbols, c.Symbol), append(blocks, c.Data), size+c.Size
		}
		p.Least = max(p.Least, size)
	}
	var offsets []int
	t.Image, offsets = store{m.Name, p.Files}.arrange(blocks)
	for i, symbol := range symbols {
		t.Symbols[symbol] = offsets[i]
	}
	p.Files[t.Stem+".syso"] = object // Go's build cache would miss a change to a linked archive
	return t.finish("linked", p), nil
}

// Embedded makes a package of modules, with a copy of runtime/iree to run them.
func Embedded(m Model, variants []compile.Variant) (Package, error) {
	t, err := newTarget(m, variants)
	if err != nil {
		return Package{}, err
	}
	t.Embeds = true
	p := Package{Files: t.start("embedded")}
	maps.Copy(p.Files, carry.Runtime(m.Name, t.Package))
	var modules [][]byte
	for _, v := range t.Variants {
		modules, p.Least = append(modules, v.Module), max(p.Least, len(v.Module))
	}
	var starts []int
	t.Image, starts = store{m.Name, p.Files}.join(modules)
	for i, start := range starts {
		t.Variants[i].Start = start
	}
	if m.Source.Format == "mlir" {
		t.Variants[len(t.Variants)-1].Needs = nil // it may name processors of its own and choose among them, which the runtime allows for
	}
	t.Symbols[t.ImageSymbol()] = 0
	return t.finish("embedded", p), nil
}

func (t *targetData) finish(kind string, p Package) Package {
	p.Files[t.Stem+".go"], p.Stored = render(kind+"_target.go.tmpl", t), t.Image.size()
	if len(t.Symbols) > 0 {
		p.Files[t.Stem+".S"] = fill("data.S.tmpl", t)
	}
	return p
}

// ImageSymbol has a digest in it, so that the Go and the assembly of two builds do not link.
func (t *targetData) ImageSymbol() string {
	digest := sha256.Sum256(fmt.Append(nil, t.Image))
	return fmt.Sprintf("%s_image_%x", t.Name, digest[:8])
}

// ImageSize counts its bytes.
func (t *targetData) ImageSize() int { return t.Image.size() }

// HeadingSize is the bytes before a file's data.
func (data) HeadingSize() int { return headingSize }
