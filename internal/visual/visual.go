// Package visual marks regions on a copy of a screenshot, in a way that survives a black-and-white printer.
package visual

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"strconv"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/befund/befund/internal/words"
)

// maxPixels bounds the memory that one tile takes.
const maxPixels = 64_000_000

// Decode reads one PNG tile of a screenshot.
func Decode(tile []byte) (*image.RGBA, error) {
	size, err := png.DecodeConfig(bytes.NewReader(tile))
	if err == nil && int64(size.Width)*int64(size.Height) > maxPixels {
		return nil, words.Error("diff.large_screenshot", words.Count("limit", maxPixels))
	}
	decoded, err := png.Decode(bytes.NewReader(tile))
	if err != nil {
		return nil, words.Error("diff.bad_screenshot", words.Cause(err))
	}
	if picture, ok := decoded.(*image.RGBA); ok {
		return picture, nil
	}
	picture := image.NewRGBA(decoded.Bounds())
	draw.Draw(picture, picture.Rect, decoded, image.Point{}, draw.Src)
	return picture, nil
}

// Line is the kind of a region's outline.
type Line int

// The kinds of line.
const (
	Solid Line = iota
	Dashed
)

// The measures of a mark, in pixels.
const (
	margin, stroke, halo = 6, 3, 2
	dash                 = 12
	labelHeight          = 26
)

// Mark returns the tiles of a screenshot with each region outlined and numbered from 1, and all else paler.
func Mark(tiles [][]byte, regions []image.Rectangle, line Line) ([][]byte, error) {
	face, err := labelFace()
	if err != nil {
		return nil, err
	}
	defer face.Close()
	var marked [][]byte
	top := 0
	for n, tile := range tiles {
		picture, err := Decode(tile)
		if err != nil {
			return nil, err
		}
		picture.Rect = picture.Rect.Add(image.Pt(0, top))
		top = picture.Rect.Max.Y
		page := image.Rect(0, 0, picture.Rect.Max.X, top)
		if n+1 < len(tiles) {
			page.Max.Y = 1 << 30
		}
		boxes := make([]image.Rectangle, len(regions))
		for i, r := range regions {
			boxes[i] = r.Inset(-margin).Intersect(page)
		}
		fadeAround(picture, boxes)
		for _, box := range boxes {
			outline(picture, box, line)
		}
		for i, box := range boxes {
			label(picture, face, box, strconv.Itoa(i+1))
		}
		var out bytes.Buffer
		if err := png.Encode(&out, picture); err != nil {
			return nil, err
		}
		marked = append(marked, out.Bytes())
	}
	return marked, nil
}

func labelFace() (font.Face, error) {
	bold, err := opentype.Parse(gobold.TTF)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(bold, &opentype.FaceOptions{Size: labelHeight - 4, DPI: 72})
}

func fadeAround(picture *image.RGBA, boxes []image.Rectangle) {
	original := &image.RGBA{Pix: bytes.Clone(picture.Pix), Stride: picture.Stride, Rect: picture.Rect}
	for i, v := range picture.Pix {
		picture.Pix[i] = v + (255-v)/2
	}
	for _, box := range boxes {
		draw.Draw(picture, box, original, box.Min, draw.Src)
	}
}

// outline draws black on a white rim, which shows on any background.
func outline(picture *image.RGBA, box image.Rectangle, line Line) {
	edges := []image.Rectangle{
		image.Rect(box.Min.X, box.Min.Y, box.Max.X, box.Min.Y+stroke), image.Rect(box.Min.X, box.Max.Y-stroke, box.Max.X, box.Max.Y),
		image.Rect(box.Min.X, box.Min.Y, box.Min.X+stroke, box.Max.Y), image.Rect(box.Max.X-stroke, box.Min.Y, box.Max.X, box.Max.Y),
	}
	for _, edge := range edges {
		draw.Draw(picture, edge.Inset(-halo), image.White, image.Point{}, draw.Src)
	}
	for _, edge := range edges {
		edge = edge.Intersect(picture.Rect)
		for y := edge.Min.Y; y < edge.Max.Y; y++ {
			for x := edge.Min.X; x < edge.Max.X; x++ {
				if line == Solid || (x-box.Min.X+y-box.Min.Y)/(dash/2)%3 != 2 {
					picture.Set(x, y, image.Black.C)
				}
			}
		}
	}
}

// label sets the number outside the box where there is room, so that it hides nothing that changed.
func label(picture *image.RGBA, face font.Face, box image.Rectangle, text string) {
	size := image.Pt(font.MeasureString(face, text).Ceil()+12, labelHeight)
	at := box.Min
	switch {
	case at.X >= size.X:
		at.X -= size.X
	case box.Max.X+size.X <= picture.Rect.Max.X:
		at.X = box.Max.X
	case at.Y >= size.Y:
		at.Y -= size.Y
	}
	plate := image.Rectangle{at, at.Add(size)}
	draw.Draw(picture, plate.Inset(-1), image.White, image.Point{}, draw.Src)
	draw.Draw(picture, plate, image.Black, image.Point{}, draw.Src)
	(&font.Drawer{Dst: picture, Src: image.White, Face: face, Dot: fixed.P(at.X+6, at.Y+labelHeight-5)}).DrawString(text)
}
