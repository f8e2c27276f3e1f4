// Package overlay marks a page's elements on a copy of its screenshot. A state is told by a sign and a pattern, so that
// the copy reads in black and white.
package overlay

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/visual"
)

// Mark is one place to mark.
type Mark struct {
	Label string
	// State is empty for a passage, which gets a plain frame.
	State coherence.State
	// Box is in CSS pixels.
	Box image.Rectangle
}

// painter marks the tiles of one screenshot, in the pixels of the whole.
type painter struct {
	marks  []Mark
	plates []image.Rectangle
	// unit is the thickness of a thin line, so that marks are equally large in print whatever the screenshot's width.
	unit  int
	face  font.Face
	signs map[coherence.State]*image.RGBA
}

// Copy returns the tiles with the marks on them. Scale is the number of their pixels for each CSS pixel.
func Copy(tiles []visit.Artefact, scale float64, marks []Mark) ([][]byte, error) {
	var p *painter
	var copies [][]byte
	top := 0
	for _, tile := range tiles {
		picture, err := visual.Decode(tile.Data)
		if err != nil {
			return nil, err
		}
		if p == nil {
			if p, err = newPainter(picture.Rect.Dx(), scale, marks); err != nil {
				return nil, err
			}
		}
		picture.Rect = picture.Rect.Add(image.Pt(0, top))
		top = picture.Rect.Max.Y
		p.paint(picture)
		var out bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture); err != nil {
			return nil, err
		}
		copies = append(copies, out.Bytes())
	}
	return copies, nil
}

// plateHeight is in units.
const plateHeight = 28

func newPainter(width int, scale float64, marks []Mark) (*painter, error) {
	p := &painter{unit: max(1, int(math.Round(float64(width)/1280))), signs: map[coherence.State]*image.RGBA{}}
	bold, err := opentype.Parse(gobold.TTF)
	if err != nil {
		return nil, err
	}
	if p.face, err = opentype.NewFace(bold, &opentype.FaceOptions{Size: float64(21 * p.unit), DPI: 72}); err != nil {
		return nil, err
	}
	for _, state := range coherence.States() {
		p.signs[state] = signPicture(state, (plateHeight-4)*p.unit)
	}
	pixel := func(x int) int { return int(math.Round(float64(x) * scale)) }
	for _, m := range marks {
		if m.Box = image.Rect(pixel(m.Box.Min.X), pixel(m.Box.Min.Y), pixel(m.Box.Max.X), pixel(m.Box.Max.Y)); m.State == "" {
			m.Box = m.Box.Inset(-6 * p.unit)
		}
		if m.Box = m.Box.Intersect(image.Rect(0, 0, width, math.MaxInt32)); !m.Box.Empty() {
			p.marks, p.plates = append(p.marks, m), append(p.plates, p.placePlate(m, width))
		}
	}
	return p, nil
}

// placePlate puts a label in a corner of its box where it hides neither another label nor, if the box is small, its content.
func (p *painter) placePlate(m Mark, width int) image.Rectangle {
	size := image.Pt(font.MeasureString(p.face, m.Label).Ceil()+12*p.unit, plateHeight*p.unit)
	if m.State != "" {
		size.X += size.Y - 6*p.unit
	}
	b := m.Box
	inside := []image.Point{{b.Max.X - size.X, b.Min.Y}, b.Min, b.Max.Sub(size), {b.Min.X, b.Max.Y - size.Y}}
	outside := []image.Point{{b.Max.X, b.Min.Y}, {b.Min.X, b.Min.Y - size.Y}, {b.Min.X, b.Max.Y}, {b.Min.X - size.X, b.Min.Y}}
	corners := slices.Concat(inside, outside)
	if m.State == "" || b.Dx() < 2*size.X || b.Dy() < 2*size.Y {
		corners = slices.Concat(outside, inside)
	}
	for _, at := range corners {
		plate := image.Rectangle{at, at.Add(size)}
		if at.X >= 0 && at.Y >= 0 && plate.Max.X <= width && !slices.ContainsFunc(p.plates, plate.Overlaps) {
			return plate
		}
	}
	at := image.Pt(max(0, min(b.Min.X, width-size.X)), b.Min.Y)
	return image.Rectangle{at, at.Add(size)}
}

