package dating

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Address returns the URL with the star that widens it.
func (q Question) Address() string {
	if q.Match == evidence.MatchDomain {
		return "*." + host(q.URL)
	}
	if q.Searches() {
		return q.URL + "*"
	}
	return q.URL
}

func host(url string) string {
	_, rest, _ := strings.Cut(url, "://")
	name, _, _ := strings.Cut(rest, "/")
	return name[strings.LastIndexByte(name, '@')+1:]
}

// matter names what is dated. In German each is feminine, and the same as subject and object.
func (q Question) matter() words.Arg {
	switch {
	case q.Text != "":
		return words.Part("matter", words.New("date.matter.passage"))
	case q.File != nil:
		return words.Part("matter", words.New("date.matter.file"))
	}
	return words.Part("matter", words.New("date.matter.page"))
}

// Message puts the question in words.
func (q Question) Message() words.Message {
	what := words.New("date.matter.page")
	if q.Text != "" {
		what = words.New("date.ask.passage", words.Text("text", strings.Join(strings.Fields(q.Text), " ")))
	} else if q.File != nil {
		what = words.New("date.ask.file", words.Text("name", q.File.Name), words.Text("sha256", q.File.SHA256))
	}
	if q.Before.IsZero() {
		return words.New("date.ask.when", words.Part("what", what))
	}
	return words.New("date.ask.before", words.Part("what", what), words.Text("period", q.Before.String()))
}

// Answer returns the answer's paragraphs: the verdict if one is asked for, the bounds, and what was searched.
func (f *Finding) Answer() [][]words.Message {
	return slices.DeleteFunc([][]words.Message{f.verdict(), f.bounds(), f.basis()}, func(p []words.Message) bool { return len(p) == 0 })
}

func (f *Finding) verdict() []words.Message {
	v := f.Verdict
	if v == nil {
		return nil
	}
	matter, period, margin := f.Question.matter(), words.Text("period", f.Question.Before.String()), words.Span("margin", v.Margin)
	switch {
	case v.Conflicted:
		return []words.Message{words.New("date.verdict.conflicted", matter, period, margin)}
	case v.Shown:
		return []words.Message{words.New("date.verdict.shown", matter, period, margin)}
	}
	sentences := []words.Message{words.New("date.verdict.not_shown", matter, period)}
	if v.SameDay {
		return append(sentences, words.New("date.verdict.same_day", margin))
	} else if f.FirstSeen != nil {
		return append(sentences, words.New("date.verdict.later", margin))
	}
	return sentences
}

func (f *Finding) bounds() []words.Message {
	matter := f.Question.matter()
	if f.FirstSeen == nil {
		if f.Counts.Absent == 0 {
			return []words.Message{words.New("date.bound.unknown", matter)}
		}
		return []words.Message{words.New("date.bound.never", matter, words.Count("count", f.Counts.Absent))}
	}
	first := f.FirstSeen.Capture
	id := "date.bound.first"
	switch {
	case f.FirstSeen.ByDigest:
		id = "date.bound.first_listed"
	case f.FirstSeen.Own:
		id = "date.bound.first_live"
	case first.Archived == nil:
		id = "date.bound.first_imported"
	}
	sentences := []words.Message{words.New(id, matter, words.Text("source", first.Source), words.Text("url", first.URL), words.Time("captured", first.Captured))}
	if f.FirstSeen.Conflict.IsZero() {
		sentences = append(sentences, words.New("date.bound.no_later", matter, words.Time("captured", first.Captured)))
	} else {
		sentences = append(sentences, words.New("date.bound.in_doubt"))
	}
	if f.LastAbsent != nil {
		sentences = append(sentences, words.New("date.bound.absent", matter, words.Time("captured", f.LastAbsent.Capture.Captured)))
	} else {
		sentences = append(sentences, words.New("date.bound.none_earlier"))
	}
	if last := f.LastSeen.Capture; last.ID != first.ID {
		sentences = append(sentences, words.New("date.bound.last", words.Time("captured", last.Captured)))
	}
	return append(sentences, f.afterwards()...)
}

// afterwards tells of the captures that lack the matter after it was first seen.
func (f *Finding) afterwards() (sentences []words.Message) {
	between, pending, seen := 0, 0, false
	var gone time.Time
	for _, run := range f.Intervals {
		switch {
		case run.State == Shown:
			between, pending, seen = between+pending, 0, true
		case run.State == Absent && seen:
			if pending == 0 {
				gone = run.From
			}
			pending += run.Captures
		}
	}
	if between > 0 {
		sentences = append(sentences, words.New("date.bound.interrupted", words.Count("count", between)))
	}
	if pending > 0 {
		sentences = append(sentences, words.New("date.bound.gone", words.Time("captured", gone)))
	}
	return sentences
}

