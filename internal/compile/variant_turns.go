package compile

import (
	"context"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/pbnjay/memory"
	"golang.org/x/sync/semaphore"
)

// The variants of all of a command's jobs share the machine's processors, and half of its memory.
var machine = sync.OnceValues(func() (*semaphore.Weighted, int64) {
	size := int64(memory.TotalMemory())
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // a container's own limit, if there is one
	if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil {
		size = min(size, limit)
	}
	size = max(size/2, 1)
	return semaphore.NewWeighted(size), size
})

// reserve waits until there is a processor and memory to compile a model of so many bytes. One that is too large runs alone.
func reserve(ctx context.Context, modelBytes int) (release func(), err error) {
	const always, perByte = 512 << 20, 16
	turns, size := machine()
	share := min(size, max(size/int64(runtime.GOMAXPROCS(0)), always+perByte*int64(modelBytes)))
	return func() { turns.Release(share) }, turns.Acquire(ctx, share)
}
