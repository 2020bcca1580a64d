package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
)

const (
	uf2BlockSize = 512
	uf2PageSize  = 256

	uf2NotForFlash = 0x0001
	uf2HasFamily   = 0x2000

	uf2EndMagic = 0x0AB16F30
	// picotool starts an RP2350 file with a block of this family, to work round an erratum. It is not firmware.
	uf2AbsoluteFamily = 0xE48BFF57
)

var uf2Magic = [2]uint32{0x0A324655, 0x9E5D5157}

type uf2Block struct {
	Magic                                       [2]uint32
	Flags, Address, Size, Number, Total, Family uint32
	Data                                        [476]byte
	EndMagic                                    uint32
}

// UF2 writes the image in whole, aligned pages, as bootloaders want it.
func (m *Image) UF2(family uint32) ([]byte, error) {
	var blocks []uf2Block
	for _, s := range m.Segments {
		if s.End() > 1<<32 {
			return nil, errors.New("UF2 has 32-bit addresses")
		}
		for address, data := s.Address, s.Data; len(data) > 0; {
			page := uint32(address &^ (uf2PageSize - 1))
			if len(blocks) == 0 || blocks[len(blocks)-1].Address != page {
				block := uf2Block{Magic: uf2Magic, Flags: uf2HasFamily, Address: page, Size: uf2PageSize, Family: family, EndMagic: uf2EndMagic}
				copy(block.Data[:], bytes.Repeat([]byte{Erased}, uf2PageSize))
				blocks = append(blocks, block)
			}
			size := copy(blocks[len(blocks)-1].Data[address%uf2PageSize:uf2PageSize], data)
			address, data = address+uint64(size), data[size:]
		}
	}
	for i := range blocks {
		blocks[i].Number, blocks[i].Total = uint32(i), uint32(len(blocks))
	}
	return binary.Append(nil, binary.LittleEndian, blocks)
}

// ReadUF2 reads a UF2 file for one family of chips.
func ReadUF2(data []byte) (*Image, error) {
	if len(data)%uf2BlockSize != 0 {
		return nil, fmt.Errorf("its size is not a multiple of %d bytes", uf2BlockSize)
	}
	m := &Image{}
	var pieces []Segment
	var seen, total uint32
	for raw := range slices.Chunk(data, uf2BlockSize) {
		var block uf2Block
		_, _ = binary.Decode(raw, binary.LittleEndian, &block) // it is as long as a block
		if block.Magic != uf2Magic || block.EndMagic != uf2EndMagic || int(block.Size) > len(block.Data) {
			return nil, fmt.Errorf("block %d is not a UF2 block", seen)
		}
		if block.Flags&uf2HasFamily == 0 {
			block.Family = 0
		} else if block.Family == uf2AbsoluteFamily && seen == 0 && len(data) > uf2BlockSize {
			continue
		}
		if seen > 0 && block.Family != m.UF2Family {
			return nil, errors.New("it holds images for several families of chips")
		}
		seen, total, m.UF2Family = seen+1, block.Total, block.Family
		if block.Flags&uf2NotForFlash == 0 {
			pieces = append(pieces, Segment{uint64(block.Address), block.Data[:block.Size]})
		}
	}
	if seen < total {
		return nil, fmt.Errorf("it is cut off after %d of %d blocks", seen, total)
	}
	var err error
	m.Segments, err = joined(pieces)
	return m, err
}
