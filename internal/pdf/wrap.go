package pdf

import (
	"slices"
	"strings"
	"unicode"

	"github.com/befund/befund/internal/document"
)

// line is a line of text, ready to be placed.
type line struct {
	runs     []run
	indent   float64
	width    float64 // without the indent
	height   float64
	baseline float64 // from its top
	mark     document.Mark
}

// run is characters of one look.
type run struct {
	*look
	text  string
	width float64
	whole *whole
}

// whole is text that copying should give in one piece, although it is set as several runs.
type whole struct {
	text string
	runs int
}

// stretch is the glyphs from one index up to another.
type stretch struct{ from, to int }

const (
	shortestHash = 32    // hex digits
	longestWhole = 16000 // characters, as PDF/A limits the length of a string
	slack        = 0.01  // against rounding
)

// wrap breaks text into lines. It inserts nothing, and drops only the spaces at a break.
func (s *fontSet) wrap(text document.Text, st textStyle, width float64) []line {
	glyphs := s.glyphs(text, st)
	keepHashesWhole(glyphs, width)
	var rows, broken []stretch
	for from := 0; from < len(glyphs); {
		to, next, inWord := breakLine(glyphs, from, width)
		rows = append(rows, stretch{from, to})
		if inWord && (len(broken) == 0 || broken[len(broken)-1].to < to) {
			broken = append(broken, wordAround(glyphs, to))
		}
		from = next
	}
	return assemble(glyphs, rows, broken, st)
}

// breaksBefore reports whether a new word starts at i. Chinese and Japanese prose may break between any two letters.
func breaksBefore(glyphs []glyph, i int) bool {
	before, g := glyphs[i-1], glyphs[i]
	if isBlank(before.r) || isBlank(g.r) {
		return true
	}
	return g.r >= 0x2E80 && g.look.style&document.StyleMono == 0 &&
		unicode.In(g.r, unicode.Han, unicode.Hiragana, unicode.Katakana) && !unicode.In(before.r, unicode.Ps, unicode.Pi)
}

func isBlank(r rune) bool { return r == ' ' || r == '\n' }

func wordAround(glyphs []glyph, i int) stretch {
	w := stretch{i, i + 1}
	for w.from > 0 && !breaksBefore(glyphs, w.from) {
		w.from--
	}
	for w.to < len(glyphs) && !breaksBefore(glyphs, w.to) {
		w.to++
	}
	return w
}

// breakLine returns where the line that starts at from ends, and where the next starts.
func breakLine(glyphs []glyph, from int, width float64) (to, next int, inWord bool) {
	used, lastBreak, inked := 0.0, from, false
	for i := from; i < len(glyphs); i++ {
		g := glyphs[i]
		if g.r == '\n' {
			return trimEnd(glyphs, from, i), i + 1, false
		}
		if i > from && g.r != ' ' && (inked || used > width/2) && breaksBefore(glyphs, i) {
			lastBreak = i
		}
		if used += float64(g.width); used > width+slack && g.r != ' ' && i > from {
			if lastBreak > from {
				return trimEnd(glyphs, from, lastBreak), lastBreak, false
			}
			to = breakWord(glyphs, from, i)
			return to, to, !breaksBefore(glyphs, to)
		}
		inked = inked || g.r != ' '
	}
	return trimEnd(glyphs, from, len(glyphs)), len(glyphs), false
}

func trimEnd(glyphs []glyph, from, to int) int {
	for to > from && glyphs[to-1].r == ' ' {
		to--
	}
	return to
}

// breakWord chooses where to break a word that is longer than the line, at limit or before. It avoids ending on a
// hyphen, which readers and text extractors would take for ours and drop.
func breakWord(glyphs []glyph, from, limit int) int {
	allowed := func(i int) bool { return !glyphs[i].glued && glyphs[i-1].r != '-' }
	for _, signs := range []string{"?&#", "-_.%"} {
		for i := limit; i > from+(limit-from)*2/3; i-- {
			if allowed(i) && (glyphs[i-1].r == '/' && glyphs[i].r != '/' || strings.ContainsRune(signs, glyphs[i].r)) {
				return i
			}
		}
	}
	for i := limit; i > from; i-- {
		if allowed(i) {
			return i
		}
	}
	return limit
}

// keepHashesWhole glues the digits of each hash, and shrinks a word with a hash in it if that lets it fit a line.
func keepHashesWhole(glyphs []glyph, width float64) {
	for i, digits := 0, 0; i <= len(glyphs); i++ {
		if i < len(glyphs) && unicode.Is(unicode.ASCII_Hex_Digit, glyphs[i].r) {
			digits++
			continue
		}
		if digits >= shortestHash && digits <= 128 {
			from, to := i-digits, i
			for j := from + 1; j < to; j++ {
				glyphs[j].glued = true
			}
			// A little may cling to it, such as "sha256:" or a full stop.
			for from > max(i-digits-8, 0) && !isBlank(glyphs[from-1].r) {
				from--
			}
			for to < min(i+2, len(glyphs)) && !isBlank(glyphs[to].r) {
				to++
			}
			shrink(glyphs[from:to], width)
		}
		digits = 0
	}
}

func shrink(glyphs []glyph, width float64) {
	scale := width / widthOf(glyphs)
	if scale >= 1 || slices.ContainsFunc(glyphs, func(g glyph) bool { return g.look.size*scale < smallestPt }) {
		return
	}
	var original, smaller *look
	for i := range glyphs {
		if g := &glyphs[i]; g.look != original {
			original, smaller = g.look, new(*g.look)
			smaller.size *= scale
		}
		glyphs[i].look = smaller
		glyphs[i].width *= float32(scale)
	}
}

func widthOf(glyphs []glyph) (width float64) {
	for _, g := range glyphs {
		width += float64(g.width)
	}
	return width
}

func textOf(glyphs []glyph) string {
	var b strings.Builder
	b.Grow(len(glyphs))
	for _, g := range glyphs {
		b.WriteRune(g.r)
	}
	return b.String()
}

// assemble makes lines of the rows. The runs of each of the broken words share a whole.
func assemble(glyphs []glyph, rows, broken []stretch, st textStyle) []line {
	lines := make([]line, len(rows))
	var current *whole
	for n, row := range rows {
		ln := line{height: st.leading, baseline: st.leading/2 + 0.35*st.size}
		for from := row.from; from < row.to; {
			for len(broken) > 0 && broken[0].to <= from {
				broken, current = broken[1:], nil
			}
			limit := row.to
			if len(broken) > 0 {
				w := broken[0]
				if from < w.from {
					limit = min(limit, w.from)
				} else if limit = min(limit, w.to); current == nil && w.to-w.from <= longestWhole {
					current = &whole{text: textOf(glyphs[w.from:w.to])}
				}
			}
			to := from + 1
			for to < limit && *glyphs[to].look == *glyphs[from].look {
				to++
			}
			if current != nil {
				current.runs++
			}
			r := run{glyphs[from].look, textOf(glyphs[from:to]), widthOf(glyphs[from:to]), current}
			ln.runs, ln.width = append(ln.runs, r), ln.width+r.width
			from = to
		}
		lines[n] = ln
	}
	return lines
}

func heightOf(lines []line) (height float64) {
	for _, ln := range lines {
		height += ln.height
	}
	return height
}

func widest(lines []line) (width float64) {
	for _, ln := range lines {
		width = max(width, ln.indent+ln.width)
	}
	return width
}

// spaced puts room above the first of the lines.
func spaced(lines []line, room float64) []line {
	if len(lines) > 0 {
		lines[0].height += room
		lines[0].baseline += room
	}
	return lines
}
