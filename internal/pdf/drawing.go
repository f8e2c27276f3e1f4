package pdf

import (
	"math"
	"strings"

	"github.com/befund/befund/internal/document"
)

func (l *layout) drawing(d document.Drawing) {
	caption := l.caption(d.Caption)
	width, height := max(document.Bounded(d.Width), 1), max(document.Bounded(d.Height), 1)
	below := min(caption.height(), l.pageHeight()/4)
	scale := min(1, l.width/width)
	scale *= l.reserve(height*scale, below)
	x, y := l.left+(l.width-width*scale)/2, l.y
	p := l.page()
	p.add(func(pt *painter) { pt.enter(x, y, scale) })
	for _, shape := range d.Shapes {
		if label, ok := shape.(document.Label); ok {
			l.label(label)
		} else {
			p.shape(shape)
		}
	}
	p.add((*painter).leave)
	l.advance(height*scale, 0)
	l.pour(caption)
}

// reserve finds the place for a figure that is not to be split, and returns by how much it has to shrink. It shrinks
// a little rather than leave much of a page empty.
func (l *layout) reserve(height, below float64) float64 {
	const least = 0.8
	l.start(blockGap, least*height+below)
	if l.bottom-l.y-below < min(least*height, l.pageHeight()/4) {
		l.newPage() // what was kept for it filled the page
	}
	return min(1, (l.bottom-l.y-below)/height)
}

func (l *layout) caption(text document.Text) band {
	c := l.text(text, captionText, 0)
	spaced(c.lines, 5)
	return band{columns: []column{c}, after: blockGap + 2}
}

func (l *layout) label(label document.Label) {
	st := textStyle{size: min(max(label.FontSize(), 0.1), 1000), colour: label.Colour}
	if label.Bold {
		st.style = document.StyleBold
	}
	const longest = 2000 // points; no page is as wide
	lines := l.wrap(document.Plain(strings.ReplaceAll(label.Text, "\n", " ")), st, min(longest, 500*st.size))
	for i := range lines {
		lines[i].baseline, lines[i].height = 0, 1.2*st.size
	}
	x, y, p := document.Bounded(label.X), document.Bounded(label.Y), l.page()
	c := column{x: x, align: label.Align, lines: lines}
	if angle := math.Mod(document.Bounded(label.Angle), 360); angle != 0 {
		p.add(func(pt *painter) { pt.turn(x, y, angle) })
		defer p.add((*painter).leave)
	}
	p.write(c, y)
}
