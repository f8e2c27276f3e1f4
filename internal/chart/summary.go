package chart

import (
	"strings"
	"time"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

const maxTypes = 6

// series are the three bars of a year, from light to dark.
var series = [3]struct {
	name  string
	paint document.Paint
}{
	{"views.column.captures", document.Paint{Fill: white, Stroke: black}},
	{"views.column.urls", document.Paint{Fill: document.RGB(0x7fa8dc), Stroke: black}},
	{"views.column.new_urls", document.Paint{Fill: black, Stroke: black}},
}

// Summary returns bars by year for all types together, and for each of the most captured. Each has its own scale.
func Summary(l words.Lang, s *wayback.Summary) []document.Drawing {
	if len(s.Years) == 0 {
		return nil
	}
	a := years{s.Years[0].Year, s.Years[len(s.Years)-1].Year, 42, pageWidth - 42}
	drawings := []document.Drawing{bars(l, l.Say("views.all_types"), a, s.Years)}
	for _, kind := range s.Types[:min(len(s.Types), maxTypes)] {
		var tallies []wayback.Tally
		for _, t := range s.ByYearAndType {
			if t.MIME == kind.MIME {
				tallies = append(tallies, t)
			}
		}
		drawings = append(drawings, bars(l, fit(kind.MIME, 230, 9), a, tallies))
	}
	return drawings
}

func bars(l words.Lang, title string, a years, tallies []wayback.Tally) document.Drawing {
	const base, tallest = 62, 44
	c := newCanvas(title, base+12)
	c.heading(title)
	x := 255.0
	for _, s := range series {
		c.add(document.Rect{X: x, Y: 2.5, Width: 6, Height: 6, Paint: s.paint})
		c.text(x+9, 8, document.Left, l.Say(s.name))
		x += 18 + measure(l.Say(s.name), textSize)
	}
	most := 1
	for _, t := range tallies {
		most = max(most, t.Captures)
	}
	end, _ := a.column(a.last + 1)
	c.rule(a.left, base-tallest, end, base-tallest, faint)
	c.text(a.left-4, base-tallest+2.5, document.Right, l.Count(int64(most)))
	c.text(a.left-4, base+2.5, document.Right, "0")
	for _, t := range tallies {
		x, width := a.column(t.Year)
		for i, n := range []int{t.Captures, t.URLs, t.NewURLs} {
			if height := tallest * float64(n) / float64(most); n > 0 {
				c.add(document.Rect{X: x + width*(.11+.26*float64(i)), Y: base - height, Width: width * .26, Height: height, Paint: series[i].paint,
					Tip: yearName(t.Year) + ", " + l.Say(series[i].name) + ": " + l.Count(int64(n))})
			}
		}
	}
	c.axis(a, base)
	return c.Drawing
}

const maxSources = 20

// Sources returns the time from the first to the last capture of each of the largest sources.
func Sources(l words.Lang, sources []wayback.Source) []document.Drawing {
	var shown []wayback.Source
	a := years{first: 9999, left: 0, width: pageWidth}
	for _, s := range sources {
		if s.First.ID != "" && len(shown) < maxSources {
			shown = append(shown, s)
			a.first, a.last = min(a.first, s.First.Captured.Year()), max(a.last, s.Last.Captured.Year())
		}
	}
	if len(shown) == 0 {
		return nil
	}
	place := func(t time.Time) float64 {
		x, width := a.column(t.Year())
		return x + width*float64(t.YearDay())/366
	}
	c := newCanvas(l.Say("views.chart.sources", words.Count("count", len(shown)), words.Count("total", len(sources))), 28+20*float64(len(shown)))
	c.heading(c.Title)
	for i, s := range shown {
		y, from, to := 24+20*float64(i), place(s.First.Captured), place(s.Last.Captured)
		name := strings.Join(strings.Fields(strings.Join([]string{s.Source, s.Acquisition, s.Collection, s.Crawl}, " ")), " · ")
		c.text(0, y, document.Left, fit(name, 360, textSize)+": "+captureCount(l, s.Captures))
		end, _ := a.column(a.last + 1)
		c.rule(0, y+6, end, y+6, faint)
		c.add(document.Rect{X: from - 1, Y: y + 3, Width: to - from + 2, Height: 6, Paint: document.Paint{Fill: blue},
			Tip: l.Time(s.First.Captured) + " – " + l.Time(s.Last.Captured)})
	}
	c.axis(a, c.Height-12)
	return []document.Drawing{c.Drawing}
}
