package chart

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// classes are in the order of [wayback.Statuses.ByClass].
var classes = [5]struct {
	name   string
	colour document.Colour
}{
	{"views.class.success", blue}, {"views.class.redirect", document.RGB(0x2e8b46)}, {"views.class.client_error", document.RGB(0xe88a1a)},
	{"views.class.server_error", document.RGB(0xc62828)}, {"views.class.unknown", grey},
}

// mark has another shape for each class: a disc, a diamond, a triangle, a square and a ring.
func mark(class int, x, y, r float64, tip string) document.Shape {
	paint := document.Paint{Fill: classes[class].colour}
	switch class {
	case 1:
		return document.Path{Points: []document.Point{{X: x, Y: y - r*1.2}, {X: x + r*.9, Y: y}, {X: x, Y: y + r*1.2}, {X: x - r*.9, Y: y}}, Closed: true, Paint: paint, Tip: tip}
	case 2:
		return document.Path{Points: []document.Point{{X: x, Y: y - r}, {X: x + r*1.1, Y: y + r}, {X: x - r*1.1, Y: y + r}}, Closed: true, Paint: paint, Tip: tip}
	case 3:
		return document.Rect{X: x - r*.9, Y: y - r*.9, Width: r * 1.8, Height: r * 1.8, Paint: paint, Tip: tip}
	case 4:
		paint = document.Paint{Fill: white, Stroke: grey, Width: r / 3}
	}
	return document.Circle{X: x, Y: y, Radius: r, Paint: paint, Tip: tip}
}

func yearName(year int) string { return strconv.Itoa(year) }

func captureCount(l words.Lang, n int) string {
	return l.Say("views.captures", words.Count("count", n))
}

// Calendar returns the captures of each year as bars, with the legend, and then a drawing for each year that has any.
func Calendar(l words.Lang, calendar *wayback.Calendar) []document.Drawing {
	if len(calendar.Years) == 0 {
		return nil
	}
	// A day is true if a difference was found in the bodies, and false if only hashes differ.
	changed := map[string]bool{}
	if calendar.Content != nil {
		for _, change := range calendar.Content.Changes {
			day := change.To.Captured.Format(time.DateOnly)
			changed[day] = changed[day] || change.Kind != wayback.ChangeDigest
		}
	}
	drawings := []document.Drawing{overview(l, calendar.Years, len(changed) > 0)}
	for _, year := range calendar.Years {
		drawings = append(drawings, yearGrid(l, year, changed))
	}
	return drawings
}

func overview(l words.Lang, all []wayback.Year, changes bool) document.Drawing {
	const base, tallest = 76, 50
	c := newCanvas(l.Say("views.chart.by_year"), 110)
	c.heading(c.Title)
	a, most := years{all[0].Year, all[len(all)-1].Year, 0, pageWidth}, 0
	for _, y := range all {
		most = max(most, y.Count)
	}
	for _, y := range all {
		x, width := a.column(y.Year)
		height := max(1, tallest*float64(y.Count)/float64(most))
		c.add(document.Rect{X: x + width*.12, Y: base - height, Width: width * .76, Height: height, Paint: document.Paint{Fill: grey},
			Tip: yearName(y.Year) + ": " + captureCount(l, y.Count)})
		if count := l.Count(int64(y.Count)); measure(count, textSize) < width || y.Count == most {
			c.text(x+width/2, base-height-3, document.Centre, count)
		}
	}
	c.axis(a, base)
	x := 0.0
	for class := range classes {
		name := l.Say(classes[class].name)
		c.add(mark(class, x+4, 101.5, 3.2, ""))
		c.text(x+11, 104, document.Left, name)
		x += 20 + measure(name, textSize)
	}
	if changes {
		for _, found := range []bool{true, false} {
			name := l.Say("views.chart.hash_differs")
			if found {
				name = l.Say("views.chart.content_differs")
			}
			c.add(document.Rect{X: .5, Y: c.Height, Width: 8, Height: 8, Paint: frame(found)})
			c.text(11, c.Height+6.5, document.Left, name)
			c.Height += 11
		}
	}
	return c.Drawing
}

func frame(found bool) document.Paint {
	return document.Paint{Stroke: black, Width: .8, Dashed: !found}
}

// yearGrid has a row for each month and a column for each day, so that a date can be read off its edges.
func yearGrid(l words.Lang, year wayback.Year, changed map[string]bool) document.Drawing {
	const left, top, width, height = 26, 25, 14, 11
	c := newCanvas(yearName(year.Year)+": "+captureCount(l, year.Count), top+12*height+2)
	c.heading(c.Title)
	for day := range 31 {
		c.text(left+(float64(day)+.5)*width, top-3, document.Centre, strconv.Itoa(day+1))
	}
	for month, name := range strings.Fields(l.Say("views.months")) {
		y, days := top+float64(month)*height, time.Date(year.Year, time.Month(month+2), 0, 0, 0, 0, 0, time.UTC).Day()
		c.text(0, y+8, document.Left, name)
		c.add(document.Rect{X: left, Y: y + .5, Width: float64(days) * width, Height: height - 1, Paint: document.Paint{Fill: paper}})
	}
	for day := 1.0; day < 31; day++ {
		c.rule(left+day*width, top, left+day*width, top+12*height, white)
	}
	for _, day := range year.Days {
		date, _ := time.Parse(time.DateOnly, day.Date)
		x, y := left+float64(date.Day()-1)*width, top+float64(date.Month()-1)*height
		if found, ok := changed[day.Date]; ok {
			c.add(document.Rect{X: x + .5, Y: y + .5, Width: width - 1, Height: height - 1, Paint: frame(found)})
		}
		c.day(l, day, x+width/2, y+height/2.0)
	}
	return c.Drawing
}

// places are where the marks of one to five classes stand in a day's cell, after their radius.
var places = [5][]float64{
	{3.3, 0, 0}, {2.6, -3, 0, 3, 0}, {1.9, -3.6, -1.8, 3.6, -1.8, 0, 2}, {1.7, -3, -2.3, 3, -2.3, -3, 2.3, 3, 2.3},
	{1.6, -4, -2.3, 4, -2.3, 0, 0, -4, 2.3, 4, 2.3},
}

func (c *canvas) day(l words.Lang, day wayback.Day, x, y float64) {
	var present []int
	counts := day.ByClass()
	for class, n := range counts {
		if n > 0 {
			present = append(present, class)
		}
	}
	for i, class := range present {
		p := places[len(present)-1]
		tip := fmt.Sprintf("%s: %s, %s", day.Date, captureCount(l, counts[class]), l.Say(classes[class].name))
		c.add(mark(class, x+p[1+2*i], y+p[2+2*i], p[0], tip))
	}
}
