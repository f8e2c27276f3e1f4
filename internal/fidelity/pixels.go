package fidelity

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"

	"github.com/befund/befund/internal/visit"
)

// tolerance is the difference in a colour channel, of 255, that smoothing of edges can cause.
const tolerance = 16

// samePixels compares two pictures tile by tile. What only one of them covers counts as different.
func samePixels(a, b []visit.Artefact) (float64, error) {
	same, total := 0, 0
	for i := range max(len(a), len(b)) {
		if i < min(len(a), len(b)) && bytes.Equal(a[i].Data, b[i].Data) {
			size, err := png.DecodeConfig(bytes.NewReader(a[i].Data))
			if err != nil {
				return 0, err
			}
			same, total = same+size.Width*size.Height, total+size.Width*size.Height
			continue
		}
		x, err := tile(a, i)
		if err != nil {
			return 0, err
		}
		y, err := tile(b, i)
		if err != nil {
			return 0, err
		}
		all := x.Rect.Union(y.Rect)
		same, total = same+alike(x, y), total+all.Dx()*all.Dy()
	}
	return float64(same) / float64(max(total, 1)), nil
}

func tile(tiles []visit.Artefact, i int) (*image.RGBA, error) {
	if i >= len(tiles) {
		return new(image.RGBA), nil
	}
	decoded, err := png.Decode(bytes.NewReader(tiles[i].Data))
	if err != nil {
		return nil, err
	}
	rgba, ok := decoded.(*image.RGBA)
	if !ok {
		rgba = image.NewRGBA(decoded.Bounds())
		draw.Draw(rgba, rgba.Rect, decoded, image.Point{}, draw.Src)
	}
	return rgba, nil
}

func alike(a, b *image.RGBA) (n int) {
	near := func(x, y uint8) bool { return max(x, y)-min(x, y) <= tolerance }
	both := a.Rect.Intersect(b.Rect)
	for y := range both.Dy() {
		p, q := a.Pix[y*a.Stride:], b.Pix[y*b.Stride:]
		for i := 0; i < 4*both.Dx(); i += 4 {
			if near(p[i], q[i]) && near(p[i+1], q[i+1]) && near(p[i+2], q[i+2]) {
				n++
			}
		}
	}
	return n
}
