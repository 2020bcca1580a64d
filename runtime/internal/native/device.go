//go:build unix

package native

/*
#cgo CFLAGS: -std=gnu11 -Wall -Wextra -Wno-unused-parameter
#cgo linux LDFLAGS: -ldl
#include <stdlib.h>
#include "guard.h"
#include "pool.h"
*/
import "C"

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"unsafe"

	"github.com/ireego/ireego/internal/diag"
)

// Device is the CPU, as one module sees it: threads, plugins and loaded code. It is the module's hal.Loader.
type Device struct {
	pool      *C.ireego_pool
	libraries []unsafe.Pointer
	plugins   []*plugin

	mutex    sync.Mutex // held while loading, and so over releases
	releases []func()
}

var installGuard = sync.OnceFunc(func() { C.ireego_guard_install() })

// Open starts the threads and loads the plugins.
func Open(options Options) (*Device, error) {
	installGuard()
	cores := max(options.Threads, runtime.GOMAXPROCS(0))
	d := &Device{pool: C.ireego_pool_create(C.int(options.Threads), C.int(cores)), libraries: options.Libraries}
	if d.pool == nil {
		return nil, diag.Errorf(diag.Tool, "cannot start %d threads", options.Threads).Hintf("ask for fewer with --threads")
	}
	d.atClose(func() { C.ireego_pool_release(d.pool) })
	for _, source := range options.Plugins {
		if err := d.loadPlugin(source); err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

// Close frees all that the device has loaded. None of its programs may be running, or run afterwards.
func (d *Device) Close() {
	for _, release := range slices.Backward(d.releases) {
		release()
	}
	d.releases = nil
}

func (d *Device) atClose(release func()) { d.releases = append(d.releases, release) }

// allocate returns zeroed C memory that lasts as long as the device. It is never empty.
func allocate[T any](d *Device, count int) []T {
	var zero T
	size := (count + 1) * int(unsafe.Sizeof(zero))
	block := C.malloc(C.size_t(size))
	d.atClose(func() { C.free(block) })
	clear(unsafe.Slice((*byte)(block), size))
	return unsafe.Slice((*T)(block), count+1)
}

func (d *Device) cString(text string) *C.char {
	block := allocate[byte](d, len(text))
	copy(block, text)
	return (*C.char)(unsafe.Pointer(&block[0]))
}

func address[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

// call calls a C function. Any pointers among its arguments must be to C memory.
func call(function unsafe.Pointer, arguments ...uintptr) (C.uintptr_t, error) {
	var a [4]C.uintptr_t
	for i, argument := range arguments {
		a[i] = C.uintptr_t(argument)
	}
	result := C.ireego_call(C.uintptr_t(uintptr(function)), a[0], a[1], a[2], a[3])
	if result.fault.signal != 0 {
		return 0, diag.Errorf(diag.Input, "its code %s", describeFault(result.fault))
	}
	return result.value, nil
}

// query calls the function that returns a library's or a plugin's tables.
func query[T any](function unsafe.Pointer, version, environment uintptr) (*T, error) {
	tables, err := call(function, version, environment)
	return *(**T)(unsafe.Pointer(&tables)), err
}

func describeFault(fault C.ireego_fault) string {
	switch syscall.Signal(fault.signal) {
	case syscall.SIGFPE:
		return "divided an integer by zero"
	case syscall.SIGILL, syscall.SIGTRAP:
		return "hit a trap, or an instruction that this CPU lacks"
	}
	return fmt.Sprintf("touched memory out of bounds, at %#x", fault.address)
}

// readForeign runs code that follows pointers which a library or a plugin gave us.
func readForeign(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case runtime.Error:
			err = diag.Errorf(diag.Input, "its tables are damaged")
		default:
			panic(problem)
		}
	}()
	return read()
}
