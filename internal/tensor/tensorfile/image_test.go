package tensorfile

import (
	"bytes"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/ireego/ireego/internal/tensor"
)

// twoPixels is 1 high and 2 wide: a red that is half transparent, and a blue.
func twoPixels(t testing.TB) []byte {
	picture := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	picture.Set(0, 0, color.NRGBA{255, 0, 0, 128})
	picture.Set(1, 0, color.NRGBA{0, 51, 255, 255})
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, picture))
	return file.Bytes()
}

func TestImages(t *testing.T) {
	path := save(t, "x.png", twoPixels(t))
	int8Input := func(scale float32, zeroPoint int32) tensor.Spec {
		return tensor.Spec{Name: "x", Type: tensor.Int8, Shape: tensor.Shape{1, 1, 2, 3}, Scale: scale, ZeroPoint: zeroPoint}
	}
	const steps = "1x1x2x3 int8: 127 -128 -128 -128 -77 127"
	for _, c := range []struct {
		spec   tensor.Spec
		pixels *PixelRange
		want   string
	}{
		{int8Input(1.0/255, -128), nil, steps},
		{int8Input(2.0/255, -1), nil, steps},
		{int8Input(1, -128), nil, steps},
		{int8Input(1.05/255, -128), nil, "115 -128 -128 -128 -79 115"},
		{int8Input(0.02, -14), nil, "--pixel-range"},
		{int8Input(0.02, -14), &PixelRange{-2, 2}, "86 -114 -114 -114 -74 86"},
		{specOf(tensor.Uint8, 1, 2, 4), nil, "255 0 0 128 0 51 255 255"},
		{specOf(tensor.Uint8, 1, 1, 2, 1), nil, "1x1x2x1 uint8: 76 59"},
		{specOf(tensor.Float32, 1, 3, 1, 2), &PixelRange{0, 1}, "1x3x1x2 float32: 1 0 0 0.2 0 1"},
		{specOf(tensor.Float32, 1, 1, 2, 3), nil, "add --pixel-range 0,1"},
		{specOf(tensor.Uint8, 1, 4, 4, 3), nil, "1 pixels high and 2 wide"},
	} {
		assert.Contains(t, outcome(t, path, c.spec, Options{Pixels: c.pixels}), c.want)
	}
}

func TestJPEG(t *testing.T) {
	var file bytes.Buffer
	grey := &image.Gray{Pix: bytes.Repeat([]byte{200}, 4), Stride: 2, Rect: image.Rect(0, 0, 2, 2)}
	require.NoError(t, jpeg.Encode(&file, grey, &jpeg.Options{Quality: 100}))
	spec := specOf(tensor.Uint8, 1, 2, 2, 1)
	assert.Equal(t, "1x2x2x1 uint8: 200 200 200 200", outcome(t, save(t, "x.JPG", file.Bytes()), spec, Options{}))
	assert.Contains(t, outcome(t, save(t, "x.jpg", file.Bytes()[:file.Len()-8]), spec, Options{}), "cut off or damaged")
}
