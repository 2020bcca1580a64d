package purego

import (
	"fmt"
	"slices"
)

// Align is that of every offset, in the arena and the state, and of every constant.
const Align = 8

func roundUp(n int) int { return (n + Align - 1) &^ (Align - 1) }

// block is a stretch of memory, which tensors that are reshapes of one another share.
type block struct {
	memory       string // the variable that holds it
	constant     bool   // it is all of that
	offset, size int
	readers      int // still to come, if it is in the arena
}

// bytes prints the block as a slice.
func (b *block) bytes() string {
	if b.constant {
		return b.memory
	}
	return fmt.Sprintf("%s[%d:%[3]d:%[3]d]", b.memory, b.offset, b.offset+b.size)
}

// arena gives each block the lowest place that is free when it is first written.
type arena struct {
	live []*block // by offset
	size int
}

func (a *arena) take(size, readers int) *block {
	b, at := &block{memory: "arena", size: size, readers: readers}, 0
	for ; at < len(a.live) && a.live[at].offset < b.offset+size; at++ {
		b.offset = roundUp(a.live[at].offset + a.live[at].size)
	}
	if size > 0 {
		a.live, a.size = slices.Insert(a.live, at, b), max(a.size, b.offset+size)
	}
	return b
}

// release notes that one reader is done.
func (a *arena) release(b *block) {
	if b.readers--; b.readers == 0 {
		a.live = slices.DeleteFunc(a.live, func(other *block) bool { return other == b })
	}
}
