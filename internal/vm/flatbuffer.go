package vm

import (
	"encoding/binary"
	"iter"
)

// flatBuffer reads a FlatBuffer in which no offset can be trusted, which the FlatBuffers library for Go does not do.
type flatBuffer struct {
	data []byte
	// budget is how much more may be read. Offsets can share a target, so a small file could otherwise seem endless.
	budget int
}

func newFlatBuffer(data []byte) *flatBuffer { return &flatBuffer{data, 32 * len(data)} }

func (b *flatBuffer) slice(at, size int) []byte {
	if at < 0 || size > len(b.data)-at {
		damagedf("an offset points outside it")
	}
	if b.budget -= size; b.budget < 0 {
		damagedf("its tables overlap")
	}
	return b.data[at : at+size : at+size]
}

func (b *flatBuffer) uint16(at int) int { return int(binary.LittleEndian.Uint16(b.slice(at, 2))) }
func (b *flatBuffer) uint32(at int) int { return int(binary.LittleEndian.Uint32(b.slice(at, 4))) }
func (b *flatBuffer) follow(at int) int { return at + b.uint32(at) }
func (b *flatBuffer) root() table       { return table{b, b.follow(0)} }

// table is a FlatBuffer table. One at position 0 is absent, and all of its fields have their defaults.
type table struct {
	buffer *flatBuffer
	at     int
}

// position returns where a field lies, or 0 if it is absent.
func (t table) position(field int) int {
	if t.at == 0 {
		return 0
	}
	vtable, entry := t.at-int(int32(t.buffer.uint32(t.at))), 4+2*field
	if entry >= t.buffer.uint16(vtable) {
		return 0
	}
	if offset := t.buffer.uint16(vtable + entry); offset != 0 {
		return t.at + offset
	}
	return 0
}

func (t table) uint32(field int) int {
	if at := t.position(field); at != 0 {
		return t.buffer.uint32(at)
	}
	return 0
}

func (t table) uint64(field int) uint64 {
	if at := t.position(field); at != 0 {
		return binary.LittleEndian.Uint64(t.buffer.slice(at, 8))
	}
	return 0
}

func (t table) table(field int) table {
	if at := t.position(field); at != 0 {
		return table{t.buffer, t.buffer.follow(at)}
	}
	return table{}
}

// vector returns the position and the bytes of a vector's elements.
func (t table) vector(field, elementSize int) (int, []byte) {
	at := t.table(field).at
	if at == 0 {
		return 0, nil
	}
	return at + 4, t.buffer.slice(at+4, t.buffer.uint32(at)*elementSize)
}

func (t table) bytes(field int) []byte {
	_, data := t.vector(field, 1)
	return data
}

func (t table) string(field int) string { return string(t.bytes(field)) }

func (t table) tables(field int) iter.Seq[table] {
	return func(yield func(table) bool) {
		at, offsets := t.vector(field, 4)
		for i := 0; i < len(offsets) && yield(table{t.buffer, t.buffer.follow(at + i)}); i += 4 {
		}
	}
}
