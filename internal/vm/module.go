// Package vm reads, verifies and interprets IREE's bytecode modules (.vmfb files).
//
// References are Go values, so the collector stands in for IREE's reference counts, and the bytecode's hints about
// moving a reference are ignored.
package vm

import (
	"fmt"
	"strings"

	"github.com/ireego/ireego/internal/diag"
)

// Compilers names the releases of iree-compile whose modules we run.
const Compilers = "3.11 to 3.14"

// The bytecode version that those releases write.
const majorVersion, minorVersion = 17, 0

// Module is a verified .vmfb. It never changes, and its read-only data stays in the bytes that it was read from.
type Module struct {
	Name         string
	Attributes   map[string]string
	Dependencies []Dependency
	Imports      []Import
	Exports      []Export
	Failures     []string // the messages that the code can stop with

	types       []string
	rodata      []*Buffer
	functions   []*Function
	globalBytes int
	globalRefs  int
}

// Dependency is another module that this one cannot run without.
type Dependency struct {
	Name    string
	Version int // the lowest that will do
}

// Import is a function that the module expects of its host.
type Import struct {
	Name      string
	Signature Signature
	Optional  bool
}

// Export is a function under its public name.
type Export struct {
	Name string
	*Function
}

// Function is the code of one function.
type Function struct {
	Signature  Signature
	Attributes map[string]string

	words, refs   int // registers
	parameters    []uint16
	code          []instruction
	callees       []*Function
	storesGlobals bool
}

// Signature is a calling convention, with a letter for each value: i and f take 32 bits, I and F take 64, and r is a
// reference. Among an import's arguments, the letters between C and D repeat.
type Signature struct {
	Arguments, Results string
}

// String gives the form that IREE prints, less its version: "rI_r".
func (s Signature) String() string { return s.Arguments + "_" + s.Results }

func parseSignature(text string) Signature {
	arguments, results, _ := strings.Cut(strings.ReplaceAll(strings.TrimPrefix(text, "0"), "v", ""), "_")
	if strings.Trim(arguments, "iIfFrCD") != "" || strings.Trim(results, "iIfFr") != "" {
		damagedf("the calling convention %q is unknown", text)
	}
	return Signature{arguments, results}
}

// Export returns the function of that name, or nil.
func (m *Module) Export(name string) *Function {
	for _, export := range m.Exports {
		if export.Name == name {
			return export.Function
		}
	}
	return nil
}

// StoresGlobals reports whether a call of f may change one of the module's globals.
func (f *Function) StoresGlobals() bool {
	seen := map[*Function]bool{f: true}
	for queue := []*Function{f}; len(queue) > 0; queue = queue[1:] {
		if queue[0].storesGlobals {
			return true
		}
		for _, callee := range queue[0].callees {
			if !seen[callee] {
				seen[callee] = true
				queue = append(queue, callee)
			}
		}
	}
	return false
}

// trap carries an error out of the reader or the interpreter, neither of which can go on after one.
type trap struct{ err error }

// Fail ends the running call with err. It is for host functions, and does not return.
func Fail(err error) { panic(trap{err}) }

// Failf is Fail for a problem with the module or with the arguments that it was given.
func Failf(format string, args ...any) { Fail(diag.Errorf(diag.Input, format, args...)) }

func damagedf(format string, args ...any) { Fail(damaged(fmt.Sprintf(format, args...))) }

func damaged(cause string) error {
	return diag.Errorf(diag.Input, "the module is damaged: %s", cause).Hintf("copy or compile it again")
}

// Catch, when deferred, turns a trap into an error.
func Catch(err *error) {
	switch problem := recover().(type) {
	case nil:
	case trap:
		*err = problem.err
	default:
		panic(problem)
	}
}
