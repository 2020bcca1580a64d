package compile

import (
	"archive/zip"
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/ireego/ireego/internal/compile/glue"
)

// Parts is what a Go package takes of a variant's static library.
type Parts struct {
	Archive       string `json:"-"` // its path
	Invoke, Reset string // symbols: of the entry with a hook, and "" for a model with no state
	Constants     []Constant
	Code          string // a digest of IREE's objects, which do not know the library's name
}

// Constant is one that a library leaves undefined.
type Constant struct {
	Symbol string
	Size   int
	Data   []byte `json:"-"`
}

const partsFile, constantsFile = "parts.json", "constants.bin"

func (b *Build) writeParts(g *glue.Glue, objects []string) error {
	code := sha256.New()
	for _, path := range objects {
		object, err := os.ReadFile(path)
		if err != nil && !os.IsNotExist(err) { // a model that only moves data has none
			return err
		}
		code.Write(object)
	}
	parts := Parts{Invoke: g.InvokeHooked, Reset: g.Reset, Code: fmt.Sprintf("%x", code.Sum(nil))}
	var contents [][]byte
	for _, c := range g.Constants {
		parts.Constants, contents = append(parts.Constants, Constant{Symbol: c.Symbol, Size: len(c.Data)}), append(contents, c.Data)
	}
	text, err := json.Marshal(parts)
	return cmp.Or(err, b.write(partsFile, text), b.write(constantsFile, bytes.Join(contents, nil)))
}

func (b *Build) libraryVariant() (Variant, error) {
	parts := &Parts{Archive: b.Archive()}
	text, textErr := os.ReadFile(filepath.Join(b.Dir, partsFile))
	data, dataErr := os.ReadFile(filepath.Join(b.Dir, constantsFile))
	if err := cmp.Or(textErr, dataErr, json.Unmarshal(text, parts)); err != nil {
		return Variant{}, err
	}
	for i, c := range parts.Constants {
		parts.Constants[i].Data, data = data[:c.Size:c.Size], data[c.Size:]
	}
	return Variant{Manifest: b.Manifest, Library: parts, code: parts.Code}, nil
}

func (b *Build) moduleVariant() (Variant, error) {
	vmfb, err := os.ReadFile(b.VMFB())
	if err != nil || b.Manifest.Source.Format == "vmfb" { // the user's own is the only variant, and need be no zip file
		return Variant{Manifest: b.Manifest, Module: vmfb}, err
	}
	archive, err := zip.NewReader(bytes.NewReader(vmfb), int64(len(vmfb)))
	if err != nil {
		return Variant{}, err
	}
	code := sha256.New()
	for _, member := range archive.File {
		if strings.HasSuffix(member.Name, ".fb") || strings.HasSuffix(member.Name, ".bin") { // the bytecode, which names the processor, and the constants
			continue
		}
		contents, err := member.OpenRaw()
		if err == nil {
			_, err = io.Copy(code, contents)
		}
		if err != nil {
			return Variant{}, err
		}
	}
	return Variant{Manifest: b.Manifest, Module: vmfb, code: fmt.Sprintf("%x", code.Sum(nil))}, nil
}
