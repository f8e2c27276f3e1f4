package timeline

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/overlay"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// The measures of the drawing, in points.
const (
	width, left, right = 460, 128, 452
	top, rowHeight     = 26, 11
	textSize           = 7
	// maxRows is how many elements get a row of their own. The best-supported of the rest share one for each state.
	maxRows = 36
)

var (
	ink   = document.RGB(0x1a1a1a)
	muted = document.RGB(0x666666)
	faint = document.RGB(0xd4d4d4)
	band  = document.RGB(0xededed)
)

// row is one element, or several of one state.
type row struct {
	number, name string
	elements     []coherence.Element
}

func rows(page *coherence.Page, lang words.Lang) []row {
	var present []int
	for i, e := range page.Elements {
		if e.Captured != nil {
			present = append(present, i)
		}
	}
	rank := func(i int) int { return slices.Index(coherence.States(), page.Elements[i].State) }
	slices.SortStableFunc(present, func(a, b int) int {
		return cmp.Or(rank(b)-rank(a), cmp.Compare(page.Elements[b].Delta().Abs(), page.Elements[a].Delta().Abs()))
	})
	own, rest := present[:min(len(present), maxRows)], present[min(len(present), maxRows):]
	slices.Sort(own)
	var all []row
	for _, i := range own {
		all = append(all, row{strconv.Itoa(i + 1), fileName(page.Elements[i].URL), page.Elements[i : i+1]})
	}
	for _, state := range slices.Backward(coherence.States()) {
		var shared row
		for _, i := range rest {
			if page.Elements[i].State == state {
				shared.elements = append(shared.elements, page.Elements[i])
			}
		}
		if n := len(shared.elements); n > 0 {
			shared.name = lang.Say("affected.timeline.further", words.Count("count", n))
			all = append(all, shared)
		}
	}
	return all
}

func fileName(url string) string {
	const longest = 24
	url, _, _ = strings.Cut(url, "?")
	name := []rune(document.Spell(path.Base(url), document.Visible))
	if len(name) > longest {
		return "…" + string(name[len(name)-longest+1:])
	}
	return string(name)
}

type canvas struct{ document.Drawing }

func (c *canvas) add(shapes ...document.Shape) { c.Shapes = append(c.Shapes, shapes...) }

func (c *canvas) line(x1, y1, x2, y2 float64, colour document.Colour, thickness float64) {
	c.add(document.Line{From: document.Point{X: x1, Y: y1}, To: document.Point{X: x2, Y: y2}, Paint: document.Paint{Stroke: colour, Width: thickness}})
}

func xOf(position float64) float64 { return (left+right)/2 + position*(right-left)/2 }

// Drawing draws the timeline with a row for each element.
func Drawing(page *coherence.Page, lang words.Lang) document.Drawing {
	all := rows(page, lang)
	bottom := top + rowHeight*float64(len(all)) + 4
	c := &canvas{document.Drawing{
		Width: width, Height: bottom + 20, Title: lang.Say("affected.timeline.title"), Caption: document.Plain(lang.Say("affected.timeline.caption")),
	}}
	c.axis(lang, bottom)
	for i, r := range all {
		y := top + rowHeight*(float64(i)+0.5) + 2
		c.add(document.Label{X: 16, Y: y + 2.5, Text: r.number, Size: textSize, Bold: true, Align: document.Right, Colour: ink},
			document.Label{X: 21, Y: y + 2.5, Text: r.name, Size: textSize, Colour: ink})
		c.line(left, y, right, y, faint, 0.25)
		c.row(page, r, y)
	}
	c.legend(page, lang, bottom+13)
	return c.Drawing
}

func (c *canvas) axis(lang words.Lang, bottom float64) {
	from, to := xOf(position(-pick.Visit)), xOf(position(pick.Visit))
	c.add(document.Rect{X: from, Y: top, Width: to - from, Height: bottom - top, Paint: document.Paint{Fill: band}},
		document.Label{X: left, Y: 8, Text: lang.Say("affected.timeline.earlier"), Size: textSize, Colour: muted},
		document.Label{X: right, Y: 8, Text: lang.Say("affected.timeline.later"), Size: textSize, Colour: muted, Align: document.Right})
	for _, t := range ticks(lang) {
		x, colour, thickness := xOf(position(t.at)), faint, 0.5
		if t.at == 0 {
			colour, thickness = ink, 1
		}
		c.line(x, top-2, x, bottom, colour, thickness)
		c.add(document.Label{X: x, Y: top - 5, Text: t.label, Size: textSize - 0.7, Bold: t.at == 0, Align: document.Centre, Colour: ink})
	}
}

func (c *canvas) row(page *coherence.Page, r row, y float64) {
	drawn := map[int]bool{}
	for _, e := range r.elements {
		x := xOf(position(e.Delta()))
		if r.number != "" && slices.Contains([]string{"bracket", "newer", "earlier"}, e.Rule) {
			changed := xOf(position(e.LastModified.Sub(page.Root.Captured)))
			c.line(changed, y, x, y, ink, 0.8)
			c.line(changed, y-3, changed, y+3, ink, 0.8)
		}
		if !drawn[int(x)] {
			drawn[int(x)] = true
			c.add(overlay.Sign(e.State, x, y, 7.5)...)
		}
	}
}

func (c *canvas) legend(page *coherence.Page, lang words.Lang, y float64) {
	x := 8.0
	for _, state := range coherence.States() {
		if page.Counts[state] == 0 || state == coherence.Missing {
			continue
		}
		name := finding.StateName(state).In(lang)
		c.add(overlay.Sign(state, x, y-2.5, 7.5)...)
		c.add(document.Label{X: x + 7, Y: y, Text: name, Size: textSize, Colour: ink})
		x += 22 + 0.52*textSize*float64(len([]rune(name)))
	}
}
