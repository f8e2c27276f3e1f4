package overlay

import (
	"image"
	"image/color"
	"math"

	"golang.org/x/image/vector"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/document"
)

var (
	black = document.RGB(0x000000)
	white = document.RGB(0xffffff)
	// colours only repeat what the signs and patterns say.
	colours = map[coherence.State]document.Colour{
		coherence.Coherent: document.RGB(0x2A7346), coherence.SameVisit: document.RGB(0x2A7346), coherence.PossiblyCoherent: document.RGB(0x555555),
		coherence.ProbablyViolative: document.RGB(0xA86A00), coherence.Violative: document.RGB(0xA8261F), coherence.Missing: black,
	}
)

// Sign returns the sign that a report's tables give a state, centred on x, y. It is made of filled polygons only, so
// that a drawing and a screenshot show the same.
func Sign(state coherence.State, x, y, size float64) []document.Shape {
	var shapes []document.Shape
	polygon := func(c document.Colour, at ...float64) {
		p := document.Path{Closed: true, Paint: document.Paint{Fill: c}}
		for ; len(at) > 1; at = at[2:] {
			p.Points = append(p.Points, document.Point{X: x + at[0]*size, Y: y + at[1]*size})
		}
		shapes = append(shapes, p)
	}
	disc := func(c document.Colour, radius, turn float64) {
		var at []float64
		for i := 0.0; i <= 24*turn; i++ {
			sin, cos := math.Sincos(i * math.Pi / 12)
			at = append(at, radius*sin, -radius*cos)
		}
		polygon(c, at...)
	}
	bar := func(c document.Colour, x1, y1, x2, y2 float64) {
		length := math.Hypot(x2-x1, y2-y1)
		dx, dy := (y2-y1)/length*0.07, (x1-x2)/length*0.07
		polygon(c, x1+dx, y1+dy, x2+dx, y2+dy, x2-dx, y2-dy, x1-dx, y1-dy)
	}
	square := func(c document.Colour, r float64) { polygon(c, -r, -r, r, -r, r, r, -r, r) }
	switch c := colours[state]; state {
	case coherence.Coherent:
		disc(c, .5, 1)
		bar(white, -.25, .02, -.03, .24)
		bar(white, -.08, .21, .26, -.17)
	case coherence.SameVisit:
		disc(c, .5, 1)
		disc(white, .38, .5)
	case coherence.PossiblyCoherent:
		polygon(c, 0, -.55, .55, 0, 0, .55, -.55, 0)
		polygon(white, 0, -.37, .37, 0, 0, .37, -.37, 0)
	case coherence.ProbablyViolative:
		polygon(c, 0, -.53, .56, .47, -.56, .47)
		bar(white, 0, -.18, 0, .17)
		bar(white, 0, .25, 0, .38)
	case coherence.Violative:
		square(c, .45)
		bar(white, -.23, -.23, .23, .23)
		bar(white, .23, -.23, -.23, .23)
	case coherence.Missing:
		square(c, .45)
		square(white, .37)
		bar(c, -.38, .38, .38, -.38)
	}
	return shapes
}

func rgba(c document.Colour) color.RGBA { return color.RGBA{c.R, c.G, c.B, 255} }

// signPicture paints a sign on white.
func signPicture(state coherence.State, size int) *image.RGBA {
	picture := image.NewRGBA(image.Rect(0, 0, size, size))
	fill(picture, picture.Rect, white)
	for _, shape := range Sign(state, float64(size)/2, float64(size)/2, 0.8*float64(size)) {
		polygon, _ := shape.(document.Path)
		r := vector.NewRasterizer(size, size)
		r.MoveTo(float32(polygon.Points[0].X), float32(polygon.Points[0].Y))
		for _, p := range polygon.Points[1:] {
			r.LineTo(float32(p.X), float32(p.Y))
		}
		r.ClosePath()
		r.Draw(picture, picture.Rect, image.NewUniform(rgba(polygon.Paint.Fill)), image.Point{})
	}
	return picture
}
