package pick

import (
	"errors"
	"net/http"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// ErrNoCapture is matched by the error for a URL of which the case holds nothing.
var ErrNoCapture = errors.New("no capture")

// outside says that the root does not lie in the period asked about.
func (want Want) outside(c Choice) words.Message {
	id := "pick.later"
	if c.Offset < 0 {
		id = "pick.earlier"
	}
	return words.New(id, words.Text("period", want.At.String()), words.Time("captured", c.Root.Captured), words.Span("offset", c.Offset))
}

// passedOver names what else a reader might have expected in place of the chosen capture.
func (want Want) passedOver(captures []evidence.Capture, chosen evidence.Capture) []words.Message {
	var notes []words.Message
	likeness := want.likeness(chosen)
	if likeness != weburl.Exact {
		notes = append(notes, otherSpelling(want.URL, chosen, likeness))
	}
	if chosen.Method != http.MethodGet {
		notes = append(notes, words.New("pick.not_get", words.Text("method", chosen.Method)))
	}
	rival := func(c evidence.Capture) bool {
		return c.ID != chosen.ID && c.Method == http.MethodGet && !IsRedirect(c) && want.likeness(c) <= weburl.Variant
	}
	closer, ok := best(captures, rival, func(c evidence.Capture) []int64 {
		return []int64{int64(want.offset(c).Abs()), -c.Captured.UnixMicro()}
	})
	if ok && want.fitsBetter(closer, chosen) {
		id := "pick.closer_variant"
		if !closer.Held {
			id = "pick.closer_listed"
		}
		notes = append(notes, words.New(id, words.Text("capture", closer.ID), words.Text("url", closer.URL),
			words.Time("captured", closer.Captured), words.Text("source", closer.Source)))
	}
	if want.At.IsZero() || !want.inPeriod(chosen) || chosen.SHA256 == "" || IsRedirect(chosen) {
		return notes
	}
	others := slices.DeleteFunc(slices.Clone(captures), func(c evidence.Capture) bool {
		return !rival(c) || !want.inPeriod(c) || c.SHA256 == "" || c.SHA256 == chosen.SHA256
	})
	if len(others) > 0 {
		notes = append(notes, words.New("pick.other_versions", words.Count("count", len(others)), words.Text("period", want.At.String())))
	}
	return notes
}

// fitsBetter reports whether a, judged by time alone, answers the question better than b by more than one visit.
func (want Want) fitsBetter(a, b evidence.Capture) bool {
	if want.inPeriod(a) && want.inPeriod(b) {
		return a.Captured.Sub(b.Captured) > Visit
	}
	return want.inPeriod(a) || want.offset(b).Abs()-want.offset(a).Abs() > Visit
}

func otherSpelling(url string, c evidence.Capture, likeness weburl.Likeness) words.Message {
	id := "pick.variant"
	if likeness >= weburl.SameKey {
		id = "pick.same_key"
	}
	return words.New(id, words.Text("url", url), words.Text("captured_url", c.URL))
}
