package finding

import (
	"context"
	"net/http"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// ChangesQuestion asks for the versions of a URL.
type ChangesQuestion struct {
	pick.Want
	// Since and Until, if set, bound the captures. Until itself lies outside.
	Since, Until time.Time
	Select       string
}

// Changes are the versions of a URL.
type Changes struct {
	*diff.History
	URL, Select string
	// Captures counts those that were looked at. First and Last are their times.
	Captures    int
	First, Last time.Time
	Warnings    []words.Message
}

// Captures returns the captures that the question is about, and how many of the URL's key it is not about.
func (q ChangesQuestion) Captures(ctx context.Context, r evidence.Reader) (captures []evidence.Capture, others int, err error) {
	if captures, err = q.Candidates(ctx, r); err != nil {
		return nil, 0, err
	}
	captures = slices.DeleteFunc(captures, func(c evidence.Capture) bool {
		return c.Captured.Before(q.Since) || !q.Until.IsZero() && !c.Captured.Before(q.Until)
	})
	if len(captures) == 0 {
		return nil, 0, words.Mark(pick.ErrNoCapture, words.Error("changes.none_in_period", words.Text("url", q.URL)))
	}
	// Where the URL as typed has no capture, the spelling that a single page would be taken from stands for it.
	meant, _ := q.Best(captures, func(evidence.Capture) bool { return true })
	all := len(captures)
	captures = slices.DeleteFunc(captures, func(c evidence.Capture) bool {
		return c.Method != meant.Method || weburl.Compare(meant.URL, c.URL) > weburl.Variant
	})
	return captures, all - len(captures), nil
}

// FindChanges lists the versions of a URL.
func FindChanges(ctx context.Context, r evidence.Reader, q ChangesQuestion) (*Changes, error) {
	captures, others, err := q.Captures(ctx, r)
	if err != nil {
		return nil, err
	}
	h, err := diff.Options{Select: q.Select}.History(ctx, r, captures)
	if err != nil {
		return nil, err
	}
	if h.Versions == 0 && slices.ContainsFunc(h.Periods, func(p diff.Period) bool { return p.Event == diff.Unmatched }) {
		return nil, words.Error("changes.unmatched_all", words.Text("selector", q.Select))
	}
	c := &Changes{History: h, URL: q.URL, Select: q.Select, Captures: len(captures), First: captures[0].Captured, Last: captures[len(captures)-1].Captured}
	warn := func(m words.Message) { c.Warnings = append(c.Warnings, m) }
	if weburl.Compare(q.URL, captures[0].URL) > weburl.Variant {
		warn(words.New("pick.same_key", words.Text("url", q.URL), words.Text("captured_url", captures[0].URL)))
	}
	if captures[0].Method != http.MethodGet {
		warn(words.New("pick.not_get", words.Text("method", captures[0].Method)))
	}
	if others > 0 {
		warn(words.New("changes.left_out", words.Count("count", others)))
	}
	if h.Respelt > 0 {
		warn(words.New("changes.respelt", words.Count("count", h.Respelt)))
	}
	var sources []string
	for _, capture := range captures {
		if sources = append(sources, capture.Source); capture.Recovered {
			warn(recovered(capture))
		}
	}
	slices.Sort(sources)
	// A version that comes back is what two vantage points look like when their captures alternate.
	if sources = slices.Compact(sources); len(sources) > 1 && slices.ContainsFunc(h.Periods, func(p diff.Period) bool { return p.Event == diff.Returned }) {
		warn(words.New("changes.several_sources", words.Text("sources", strings.Join(sources, ", "))))
	}
	c.Warnings = append(c.Warnings, h.Notes...)
	return c, nil
}

// Unfetched returns one listed capture for each body that the case lacks, oldest first. Error pages are told by their
// status. Redirects share bodies, so the first of each run of them is taken.
func Unfetched(captures []evidence.Capture) (wanted []evidence.Capture) {
	has := map[string]bool{}
	for _, c := range captures {
		if pick.Readable(c) && c.Status/100 == 2 && !c.Truncated && !c.Damaged {
			has[c.Digest] = true
		}
	}
	inRun := map[string]bool{}
	for _, c := range captures {
		redirect := pick.IsRedirect(c)
		switch {
		case c.Held || c.Status >= http.StatusMultipleChoices && !redirect:
		case redirect && !inRun[c.URL]:
			wanted = append(wanted, c)
		case !redirect && (c.Digest == "" || !has[c.Digest]):
			wanted, has[c.Digest] = append(wanted, c), true
		}
		inRun[c.URL] = redirect
	}
	return wanted
}

// Summary says how many versions the captures show.
func (c *Changes) Summary() []words.Message {
	id := "changes.summary"
	if c.Versions == 0 {
		id = "changes.summary_none"
	}
	sentences := []words.Message{words.New(id, words.Count("count", c.Versions), words.Count("captures", c.Captures), words.Time("first", c.First), words.Time("last", c.Last))}
	if len(c.Unread) > 0 {
		sentences = append(sentences, words.New("changes.summary_unread", words.Count("count", len(c.Unread))))
	}
	return append(sentences, words.New("changes.summary_bound"))
}

// EventName is the headline of a period.
func EventName(p diff.Period) words.Message {
	return words.New("changes.event."+string(p.Event), words.Count("version", p.Version), words.Count("status", p.First.Status),
		words.Text("phrase", p.Phrase), words.Text("target", p.Target))
}

// UnreadIn counts the captures that could not be read in the window in which a period arose.
func (c *Changes) UnreadIn(p diff.Period) int {
	upTo := func(t time.Time) int {
		return sort.Search(len(c.Unread), func(i int) bool { return c.Unread[i].Capture.Captured.After(t) })
	}
	if p.After == nil {
		return upTo(p.First.Captured)
	}
	return upTo(p.First.Captured) - upTo(p.After.Captured)
}

// Describe gives a period's window as a bound, and what the period rests on.
func (c *Changes) Describe(p diff.Period) (sentences []words.Message) {
	say := func(m words.Message) { sentences = append(sentences, m) }
	by, capture := words.Time("by", p.First.Captured), words.Text("capture", p.First.ID)
	switch {
	case p.After == nil:
		say(words.New("changes.window_open", by, capture))
	case p.After.Captured.Equal(p.First.Captured):
		say(words.New("changes.window_same_time", words.Text("previous", p.After.ID), by, capture))
	default:
		say(words.New("changes.window", words.Time("after", p.After.Captured), words.Text("previous", p.After.ID), by, capture))
	}
	if p.Captures == 1 {
		say(words.New("changes.seen_once"))
	} else {
		say(words.New("changes.seen", words.Count("count", p.Captures), words.Time("last", p.Last.Captured), words.Text("capture", p.Last.ID)))
	}
	if p.Bodies > 1 {
		say(words.New("changes.bodies", words.Count("count", p.Bodies)))
	}
	if p.Listed > 0 {
		say(words.New("changes.listed", words.Count("count", p.Listed)))
	}
	if n := c.UnreadIn(p); n > 0 && p.After != nil {
		say(words.New("changes.window_unread", words.Count("count", n)))
	}
	for _, n := range p.Noise {
		say(words.New("changes.noise", words.Part("reason", n.Reason())))
	}
	switch e := p.Edit; {
	case p.Passing:
		say(words.New("changes.passing"))
	case p.Version == 0:
		say(words.New("changes.lasting"))
	case e != nil:
		say(words.New("changes.edit", words.Count("added", e.Added), words.Count("removed", e.Removed), words.Count("kept", e.Kept), words.Count("moves", e.Moves)))
	}
	return append(sentences, p.Notes...)
}
