package image

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
)

// The record types of Intel HEX.
const (
	hexData           = 0
	hexEnd            = 1
	hexSegmentAddress = 2
	hexSegmentStart   = 3
	hexLinearAddress  = 4
	hexLinearStart    = 5
)

// HEX writes the image as Intel HEX.
func (m *Image) HEX() ([]byte, error) {
	const lineBytes = 16
	var text []byte
	upper := ^uint64(0)
	for _, s := range m.Segments {
		if s.End() > 1<<32 {
			return nil, errors.New("HEX has 32-bit addresses")
		}
		for address, data := s.Address, s.Data; len(data) > 0; {
			if address>>16 != upper {
				upper = address >> 16
				text = appendRecord(text, hexLinearAddress, 0, binary.BigEndian.AppendUint16(nil, uint16(upper)))
			}
			size := min(len(data), lineBytes-int(address%lineBytes))
			text = appendRecord(text, hexData, uint16(address), data[:size])
			address, data = address+uint64(size), data[size:]
		}
	}
	return appendRecord(text, hexEnd, 0, nil), nil
}

func appendRecord(text []byte, kind byte, offset uint16, data []byte) []byte {
	record := append([]byte{byte(len(data)), byte(offset >> 8), byte(offset), kind}, data...)
	return fmt.Appendf(text, ":%X%02X\n", record, -sum(record))
}

func sum(data []byte) (total byte) {
	for _, b := range data {
		total += b
	}
	return total
}

// ReadHEX reads Intel HEX.
func ReadHEX(text []byte) (*Image, error) {
	var pieces []Segment
	var base uint64
	number := 0
	for line := range bytes.Lines(bytes.TrimPrefix(text, []byte("\uFEFF"))) {
		number++
		if line = bytes.TrimSpace(line); len(line) == 0 {
			continue
		}
		record, err := hex.DecodeString(string(line[1:]))
		if line[0] != ':' || err != nil || len(record) < 5 || len(record) != 5+int(record[0]) {
			return nil, fmt.Errorf("line %d is not a whole HEX record", number)
		} else if sum(record) != 0 {
			return nil, fmt.Errorf("line %d has a wrong checksum", number)
		}
		switch kind, data := record[3], record[4:len(record)-1]; {
		case kind == hexData:
			pieces = append(pieces, Segment{base + uint64(binary.BigEndian.Uint16(record[1:])), data})
		case kind == hexEnd:
			return New(pieces...)
		case kind == hexSegmentAddress && len(data) == 2:
			base = uint64(binary.BigEndian.Uint16(data)) << 4
		case kind == hexLinearAddress && len(data) == 2:
			base = uint64(binary.BigEndian.Uint16(data)) << 16
		case kind != hexSegmentStart && kind != hexLinearStart:
			return nil, fmt.Errorf("line %d has record type %d, which is not plain Intel HEX", number, kind)
		}
	}
	return nil, errors.New("it is cut off: there is no end record")
}
