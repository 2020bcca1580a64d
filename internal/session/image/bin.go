package image

import (
	"bytes"

	"github.com/ireego/ireego/internal/target"
)

// Bin is what a region holds from its origin to the image's last byte in it.
func (m *Image) Bin(region target.Region) []byte {
	var data []byte
	for _, s := range m.Segments {
		if region.Contains(s.Address, len(s.Data)) {
			data = append(data, bytes.Repeat([]byte{Erased}, int(s.Address-region.Origin)-len(data))...)
			data = append(data, s.Data...)
		}
	}
	return data
}