// maxPatterned bounds the patterned area of a tile, in tiles: a page may stack thousands of large boxes.
const maxPatterned = 8

func (p *painter) paint(picture *image.RGBA) {
	budget := maxPatterned * picture.Rect.Dx() * picture.Rect.Dy()
	for _, m := range p.marks {
		area := m.Box.Intersect(picture.Rect)
		if pattern := patterns[m.State]; pattern != nil && budget > 0 {
			budget -= area.Dx() * area.Dy()
			p.shade(picture, area, pattern, colours[m.State])
		}
	}
	for _, m := range p.marks {
		p.outline(picture, m)
	}
	for i, m := range p.marks {
		if plate := p.plates[i]; plate.Overlaps(picture.Rect) {
			p.label(picture, plate, m)
		}
	}
}

// patterns say which points of a grid of units are inked. They are sparse, so that the content can still be read.
var patterns = map[coherence.State]func(x, y int) bool{
	coherence.PossiblyCoherent:  func(x, y int) bool { return x%32 < 3 && y%32 < 3 },
	coherence.ProbablyViolative: func(x, y int) bool { return x%18 < 3 && y%18 < 3 },
	coherence.Violative:         func(x, y int) bool { return (x+y)%40 < 2 || (x+39*y)%40 < 2 },
	coherence.Missing:           func(x, y int) bool { return (x+y)%22 < 2 },
}

// shade gives each inked point a white neighbour, so that the pattern shows on dark ground too.
func (p *painter) shade(picture *image.RGBA, area image.Rectangle, inked func(x, y int) bool, c document.Colour) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if inked(x/p.unit, y/p.unit) {
				picture.SetRGBA(x, y, rgba(c))
			} else if inked(x/p.unit+1, y/p.unit) {
				picture.SetRGBA(x, y, rgba(white))
			}
		}
	}
}

func (p *painter) outline(picture *image.RGBA, m Mark) {
	thickness, c := 5*p.unit, colours[m.State]
	switch m.State {
	case "":
		thickness, c = 3*p.unit, black
	case coherence.Coherent, coherence.SameVisit:
		thickness = 2 * p.unit
	}
	frame(picture, m.Box.Inset(-p.unit), thickness+2*p.unit, white)
	frame(picture, m.Box, thickness, c)
}

func (p *painter) label(picture *image.RGBA, plate image.Rectangle, m Mark) {
	ground, text, x := white, image.Black, plate.Min.X+6*p.unit
	if m.State == "" {
		ground, text = black, image.White
	}
	fill(picture, plate, ground)
	frame(picture, plate, 2*p.unit, black)
	if sign := p.signs[m.State]; sign != nil {
		draw.Draw(picture, sign.Rect.Add(plate.Min.Add(image.Pt(2*p.unit, 2*p.unit))), sign, image.Point{}, draw.Src)
		x += sign.Rect.Dx() - 3*p.unit
	}
	(&font.Drawer{Dst: picture, Src: text, Face: p.face, Dot: fixed.P(x, plate.Max.Y-6*p.unit)}).DrawString(m.Label)
}

func fill(picture *image.RGBA, r image.Rectangle, c document.Colour) {
	draw.Draw(picture, r, image.NewUniform(rgba(c)), image.Point{}, draw.Src)
}

// frame draws along the inside of r.
func frame(picture *image.RGBA, r image.Rectangle, thickness int, c document.Colour) {
	for _, shift := range []image.Point{{r.Dx() - thickness, 0}, {thickness - r.Dx(), 0}, {0, r.Dy() - thickness}, {0, thickness - r.Dy()}} {
		fill(picture, r.Intersect(r.Add(shift)), c)
	}
}