func (f *Finding) basis() []words.Message {
	c := f.Counts
	var sentences []words.Message
	if f.Question.Searches() {
		sentences = append(sentences, words.New("date.searched", words.Text("url", f.Question.Address()), words.Count("searched", f.Searched), words.Count("hits", len(f.Hits))))
	}
	return append(sentences, words.New("date.basis", words.Count("total", c.Captures()), words.Count("shown", c.Shown), words.Count("absent", c.Absent),
		words.Count("unreadable", c.Unreadable), words.Count("unread", c.Unread)))
}

// Message says what the trace is, and why it does not count.
func (t Trace) Message() words.Message {
	return words.New("date.trace."+t.Where, words.Text("capture", t.Capture.ID), words.Time("captured", t.Capture.Captured), words.Text("text", shorten(t.Place.Text)))
}

func shorten(text string) string {
	if runes := []rune(text); len(runes) > 160 {
		return string(runes[:160]) + " […]"
	}
	return text
}

// Warnings returns the cautions, the gaps and the notes on claims.
func (f *Finding) Warnings() []words.Message { return slices.Concat(f.Cautions, f.Gaps, f.ClaimNotes) }

// Cited returns the earliest sighting that the case holds, or nil. A citation names only what can be produced.
func (f *Finding) Cited() *Sighting {
	for i, s := range f.Evidence {
		if f.Exhibit != nil && s.Capture.ID == f.Exhibit.ID && !s.ByDigest {
			return &f.Evidence[i]
		}
	}
	return nil
}

// Citation returns a reference in the pattern of WIPO Standard ST.14, and the explanation of its date. Both are
// empty if no held capture shows the matter.
func (f *Finding) Citation() (reference words.Message, explanation []words.Message) {
	s := f.Cited()
	if s == nil {
		return words.Message{}, nil
	}
	c := s.Capture
	link, id := c.URL, "date.cite.imported"
	if c.Archived != nil {
		link, id = cmp.Or(c.Archived.URL, c.URL), "date.cite.archived"
	} else if s.Own {
		id = "date.cite.live"
	}
	reference = words.New("date.cite.reference", words.Text("title", shorten(cmp.Or(s.Title, c.URL))), words.Text("host", host(c.URL)),
		words.Text("captured", c.Captured.Format(time.DateOnly)), words.Text("retrieved", f.Retrieved.UTC().Format(time.DateOnly)), words.Text("url", link))
	if len(s.Places) > 0 && s.Places[0].Page > 0 {
		reference = words.New("date.cite.at_page", words.Part("reference", reference), words.Text("page", strconv.Itoa(s.Places[0].Page)))
	}
	explanation = []words.Message{
		words.New(id, words.Text("source", c.Source), words.Text("url", c.URL), words.Time("captured", c.Captured)),
		words.New("date.cite.meaning", words.Text("sha256", c.SHA256)),
	}
	return reference, append(explanation, s.Doubts()...)
}

// Want returns which capture the rest of a report shows: the exhibit, unless the user has chosen one.
func (f *Finding) Want(asked pick.Want) pick.Want {
	if f.Exhibit == nil || asked.Capture != "" || !asked.At.IsZero() {
		return asked
	}
	return pick.Want{URL: f.Exhibit.URL, Capture: f.Exhibit.ID}
}

// Basis is that of a page which a report shows because it is the exhibit.
const Basis pick.Basis = "dating"

// Relied returns the captures that the finding cites, each once.
func (f *Finding) Relied() (captures []evidence.Capture) {
	use := func(c *evidence.Capture) {
		if c != nil && !slices.ContainsFunc(captures, func(o evidence.Capture) bool { return o.ID == c.ID }) {
			captures = append(captures, *c)
		}
	}
	sightings := []*Sighting{f.FirstSeen, f.LastAbsent, f.LastSeen}
	for i := range f.Evidence {
		sightings = append(sightings, &f.Evidence[i])
	}
	for _, s := range sightings {
		if s != nil {
			if use(&s.Capture); s.ByDigest {
				use(s.Read)
			}
		}
	}
	use(f.Exhibit)
	for _, t := range f.Traces {
		use(&t.Capture)
	}
	for _, l := range f.Links {
		use(l.Capture)
	}
	return captures
}

// Bound is a sighting under its name.
type Bound struct {
	Name words.Message
	*Sighting
}

// Bounds returns those of last absent, first seen and last seen that exist.
func (f *Finding) Bounds() []Bound {
	return slices.DeleteFunc([]Bound{
		{words.New("date.label.last_absent"), f.LastAbsent}, {words.New("date.label.first_seen"), f.FirstSeen}, {words.New("date.label.last_seen"), f.LastSeen},
	}, func(b Bound) bool { return b.Sighting == nil })
}

// Near returns the traces that are near matches.
func (f *Finding) Near() []Trace {
	return slices.DeleteFunc(slices.Clone(f.Traces), func(t Trace) bool { return t.Near == nil })
}
