// Package gopkg prints a compiled model as a Go package with typed inputs and outputs.
//
// One file holds the API, and is the same for every target. So is that of its pure Go (pure.go).
// Each target has a few with its GOOS and GOARCH in their names, which hold a variant of the code for each of several
// processors (variants.go). All of them take their weights from one folder (store.go).
package gopkg

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"fmt"
	"go/format"
	"go/token"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/compile/purego"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"upper": strings.ToUpper}).ParseFS(templateFiles, "templates/*"))

// Model is a model that was compiled for one kind of machine.
type Model struct {
	*manifest.Manifest
	GOOS, GOARCH string
	Chosen       string // the entry point or signature that the user asked for

	Pure *purego.Code // what a linked package falls to without cgo; nil if the model is no graph
}

// Files holds a package's files by name.
type Files map[string][]byte

// data is what the templates see.
type data struct {
	Model
	Package, Stem   string // the stem starts the names of one target's files
	Inputs, Outputs []field
	Build           string // a constant that the API uses and each target defines, so that files of two builds do not compile
	Embeds          bool
}

// packageName avoids what cannot be imported. The go command ignores the files of a package named documentation.
func packageName(model string) string {
	name := strings.ToLower(model)
	if token.IsKeyword(name) || slices.Contains([]string{"main", "init", "documentation"}, name) || strings.HasSuffix(name, "_test") {
		return name + "model"
	}
	return name
}

// APIFile names the file that all targets share. What follows an underscore could make it a test, or tie it to one system.
func APIFile(model string) string { return strings.ReplaceAll(packageName(model), "_", "") + ".go" }

// OtherFile names the file by which a package with no pure Go builds for Windows and macOS.
func OtherFile(model string) string { return model + "_other.go" }

var buildConstant = regexp.MustCompile(`\bfilesOfBuild[0-9a-f]+\b`)

func buildPrefix(sourceDigest string) string { return fmt.Sprintf("filesOfBuild%.16s", sourceDigest) }

// IsOf reports whether one of a package's Go files was made of the model file with that digest.
func IsOf(code []byte, sourceDigest string) bool {
	return bytes.Contains(code, []byte(buildPrefix(sourceDigest)))
}

// SameBuild reports whether two of a package's Go files were made of one model with one API, for whatever targets.
func SameBuild(a, b []byte) bool {
	build := buildConstant.Find(a)
	return build != nil && bytes.Equal(build, buildConstant.Find(b))
}

func newData(m Model) (data, error) {
	d := data{Model: m, Package: packageName(m.Name), Stem: m.Name + "_" + m.GOOS + "_" + m.GOARCH}
	var err error
	if d.Inputs, err = fields("Input", m.Inputs); err != nil {
		return d, err
	}
	d.Outputs, err = fields("Output", m.Outputs)
	return d, err
}

// start gives the files that all targets share, but for the pure Go and the runtime, and sets Build.
func (d *data) start(kind string) Files {
	d.Build = buildPrefix(d.Source.SHA256)
	digest := sha256.Sum256(append(render(kind+".go.tmpl", d), d.Chosen...))
	d.Build += hex.EncodeToString(digest[:4])
	files := Files{APIFile(d.Name): render(kind+".go.tmpl", d)}
	if d.Pure == nil {
		files[OtherFile(d.Name)] = render("other.go.tmpl", d)
	}
	return files
}

func fill(name string, d any) []byte {
	var text bytes.Buffer
	if err := templates.ExecuteTemplate(&text, name, d); err != nil {
		panic(err)
	}
	return text.Bytes()
}

func render(name string, d any) []byte {
	formatted, err := format.Source(fill(name, d))
	if err != nil {
		panic(err)
	}
	return formatted
}
