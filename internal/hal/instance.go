package hal

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/plan"
	"github.com/ireego/ireego/internal/vm"
)

// Loader brings the native code of a module into memory.
type Loader interface {
	// Formats lists the kinds of executable that Load takes, as the compiler names them.
	Formats() []string
	// Feature reports whether the CPU has a feature, as LLVM names it, and whether that is known at all.
	Feature(name string) (has, known bool)
	Load(format string, data []byte, constants []uint32) ([]Export, error)
}

// Export is a function of an executable.
type Export struct {
	Name                string
	Constants, Bindings int // how many it takes
	Handle              any // for plan.Dispatch.Export
}

// Executor runs the commands of a plan in which every buffer has its Data, whether constant or not.
// All ranges have been checked against their buffers.
type Executor func(context.Context, *plan.Plan) error

// Options say what an instance runs on.
type Options struct {
	Loader     Loader
	Executor   Executor // for the module's start-up
	Parameters Parameters
	Pages      Pages // optional
}

// Instance is a module that has started. Its functions may run at once unless it is Stateful.
type Instance struct {
	// Stateful reports whether a call can leave something behind for the next one.
	Stateful bool

	module   *Module
	options  Options // all zero in a dry instance, which only records
	trial    *trial  // set in one that is only traced
	globals  *vm.Instance
	pool     pool
	mapped   map[*allocation]bool // from options.Pages
	calls    sync.Pool            // of those that ended well, for the room that they have grown
	refused  []string             // the devices and formats that the module asked for in vain
	prologue *queue               // commands of a dry start-up that every plan must repeat
}

const (
	initializer = "__init"
	// The most branches and calls that start-up, or a call that is only recorded, may take.
	maxDrySteps = 1 << 22
)

// Start makes an instance, which loads the module's executables and sets up its constants.
func (m *Module) Start(ctx context.Context, options Options) (*Instance, error) {
	instance := &Instance{module: m, options: options, mapped: map[*allocation]bool{}}
	if err := instance.start(ctx); err != nil {
		instance.Close()
		return nil, err
	}
	kept := map[*allocation]bool{}
	markMemory(instance.globals.Globals(), map[vm.Ref]bool{}, kept)
	instance.unmapAllBut(kept)
	return instance, nil
}

func (i *Instance) start(ctx context.Context) error {
	code := i.module.code
	i.globals = vm.NewInstance(code, i.module.imports)
	if f := code.Export(initializer); f != nil {
		if f.Signature.Arguments != "" {
			return diag.Errorf(diag.Input, "the module is damaged: its initializer takes arguments")
		}
		c := i.newCall(ctx, i.options.Executor)
		c.starting, c.trial, c.thread.MaxSteps = true, i.trial, maxDrySteps
		if _, err := c.run(f, nil); err != nil {
			return i.explain(err)
		}
		if c.dry() && i.trial == nil {
			if err := i.settle(&c.queue); err != nil {
				return err
			}
		}
	}
	i.Stateful = holdsVariable(i.globals.Globals(), map[vm.Ref]bool{}) ||
		slices.ContainsFunc(i.module.Functions, func(f *Function) bool { return f.code.StoresGlobals() })
	return nil
}

// explain replaces the compiler's own message for a missing device, which is a page of attributes.
func (i *Instance) explain(err error) error {
	if len(i.refused) == 0 || !errors.Is(err, vm.ErrStopped) {
		return err
	}
	have := "CPU code"
	if i.options.Loader != nil {
		have = "CPU code in the formats " + quoted(i.options.Loader.Formats())
	}
	return diag.Errorf(diag.Input, "the module was compiled for %s, and this runtime runs only %s", quoted(i.refused), have).
		Hintf("compile the model for this machine with `ireego compile MODEL`")
}

// holdsVariable reports whether a call could change anything that refs lead to.
func holdsVariable(refs []vm.Ref, seen map[vm.Ref]bool) bool {
	return slices.ContainsFunc(refs, func(ref vm.Ref) bool {
		if seen[ref] {
			return false
		}
		seen[ref] = true
		switch ref := ref.(type) {
		case *buffer:
			return !ref.memory.constant
		case *view:
			return !ref.buffer.memory.constant
		case *commandBuffer:
			return !ref.finished || holdsVariable(ref.buffers, seen)
		case *vm.Buffer:
			return !ref.ReadOnly
		}
		_, isList := ref.(*vm.List)
		return isList
	})
}

// call is the host's side of one call into the bytecode.
type call struct {
	instance *Instance
	thread   vm.Thread
	executor Executor // nil in a dry call, whose commands stay in the queue and whose buffers have no bytes
	queue    queue
	starting bool
	trial    *trial
	scratch  *Scratch
	reads    Reads // so far; in a dry call, those still to come

	misfitted, overlooks bool // see misfit.go

	allocated, peak int // bytes
}

func (i *Instance) newCall(ctx context.Context, executor Executor) *call {
	c, _ := i.calls.Get().(*call)
	if c == nil {
		c = &call{instance: i}
	}
	c.executor, c.scratch, c.reads, c.allocated, c.peak = executor, nil, nil, 0, 0
	c.thread.Context, c.thread.Host = ctx, c
	return c
}

func host(v *vm.Call) *call { return v.Host.(*call) }

func (c *call) dry() bool { return c.executor == nil }

func (c *call) run(f *vm.Function, arguments []vm.Value) ([]vm.Value, error) {
	return c.instance.globals.Call(&c.thread, f, arguments)
}
