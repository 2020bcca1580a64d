package lower

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/compile/backend"
	"github.com/ireego/ireego/internal/compile/iree/mlir"
	"github.com/ireego/ireego/internal/tensor"
)

// module collects what functions share: each constant and each kernel is written once.
type module struct {
	options                              Options
	globals, exports, kernels, functions bytes.Buffer

	globalAt     map[location]string // saves hashing the same weights for each trip of a loop
	globalOf     map[contents]string
	kernelByText map[string]string
	kernelsNamed map[string]int

	namesChecks bool              // each layer's check has a dispatch function of its own
	checks      map[string]string // those functions, by what their failure means
	sentences   []string          // the same as attributes, after any declaration
}

type location struct {
	element mlir.Type
	first   *byte
	size    int
}

type contents struct {
	element mlir.Type
	digest  [sha256.Size]byte
}

func newModule(o Options) *module {
	return &module{
		options: o, globalAt: map[location]string{}, globalOf: map[contents]string{},
		kernelByText: map[string]string{}, kernelsNamed: map[string]int{}, checks: map[string]string{},
	}
}

// global returns the name of a flat constant.
func (m *module) global(t tensor.Type, data []byte) string {
	at := location{mlir.ElementType(t), &data[0], len(data)}
	if m.globalAt[at] == "" {
		key := contents{at.element, sha256.Sum256(data)}
		if m.globalOf[key] == "" {
			m.globalOf[key] = fmt.Sprint("constant", len(m.globalOf))
			kind := mlir.TensorType(tensor.Shape{len(data) / t.Size()}, at.element)
			fmt.Fprintf(&m.globals, "util.global private @%s = dense<\"0x%X\"> : %s\n", m.globalOf[key], data, kind)
		}
		m.globalAt[at] = m.globalOf[key]
	}
	return m.globalAt[at]
}

// kernel returns the name of a node's dispatch function, given its text from the end of that name onwards.
// Profiles show the name, so it tells of the first node to use it, as in conv_1x25x5x64.
// All are exports of one executable, which IREE compiles in half the time of as many executables.
func (m *module) kernel(n *backend.Node, text string, workgroups int) string {
	if m.kernelByText[text] == "" {
		name := fmt.Sprint(strings.ReplaceAll(n.Op.Kind(), " ", "_"), "_", n.Outputs[0].Shape)
		if m.kernelsNamed[name]++; m.kernelsNamed[name] > 1 {
			name = fmt.Sprint(name, "_", m.kernelsNamed[name])
		}
		m.kernelByText[text] = name
		fmt.Fprintf(&m.kernels, "    func.func @%s%s", name, text)
		fmt.Fprintf(&m.exports, `  stream.executable.export public @%s workgroups() -> (index, index, index) {
    %%one = arith.constant 1 : index
    %%count = arith.constant %d : index
    stream.return %%count, %%one, %%one : index, index, index
  }
`, name, workgroups)
	}
	return m.kernelByText[text]
}

func (m *module) bytes() []byte {
	text := &m.globals
	if m.kernels.Len() > 0 {
		fmt.Fprintf(text, "stream.executable private @kernels {\n%s  builtin.module {\n%s  }\n}\n", &m.exports, &m.kernels)
	}
	text.Write(m.functions.Bytes())
	return text.Bytes()
}
