package iree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"github.com/edsrzf/mmap-go"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/hal"
	"github.com/ireego/ireego/runtime/internal/native"
)

// ErrClosed is the error from running a function of a module that has been closed.
var ErrClosed = errors.New("the module is closed")

// Module is a loaded model, with its own threads and its own state. It is safe for concurrent use.
type Module struct {
	code      *hal.Module
	functions []*Function
	gate      gate
	plugged   bool // it has plugins, which could tell if a kernel ran twice

	mutex    sync.Mutex // held while closing
	instance *hal.Instance
	device   *native.Device
	mappings []mmap.MMap
}

// Open loads the module in a .vmfb file. A large file is mapped, not copied, and must not be written to until Close.
func Open(path string, options ...Option) (*Module, error) {
	m := &Module{}
	data, err := m.readFile(path)
	if err != nil {
		return nil, err
	}
	if err := m.start(data, options); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), m.Close())
	}
	return m, nil
}

// Load loads a module from the contents of a .vmfb file, which must not change until Close.
func Load(vmfb []byte, options ...Option) (*Module, error) {
	m := &Module{}
	if err := m.start(vmfb, options); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Module) start(vmfb []byte, options []Option) (err error) {
	var s settings
	for _, option := range options {
		option(&s)
	}
	if s.Device.Threads < 0 || s.Device.Threads > native.MaxThreads {
		return diag.Errorf(diag.Input, "the number of threads must be from 1 to %d, not %d", native.MaxThreads, s.Device.Threads)
	} else if s.Device.Threads == 0 {
		s.Device.Threads = min(runtime.GOMAXPROCS(0), native.MaxThreads)
	}
	if s.Concurrency < 0 {
		return diag.Errorf(diag.Input, "the number of calls at once must be at least 1, not %d", s.Concurrency)
	}
	if m.code, err = hal.Read(vmfb); err != nil {
		return err
	}
	parameters, err := m.readArchives(s.Archives)
	if err != nil {
		return err
	}
	if m.device, err = native.Open(s.Device); err != nil {
		return err
	}
	m.plugged = len(s.Device.Plugins) > 0
	m.instance, err = m.code.Start(context.Background(), hal.Options{
		Loader: m.device, Executor: m.executor(&frame{}), Parameters: parameters, Pages: hal.Pages{Map: native.Map, Unmap: native.Unmap},
	})
	if err != nil {
		return err
	}
	m.gate.limit = cmp.Or(s.Concurrency, runtime.GOMAXPROCS(0))
	if m.instance.Stateful {
		m.gate.limit = 1
	}
	for _, f := range m.code.Functions {
		m.functions = append(m.functions, &Function{module: m, code: f})
	}
	return nil
}

func (m *Module) readArchives(archives []archive) (hal.Parameters, error) {
	parameters := hal.Parameters{}
	for _, a := range archives {
		data, err := m.readFile(a.Path)
		if err != nil {
			return nil, err
		}
		if err := parameters.AddArchive(a.Scope, data); err != nil {
			return nil, fmt.Errorf("%s: %w", a.Path, err)
		}
	}
	return parameters, nil
}

// Functions returns the module's entry points.
func (m *Module) Functions() []*Function { return slices.Clone(m.functions) }

// Function returns the entry point of that name. The name "" stands for the only one.
func (m *Module) Function(name string) (*Function, error) {
	f, err := m.code.Function(name)
	if err != nil {
		return nil, err
	}
	return m.functions[slices.Index(m.code.Functions, f)], nil
}

// Close waits for running calls, then frees the module's threads, code, plugins, state, working memory and mapped files.
// Calls that were waiting for their turn return [ErrClosed]. Outputs stay valid. Closing again does nothing.
func (m *Module) Close() error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.gate.close()
	if m.instance != nil {
		m.instance.Close()
	}
	if m.device != nil {
		m.device.Close()
	}
	var err error
	for _, data := range m.mappings {
		err = errors.Join(err, data.Unmap())
	}
	for _, f := range m.functions {
		f.shelf.close()
	}
	m.instance, m.device, m.mappings = nil, nil, nil
	return err
}
