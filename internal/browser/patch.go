package browser

import (
	"bytes"
	"context"
	"image"
	"image/draw"
	"image/png"
	"math"

	"github.com/chromedp/cdproto/page"
)

// Patch is a picture of one part of the page.
type Patch struct {
	// at is in device pixels.
	at    image.Point
	image image.Image
}

// Part takes a picture of a rectangle of the page, given in CSS pixels.
func (t *Tab) Part(ctx context.Context, r image.Rectangle) (Patch, error) {
	shot, err := call(ctx, t.window().session, page.CaptureScreenshot, page.CaptureScreenshotParams{
		Format: "png", OptimizeForSpeed: new(true),
		Clip: &page.Viewport{X: float64(r.Min.X), Y: float64(r.Min.Y), Width: float64(r.Dx()), Height: float64(r.Dy()), Scale: 1},
	})
	if err != nil {
		return Patch{}, err
	}
	decoded, err := png.Decode(bytes.NewReader(shot.Data))
	return Patch{image.Pt(t.devicePixels(r.Min.X), t.devicePixels(r.Min.Y)), decoded}, err
}

func (t *Tab) devicePixels(css int) int {
	return int(math.Round(float64(css) * t.opts.Visitor.Viewport.Scale))
}

// Paste puts patches in their places in a picture.
func (t *Tab) Paste(p Picture, patches []Patch) error {
	for i, tile := range p.Tiles {
		size, err := png.DecodeConfig(bytes.NewReader(tile.PNG))
		if err != nil {
			return err
		}
		area := image.Rect(0, 0, size.Width, size.Height).Add(image.Pt(0, t.devicePixels(tile.Top)))
		var canvas *image.RGBA
		for _, patch := range patches {
			place := patch.image.Bounds().Add(patch.at)
			if !place.Overlaps(area) {
				continue
			}
			if canvas == nil {
				decoded, err := png.Decode(bytes.NewReader(tile.PNG))
				if err != nil {
					return err
				}
				canvas = image.NewRGBA(area)
				draw.Draw(canvas, area, decoded, image.Point{}, draw.Src)
			}
			draw.Draw(canvas, place, patch.image, image.Point{}, draw.Src)
		}
		if canvas != nil {
			var out bytes.Buffer
			if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas); err != nil {
				return err
			}
			p.Tiles[i].PNG = out.Bytes()
		}
	}
	return nil
}
