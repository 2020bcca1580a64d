package image

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/target"
)

var region = target.Region{Origin: 0x0800F000, Size: 1 << 20}

// randomImage has segments at odd addresses, some across a 64 KiB boundary and some on one UF2 page.
func randomImage(t testing.TB, random *rand.Rand) *Image {
	var pieces []Segment
	for address := region.Origin; len(pieces) < 4; address = pieces[len(pieces)-1].End() {
		piece := Segment{address + random.Uint64N(300), make([]byte, 1+random.IntN(3000))}
		for i := range piece.Data {
			piece.Data[i] = byte(random.Uint32())
		}
		pieces = append(pieces, piece)
	}
	m, err := New(pieces...)
	require.NoError(t, err)
	return m
}

func TestFormatsKeepEveryByte(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		m := randomImage(t, random)
		text, err := m.HEX()
		require.NoError(t, err)
		fromHEX, err := ReadHEX(text)
		require.NoError(t, err)
		require.Equal(t, m.Segments, fromHEX.Segments)

		blocks, err := m.UF2(0xE48BFF56)
		require.NoError(t, err)
		fromUF2, err := ReadUF2(blocks)
		require.NoError(t, err)
		require.EqualValues(t, 0xE48BFF56, fromUF2.UF2Family)
		require.Equal(t, bytes.TrimRight(m.Bin(region), "\xff"), bytes.TrimRight(fromUF2.Bin(region), "\xff"))
	}
}

func TestHEXAsOtherToolsWriteIt(t *testing.T) {
	m, err := ReadHEX([]byte("\uFEFF:020000021000ec\r\n\r\n:02001000abcd76\r\n:0400000500000101F5\r\n:00000001FF"))
	require.NoError(t, err)
	assert.Equal(t, []Segment{{0x10010, []byte{0xAB, 0xCD}}}, m.Segments)
}

func TestDamagedFilesAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		":02001000ABCD77\n":                               "line 1 has a wrong checksum",
		":02001000ABCD76\n":                               "cut off",
		":02001000ABCD76\n:0200":                          "line 2 is not a whole",
		":00000001FF\n":                                   "nothing to load",
		":0400000A9900C0DEBB\n":                           "record type 10",
		":02001000ABCD76\n:02001000ABCD76\n:00000001FF\n": "two contents for address 0x00000010",
	} {
		_, err := ReadHEX([]byte(text))
		assert.ErrorContains(t, err, want)
	}
	m := randomImage(t, rand.New(rand.NewPCG(5, 6)))
	one, _ := m.UF2(1)
	other, _ := m.UF2(2)
	for want, data := range map[string][]byte{
		"multiple of 512": one[:700], "cut off after 2": one[:1024], "several families": append(one[:512:512], other[512:]...),
		"not a UF2 block": []byte(strings.Repeat("x", 512)), "nothing to load": nil,
	} {
		_, err := ReadUF2(data)
		assert.ErrorContains(t, err, want)
	}
}

func FuzzReaders(f *testing.F) {
	m, _ := New(Segment{0x1000, []byte("firmware")})
	text, _ := m.HEX()
	blocks, _ := m.UF2(1)
	f.Add(text)
	f.Add(blocks)
	f.Add([]byte("\x7fELF\x01\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x00\x28\x00\x01\x00\x00\x00" + strings.Repeat("\x00", 40)))
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, read := range []func([]byte) (*Image, error){ReadHEX, ReadUF2, ReadELF} {
			if m, err := read(data); err == nil {
				require.NotEmpty(t, m.Segments)
				for i, s := range m.Segments[1:] {
					require.Greater(t, s.Address, m.Segments[i].End())
				}
			}
		}
	})
}
