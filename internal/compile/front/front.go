// Package front opens a model file, and is the only part of the compiler that knows one format from another.
// Each folder below it reads one format into a graph.
package front

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/ireego/ireego/internal/compile/graph"
	"github.com/ireego/ireego/internal/compile/iree"
	"github.com/ireego/ireego/internal/compile/manifest"
	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/tensor"
)

// File is a model that has been opened, which is enough to find its build in the cache.
type File struct {
	Path   string
	Format string // as the manifest names it
	Digest string
	Size   int
	Beside *manifest.Manifest // that of a .vmfb, if it has one

	External int // bytes of weights in other files

	// Read does the rest of the work, with no outside program.
	Read func(Options) (Model, error)
}

// Options choose what to read.
type Options struct {
	Function string                  // the entry point or signature; "" for the default
	Shapes   map[string]tensor.Shape // of inputs, by name
	Dims     map[string]int          // the sizes of named dimensions
	Hosted   bool                    // the target has an operating system
	Outputs  []string                // if not nil, the tensors at which to cut the model
	Supplied []string                // the functions that the user's C has for operators
}

// Model is a model in the most useful of three forms that it can take. The other two are nil.
type Model struct {
	Graph *graph.Graph
	// Import gives MLIR. If that is to be static, it refuses to leave a size open.
	Import func(ctx context.Context, c *iree.Compiler, static bool) (iree.Input, error)
	Module []byte // a .vmfb

	Audio *manifest.Audio // if the graph starts with a front end

	Reason string // why it is no graph, if others of its format are
	Custom bool   // it may call functions that the user's firmware defines

	MultipliesBytes bool // the MLIR may have products of 8-bit integers
}

// format is one kind of file.
type format struct {
	name string
	open func(f *File, data []byte) error // sets Read, and may replace Digest
}

var (
	tfliteFormat = format{"tflite", openTFLite}
	mlirFormat   = format{"mlir", openMLIR}
)

var formatsByExtension = map[string]format{
	".tflite": tfliteFormat, ".lite": tfliteFormat, ".onnx": {"onnx", openONNX}, ".mlir": mlirFormat, ".mlirbc": mlirFormat, ".vmfb": {"vmfb", openVMFB},
}

const formatsHint = "give a .tflite, .onnx, .mlir, .mlirbc or .vmfb file"

// Open reads a file, and tells its format by its contents or else its name.
func Open(path string) (*File, error) {
	data, err := readFile(path)
	if err == nil {
		data, err = unwrap(path, data)
	}
	if err != nil {
		return nil, err
	}
	kind, known := formatsByExtension[strings.ToLower(filepath.Ext(path))]
	if isTFLite(data) {
		kind, known = tfliteFormat, true
	}
	// The other readers do the same for their own files.
	if what, hint := diag.Foreign(data); what != "" && (!known || kind.name == mlirFormat.name) {
		return nil, diag.Errorf(diag.Input, "%s is %s", path, what).Hintf("%s", hint)
	}
	if !known {
		return nil, diag.Errorf(diag.Input, "%s is not a kind of model that ireego reads", path).Hintf(formatsHint)
	}
	f := &File{Path: path, Format: kind.name, Size: len(data), Digest: fmt.Sprintf("%x", sha256.Sum256(data))}
	return f, kind.open(f, data)
}

// InMemory stands for a graph that no file holds. No other build is of it, and compiling changes it, so it serves once.
func InMemory(g *graph.Graph) *File {
	return &File{Path: "graph", Format: "graph", Digest: rand.Text(), Read: func(Options) (Model, error) { return Model{Graph: g}, nil }}
}

// maxFileSize is all that a FlatBuffer or a protocol buffer can hold.
const maxFileSize = 2 << 30

func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, diag.Errorf(diag.Input, "%s does not exist", path).Hintf("check the model's path")
	case err == nil && info.IsDir():
		return nil, diag.Errorf(diag.Input, "%s is a folder, not a model file", path).Hintf(formatsHint + "; convert a SavedModel to .tflite first")
	case err == nil && !info.Mode().IsRegular():
		return nil, diag.Errorf(diag.Input, "%s is not a regular file", path).Hintf(formatsHint)
	case err == nil && info.Size() > maxFileSize:
		return nil, diag.Errorf(diag.Input, "%s has %d bytes, and the limit for a model file is 2 GiB", path, info.Size()).
			Hintf("keep the weights in files of their own: ONNX external data, or .irpa")
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, diag.Errorf(diag.Input, "cannot read the model: %w", err).Hintf("check the file's permissions")
	}
	return data, nil
}
