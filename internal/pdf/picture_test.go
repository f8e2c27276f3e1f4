package pdf

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/png"
	"math/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	d "github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/pdftest"
)

func imageKinds(t testing.TB) [][]byte {
	r := image.Rect(0, 0, 40, 30)
	return [][]byte{
		asPNG(t, image.NewNRGBA(r)), asPNG(t, image.NewNRGBA64(r)), asPNG(t, image.NewGray16(r)),
		asPNG(t, image.NewPaletted(r, palette.Plan9)), asJPEG(t, image.NewGray(r)), asJPEG(t, screenshot(200, 0, 3000)),
		asPNG(t, image.NewGray(image.Rect(0, 0, 30000, 1))), asPNG(t, image.NewGray(image.Rect(0, 0, 1, 3000))),
	}
}

// extracted returns the pixels of a file's images, as poppler reads them, one below the other.
func extracted(t *testing.T, file []byte) (pixels []byte, images int) {
	t.Helper()
	dir := t.TempDir()
	pdftest.Run(t, "pdfimages", "-png", pdftest.Write(t, "f.pdf", file), filepath.Join(dir, "i"))
	names, _ := filepath.Glob(filepath.Join(dir, "i*"))
	for _, name := range names {
		data, _ := os.ReadFile(name)
		img, err := png.Decode(bytes.NewReader(data))
		if err != nil {
			t.Fatal(err)
		}
		rgba := image.NewRGBA(img.Bounds())
		draw.Draw(rgba, rgba.Rect, img, image.Point{}, draw.Src)
		pixels = append(pixels, rgba.Pix...)
	}
	return pixels, len(names)
}

func TestTallPictureKeepsEveryPixel(t *testing.T) {
	whole := screenshot(700, 0, 3300)
	noise := whole.Pix[whole.PixOffset(0, 900):whole.PixOffset(0, 1100)]
	rand.New(rand.NewSource(1)).Read(noise)
	for i := 3; i < len(noise); i += 4 {
		noise[i] = 255
	}
	var tiles [][]byte
	for _, rows := range [][2]int{{0, 1500}, {1500, 1501}, {1501, 3300}} {
		tiles = append(tiles, asPNG(t, whole.SubImage(image.Rect(0, rows[0], 700, rows[1]))))
	}
	file, _ := render(t, &d.Document{Blocks: []d.Block{d.Picture{Tiles: tiles, Caption: d.Plain("Caption")}}})
	pixels, images := extracted(t, file)
	if pages := pdftest.Pages(t, file); images != 4 || len(pages) != 4 || !strings.Contains(pages[3], "Caption") {
		t.Errorf("%d images on %d pages", images, len(pages))
	}
	if !bytes.Equal(pixels, whole.Pix) {
		t.Error("the pages do not add up to the picture")
	}
	file, _ = render(t, &d.Document{Blocks: []d.Block{d.Picture{Tiles: tiles, Thumbnail: true}}})
	if pixels, images = extracted(t, file); images != 1 || !bytes.HasPrefix(whole.Pix, pixels) {
		t.Error("the thumbnail is not the top of the picture")
	}
}

func TestCaptionStaysWithThePicture(t *testing.T) {
	for height := 840; height < 960; height += 3 {
		tile := asPNG(t, image.NewGray(image.Rect(0, 0, 8, 900+height)))
		if l := lay(t, d.Picture{Tiles: [][]byte{tile}, Caption: d.Plain(prose)}); len(l.images) != len(l.pages) {
			t.Errorf("%d rows give %d parts on %d pages", 900+height, len(l.images), len(l.pages))
		}
	}
}

func TestTransparencyIsShownOnWhite(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
	img.Set(1, 0, color.NRGBA{255, 0, 0, 128})
	file, _ := render(t, &d.Document{Blocks: []d.Block{d.Picture{Tiles: [][]byte{asPNG(t, img)}}}})
	if pixels, _ := extracted(t, file); !bytes.Equal(pixels, []byte{255, 255, 255, 255, 255, 127, 127, 255}) {
		t.Errorf("the pixels are %v", pixels)
	}
}

func TestBadImagesGiveNamedPlaceholders(t *testing.T) {
	good := asPNG(t, screenshot(100, 0, 200))
	huge := bytes.Clone(good)
	binary.BigEndian.PutUint64(huge[16:], 60000<<32|60000)
	binary.BigEndian.PutUint32(huge[29:], crc32.ChecksumIEEE(huge[12:29]))
	for want, tiles := range map[string][][]byte{
		"“x.png” cannot be shown: it is neither": {[]byte("<svg/>")},
		"neither a PNG":                             nil,
		"60,000 × 60,000 pixels":                    {huge},
		"its data is damaged":                       {asJPEG(t, screenshot(100, 0, 200))[:700]},
		"Part 2 of 3 of the picture “x.png” cannot": {good, good[:200], good},
	} {
		file, warnings := render(t, &d.Document{Blocks: []d.Block{d.Picture{Name: "x.png", Tiles: tiles}}})
		if page := pdftest.Pages(t, file)[0]; !strings.Contains(page, want) || len(warnings) != 1 {
			t.Errorf("%v: the page reads %q, want %q", warnings, page, want)
		}
		if _, images := extracted(t, file); images != max(len(tiles)-1, 0) {
			t.Errorf("%q: %d sound tiles are shown", want, images)
		}
	}
}
