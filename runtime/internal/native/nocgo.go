//go:build !cgo || !unix

package native

import (
	"context"
	"runtime"
	"time"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/internal/plan"
)

var errNoCgo = func() error {
	if runtime.GOOS == "windows" {
		return diag.Errorf(diag.Tool, "running a model on the host needs cgo, on Linux or macOS").Hintf("build the program for WSL")
	}
	return diag.Errorf(diag.Tool, "running a model on the host needs cgo, and this program was built with CGO_ENABLED=0").
		Hintf("install a C compiler and build again with CGO_ENABLED=1")
}()

// Device cannot be opened without cgo. The rest of this file lets its callers compile.
type Device struct{ hal.Loader }

type (
	Program struct{}
	Memory  struct{ Buffers [][]byte }
)

func Open(Options) (*Device, error)                                  { return nil, errNoCgo }
func Map(int) ([]byte, error)                                        { return nil, errNoCgo }
func Unmap([]byte)                                                   {}
func (*Program) Size() int                                           { return 0 }
func (*Device) Close()                                               {}
func (*Device) Compile(*Program, []plan.Command)                     {}
func (*Program) Run(context.Context, *Memory, []time.Duration) error { return errNoCgo }
