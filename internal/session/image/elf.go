package image

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"

	"github.com/ireego/ireego/internal/target"
)

// ReadELF reads a linked program for Arm or RISC-V.
func ReadELF(data []byte) (*Image, error) {
	file, err := elf.NewFile(bytes.NewReader(data))
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it is cut off")
	} else if err != nil {
		return nil, err
	}
	m := &Image{Bits: 32, Entry: file.Entry, Symbols: map[string]Symbol{}}
	if file.Class == elf.ELFCLASS64 {
		m.Bits = 64
	}
	var thumbBit uint64
	switch file.Machine {
	case elf.EM_ARM:
		m.Arch, thumbBit = target.Arm, 1
	case elf.EM_RISCV:
		m.Arch = target.RISCV
	default:
		return nil, fmt.Errorf("it is for %v, not for a microcontroller", file.Machine)
	}
	if file.Type != elf.ET_EXEC {
		return nil, errors.New("it is not a linked program")
	}
	m.Entry &^= thumbBit
	if m.Segments, err = loadedSections(file, data); err != nil {
		return nil, err
	}
	symbols, _ := file.Symbols() // a stripped program has none
	for _, s := range symbols {
		symbol := Symbol{Address: s.Value, Size: int(s.Size), Function: elf.ST_TYPE(s.Info) == elf.STT_FUNC}
		if symbol.Function {
			symbol.Address &^= thumbBit
		}
		if s.Name != "" && s.Section != elf.SHN_UNDEF && elf.ST_TYPE(s.Info) != elf.STT_FILE {
			m.Symbols[s.Name] = symbol
		}
	}
	return m, nil
}

// loadedSections goes by sections, as objcopy does. A linker may start a segment early to take in the file's own
// headers, and those would land on a bootloader.
func loadedSections(file *elf.File, data []byte) ([]Segment, error) {
	var pieces []Segment
	for _, s := range file.Sections {
		if s.Flags&elf.SHF_ALLOC == 0 || s.Type == elf.SHT_NOBITS || s.FileSize == 0 {
			continue
		}
		if s.Offset > uint64(len(data)) || s.FileSize > uint64(len(data))-s.Offset {
			return nil, fmt.Errorf("it is cut off within section %s", s.Name)
		}
		for _, p := range file.Progs {
			if p.Type == elf.PT_LOAD && s.Offset >= p.Off && s.Offset-p.Off < p.Filesz {
				pieces = append(pieces, Segment{p.Paddr + s.Offset - p.Off, data[s.Offset:][:s.FileSize]})
				break
			}
		}
	}
	return joined(pieces)
}
