package pdf

import (
	"bytes"
	"fmt"
	"strings"

	"codeberg.org/go-pdf/fpdf"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/syntax"
)

// painter draws pages with fpdf. Its origin is the top left corner.
type painter struct {
	pdf    *fpdf.Fpdf
	height float64
	loaded map[*face]bool
	face   *face // the font in force, or nil if that is not known
	size   float64
}

func newPainter(width, height float64) *painter {
	pdf := fpdf.NewCustom(&fpdf.InitType{UnitStr: "pt", Size: fpdf.SizeType{Wd: width, Ht: height}})
	pdf.SetCatalogSort(true)
	pdf.SetAutoPageBreak(false, 0)
	return &painter{pdf: pdf, height: height, loaded: map[*face]bool{}}
}

// draw returns fpdf's file, which still lacks the images, the links and the metadata.
func (l *layout) draw() ([]byte, error) {
	p := newPainter(l.paperWidth, l.paperHeight)
	return p.output(func() {
		p.use(l.sans, bodyText.size) // fpdf encodes bookmarks as Unicode only while such a font is in force
		for _, page := range l.pages {
			p.pdf.AddPage()
			for _, step := range page.steps {
				step(p)
			}
			page.steps = nil
		}
	})
}

func (p *painter) output(draw func()) (file []byte, err error) {
	// fpdf trusts font files, and a fallback font may be anything.
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	draw()
	var out bytes.Buffer
	err = p.pdf.Output(&out)
	return out.Bytes(), err
}

func (p *painter) use(f *face, size float64) {
	if !p.loaded[f] {
		p.pdf.AddUTF8FontFromBytes(f.name, "", bytes.Clone(f.data)) // fpdf writes into the bytes it is given
		p.loaded[f] = true
	}
	if p.face != f || p.size != size {
		p.pdf.SetFont(f.name, "", size)
		p.face, p.size = f, size
	}
}

func (p *painter) column(c column, top float64) {
	// A word that goes on over the page's end is copied in its parts.
	present := map[*whole]int{}
	for _, ln := range c.lines {
		for _, r := range ln.runs {
			if r.whole != nil {
				present[r.whole]++
			}
		}
	}
	open := 0
	for _, ln := range c.lines {
		x, y := c.x, top+ln.baseline
		switch c.align {
		case document.Right:
			x += c.width - ln.indent - ln.width
		case document.Centre:
			x += (c.width - ln.indent - ln.width) / 2
		}
		for _, shape := range markShapes(ln.mark, x, y-markSize+0.9) {
			p.figure(document.FigureOf(shape))
		}
		x += ln.indent
		for _, r := range ln.runs {
			if open == 0 && r.whole != nil && present[r.whole] == r.whole.runs {
				p.pdf.RawWriteStr(string(syntax.Append([]byte("/Span "), syntax.Dict{"ActualText": syntax.Text(r.whole.text)})) + " BDC")
				open = r.whole.runs
			}
			p.run(r, x, y)
			if x += r.width; open == 1 {
				p.pdf.RawWriteStr("EMC")
			}
			open = max(open-1, 0)
		}
		top += ln.height
	}
}

func (p *painter) run(r run, x, y float64) {
	bar := func(above, height float64, paint document.Paint) {
		p.figure(document.FigureOf(document.Rect{X: x, Y: y - above*r.size, Width: r.width, Height: height * r.size, Paint: paint}))
	}
	if r.style&document.StyleAdded != 0 {
		bar(0.92, 1.24, document.Paint{Fill: addedFill})
		bar(-0.17, 0.065, document.Paint{Fill: ink})
	} else if r.style&document.StyleRemoved != 0 {
		bar(0.92, 1.24, document.Paint{Fill: removedFill})
	}
	// The frame tells our spelling from text that only looks like it.
	if r.spelt {
		bar(0.88, 1.14, document.Paint{Stroke: frameInk, Width: 0.3})
	}
	p.use(r.face, r.size)
	p.pdf.SetTextColor(rgb(r.colour))
	p.pdf.Text(x, y, r.text)
	if r.style&document.StyleRemoved != 0 {
		bar(0.3, 0.055, document.Paint{Fill: ink})
	}
}

