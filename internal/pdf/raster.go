package pdf

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"

	"github.com/klauspost/compress/zlib"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// Limits of one image, which is unpacked whole.
const (
	maxPixels = document.MaxPixels
	maxSide   = 65535
)

// tile is one image file of a picture.
type tile struct {
	data []byte
	jpeg bool
	image.Config
	err error // why it cannot be shown
}

func readTile(data []byte) tile {
	t := tile{data: data, jpeg: bytes.HasPrefix(data, []byte("\xFF\xD8"))}
	var err error
	switch {
	case t.jpeg:
		t.Config, err = jpeg.DecodeConfig(bytes.NewReader(data))
	case bytes.HasPrefix(data, []byte("\x89PNG")):
		t.Config, err = png.DecodeConfig(bytes.NewReader(data))
	default:
		return tile{err: words.Error("pdf.image_format")}
	}
	if err != nil || t.Width <= 0 || t.Height <= 0 {
		return tile{err: words.Error("pdf.image_damaged")}
	}
	if max(t.Width, t.Height) > maxSide || int64(t.Width)*int64(t.Height) > maxPixels {
		return tile{err: words.Error("pdf.image_too_large", words.Count("width", t.Width), words.Count("height", t.Height),
			words.Count("pixels", maxPixels), words.Count("side", maxSide))}
	}
	return t
}

func (t tile) decode() (image.Image, error) {
	if t.err != nil {
		return nil, t.err
	}
	decode := png.Decode
	if t.jpeg {
		decode = jpeg.Decode
	}
	img, err := decode(bytes.NewReader(t.data))
	if err != nil {
		return nil, words.Error("pdf.image_damaged")
	}
	return img, nil
}

// asIs returns a JPEG file as an image of the PDF, if PDF/A with an sRGB intent allows its colours.
func (t tile) asIs() (syntax.Stream, bool) {
	if !t.jpeg {
		return syntax.Stream{}, false
	}
	space, ok := map[color.Model]syntax.Name{color.GrayModel: "DeviceGray", color.YCbCrModel: "DeviceRGB"}[t.ColorModel]
	return syntax.Stream{Dict: imageDict(t.Width, t.Height, space, "DCTDecode"), Data: t.data}, ok
}

func imageDict(width, height int, space, filter syntax.Name) syntax.Dict {
	return syntax.Dict{
		"Type": syntax.Name("XObject"), "Subtype": syntax.Name("Image"), "Width": syntax.Int(width),
		"Height": syntax.Int(height), "ColorSpace": space, "BitsPerComponent": syntax.Int(8), "Filter": filter,
	}
}

// strip is rows of RGB pixels that wait for their page.
type strip struct {
	width  int
	pixels []byte
	line   *image.RGBA
}

func (s *strip) rows() int        { return len(s.pixels) / max(3*s.width, 1) }
func (s *strip) row(y int) []byte { return s.pixels[3*s.width*y : 3*s.width*(y+1)] }

// add appends a row of an image of the strip's width, as it looks on white.
func (s *strip) add(img image.Image, y int) {
	if s.line == nil {
		s.line = image.NewRGBA(image.Rect(0, 0, s.width, 1))
	}
	draw.Draw(s.line, s.line.Rect, img, image.Pt(0, y), draw.Src)
	start := len(s.pixels)
	s.pixels = append(s.pixels, make([]byte, 3*s.width)...)
	for in, out := s.line.Pix, s.pixels[start:]; len(in) >= 4 && len(out) >= 3; in, out = in[4:], out[3:] {
		paper := 255 - in[3]
		out[0], out[1], out[2] = in[0]+paper, in[1]+paper, in[2]+paper
	}
}

// calmCut returns where to end a page that has room for so many rows: between lines of text, if such a place is near.
func (s *strip) calmCut(rows int) int {
	const calm = 4 // equal rows; the stems of letters make fewer
	for y, equal := rows-1, 0; y > rows*9/10; y-- {
		if !bytes.Equal(s.row(y), s.row(y-1)) {
			equal = 0
		} else if equal++; equal == calm {
			return y + calm/2
		}
	}
	return rows
}

// take removes the first rows and returns them as an image, compressed without loss.
func (s *strip) take(rows int) syntax.Stream {
	const none, up = 0, 2 // PNG's filters
	var out bytes.Buffer
	z, _ := zlib.NewWriterLevel(&out, 5)
	filtered := make([]byte, 1+3*s.width)
	for y := range rows {
		row := s.row(y)
		filtered[0] = none
		copy(filtered[1:], row)
		if y > 0 && isSmooth(row, s.row(y-1)) {
			filtered[0] = up
			for i, above := range s.row(y - 1) {
				filtered[i+1] -= above
			}
		}
		_, _ = z.Write(filtered) // a buffer does not fail
	}
	_ = z.Close()
	s.pixels = s.pixels[:copy(s.pixels, s.pixels[3*s.width*rows:])]
	dict := imageDict(s.width, rows, "DeviceRGB", "FlateDecode")
	dict["DecodeParms"] = syntax.Dict{"Predictor": syntax.Int(15), "Colors": syntax.Int(3), "Columns": syntax.Int(s.width)}
	return syntax.Stream{Dict: dict, Data: bytes.Clone(out.Bytes())}
}

// isSmooth reports whether a row packs better as its difference from the one above. Photographs do; text on a flat
// ground packs better as it is, since its letters repeat.
func isSmooth(row, above []byte) bool {
	flat, samples := 0, 0
	for i := 3; i < len(row); i += 21 {
		if samples++; row[i] == row[i-3] {
			flat++
		}
	}
	return 2*flat < samples || bytes.Equal(row, above)
}
