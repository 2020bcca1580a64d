// Package image holds what a device's memory should contain, and reads and writes the files that say so.
package image

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ireego/ireego/internal/target"
)

// Erased is what flash holds where nothing was written.
const Erased = 0xFF

// Segment is bytes at an address.
type Segment struct {
	Address uint64
	Data    []byte
}

// End is the first address past the segment.
func (s Segment) End() uint64 { return s.Address + uint64(len(s.Data)) }

// Symbol is a named function or object. A Thumb function's Address has its lowest bit clear.
type Symbol struct {
	Address  uint64
	Size     int
	Function bool
}

// Image is a firmware. Fields other than Segments are set only if its file has them.
type Image struct {
	Segments []Segment // at rising addresses, with gaps between them

	Arch    target.Arch
	Bits    int
	Entry   uint64
	Symbols map[string]Symbol

	UF2Family uint32
}

// New makes an image of pieces, which must not overlap.
func New(pieces ...Segment) (*Image, error) {
	segments, err := joined(pieces)
	return &Image{Segments: segments}, err
}

// Size is the bytes in all segments.
func (m *Image) Size() (size int) {
	for _, s := range m.Segments {
		size += len(s.Data)
	}
	return size
}

// Within reports whether every segment lies in the region.
func (m *Image) Within(region target.Region) bool {
	return !slices.ContainsFunc(m.Segments, func(s Segment) bool { return !region.Contains(s.Address, len(s.Data)) })
}

// Function names the function that holds an address, or is "".
func (m *Image) Function(address uint64) string {
	found := ""
	for name, s := range m.Symbols {
		if s.Function && address >= s.Address && address-s.Address < uint64(s.Size) && (found == "" || name < found) {
			found = name
		}
	}
	return found
}

// joined sorts pieces into segments. It fills the small gaps that alignment leaves, since flash is written in units
// of up to 32 bytes, each only once.
func joined(pieces []Segment) ([]Segment, error) {
	const maxGap = 32
	slices.SortStableFunc(pieces, func(a, b Segment) int { return cmp.Compare(a.Address, b.Address) })
	var segments []Segment
	for _, piece := range pieces {
		last := len(segments) - 1
		switch {
		case len(piece.Data) == 0:
		case piece.End() < piece.Address:
			return nil, fmt.Errorf("its data at %#x ends beyond the address space", piece.Address)
		case last >= 0 && piece.Address < segments[last].End():
			return nil, fmt.Errorf("it has two contents for address 0x%08x", piece.Address)
		case last >= 0 && piece.Address-segments[last].End() <= maxGap:
			gap := bytes.Repeat([]byte{Erased}, int(piece.Address-segments[last].End()))
			segments[last].Data = append(append(segments[last].Data, gap...), piece.Data...)
		default:
			segments = append(segments, Segment{piece.Address, slices.Clone(piece.Data)})
		}
	}
	if segments == nil {
		return nil, errors.New("it holds nothing to load")
	}
	return segments, nil
}
