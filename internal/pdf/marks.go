package pdf

import "github.com/befund/befund/internal/document"

const markSize = 8

// markShapes returns a mark whose top left corner is at x, y.
func markShapes(m document.Mark, x, y float64) []document.Shape {
	const r = markSize / 2.0
	path := func(paint document.Paint, closed bool, at ...float64) document.Shape {
		p := document.Path{Closed: closed, Paint: paint}
		for ; len(at) > 1; at = at[2:] {
			p.Points = append(p.Points, document.Point{X: x + at[0]*markSize, Y: y + at[1]*markSize})
		}
		return p
	}
	fill := func(c document.Colour) document.Paint { return document.Paint{Fill: c} }
	pen := func(c document.Colour, width float64) document.Paint { return document.Paint{Stroke: c, Width: width} }
	square := []float64{.05, .05, .95, .05, .95, .95, .05, .95}
	switch m {
	case document.MarkGood:
		return []document.Shape{
			document.Circle{X: x + r, Y: y + r, Radius: r, Paint: fill(green)},
			path(pen(white, 1.1), false, .25, .52, .43, .7, .76, .33),
		}
	case document.MarkLikely:
		return []document.Shape{
			document.Circle{X: x + r, Y: y + r, Radius: r - 0.45, Paint: pen(green, 0.9)},
			document.Sector{X: x + r, Y: y + r, Outer: r - 0.45, From: 180, To: 360, Paint: fill(green)},
		}
	case document.MarkUnknown:
		return []document.Shape{path(pen(mutedInk, 0.9), true, .5, .04, .96, .5, .5, .96, .04, .5)}
	case document.MarkDoubt:
		return []document.Shape{
			path(fill(amber), true, .5, -.03, 1.06, .97, -.06, .97),
			path(pen(white, 1), false, .5, .32, .5, .67), path(pen(white, 1), false, .5, .75, .5, .88),
		}
	case document.MarkBad:
		return []document.Shape{
			path(fill(red), true, square...),
			path(pen(white, 1.1), false, .28, .28, .72, .72), path(pen(white, 1.1), false, .72, .28, .28, .72),
		}
	case document.MarkMissing:
		return []document.Shape{
			path(document.Paint{Stroke: ink, Dashed: true}, true, square...), path(pen(ink, 0.7), false, .05, .95, .95, .05),
		}
	}
	return nil
}