func rgb(c document.Colour) (r, g, b int) { return int(c.R), int(c.G), int(c.B) }

func (p *painter) figure(f document.Figure) {
	operator := ""
	if len(f.Steps) == 0 || !f.Paint.Fill.Set && !f.Paint.Stroke.Set {
		return
	}
	if f.Paint.Fill.Set {
		p.pdf.SetFillColor(rgb(f.Paint.Fill))
		operator = "F"
	}
	if f.Paint.Stroke.Set {
		width := document.Bounded(f.Paint.StrokeWidth())
		p.pdf.SetDrawColor(rgb(f.Paint.Stroke))
		p.pdf.SetLineWidth(width)
		if operator += "D"; f.Paint.Dashed {
			unit := max(width, 0.5)
			p.pdf.SetDashPattern([]float64{3 * unit, 2 * unit}, 0)
			defer p.pdf.SetDashPattern(nil, 0)
		}
	}
	for _, step := range f.Steps {
		var at [6]float64
		for i, point := range step.Points {
			at[2*i], at[2*i+1] = document.Bounded(point.X), document.Bounded(point.Y)
		}
		switch step.Op {
		case document.MoveTo:
			p.pdf.MoveTo(at[0], at[1])
		case document.LineTo:
			p.pdf.LineTo(at[0], at[1])
		case document.CurveTo:
			p.pdf.CurveBezierCubicTo(at[0], at[1], at[2], at[3], at[4], at[5])
		case document.Close:
			p.pdf.ClosePath()
		}
	}
	p.pdf.DrawPath(operator)
}

func (p *painter) dots(from, to, y float64) {
	if from < to {
		p.pdf.SetDrawColor(rgb(frameInk))
		p.pdf.SetLineWidth(0.6)
		p.pdf.SetDashPattern([]float64{0.6, 2.4}, 0)
		p.pdf.Line(to, y, from, y) // from the right, so that the dots of all entries line up
		p.pdf.SetDashPattern(nil, 0)
	}
}

// image draws the part of an image that lies inside a window. The image itself is added to the file later, because
// fpdf orders images of equal width at random.
func (p *painter) image(number int, place, window document.Rect) {
	clip := ""
	if place != window {
		clip = fmt.Sprintf("%.3f %.3f %.3f %.3f re W n ", window.X, p.height-window.Y-window.Height, window.Width, window.Height)
	}
	p.pdf.RawWriteStr(fmt.Sprintf("q %s%.3f 0 0 %.3f %.3f %.3f cm /%s Do Q",
		clip, place.Width, place.Height, place.X, p.height-place.Y-place.Height, imageName(number)))
}

func imageName(number int) syntax.Name { return syntax.Name(fmt.Sprintf("Im%d", number)) }

func (p *painter) bookmark(s *section) {
	p.pdf.Bookmark(label(strings.TrimSpace(s.number+" "+s.text)), s.level, max(s.y-gap, 0))
}

// enter moves the origin to x, y and scales what follows, until leave.
func (p *painter) enter(x, y, scale float64) {
	p.pdf.TransformBegin()
	p.pdf.Transform(fpdf.TransformMatrix{A: scale, D: scale, E: x, F: p.height*(1-scale) - y})
}

// turn rotates what follows clockwise around x, y, until leave.
func (p *painter) turn(x, y, degrees float64) {
	p.pdf.TransformBegin()
	p.pdf.TransformRotate(-degrees, x, y)
}

// leave also takes the font and the fill colour back, which fpdf does not notice.
func (p *painter) leave() {
	p.pdf.TransformEnd()
	p.pdf.SetFillColor(0, 0, 0)
	p.face = nil
}
