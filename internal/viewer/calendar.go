package viewer

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

const (
	barHeight = 64
	maxListed = 500
	// maxYears keeps a capture with an absurd date from stretching the bars over millennia.
	maxYears = 60
)

type calendarPage struct {
	URL      string
	Summary  []words.Message
	Bars     []bar
	Year     int
	Months   []month
	Weekdays []string
	// Period is the year or day that Captures are of. Unlisted counts those beyond the limit.
	Period   string
	Captures []evidence.Capture
	Unlisted words.Message
}

// bar is a year, with a segment for each class of status.
type bar struct {
	Year, Count int
	Label       words.Message
	Segments    []segment
}

type segment struct {
	Class     string
	Y, Height int
}

type month struct {
	Name  string
	Weeks [][7]day
}

// day is a cell of a month. Number is 0 outside the month.
type day struct {
	Number, Count int
	Date, Class   string
	Label         words.Message
	// Only is the day's capture, if it has just one.
	Only string
}

var classes = [5]string{"s2", "s3", "s4", "s5", "s0"}

func statusClass(status int) string {
	if status < 200 || status > 599 {
		return classes[4]
	}
	return classes[status/100-2]
}

func (h *Handler) calendar(p *page) error {
	want, err := h.want(p)
	if err != nil {
		return err
	}
	captures := p.view.Within(p.ctx, evidence.Scope{URL: want.URL}, p.source)
	figures, err := wayback.CalendarOf(captures)
	if err != nil {
		return err
	} else if figures.Count == 0 {
		return words.Mark(pick.ErrNoCapture, words.Error("pick.no_capture", words.Text("url", want.URL)))
	}
	c := &calendarPage{URL: want.URL, Summary: summarise(figures), Weekdays: strings.Fields(p.T("weekdays"))}
	p.template, p.Title, p.Body = "calendar.html", p.T("calendar")+": "+address(want.URL), c
	if len(figures.Years) == 0 {
		return nil
	}
	c.Year, c.Bars = figures.Years[len(figures.Years)-1].Year, bars(figures.Years)
	if !want.At.IsZero() {
		c.Year = want.At.Start.Year()
	}
	if year, err := strconv.Atoi(p.Param("year")); err == nil && year > 0 && year <= 9999 {
		c.Year = year
	}
	c.Period = strconv.Itoa(c.Year)
	if date, err := time.Parse(time.DateOnly, p.Param("day")); err == nil {
		c.Year, c.Period = date.Year(), date.Format(time.DateOnly)
	}
	days := map[string]day{}
	if i := slices.IndexFunc(figures.Years, func(y wayback.Year) bool { return y.Year == c.Year }); i >= 0 {
		for _, d := range figures.Years[i].Days {
			counts := d.ByClass()
			days[d.Date] = day{Count: d.Count, Date: d.Date, Class: classes[slices.Index(counts[:], slices.Max(counts[:]))], Label: label(d.Date, d.Statuses)}
		}
	}
	err = c.list(p, days)
	c.Months = months(c.Year, strings.Fields(p.T("months")), days)
	return err
}

// list collects the captures of the period, and tells each day with a single capture which that is.
func (c *calendarPage) list(p *page, days map[string]day) error {
	from := time.Date(c.Year, 1, 1, 0, 0, 0, 0, time.UTC)
	unlisted := 0
	for capture, err := range p.view.Within(p.ctx, evidence.Scope{URL: c.URL, From: from, To: from.AddDate(1, 0, 0).Add(-time.Second)}, p.source) {
		if err != nil {
			return err
		} else if !capture.Dated() {
			continue
		}
		date := capture.Captured.UTC().Format(time.DateOnly)
		if d := days[date]; d.Count == 1 && capture.Held {
			d.Only = capture.ID
			days[date] = d
		}
		switch {
		case !strings.HasPrefix(date, c.Period):
		case len(c.Captures) < maxListed:
			c.Captures = append(c.Captures, capture)
		default:
			unlisted++
			c.Unlisted = words.New("viewer.calendar.unlisted", words.Count("count", unlisted))
		}
	}
	return nil
}

func summarise(c *wayback.Calendar) []words.Message {
	var sentences []words.Message
	if dated := c.Count - c.Undated; dated > 0 {
		sentences = append(sentences, words.New("viewer.calendar.span", words.Count("count", dated),
			words.Time("first", c.First.Captured.Truncate(time.Second)), words.Time("last", c.Last.Captured.Truncate(time.Second))))
	}
	if g := c.LongestGap; g != nil && g.To.Sub(g.From) > pick.Visit {
		sentences = append(sentences, words.New("viewer.calendar.gap", words.Span("span", g.To.Sub(g.From)), words.Time("from", g.From.Truncate(time.Second))))
	}
	if c.Held < c.Count {
		sentences = append(sentences, words.New("viewer.calendar.listed", words.Count("count", c.Count-c.Held)))
	}
	if c.Undated > 0 {
		sentences = append(sentences, words.New("viewer.calendar.undated", words.Count("count", c.Undated)))
	}
	return sentences
}

// label says in words what the colours show.
func label(period string, s wayback.Statuses) words.Message {
	var parts []string
	for class, n := range s.ByClass() {
		if n > 0 {
			parts = append(parts, strconv.Itoa(n)+" × "+[...]string{"2xx", "3xx", "4xx", "5xx", "?"}[class])
		}
	}
	if parts == nil {
		return words.New("viewer.calendar.none_in", words.Text("period", period))
	}
	return words.New("viewer.calendar.in", words.Text("period", period), words.Count("count", s.Count), words.Text("statuses", strings.Join(parts, ", ")))
}

// bars includes the years without captures, so that a gap is seen.
func bars(years []wayback.Year) []bar {
	most := slices.MaxFunc(years, func(a, b wayback.Year) int { return a.Count - b.Count }).Count
	var all []bar
	for i, year := range years {
		if i > 0 && year.Year-years[i-1].Year < maxYears {
			for empty := years[i-1].Year + 1; empty < year.Year; empty++ {
				all = append(all, bar{Year: empty, Label: label(strconv.Itoa(empty), wayback.Statuses{})})
			}
		}
		b := bar{Year: year.Year, Count: year.Count, Label: label(strconv.Itoa(year.Year), year.Statuses)}
		top := barHeight
		for class, n := range year.ByClass() {
			if n > 0 {
				const thinnest = 2
				height := thinnest + n*(barHeight-thinnest*len(classes))/most
				top -= height
				b.Segments = append(b.Segments, segment{classes[class], top, height})
			}
		}
		all = append(all, b)
	}
	return all
}

// months lays a year out in weeks that begin on Monday.
func months(year int, names []string, days map[string]day) []month {
	all := make([]month, len(names))
	for date := time.Date(year, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() == year; date = date.AddDate(0, 0, 1) {
		m, column := &all[date.Month()-1], (date.Weekday()+6)%7
		if column == 0 || date.Day() == 1 {
			m.Name, m.Weeks = names[date.Month()-1], append(m.Weeks, [7]day{})
		}
		d := days[date.Format(time.DateOnly)]
		d.Number = date.Day()
		m.Weeks[len(m.Weeks)-1][column] = d
	}
	return all
}
