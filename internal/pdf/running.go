package pdf

import (
	"slices"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
)

// running is what stands on every page.
type running struct {
	banner, header, fileNumber, footer column

	headerTop, footerTop float64
}

const (
	runningLines = 4
	bannerPad    = 2.5
	counterWidth = 110 // for "Page x of y"
)

// measureRunning sets the lines that every page repeats, and leaves the rest of the page to the text.
func (l *layout) measureRunning() {
	r, doc := &l.running, l.doc
	r.banner = l.runningColumn(doc.Banner, bannerText, l.width, document.Centre)
	r.fileNumber = l.runningColumn(doc.FileNumber, runningText, l.width/2, document.Right)
	r.fileNumber.x += l.width / 2
	r.header = l.runningColumn(doc.Header, runningText, l.width-widest(r.fileNumber.lines)-20, document.Left)
	r.footer = l.runningColumn(doc.Footer, runningText, l.width-counterWidth, document.Left)

	r.headerTop = marginEdge + 6
	if len(r.banner.lines) > 0 {
		r.headerTop = marginEdge + heightOf(r.banner.lines) + 2*bannerPad
	}
	l.top = r.headerTop + max(heightOf(r.header.lines), heightOf(r.fileNumber.lines), runningText.leading) + 22
	r.footerTop = l.paperHeight - marginEdge - max(heightOf(r.footer.lines), runningText.leading)
	l.bottom = r.footerTop - 26
}

func (l *layout) runningColumn(text string, st textStyle, width float64, align document.Align) column {
	lines := l.wrap(document.Plain(text), st, width)
	if len(lines) > runningLines {
		cut := l.wrap(document.Plain("[…]"), st, width)
		lines = append(lines[:runningLines-1], cut...)
		l.warnings = append(l.warnings, words.New("pdf.running_cut", words.Text("text", label(text))))
	}
	return column{x: l.left, width: width, align: align, lines: lines}
}

// addRunning completes the pages, now that their number is known.
func (l *layout) addRunning() {
	r := l.running
	note := l.text(document.Plain(l.lang.Say("pdf.spelt_note")), textStyle{size: 7, leading: 9, colour: mutedInk}, 0)
	spelt := 0
	for i, p := range l.pages {
		// The head goes first, since some readers copy text in the order in which it was drawn.
		body := p.steps
		p.steps = nil
		l.addHead(p, i == 0)
		p.steps = slices.Concat(p.steps, body)

		p.rule(l.left, r.footerTop-4, l.width, 0, ruleInk)
		p.write(r.footer, r.footerTop)
		counter := l.text(document.Plain(
			l.lang.Say("pdf.page", words.Count("page", i+1), words.Count("pages", len(l.pages)))), runningText, 0)
		counter.align = document.Right
		p.write(counter, r.footerTop)
		if p.spelt {
			p.write(note, r.footerTop-7-heightOf(note.lines))
			spelt++
		}
	}
	if spelt > 0 {
		l.warnings = append(l.warnings, words.New("pdf.spelt", words.Count("count", spelt)))
	}
}

func (l *layout) addHead(p *page, first bool) {
	r := l.running
	if len(r.banner.lines) > 0 {
		top := float64(marginEdge - 7)
		p.box(l.left, top, l.width, top+heightOf(r.banner.lines)+2*bannerPad, document.Paint{Stroke: red, Width: 0.7})
		p.write(r.banner, top+bannerPad)
	}
	if !first {
		p.write(r.header, r.headerTop)
		p.rule(l.left, l.top-18, l.width, 0, ruleInk)
	}
	p.write(r.fileNumber, r.headerTop)
}
