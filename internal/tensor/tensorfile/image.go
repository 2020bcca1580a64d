package tensorfile

import (
	"bytes"
	"image"
	"image/color"
	_ "image/jpeg" // registers the format
	_ "image/png"  // registers the format
	"math"
	"slices"

	"github.com/ireego/ireego/internal/tensor"
)

// PixelRange is the real numbers that a model takes for black and for white.
type PixelRange struct{ Black, White float64 }

var usualRanges = []PixelRange{{0, 1}, {-1, 1}, {0, 255}}

const maxPixels = 1 << 25

// picture is how a tensor holds an image.
type picture struct {
	shape         tensor.Shape
	channels      int
	channelsFirst bool
}

func (r *reader) decodeImage(data []byte) (array, error) {
	damaged := func(err error) error {
		return r.errorf("the image is cut off or damaged (%w)", err).Hintf("save it again")
	}
	config, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return array{}, damaged(err)
	}
	p, fits := pictureOf(r.spec.Shape, config.Height, config.Width)
	if !fits || config.Height*config.Width > maxPixels {
		return array{}, r.errorf("the image is %d pixels high and %d wide, but %s", config.Height, config.Width, r.wanted()).
			Hintf("resize or crop it to the model's size, as was done in training")
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return array{}, damaged(err)
	}
	scale, err := r.pixelRange()
	if err != nil {
		return array{}, err
	}
	t := tensor.New(tensor.Float64, p.shape)
	bounds := decoded.Bounds()
	area := bounds.Dx() * bounds.Dy()
	for pixel := range area {
		for channel, level := range levels(decoded.At(bounds.Min.X+pixel%bounds.Dx(), bounds.Min.Y+pixel/bounds.Dx()), p.channels) {
			i := pixel*p.channels + channel
			if p.channelsFirst {
				i = channel*area + pixel
			}
			t.SetFloat(i, scale.Black+float64(level)*(scale.White-scale.Black)/255)
		}
	}
	return array{Tensor: t, untyped: true}, nil
}

// pictureOf tries the ways that models lay out an image, with a batch of 1 or without.
func pictureOf(want tensor.Shape, height, width int) (picture, bool) {
	for _, channels := range []int{3, 1, 4} {
		for _, p := range []picture{
			{tensor.Shape{height, width, channels}, channels, false},
			{tensor.Shape{channels, height, width}, channels, true},
			{tensor.Shape{height, width}, 1, false},
			{tensor.Shape{height * width * channels}, channels, false},
		} {
			for _, shape := range []tensor.Shape{p.shape, Stacked(p.shape, 1, true)} {
				if want.Admits(shape) {
					p.shape = shape
					return p, true
				}
			}
		}
	}
	return picture{}, false
}

// levels gives a pixel as grey, as red, green and blue, or as those and alpha.
func levels(pixel color.Color, channels int) []uint8 {
	c := color.NRGBAModel.Convert(pixel).(color.NRGBA)
	if channels == 1 {
		return []uint8{color.GrayModel.Convert(color.RGBA{c.R, c.G, c.B, 255}).(color.Gray).Y}
	}
	return []uint8{c.R, c.G, c.B, c.A}[:channels]
}

// pixelRange finds what black and white are to the model, and settles the Meaning of those numbers.
func (r *reader) pixelRange() (PixelRange, error) {
	r.Values = Real
	if r.Pixels != nil {
		return *r.Pixels, nil
	}
	if !r.spec.IsQuantised() && r.spec.Type == tensor.Uint8 {
		return PixelRange{0, 255}, nil
	}
	err := r.errorf("the model does not say what numbers black and white are for %q", r.spec.Name).
		Hintf("add --pixel-range 0,1 or -1,1 or 0,255, as in training")
	if !r.spec.IsQuantised() {
		return PixelRange{}, err
	}
	least, greatest := r.spec.RealRange()
	within := func(share float64) func(PixelRange) bool {
		return func(usual PixelRange) bool {
			return math.Abs(least-usual.Black)+math.Abs(greatest-usual.White) <= share*(usual.White-usual.Black)
		}
	}
	if r.spec.Type.Size() == 1 && slices.ContainsFunc(usualRanges, within(0.01)) {
		// Each level is one step, as firmware feeds such a model; going through real numbers would only add rounding.
		r.Values = Quantised
		low, high := r.spec.Type.Range()
		return PixelRange{float64(low), float64(high)}, nil
	}
	if i := slices.IndexFunc(usualRanges, within(0.1)); i >= 0 {
		return usualRanges[i], nil
	}
	return PixelRange{}, err.Notef("it holds real numbers from %.4g to %.4g", least, greatest)
}
