package pdf

import (
	"math"
	"strings"

	"github.com/befund/befund/internal/document"
)

// A block of commands shrinks from the first size towards the second before any of its lines is broken.
const (
	commandSize      = 8.4
	smallCommandSize = 7.0
)

func (l *layout) command(c document.Command) {
	const inset = 8
	body := column{x: l.left + inset, width: l.width - 2*inset}
	text := strings.Trim(strings.ReplaceAll(c.Text, "\r\n", "\n"), "\n")
	st := commandStyle(commandSize)
	longest := widest(l.wrap(document.Plain(text), st, math.Inf(1)))
	if size := math.Floor(10*commandSize*body.width/longest) / 10; size < commandSize {
		st = commandStyle(max(size, smallCommandSize))
	}
	measure := func(s string) float64 { return widthOf(l.glyphs(document.Plain(s), st)) }
	for _, row := range foldShell(text, body.width, measure) {
		span := document.Span{Text: row}
		if strings.HasPrefix(strings.TrimSpace(row), "#") {
			span.Style = document.StyleMuted
		}
		glyphs := l.glyphs(document.Text{span}, st)
		ln := assemble(glyphs, []stretch{{0, len(glyphs)}}, nil, st)[0]
		// Text extractors merge spaces, and join a line that ends in a hyphen to the next.
		if copied := textOf(glyphs); strings.HasSuffix(row, "-") {
			ln.copyAs(copied + " ")
		} else if strings.Contains(strings.TrimSpace(row), "  ") {
			ln.copyAs(copied)
		}
		body.lines = append(body.lines, ln)
	}
	l.place(band{
		columns: []column{body}, before: 4, after: blockGap, padTop: 6, padBottom: 6, together: true,
		decorate: func(top, bottom float64, _ bool) {
			l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: paleGrey})
		},
	})
}

func commandStyle(size float64) textStyle {
	return textStyle{size: size / monoScale, leading: 1.45 * size, colour: ink, style: document.StyleMono}
}

func (ln *line) copyAs(text string) {
	w := &whole{text, len(ln.runs)}
	for i := range ln.runs {
		ln.runs[i].whole = w
	}
}
