package diff

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math/rand"
	"slices"
	"testing"
)

// shot draws two columns of made-up lines of print, in tiles of 100 rows. Equal numbers give equal lines.
func shot(left, right []int64) (tiles [][]byte) {
	picture := image.NewGray(image.Rect(0, 0, 320, 40*max(len(left), len(right))+20))
	draw.Draw(picture, picture.Rect, image.White, image.Point{}, draw.Src)
	for column, lines := range [][]int64{left, right} {
		for n, seed := range lines {
			random := rand.New(rand.NewSource(seed))
			for y := range 12 {
				random.Read(picture.Pix[picture.PixOffset(192*column, 20+40*n+y):][:128])
			}
		}
	}
	for top := 0; top < picture.Rect.Dy(); top += 100 {
		var out bytes.Buffer
		_ = png.Encode(&out, picture.SubImage(image.Rect(0, top, 320, top+100)))
		tiles = append(tiles, out.Bytes())
	}
	return tiles
}

func TestScreenshots(t *testing.T) {
	side := []int64{7, 8, 9}
	line := func(n int) []image.Rectangle { return []image.Rectangle{image.Rect(0, 20+40*n, 128, 32+40*n)} }
	for name, c := range map[string]struct {
		after    []int64
		from, to []image.Rectangle
	}{
		"same":              {after: []int64{1, 2, 3, 4}},
		"one column shifts": {after: []int64{1, 5, 2, 3, 4}, to: line(1)},
		"line removed":      {after: []int64{2, 3, 4}, from: line(0)},
		"line changed":      {after: []int64{1, 2, 6, 4}, from: line(2), to: line(2)},
	} {
		v, err := compareScreenshots(t.Context(), shot([]int64{1, 2, 3, 4}, side), shot(c.after, side))
		if err != nil || !slices.Equal(v.From, c.from) || !slices.Equal(v.To, c.to) {
			t.Errorf("%s: got %v, %v", name, v, err)
		}
	}
}
