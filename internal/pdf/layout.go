package pdf

import (
	"cmp"
	"slices"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// layout fills pages from top to bottom.
type layout struct {
	*fontSet
	doc  *document.Document
	lang words.Lang

	paperWidth, paperHeight float64
	left, width             float64 // of the text
	top, bottom             float64

	pages   []*page
	y       float64
	after   float64 // the room that the last block wants below it
	fresh   bool    // nothing but a repeated head is on this page
	broken  bool    // the next block starts a page
	waiting []band  // headings and the like, which go on the page where the next block starts
	repeat  *band   // opens every new page, as a table's head does

	running  running
	sections []*section
	reached  int // how many of the sections have been laid out
	images   []syntax.Stream
	warnings []words.Message
}

type page struct {
	steps []func(*painter)
	links []link
	spelt bool // it shows a character by its code point
}

// band is the unit of layout: columns of lines side by side, which may continue on the next page.
type band struct {
	columns           []column
	before, after     float64 // room around it; that of neighbours overlaps
	padTop, padBottom float64 // inside it, on every page it reaches
	together          bool    // better moved to the next page than split
	// decorate is called for the band's part on each page, before the text is added.
	decorate func(top, bottom float64, first bool)
}

type column struct {
	x, width float64
	align    document.Align
	lines    []line
}

func (b band) height() float64 {
	tallest := 0.0
	for _, c := range b.columns {
		tallest = max(tallest, heightOf(c.lines))
	}
	return b.padTop + tallest + b.padBottom
}

func newLayout(doc *document.Document, fonts *fontSet) *layout {
	l := &layout{fontSet: fonts, doc: doc, lang: words.English, left: marginLeft}
	if doc.Lang == words.German {
		l.lang = doc.Lang
	}
	l.paperWidth, l.paperHeight = paperSize(doc.Paper)
	l.width = l.paperWidth - marginLeft - marginRight
	l.sections = number(doc.Blocks)
	l.measureRunning()
	l.newPage()
	return l
}

func (l *layout) page() *page { return l.pages[len(l.pages)-1] }

func (l *layout) pageHeight() float64 { return l.bottom - l.top }

func (l *layout) newPage() {
	l.pages = append(l.pages, &page{})
	l.y, l.after, l.broken = l.top, 0, false
	if l.repeat != nil {
		l.part(*l.repeat, l.repeat.columns, true)
	}
	l.fresh = true
}

func (l *layout) pageBreak() {
	l.flush()
	l.broken = !l.fresh
}

func (l *layout) close() {
	l.flush()
	l.addRunning()
}

// flush places what waits for a block that does not come.
func (l *layout) flush() {
	if len(l.waiting) > 0 {
		l.start(0, 0)
	}
}

// room returns the height left for a block on this page, below whatever waits for it.
func (l *layout) room(before float64) float64 {
	y, after, fresh := l.y, l.after, l.fresh
	if l.broken {
		y, fresh = l.top, true
	}
	for _, b := range l.waiting {
		if !fresh {
			y += max(after, b.before)
		}
		y, after, fresh = y+b.height(), b.after, false
	}
	if !fresh {
		y += max(after, before)
	}
	return l.bottom - y
}

// start moves to where a block begins that needs the given height in one piece.
func (l *layout) start(before, need float64) {
	if l.broken || !l.fresh && l.room(before) < need-slack {
		l.newPage()
	}
	waiting := l.waiting
	l.waiting = nil
	for _, b := range waiting {
		l.skip(b.before)
		l.pour(b)
	}
	l.skip(before)
}

func (l *layout) skip(before float64) {
	if !l.fresh {
		l.y += max(l.after, before)
	}
	l.after = 0
}

// advance ends a block, or its part on this page.
func (l *layout) advance(height, after float64) { l.y, l.after, l.fresh = l.y+height, after, false }

// keep holds a band back, so that it stands on the same page as the start of the next.
func (l *layout) keep(b band) {
	const most = 6 // a longer chain cannot be kept together anyway
	if len(l.waiting) == most {
		l.flush()
	}
	l.waiting = append(l.waiting, b)
}

func (l *layout) place(b band) {
	l.start(b.before, l.opening(b))
	l.pour(b)
}

// opening returns how much of a band must fit on the page where it starts. One that is split leaves at least two
// lines on either side.
func (l *layout) opening(b band) float64 {
	if height := b.height(); b.together && height <= l.pageHeight()/3 {
		return height
	}
	tallest := 0.0
	for _, c := range b.columns {
		n := len(c.lines)
		if n > 3 {
			n = 2
		}
		tallest = max(tallest, heightOf(c.lines[:n]))
	}
	return b.padTop + tallest + b.padBottom
}

// pour puts a band at the current place, and on as many further pages as it takes.
func (l *layout) pour(b band) {
	if !l.fresh && l.y+b.padTop+b.padBottom > l.bottom+slack {
		l.newPage()
	}
	rest := slices.Clone(b.columns)
	for first := true; ; l.newPage() {
		here, taken, left := slices.Clone(rest), 0, 0
		for i, c := range rest {
			n := fitting(c.lines, l.bottom-l.y-b.padTop-b.padBottom)
			if l.fresh {
				n = max(n, min(1, len(c.lines)))
			}
			here[i].lines, rest[i].lines = c.lines[:n], c.lines[n:]
			taken, left = taken+n, left+len(c.lines)-n
		}
		if taken > 0 || left == 0 {
			l.part(b, here, first)
			first = false
		}
		if left == 0 {
			return
		}
	}
}

func fitting(lines []line, room float64) int {
	n := 0
	for ; n < len(lines) && lines[n].height <= room+slack; n++ {
		room -= lines[n].height
	}
	if n == len(lines)-1 && n > 2 {
		n--
	}
	return n
}

func (l *layout) part(b band, columns []column, first bool) {
	b.columns = columns
	height := b.height()
	if b.decorate != nil {
		b.decorate(l.y, l.y+height, first)
	}
	for _, c := range columns {
		l.page().write(c, l.y+b.padTop)
	}
	l.advance(height, b.after)
}

// text returns a column of the page's whole width, less an inset on either side.
func (l *layout) text(t document.Text, st textStyle, inset float64) column {
	return column{x: l.left + inset, width: l.width - 2*inset, lines: l.wrap(t, st, l.width-2*inset)}
}

func (p *page) add(step func(*painter)) { p.steps = append(p.steps, step) }

func (p *page) write(c column, top float64) {
	if len(c.lines) == 0 {
		return
	}
	for _, ln := range c.lines {
		p.spelt = p.spelt || slices.ContainsFunc(ln.runs, func(r run) bool { return r.spelt })
	}
	p.add(func(pt *painter) { pt.column(c, top) })
}

func (p *page) shape(s document.Shape) {
	p.add(func(pt *painter) { pt.figure(document.FigureOf(s)) })
}

func (p *page) box(x, top, width, bottom float64, paint document.Paint) {
	p.shape(document.Rect{X: x, Y: top, Width: width, Height: bottom - top, Paint: paint})
}

// rule draws a horizontal line; a thickness of 0 is a hairline.
func (p *page) rule(x, y, width, thickness float64, colour document.Colour) {
	p.shape(document.Line{
		From: document.Point{X: x, Y: y}, To: document.Point{X: x + width, Y: y},
		Paint: document.Paint{Stroke: colour, Width: cmp.Or(thickness, hairline)},
	})
}
