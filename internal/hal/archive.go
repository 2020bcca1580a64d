package hal

import (
	"bytes"
	"encoding/binary"

	"github.com/ireego/ireego/internal/diag"
	"github.com/ireego/ireego/internal/vm"
)

// The layouts of IREE's parameter_archive.h. A header's ranges start from the header; an entry's, from their segment.
type (
	archiveRange  struct{ Offset, Length int64 }
	archiveHeader struct {
		Magic                      [4]byte
		Major, Minor               uint16
		Size, Next, Flags, Count   int64
		Entries, Metadata, Storage archiveRange
	}
	archiveEntry struct {
		Size           int64
		Type           uint32
		Flags          uint64
		Name, Metadata archiveRange
		Alignment      uint64
	}
	archiveSplat struct {
		Length        int64
		Pattern       [16]byte
		PatternLength uint8
	}
)

const (
	entrySkip = iota
	entrySplat
	entryData

	entryAlignment = 16
)

// AddArchive adds the parameters of an .irpa file to a scope. They stay in data.
func (p Parameters) AddArchive(scope string, data []byte) (err error) {
	defer vm.Catch(&err)
	if !bytes.HasPrefix(data, []byte("IRPA")) {
		return diag.Errorf(diag.Input, "this is not a parameter archive (.irpa)").Hintf("make one with iree-convert-parameters")
	}
	if p[scope] == nil {
		p[scope] = map[string]Parameter{}
	}
	for {
		var header archiveHeader
		decode(data, &header)
		if header.Major != 0 {
			return diag.Errorf(diag.Input, "the parameter archive has version %d.%d, and this runtime reads 0.0", header.Major, header.Minor)
		}
		header.readEntries(data, p[scope])
		if header.Next == 0 {
			return nil
		}
		data = archiveRange{header.Next, int64(len(data)) - header.Next}.in(data)
	}
}

func (h *archiveHeader) readEntries(data []byte, parameters map[string]Parameter) {
	entries := h.Entries.in(data)
	for range h.Count {
		var entry archiveEntry
		headerSize := int64(decode(entries, &entry))
		body := archiveRange{headerSize, entry.Size - headerSize}.in(entries)
		entries = entries[min(int64(len(entries)), (entry.Size+entryAlignment-1)&-entryAlignment):]
		name := string(entry.Name.in(h.Metadata.in(data)))
		switch entry.Type {
		case entrySkip:
		case entrySplat:
			var splat archiveSplat
			decode(body, &splat)
			if splat.PatternLength == 0 || splat.Length < 0 || splat.Length > int64(MaxAllocation) {
				damagedArchive()
			}
			parameters[name] = Parameter{int(splat.Length), archiveRange{0, int64(splat.PatternLength)}.in(splat.Pattern[:])}
		case entryData:
			var storage archiveRange
			decode(body, &storage)
			parameters[name] = Parameter{int(storage.Length), storage.in(h.Storage.in(data))}
		default:
			vm.Failf("the parameter %q lies outside its archive, which is not supported", name)
		}
	}
}

func (r archiveRange) in(data []byte) []byte {
	if r.Offset < 0 || r.Length < 0 || r.Length > int64(len(data))-r.Offset {
		damagedArchive()
	}
	return data[r.Offset:][:r.Length]
}

func decode(data []byte, into any) int {
	size, err := binary.Decode(data, binary.LittleEndian, into)
	if err != nil {
		damagedArchive()
	}
	return size
}

func damagedArchive() {
	vm.Fail(diag.Errorf(diag.Input, "the parameter archive is damaged or cut off").Hintf("copy or export it again"))
}
