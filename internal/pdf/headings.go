package pdf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/document"
)

// section is a heading with its number and, once it is laid out, its place.
type section struct {
	level  int // from 0, and at most one below the section before it
	look   int // the level that was asked for, from 0
	number string
	text   string
	page   int // from 1
	y      float64
}

// link makes a strip of a page lead to a section.
type link struct {
	top, bottom float64
	to          *section
}

func number(blocks []document.Block) []*section {
	var sections []*section
	var counts, open []int
	for _, block := range blocks {
		h, ok := block.(document.Heading)
		if !ok {
			continue
		}
		s := &section{look: min(max(h.Level, 1), len(headingText)) - 1, text: h.Text}
		open = slices.DeleteFunc(open, func(look int) bool { return look >= s.look })
		s.level, open = len(open), append(open, s.look)
		if h.Numbered {
			counts = append(counts, 0)[:min(s.level, len(counts))+1]
			counts[len(counts)-1]++
			parts := make([]string, len(counts))
			for i, n := range counts {
				parts[i] = strconv.Itoa(n)
			}
			s.number = strings.Join(parts, ".")
		}
		sections = append(sections, s)
	}
	return sections
}

// numbered returns a section's number and, hanging beside it, its text.
func (l *layout) numbered(s *section, st textStyle, x, width, numberWidth float64) []column {
	if s.number == "" {
		return []column{{x: x, width: width, lines: l.wrap(document.Plain(s.text), st, width)}}
	}
	digits := l.wrap(document.Plain(s.number), st, width)
	indent := max(numberWidth, widest(digits)+0.6*st.size)
	return []column{
		{x: x, width: indent, lines: digits},
		{x: x + indent, width: width - indent, lines: l.wrap(document.Plain(s.text), st, width-indent)},
	}
}

func (l *layout) heading() {
	s := l.sections[l.reached]
	l.reached++
	l.keep(band{
		columns: l.numbered(s, headingText[s.look], l.left, l.width, 0),
		before:  headingBefore[s.look], after: headingAfter[s.look],
		decorate: func(top, _ float64, first bool) {
			if first {
				s.page, s.y = len(l.pages), top
				l.page().add(func(p *painter) { p.bookmark(s) })
			}
		},
	})
}

func (l *layout) contents(c document.Contents) {
	const step, pageWidth = 18, 36
	listed := slices.DeleteFunc(slices.Clone(l.sections[l.reached:]), func(s *section) bool {
		return s.look >= cmp.Or(c.Depth, 2)
	})
	if c.Title != "" && len(listed) > 0 {
		l.keep(band{
			columns: []column{l.text(document.Plain(c.Title), headingText[1], 0)},
			before:  headingBefore[1], after: headingAfter[1],
		})
	}
	for _, s := range listed {
		indent, st := step*float64(s.level), factText
		b := band{together: true}
		if s.level == 0 {
			b.before = 2.5
		}
		b.columns = l.numbered(s, st, l.left+indent, l.width-indent-pageWidth, step+6*float64(s.level))
		b.decorate = func(top, bottom float64, first bool) {
			l.page().links = append(l.page().links, link{top, bottom, s})
			if first {
				l.leadTo(s, b.columns[len(b.columns)-1], st, bottom)
			}
		}
		l.place(b)
	}
	l.after = max(l.after, blockGap)
}

// leadTo adds the dots and the page number to an entry. The number is looked up when the page is drawn.
func (l *layout) leadTo(s *section, entry column, st textStyle, bottom float64) {
	from := entry.x + 5
	if n := len(entry.lines); n > 0 {
		from += entry.lines[n-1].width
	}
	l.page().add(func(p *painter) {
		c := l.text(document.Plain(l.lang.Count(int64(s.page))), st, 0)
		c.align = document.Right
		top := bottom - st.leading
		p.dots(from, l.left+l.width-widest(c.lines)-5, top+c.lines[0].baseline)
		p.column(c, top)
	})
}
