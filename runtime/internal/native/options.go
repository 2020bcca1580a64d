// Package native loads and calls the machine code of modules and plugins. It is the only user of cgo.
package native

import (
	"fmt"
	"unsafe"
)

// MaxThreads is the most that compiled code can be told about.
const MaxThreads = 255

// Unexpected is the error from a program that stopped at a plan.Expect. It is that command's index.
type Unexpected int

func (u Unexpected) Error() string {
	return fmt.Sprintf("command %d read another value than it expected", int(u))
}

// Options configure a Device. It and Plugin are unnamed types for the sake of iree.Option.
type Options = struct {
	Threads   int
	Libraries []unsafe.Pointer // the query functions of libraries that are linked into the program
	Plugins   []Plugin         // the last is asked first
}

// Plugin names a file, or else the query function of a plugin that is linked into the program.
type Plugin = struct {
	Path       string
	Query      unsafe.Pointer
	Parameters []string // each "key=value"
}
