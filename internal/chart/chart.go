// Package chart draws the views. Colour only repeats what a shape, a place or a label says, so that every drawing
// reads in black and white.
package chart

import (
	"math"
	"strings"

	"golang.org/x/text/width"

	"github.com/befund/befund/internal/document"
)

// pageWidth is that of the text on an A4 page.
const pageWidth = 460

var (
	black = document.RGB(0x1a1a1a)
	grey  = document.RGB(0x666666)
	faint = document.RGB(0xc8c8c8)
	paper = document.RGB(0xf2f2f2)
	white = document.RGB(0xffffff)
	blue  = document.RGB(0x1f5fae)
	pale  = document.RGB(0xc5d9f1)
)

type canvas struct{ document.Drawing }

func newCanvas(title string, height float64) *canvas {
	return &canvas{document.Drawing{Width: pageWidth, Height: height, Title: title}}
}

func (c *canvas) add(shapes ...document.Shape) { c.Shapes = append(c.Shapes, shapes...) }

const textSize = 7

func (c *canvas) text(x, y float64, align document.Align, text string) {
	c.add(document.Label{X: x, Y: y, Text: text, Size: textSize, Align: align, Colour: black})
}

func (c *canvas) heading(text string) {
	c.add(document.Label{Y: 9, Text: fit(text, pageWidth, 9), Size: 9, Bold: true, Colour: black})
}

func (c *canvas) rule(x1, y1, x2, y2 float64, colour document.Colour) {
	c.add(document.Line{From: document.Point{X: x1, Y: y1}, To: document.Point{X: x2, Y: y2}, Paint: document.Paint{Stroke: colour}})
}

// advance is roughly how wide a character is, as a share of the text's size.
func advance(r rune) float64 {
	switch kind := width.LookupRune(r).Kind(); {
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth, strings.ContainsRune("mwMW%@", r):
		return 1
	case r >= 'A' && r <= 'Z':
		return 0.7
	}
	return 0.58
}

func measure(text string, size float64) (points float64) {
	for _, r := range text {
		points += advance(r) * size
	}
	return points
}

// fit cuts a text short where it would leave its room.
func fit(text string, room, size float64) string {
	text = document.Spell(text, document.Visible)
	for i, r := range text {
		if room -= advance(r) * size; room < 0 {
			return text[:i] + "…"
		}
	}
	return text
}

// years places a run of years side by side.
type years struct {
	first, last int
	left, width float64
}

// column returns the left edge and the width of a year. A few years do not grow to fill the page.
func (a years) column(year int) (x, width float64) {
	width = min(a.width/float64(a.last-a.first+1), 46)
	return a.left + float64(year-a.first)*width, width
}

// axis draws the base line, and names as many years under it as fit.
func (c *canvas) axis(a years, y float64) {
	end, width := a.column(a.last + 1)
	c.rule(a.left, y, end, y, grey)
	for year := a.first; year <= a.last; year += int(math.Ceil(21 / width)) {
		x, _ := a.column(year)
		c.text(x+width/2, y+9, document.Centre, yearName(year))
	}
}

// SVG puts drawings one under the other in a file of their own. It carries its title and notes, since it may be passed
// on alone.
func SVG(title string, drawings []document.Drawing, notes []string) []byte {
	const margin = 16
	c := newCanvas(title, 0)
	y := margin + 0.0
	for _, line := range wrap(title, 11) {
		y += 14
		c.add(document.Label{X: margin, Y: y - 4, Text: line, Size: 11, Bold: true, Colour: black})
	}
	for _, note := range notes {
		y += 3
		for _, line := range wrap(note, textSize) {
			y += 9
			c.text(margin, y, document.Left, line)
		}
	}
	for _, d := range drawings {
		y += 12
		for _, shape := range d.Shapes {
			c.add(moved(shape, margin, y))
		}
		y += d.Height
	}
	c.Width, c.Height = pageWidth+2*margin, y+margin
	c.Shapes = append([]document.Shape{document.Rect{Width: c.Width, Height: c.Height, Paint: document.Paint{Fill: white}}}, c.Shapes...)
	return c.SVG()
}

func wrap(text string, size float64) []string {
	lines := []string{""}
	for word := range strings.FieldsSeq(text) {
		word = fit(word, pageWidth-size, size)
		if last := &lines[len(lines)-1]; measure(*last+" "+word, size) < pageWidth {
			*last = strings.TrimSpace(*last + " " + word)
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}

func moved(shape document.Shape, dx, dy float64) document.Shape {
	point := func(p document.Point) document.Point { return document.Point{X: p.X + dx, Y: p.Y + dy} }
	switch s := shape.(type) {
	case document.Rect:
		s.X, s.Y = s.X+dx, s.Y+dy
		return s
	case document.Circle:
		s.X, s.Y = s.X+dx, s.Y+dy
		return s
	case document.Sector:
		s.X, s.Y = s.X+dx, s.Y+dy
		return s
	case document.Label:
		s.X, s.Y = s.X+dx, s.Y+dy
		return s
	case document.Line:
		s.From, s.To = point(s.From), point(s.To)
		return s
	case document.Path:
		points := make([]document.Point, len(s.Points))
		for i, p := range s.Points {
			points[i] = point(p)
		}
		s.Points = points
		return s
	}
	return shape
}
