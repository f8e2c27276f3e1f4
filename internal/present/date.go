package present

import (
	"strings"
	"time"
	"unicode/utf8"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/claims"
	"github.com/befund/befund/internal/dating"
	"github.com/befund/befund/internal/words"
)

type dateJSON struct {
	URL        string     `json:"url"`
	FirstSeen  *time.Time `json:"first_seen"`
	LastAbsent *time.Time `json:"last_absent"`
	LastSeen   *time.Time `json:"last_seen"`
	// Before and MarginSeconds are null unless a limit was asked about.
	Before        *string  `json:"before"`
	MarginSeconds *float64 `json:"margin_seconds"`
	SameDay       bool     `json:"same_day"`
	ZoneDecides   bool     `json:"zone_decides"`
	DatesConflict bool     `json:"dates_conflict"`
	Summary       string   `json:"summary"`

	Bounds    map[string]*sightingJSON `json:"bounds"`
	Evidence  []*sightingJSON          `json:"evidence"`
	Intervals []intervalJSON           `json:"intervals"`
	Counts    dating.Counts            `json:"counts"`
	Traces    []dating.Trace           `json:"not_counted"`
	Unread    []dating.Version         `json:"unread"`
	Hits      []hitJSON                `json:"urls,omitzero"`
	Claims    []claims.Claim           `json:"claims"`
	ClaimsOf  *evidence.Capture        `json:"claims_of"`
	Links     []dating.Link            `json:"linked_documents"`
	Citation  *citationJSON            `json:"citation"`
	Rules     string                   `json:"rules"`
	Warnings  []string                 `json:"warnings"`
}

type sightingJSON struct {
	*dating.Sighting
	Conflict string   `json:"conflict,omitempty"`
	Notes    []string `json:"notes,omitempty"`
}

type intervalJSON struct {
	dating.Interval
	Reason string `json:"reason,omitempty"`
}

type hitJSON struct {
	dating.Hit
	URL       string    `json:"url"`
	Capture   string    `json:"capture"`
	FirstSeen time.Time `json:"first_seen"`
}

type citationJSON struct {
	Reference   string `json:"reference"`
	Explanation string `json:"explanation"`
}

func (p *Printer) sighting(s *dating.Sighting) *sightingJSON {
	if s == nil {
		return nil
	}
	return &sightingJSON{s, s.Conflict.In(p.lang), p.lang.All(s.Notes)}
}

// dated returns nil for no finding.
func (p *Printer) dated(f *dating.Finding) *dateJSON {
	if f == nil {
		return nil
	}
	out := &dateJSON{
		URL: f.Question.Address(), FirstSeen: f.FirstSeen.Time(), LastAbsent: f.LastAbsent.Time(), LastSeen: f.LastSeen.Time(),
		Bounds:   map[string]*sightingJSON{"first_seen": p.sighting(f.FirstSeen), "last_absent": p.sighting(f.LastAbsent), "last_seen": p.sighting(f.LastSeen)},
		Evidence: []*sightingJSON{}, Intervals: []intervalJSON{}, Counts: f.Counts, Traces: list(f.Traces), Unread: list(f.Unread),
		Claims: list(f.Claims), Links: list(f.Links), Rules: f.Rules, Warnings: p.lang.All(f.Warnings()),
		DatesConflict: f.FirstSeen != nil && !f.FirstSeen.Conflict.IsZero(),
	}
	for _, paragraph := range f.Answer() {
		out.Summary = strings.TrimSpace(out.Summary + " " + p.sentences(paragraph))
	}
	if v := f.Verdict; v != nil {
		out.Before, out.SameDay, out.ZoneDecides = new("not-shown"), v.SameDay, v.ZoneDecides
		if v.Shown {
			out.Before = new("shown")
		}
		if f.FirstSeen != nil {
			out.MarginSeconds = new(v.Margin.Seconds())
		}
	}
	for i := range f.Evidence {
		out.Evidence = append(out.Evidence, p.sighting(&f.Evidence[i]))
	}
	for _, run := range f.Intervals {
		out.Intervals = append(out.Intervals, intervalJSON{run, run.Reason.In(p.lang)})
	}
	if f.Question.Searches() {
		out.Hits = []hitJSON{}
	}
	for _, hit := range f.Hits {
		out.Hits = append(out.Hits, hitJSON{hit, hit.FirstSeen.URL, hit.FirstSeen.ID, hit.FirstSeen.Captured})
	}
	if len(f.Intervals) > 0 {
		out.ClaimsOf = f.Exhibit
	}
	if reference, explanation := f.Citation(); !reference.IsZero() {
		out.Citation = &citationJSON{reference.In(p.lang), p.sentences(explanation)}
	}
	return out
}

