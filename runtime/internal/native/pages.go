//go:build unix

package native

/*
#include <sys/mman.h>
#include "pages.h"
*/
import "C"

import (
	"unsafe"

	"github.com/ireego/ireego/internal/diag"
)

// Map returns zeroed memory outside Go's heap, on huge pages where the system has them. It takes up RAM as it is touched,
// and its capacity may be more than was asked for.
//
// The collector lets the heap grow to twice what is live, so a large block there costs its size again in garbage.
func Map(size int) ([]byte, error) {
	const page = C.IREEGO_HUGE_PAGE
	rounded := (max(size, 1) + page - 1) / page * page
	block := C.ireego_map(C.size_t(rounded))
	if block == nil {
		return nil, diag.Errorf(diag.Tool, "the system refuses the %d bytes of memory that the model needs", size).
			Hintf("give it smaller inputs, or run fewer calls at once")
	}
	return unsafe.Slice((*byte)(block), rounded)[:size], nil
}

// Unmap frees what Map returned. It does nothing for nil.
func Unmap(block []byte) {
	if block != nil {
		C.munmap(unsafe.Pointer(unsafe.SliceData(block)), C.size_t(cap(block)))
	}
}
