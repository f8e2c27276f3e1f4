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
	folder := shellFolder{width: body.width, measure: func(s string) float64 { return widthOf(l.glyphs(document.Plain(s), st)) }}
	for command := range strings.SplitSeq(text, "\n") {
		body.lines = append(body.lines, l.commandLines(command, folder.fold(command), st)...)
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

// commandLines sets the rows of one line of a script. Text extractors indent rows, merge spaces, and join a row that
// ends in a hyphen to the next, so where any of that would matter they are told what the line was.
func (l *layout) commandLines(command string, rows []string, st textStyle) []line {
	if strings.HasPrefix(strings.TrimSpace(command), "#") {
		st.colour = mutedInk
	}
	var w *whole
	copied := textOf(l.glyphs(document.Plain(command), st))
	if strings.HasSuffix(copied, "-") {
		w = &whole{text: copied + " "}
	} else if len(rows) > 1 || strings.Contains(strings.TrimSpace(copied), "  ") {
		w = &whole{text: copied}
	}
	var lines []line
	for _, row := range rows {
		glyphs := l.glyphs(document.Plain(row), st)
		ln := assemble(glyphs, []stretch{{0, len(glyphs)}}, nil, st)[0]
		for i := 0; i < len(ln.runs) && w != nil && len(copied) < longestWhole; i++ {
			ln.runs[i].whole = w
			w.runs++
		}
		lines = append(lines, ln)
	}
	return lines
}
