package sheet

import (
	"strconv"
	"time"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// Figures returns a calendar's figures as sentences.
func Figures(c *wayback.Calendar) []words.Message {
	all := []words.Message{words.New("views.calendar.count", words.Count("count", c.Count), words.Count("held", c.Held))}
	if c.URLs > 1 {
		all = append(all, words.New("views.calendar.urls", words.Count("count", c.URLs)))
	}
	if gap := c.LongestGap; gap != nil {
		all = append(all, words.New("views.calendar.span", words.Time("first", c.First.Captured), words.Time("last", c.Last.Captured),
			words.Span("mean", time.Duration(min(c.MeanIntervalSeconds, maxSeconds)*1e9)), words.Span("gap", gap.To.Sub(gap.From)),
			words.Time("from", gap.From), words.Time("to", gap.To)))
	} else if c.First.ID != "" {
		all = append(all, words.New("views.calendar.only", words.Time("captured", c.First.Captured)))
	}
	if c.Undated > 0 {
		all = append(all, words.New("views.undated", words.Count("count", c.Undated)))
	}
	return all
}

// maxSeconds is about the longest duration that Go can hold.
const maxSeconds = 9e9

// Calendar returns a calendar's figures, its years, and where the content differs.
func Calendar(l words.Lang, c *wayback.Calendar) []document.Block {
	s := sheet{lang: l}
	var years [][]string
	for _, y := range c.Years {
		years = append(years, s.counts([]string{strconv.Itoa(y.Year)}, y.Count, len(y.Days), y.Success, y.Redirect, y.ClientError, y.ServerError, y.Other))
	}
	s.say(Figures(c)...)
	s.table("year* captures> days> s2xx> s3xx> s4xx> s5xx> unknown>", years)
	if c.Content != nil && c.Count > 1 {
		s.content(c.Content)
	}
	return s.blocks
}

func (s *sheet) content(c *wayback.Content) {
	differ := len(c.Changes) + c.Omitted
	if differ+c.Same+c.Unknown == 0 {
		s.say(words.New("views.content.nothing"))
		return
	}
	s.say(words.New("views.content.pairs", words.Count("same", c.Same), words.Count("differ", differ), words.Count("unknown", c.Unknown)))
	var rows [][]string
	moment := func(m wayback.Moment) string { return m.Captured.Format(time.DateTime) + " (" + m.ID + ")" }
	for _, change := range c.Changes {
		rows = append(rows, []string{moment(change.From), moment(change.To), s.lang.Say("views.change." + string(change.Kind))})
	}
	s.table("between and finding*", rows)
	if c.Omitted > 0 {
		s.say(words.New("views.more", words.Count("count", c.Omitted)))
	}
	s.note(words.New("views.content.reading"))
}
