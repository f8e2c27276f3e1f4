package coherence

import (
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/words"
)

// generatedWithin is how close to the reply's own time a Last-Modified is taken for that time.
const generatedWithin = time.Minute

// distrust returns the rule under which the reply's Last-Modified counts as absent, or "" if it can be used.
func (r *reply) distrust() (rule string, why evidence.Message) {
	sent := r.date
	if sent.IsZero() {
		sent = r.capture.Captured
	}
	near := func(t time.Time) bool { return r.modified.Sub(t).Abs() <= generatedWithin }
	switch modified := words.Time("modified", r.modified); {
	case r.modified.IsZero():
		return "undated", words.New("coherence.why_undated")
	case placeholder(r.modified):
		return "placeholder-date", words.New("coherence.why_placeholder", modified)
	case near(sent) || near(sent.Add(-r.age)):
		return "generated-date", words.New("coherence.why_generated", modified)
	case r.modified.After(sent):
		return "future-date", words.New("coherence.why_future", modified)
	}
	return "", evidence.Message{}
}

// placeholder reports whether t is before the web began, or one of the fixed times that build tools give to files.
func placeholder(t time.Time) bool {
	if y := t.Year(); y == 2000 || y == 2001 || y == 2010 {
		return t.Equal(time.Date(y, 1, 1, 0, 0, 0, 0, time.UTC))
	}
	return t.Year() < 1990
}

// byDates is the table for one capture with a usable Last-Modified.
func byDates(root, captured, modified time.Time) State {
	switch {
	case captured.Before(root):
		return PossiblyCoherent
	case modified.After(root):
		return Violative
	}
	return Coherent
}

// misdated is how far Date may lie from the capture time before the capture time itself is in doubt.
const misdated = time.Hour

// checkClock says whether a verdict that rests on Last-Modified would survive if either clock were wrong.
func (j *judge) checkClock(e *element, r *reply) {
	root, captured := j.root.Captured, r.capture.Captured
	state := byDates(root, captured, r.modified)
	date, gap := words.Time("date", r.date), words.Span("gap", r.offset)
	switch {
	case byDates(root, captured, r.modified.Add(-r.offset)) != state:
		e.clockDecides = true
		e.note(words.New("coherence.server_clock_decides", date, gap))
	// An offset that the root shares is no sign that this one capture is misdated.
	case r.offset.Abs() > misdated && (r.offset-j.rootReply.offset).Abs() > misdated && byDates(root, r.date, r.modified) != state:
		e.clockDecides = true
		e.note(words.New("coherence.capture_clock_decides", date, gap))
	}
}
