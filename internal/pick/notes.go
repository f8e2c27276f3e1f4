package pick

import (
	"errors"
	"net/http"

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
	if closer, ok := want.closer(captures, chosen); ok && closer.Held {
		notes = append(notes, naming("pick.closer_variant", closer))
	} else if ok {
		notes = append(notes, naming("pick.closer_listed", closer))
	}
	return append(notes, want.otherVersions(captures, chosen)...)
}

// atTarget is [Want.passedOver] for the page at the end of redirects, which is chosen by the time of the first of them.
func (want Want) atTarget(captures []evidence.Capture, target evidence.Capture) []words.Message {
	var notes []words.Message
	if !want.fromSource(target) {
		notes = append(notes, words.New("pick.target_elsewhere", words.Text("asked", want.Source), words.Text("url", target.URL), words.Text("source", target.Source)))
	}
	// Another spelling of the address asked about has been weighed with that address.
	weighed := want.likeness(target) <= weburl.Variant
	want.URL, want.AnyScheme = target.URL, false
	if closer, ok := want.closer(captures, target); ok && !weighed {
		notes = append(notes, naming("pick.closer_target", closer))
	}
	return append(notes, want.otherVersions(captures, target)...)
}

func naming(id string, c evidence.Capture) words.Message {
	return words.New(id, words.Text("capture", c.ID), words.Text("url", c.URL), words.Time("captured", c.Captured), words.Text("source", c.Source))
}

// rivals reports whether c could stand in the place of chosen. A request for a login that was then given could not.
func (want Want) rivals(c, chosen evidence.Capture) bool {
	challenge := c.Status == http.StatusUnauthorized && c.Load != "" && c.Load == chosen.Load
	return c.ID != chosen.ID && c.Method == http.MethodGet && !IsRedirect(c) && !challenge && want.likeness(c) <= weburl.Variant
}

// closer returns the capture that fits the time asked about better than the chosen one, if there is one.
func (want Want) closer(captures []evidence.Capture, chosen evidence.Capture) (evidence.Capture, bool) {
	closer, ok := best(captures, func(c evidence.Capture) bool { return want.rivals(c, chosen) }, func(c evidence.Capture) []int64 {
		return []int64{int64(want.offset(c).Abs()), -c.Captured.UnixMicro()}
	})
	return closer, ok && want.fitsBetter(closer, chosen)
}

// otherVersions names the captures with other bytes that answer the question as well as the chosen one.
func (want Want) otherVersions(captures []evidence.Capture, chosen evidence.Capture) []words.Message {
	if chosen.SHA256 == "" || IsRedirect(chosen) {
		return nil
	}
	var notes []words.Message
	inPeriod := 0
	for _, c := range captures {
		switch {
		case !want.rivals(c, chosen) || c.SHA256 == "" || c.SHA256 == chosen.SHA256:
		case c.Captured.Equal(chosen.Captured) && notes == nil:
			notes = append(notes, naming("pick.same_time", c))
		case !want.At.IsZero() && want.inPeriod(chosen) && want.inPeriod(c):
			inPeriod++
		}
	}
	if inPeriod > 0 {
		notes = append(notes, words.New("pick.other_versions", words.Count("count", inPeriod), words.Text("period", want.At.String())))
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