// Date shows the evidence first and the answer last, where a terminal leaves it in view.
func (p *Printer) Date(f *dating.Finding) error {
	if p.json {
		p.warn(f.Warnings())
		return p.object(p.dated(f))
	}
	p.dateRows("date.label.hits", len(f.Hits), func(i int) {
		c := f.Hits[i].FirstSeen
		p.line("", c.Captured.Format(time.DateTime), pad(c.ID, 12), c.URL)
	})
	p.dateIntervals(f)
	p.datePlaces(f)
	p.dateRows("date.label.unread", len(f.Unread), func(i int) {
		c := f.Unread[i].Capture
		p.line("", c.Captured.Format(time.DateTime), pad(c.ID, 12), p.say("date.label.captures", words.Count("count", f.Unread[i].Captures)), c.Source, c.URL)
	})
	p.dateClaims(f)
	if reference, _ := f.Citation(); !reference.IsZero() && (f.Question.Text != "" || f.Question.File != nil) {
		p.dateRows("date.label.citation", 1, func(int) { p.line("", reference.In(p.lang)) })
	}
	p.dateBounds(f)
	for _, paragraph := range f.Answer() {
		p.prose("", p.sentences(paragraph))
	}
	_ = p.out.Flush() // a failure is kept for [Printer.Flush]
	p.warn(f.Warnings())
	return nil
}

// maxDateRows keeps a long history from pushing the rest out of view.
const maxDateRows = 40

func (p *Printer) dateRows(heading string, n int, row func(i int)) {
	if n == 0 {
		return
	}
	_, _ = p.out.WriteString(p.colour("1", p.say(heading)) + "\n")
	for i := range min(n, maxDateRows) {
		row(i)
	}
	if n > maxDateRows {
		p.line("", p.say("date.label.more", words.Count("count", n-maxDateRows)))
	}
	p.line()
}

func widestOf[T any](items []T, text func(T) string) (width int) {
	for _, item := range items {
		width = max(width, utf8.RuneCountInString(text(item)))
	}
	return width
}

func (p *Printer) dateIntervals(f *dating.Finding) {
	state := func(run dating.Interval) string { return run.State.Name().In(p.lang) }
	width := widestOf(f.Intervals, state)
	p.dateRows("date.label.intervals", len(f.Intervals), func(i int) {
		run := f.Intervals[i]
		span := run.From.Format(time.DateTime)
		if run.Captures > 1 {
			span += " – " + run.To.Format(time.DateTime)
		}
		count := p.say("date.label.captures", words.Count("count", run.Captures))
		p.line("", pad(span, 41), pad(state(run), width), strings.TrimSpace(count+"  "+run.Reason.In(p.lang)))
	})
}

func (p *Printer) datePlaces(f *dating.Finding) {
	if s := f.FirstSeen; s != nil {
		p.dateRows("date.label.passage", len(s.Places), func(i int) {
			place := s.Places[i]
			text := place.Before + "»" + place.Text + "«" + place.After
			if place.Page > 0 {
				text = "[" + p.say("date.label.page", words.Count("page", place.Page)) + "] " + text
			}
			p.prose("  ", text)
		})
	}
	near := f.Near()
	p.dateRows("date.label.near", len(near), func(i int) {
		if i == 0 {
			p.line("", p.say("date.label.near_legend"))
		}
		p.prose("  "+near[i].Capture.Captured.Format(time.DateTime)+"  ", near[i].Near.String())
	})
}

func (p *Printer) dateClaims(f *dating.Finding) {
	if f.Exhibit == nil || len(f.Intervals) == 0 {
		return
	}
	capture := words.Text("capture", f.Exhibit.ID)
	date := func(c claims.Claim) string { return c.Date }
	kind := func(c claims.Claim) string { return c.Kind.Name().In(p.lang) }
	p.dateRows("date.label.claims", 1, func(int) {
		if len(f.Claims) == 0 {
			p.prose("  ", p.say("date.label.no_claims", capture))
			return
		}
		p.prose("  ", p.say("date.label.claims_of", capture))
		for _, c := range f.Claims {
			where := c.Source.Name().In(p.lang) + ": " + c.Where + "  " + p.sentences(c.Notes())
			p.line("", pad(c.Date, widestOf(f.Claims, date)), pad(kind(c), widestOf(f.Claims, kind)), strings.TrimSpace(where))
		}
	})
}

func (p *Printer) dateBounds(f *dating.Finding) {
	if f.FirstSeen == nil {
		return
	}
	bounds := f.Bounds()
	width := widestOf(bounds, func(b dating.Bound) string { return b.Name.In(p.lang) })
	for _, b := range bounds {
		p.line(pad(b.Name.In(p.lang), width), p.lang.Time(b.Capture.Captured), b.Capture.ID, b.Capture.Source, b.Capture.URL)
	}
	p.line()
}
