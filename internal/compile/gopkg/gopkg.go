// Package gopkg prints a compiled model as a Go package with typed inputs and outputs.
//
// One file holds the API, and is the same for every target. The others have the target's GOOS and GOARCH in their names.
package gopkg

import (
	"bytes"
	"embed"
	"go/format"
	"go/token"
	"strings"
	"text/template"

	"github.com/ireego/ireego/internal/compile/manifest"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"upper": strings.ToUpper}).ParseFS(templateFiles, "templates/*"))

// Model is a model that was compiled for one kind of machine.
type Model struct {
	*manifest.Manifest
	GOOS, GOARCH, CPU string
}

// Library is the parts of a static library.
type Library struct {
	Header, Source []byte
	Object         []byte // all but Source, linked into one; nil if there is nothing else
}

// Files holds a package's files by name.
type Files map[string][]byte

// data is what the templates see.
type data struct {
	Model
	Package, Stem   string // the stem starts the names of one target's files
	Inputs, Outputs []field
	Checks          []cpuCheck
}

func newData(m Model) (data, error) {
	d := data{Model: m, Package: strings.ToLower(m.Name), Stem: m.Name + "_" + m.GOOS + "_" + m.GOARCH}
	if token.IsKeyword(d.Package) || d.Package == "main" || d.Package == "init" || strings.HasSuffix(d.Package, "_test") {
		d.Package += "model"
	}
	var err error
	if d.Inputs, err = fields("Input", m.Inputs); err != nil {
		return d, err
	}
	d.Outputs, err = fields("Output", m.Outputs)
	return d, err
}

// Linked makes a package of a static library. It needs nothing but cgo.
func Linked(m Model, l Library) (Files, error) {
	d, err := newData(m)
	if err != nil {
		return nil, err
	}
	d.Checks = cpuChecks(m.GOARCH, m.CPUFeatures)
	files := d.goFiles("linked")
	files[d.Stem+".h"] = l.Header
	files[d.Stem+".c"] = bytes.Replace(l.Source, []byte(`#include "`+m.Name+`.h"`), []byte(`#include "`+d.Stem+`.h"`), 1)
	if l.Object != nil {
		files[d.Stem+".syso"] = l.Object // Go's build cache would miss a change to a linked archive
	}
	return files, nil
}

// Embedded makes a package of a .vmfb, which runtime/iree runs.
func Embedded(m Model, vmfb []byte) (Files, error) {
	d, err := newData(m)
	if err != nil {
		return nil, err
	}
	files := d.goFiles("embedded")
	files[d.Stem+".vmfb"] = vmfb
	return files, nil
}

func (d data) goFiles(kind string) Files {
	// What follows an underscore could make a test of the file, or tie it to one system.
	api := strings.ReplaceAll(d.Package, "_", "") + ".go"
	return Files{api: d.render(kind + ".go.tmpl"), d.Stem + ".go": d.render(kind + "_target.go.tmpl")}
}

func (d data) render(name string) []byte {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name, d); err != nil {
		panic(err)
	}
	formatted, err := format.Source(text.Bytes())
	if err != nil {
		panic(err)
	}
	return formatted
}
