package visual

import (
	"bytes"
	"image"
	"image/png"
	"testing"
)

func TestMarkSpansTilesAndSparesTheRegion(t *testing.T) {
	var black bytes.Buffer
	if err := png.Encode(&black, image.NewGray(image.Rect(0, 0, 200, 100))); err != nil {
		t.Fatal(err)
	}
	tiles, err := Mark([][]byte{black.Bytes(), black.Bytes()}, []image.Rectangle{image.Rect(60, 80, 160, 140)}, Solid)
	if err != nil {
		t.Fatal(err)
	}
	lower, err := Decode(tiles[1])
	if err != nil {
		t.Fatal(err)
	}
	// Inside the region, on the outline, on its rim, and outside.
	for y, want := range map[int]uint8{20: 0, 44: 0, 46: 255, 90: 127} {
		if got := lower.RGBAAt(100, y).R; got != want {
			t.Errorf("row %d is %d, want %d", y, got, want)
		}
	}
}
