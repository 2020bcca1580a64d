// Package iree runs models that were compiled to IREE modules (.vmfb files) on the CPU.
//
//	module, err := iree.Open("model.vmfb")
//	...
//	defer module.Close()
//	function, err := module.Function("")
//	...
//	inputs := []iree.Tensor{iree.NewTensor(features, 1, 49, 10)}
//	outputs := make([]iree.Tensor, len(function.Outputs()))
//	err = function.Run(ctx, inputs, outputs)
//	...
//	scores, err := iree.Values[float32](outputs[0])
//
// It runs modules from iree-compile 3.11 to 3.14, on amd64 and arm64, and needs cgo but none of IREE's own runtime.
//
// A module holds native code: trust one as you would a program. A fault in that code, such as a read through an index
// that is far out of range, is an error from [Function.Run]. To catch it, loading the first module puts handlers for
// SIGSEGV, SIGBUS, SIGILL, SIGFPE and SIGTRAP in front of Go's, which still get every fault outside the module.
package iree
