package gopkg

import (
	"bytes"
	"encoding/binary"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// A .vmfb is a FlatBuffer, and then the segments that it refers to by their distance from its end. So modules can share
// segments if their FlatBuffers come first and have their distances changed:
//
//	| head of v4 | head of v3 | code of v4 | weights | weights | code of v3 |
//	^ v4's .vmfb ------------------------------------------------------------>
//	             ^ v3's .vmfb ----------------------------------------------->
//
// The runtime reads each as any other module. A FlatBuffer leaves out a field that is 0, as the first distance is, so the
// tables of segments cannot be changed where they lie: new ones go at its end.

// Where a vtable has the fields of IREE's BytecodeModuleDef and RodataSegmentDef.
const (
	rodataSlot   = 4 + 2*9
	embeddedSlot = 4 + 2*2
	offsetSlot   = 4 + 2*3
	lengthSlot   = 4 + 2*4
)

// join stores modules that the runtime's reader has accepted, and says where each starts in the image.
func (s store) join(modules [][]byte) (m image, starts []int) {
	type link struct{ field, from int } // where a distance is written, and where it counts from
	var heads []byte
	var links []link
	var blocks [][]byte
	for _, vmfb := range modules {
		head, fields, segments := behead(vmfb)
		for _, field := range fields {
			links = append(links, link{len(heads) + field, len(heads) + len(head)})
		}
		starts, heads, blocks = append(starts, len(heads)), append(heads, head...), append(blocks, segments...)
	}
	m, offsets := s.arrange(blocks)
	for i, l := range links {
		binary.LittleEndian.PutUint64(heads[l.field:], uint64(len(heads)+offsets[i]-l.from))
	}
	return slices.Insert(m, 0, s.add(heads)), starts
}

// behead gives a module up to the end of its FlatBuffer, its segments, and the place in the former for the distance of each.
func behead(vmfb []byte) (head []byte, fields []int, segments [][]byte) {
	le, prefix := binary.LittleEndian, 0
	if bytes.HasPrefix(vmfb, []byte("PK\x03\x04")) { // the FlatBuffer is then the first member of a zip file
		prefix = 30 + int(le.Uint16(vmfb[26:])) + int(le.Uint16(vmfb[28:]))
	}
	start := flatbuffers.UOffsetT(prefix + 4)
	head = pad(slices.Clone(vmfb[:int(start)+int(le.Uint32(vmfb[prefix:]))]), alignment)
	rest := vmfb[min(len(head), len(vmfb)):]

	// A new table is the way back to this vtable, four spare bytes, the distance and the length.
	vtable := len(head)
	for _, entry := range []uint16{lengthSlot + 2, 24, 0, 0, 0, 8, 16, 0} {
		head = le.AppendUint16(head, entry)
	}
	root := flatbuffers.Table{Bytes: vmfb, Pos: start + flatbuffers.GetUOffsetT(vmfb[start:])}
	list := flatbuffers.UOffsetT(root.Offset(rodataSlot))
	for i := 0; list != 0 && i < root.VectorLen(list); i++ {
		entry := root.Vector(list) + flatbuffers.UOffsetT(4*i)
		old := flatbuffers.Table{Bytes: vmfb, Pos: root.Indirect(entry)}
		if old.Offset(embeddedSlot) != 0 {
			continue
		}
		segment := rest[old.GetUint64Slot(offsetSlot, 0):][:old.GetUint64Slot(lengthSlot, 0)]
		le.PutUint32(head[entry:], uint32(len(head)-int(entry)))
		fields, segments = append(fields, len(head)+8), append(segments, segment)
		for _, word := range []int{len(head) - vtable, 0, len(segment)} {
			head = le.AppendUint64(head, uint64(word))
		}
	}
	head = pad(head, alignment)
	le.PutUint32(head[prefix:], uint32(len(head))-uint32(start))
	return head, fields, segments
}
