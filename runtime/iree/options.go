package iree

import (
	"unsafe"

	"github.com/ireego/ireego/runtime/internal/native"
)

// Option changes how a module is loaded.
type Option = func(*settings)

// These types are unnamed and their fields exported, so an Option is the same type in each generated package's copy of this one.
type (
	settings = struct {
		Device      native.Options
		Archives    []archive
		Concurrency int
	}
	archive = struct{ Scope, Path string }
)

// WithThreads sets how many threads work on a call, the caller's included: 1 runs all of it on the calling thread.
// The default, and 0, is GOMAXPROCS. Of calls that overlap, one at a time gets the other threads' help.
func WithThreads(n int) Option { return func(s *settings) { s.Device.Threads = n } }

// WithConcurrency sets how many calls of the module run at once, and so bounds its memory. Further calls wait, in the
// order that they came. The default, and 0, is GOMAXPROCS. A module that keeps state always runs one call at a time.
func WithConcurrency(n int) Option { return func(s *settings) { s.Concurrency = n } }

// WithParameters gives the module the weights in an .irpa file, under the scope that it was compiled to look in.
// The scope "" serves every scope. Of two parameters with one name, the later counts.
func WithParameters(scope, path string) Option {
	return func(s *settings) { s.Archives = append(s.Archives, archive{scope, path}) }
}

// WithPlugin loads an IREE executable plugin, to provide the functions that the module's kernels import.
// Each parameter has the form "key=value". Of several plugins, the last is asked first.
//
// A path that ends in ".sos" or begins with "embedded:" is a standalone ELF, which needs no system loader.
// Any other is a shared library.
func WithPlugin(path string, parameters ...string) Option {
	return func(s *settings) {
		s.Device.Plugins = append(s.Device.Plugins, native.Plugin{Path: path, Parameters: parameters})
	}
}

// WithStaticPlugin is [WithPlugin] for a plugin that is linked into the program. It takes the plugin's query function,
// as in C.iree_hal_executable_plugin_query. Its functions must not call back into Go.
func WithStaticPlugin(query unsafe.Pointer, parameters ...string) Option {
	return func(s *settings) {
		s.Device.Plugins = append(s.Device.Plugins, native.Plugin{Query: query, Parameters: parameters})
	}
}

// WithStaticLibrary offers kernels that are linked into the program, for a module that was compiled with
// --iree-llvmcpu-link-static. It takes the library's query function, as in C.model_linked_library_query.
// Any number may be offered: a module finds its own by name.
func WithStaticLibrary(query unsafe.Pointer) Option {
	return func(s *settings) { s.Device.Libraries = append(s.Device.Libraries, query) }
}
