package pdf

import (
	"strconv"
	"strings"

	"github.com/befund/befund/internal/document"
)

func (l *layout) title(t document.Title) {
	c := l.text(document.Plain(t.Kicker), kickerText, 0)
	c.lines = append(c.lines, l.wrap(document.Plain(t.Text), titleText, l.width)...)
	c.lines = append(c.lines, spaced(l.wrap(t.Subtitle, bodyText, l.width), 4)...)
	l.keep(band{
		columns: []column{c}, before: 24, after: 14, padBottom: 9,
		decorate: func(_, bottom float64, _ bool) { l.page().rule(l.left, bottom, l.width, 1.2, accent) },
	})
}

func (l *layout) paragraph(p document.Paragraph) {
	st := bodyText
	if p.Small {
		st = smallText
	}
	b := band{columns: []column{l.text(p.Text, st, 0)}, after: gap}
	switch n := len(b.columns[0].lines); {
	case n == 0:
	case n <= 3 && strings.HasSuffix(p.Text.String(), ":"): // it announces the next block
		l.keep(b)
	default:
		l.place(b)
	}
}

// paragraphs appends paragraphs to a column, with room between them.
func (l *layout) paragraphs(c *column, texts []document.Text, st textStyle, between float64) {
	for _, t := range texts {
		lines := l.wrap(t, st, c.width)
		if len(c.lines) > 0 {
			spaced(lines, between)
		}
		c.lines = append(c.lines, lines...)
	}
}

func (l *layout) callout(c document.Callout) {
	const inset, bar = 13, 3
	fill, edge, head := paleBlue, accent, calloutHead
	title := document.Cell{Text: document.Plain(c.Title)}
	if c.Tone == document.Warning {
		fill, edge, head.colour, title.Mark = paleAmber, amber, ink, document.MarkDoubt
	}
	body := column{x: l.left + inset, width: l.width - 2*inset}
	if c.Title != "" {
		body.lines = l.cell(title, head, body.width)
	}
	l.paragraphs(&body, c.Paragraphs, bodyText, 4)
	l.place(band{
		columns: []column{body}, before: blockGap, after: blockGap, padTop: 8, padBottom: 9, together: true,
		decorate: func(top, bottom float64, _ bool) {
			if c.Tone == document.Warning {
				l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: fill, Stroke: edge, Width: 0.7})
				return
			}
			l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: fill})
			l.page().box(l.left, top, bar, bottom, document.Paint{Fill: edge})
		},
	})
}

func (l *layout) list(list document.List) {
	sign := func(int) string { return "•" }
	if list.Numbered {
		sign = func(i int) string { return strconv.Itoa(i+1) + "." }
	}
	signWidth := widest(l.wrap(document.Plain(sign(len(list.Items)-1)), bodyText, l.width)) + 4
	indent := signWidth + 6
	for i, item := range list.Items {
		b := band{after: 3, columns: []column{
			{x: l.left, width: signWidth, align: document.Right, lines: l.wrap(document.Plain(sign(i)), bodyText, l.width)},
			{x: l.left + indent, width: l.width - indent, lines: l.wrap(item, bodyText, l.width-indent)},
		}}
		if i == len(list.Items)-1 {
			b.after = gap
		}
		l.place(b)
	}
}

// quote sets foreign text in a typeface and a frame that nothing of ours has, and names it anew on every page, so
// that no passage of it can pass for the report's own words.
func (l *layout) quote(q document.Quote) {
	const inset = 12
	source := q.Source
	if source == "" {
		source = l.lang.Say("pdf.quoted")
	}
	head := func(text string) band {
		return band{
			columns: []column{l.text(document.Plain(text), noteText, inset)}, before: blockGap, padTop: 3.5, padBottom: 3.5,
			decorate: func(top, bottom float64, _ bool) {
				l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: paleGrey, Stroke: frameInk, Width: hairline})
			},
		}
	}
	body := column{x: l.left + inset, width: l.width - 2*inset}
	l.paragraphs(&body, q.Paragraphs, quoteText, 5)
	b := band{
		columns: []column{body}, after: blockGap, padTop: 7, padBottom: 8,
		decorate: func(top, bottom float64, _ bool) {
			l.page().box(l.left, top, l.width, bottom, document.Paint{Stroke: frameInk, Width: hairline})
		},
	}
	l.headed(head(source), head(source+" "+l.lang.Say("pdf.continued")), b, func() {})
}

// headed places a head and the first band below it, then whatever rest adds. Every page that they go on to opens
// with again.
func (l *layout) headed(head, again, first band, rest func()) {
	l.keep(head)
	l.start(first.before, l.opening(first))
	if again.height() < l.pageHeight()/3 {
		l.repeat = &again
	}
	l.pour(first)
	rest()
	l.repeat = nil
}

func (l *layout) signature(s document.Signature) {
	const perRow, between, room = 2, 36, 52
	width := (l.width - between) / perRow
	for i := 0; i < len(s.Labels); i += perRow {
		b := band{before: blockGap, after: blockGap, padTop: room, together: true}
		for j, text := range s.Labels[i:min(i+perRow, len(s.Labels))] {
			x := l.left + float64(j)*(width+between)
			b.columns = append(b.columns, column{x: x, width: width, lines: l.wrap(document.Plain(text), captionText, width)})
		}
		b.decorate = func(top, _ float64, _ bool) {
			for _, c := range b.columns {
				l.page().rule(c.x, top+room-3, width, 0.5, ink)
			}
		}
		l.place(b)
	}
}
