package present

import (
	"time"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

type changesJSON struct {
	URL        string              `json:"url"`
	Select     string              `json:"select,omitempty"`
	Captures   int                 `json:"captures"`
	BodiesRead int                 `json:"bodies_read"`
	Versions   []versionJSON       `json:"versions"`
	Periods    []periodJSON        `json:"periods"`
	Unread     []unreadCaptureJSON `json:"unread"`
	Summary    string              `json:"summary"`
	Rules      string              `json:"rules"`
	Warnings   []string            `json:"warnings"`
}

type versionJSON struct {
	Version int    `json:"version"`
	Title   string `json:"title,omitempty"`
	// Capture is the first that shows it. It arose after AroseAfter, and no later than FirstSeen.
	Capture    string     `json:"capture"`
	AroseAfter *time.Time `json:"arose_after"`
	FirstSeen  time.Time  `json:"first_seen"`
	LastSeen   time.Time  `json:"last_seen"`
	Captures   int        `json:"captures"`
	Summary    string     `json:"summary"`
}

// periodJSON has sentences in place of the period's messages.
type periodJSON struct {
	diff.Period
	Notes          []string `json:"notes"`
	UnreadInWindow int      `json:"unread_in_window"`
	Summary        string   `json:"summary"`
}

type unreadCaptureJSON struct {
	ID       string    `json:"id"`
	Captured time.Time `json:"captured"`
	Source   string    `json:"source"`
	Held     bool      `json:"held"`
	Reason   string    `json:"reason"`
}

func (p *Printer) changes(c *finding.Changes) changesJSON {
	out := changesJSON{
		URL: c.URL, Select: c.Select, Captures: c.Captures, BodiesRead: c.BodiesRead, Versions: []versionJSON{}, Periods: []periodJSON{},
		Unread: []unreadCaptureJSON{}, Summary: p.sentences(c.Summary()), Rules: c.Rules, Warnings: p.lang.All(c.Warnings),
	}
	for _, period := range c.Periods {
		summary := finding.EventName(period).In(p.lang) + ". " + p.sentences(c.Describe(period))
		out.Periods = append(out.Periods, periodJSON{period, p.lang.All(period.Notes), c.UnreadIn(period), summary})
		if period.Version > len(out.Versions) {
			v := versionJSON{Version: period.Version, Title: period.Title, Capture: period.First.ID, FirstSeen: period.First.Captured, Summary: summary}
			if period.After != nil {
				v.AroseAfter = &period.After.Captured
			}
			out.Versions = append(out.Versions, v)
		}
		if period.Version > 0 {
			v := &out.Versions[period.Version-1]
			v.LastSeen, v.Captures = period.Last.Captured, v.Captures+period.Captures
		}
	}
	for _, u := range c.Unread {
		out.Unread = append(out.Unread, unreadCaptureJSON{u.Capture.ID, u.Capture.Captured, u.Capture.Source, u.Capture.Held, u.Reason.In(p.lang)})
	}
	return out
}

// Changes shows a URL's periods in order. Unless all is set, it names only the first unread captures of each kind.
func (p *Printer) Changes(c *finding.Changes, all bool) error {
	p.warn(c.Warnings)
	if p.json {
		return p.object(p.changes(c))
	}
	for _, period := range c.Periods {
		p.diffHeading(period.First.Captured.Format(time.DateOnly) + "  " + finding.EventName(period).In(p.lang))
		p.prose("    ", p.sentences(c.Describe(period)))
		if period.Edit != nil {
			for _, line := range period.Edit.Lines {
				p.markedLine("    | ", line)
			}
		}
		p.line()
	}
	if len(c.Unread) > 0 {
		p.diffHeading(p.say("changes.unread"))
		p.unreadCaptures(c.Unread, all)
		p.line()
	}
	p.prose("", p.sentences(c.Summary()))
	return nil
}

func (p *Printer) unreadCaptures(unread []diff.Unread, all bool) {
	const few = 5
	var reasons []string
	byReason := map[string][]evidence.Capture{}
	for _, u := range unread {
		reason := u.Reason.In(p.lang)
		if byReason[reason] == nil {
			reasons = append(reasons, reason)
		}
		byReason[reason] = append(byReason[reason], u.Capture)
	}
	for _, reason := range reasons {
		p.prose("    ", reason)
		captures := byReason[reason]
		for i, c := range captures {
			if i == few && !all {
				p.line("    ", p.say("changes.more", words.Count("count", len(captures)-few)))
				break
			}
			p.line("    ", p.lang.Time(c.Captured), c.ID, c.Source)
		}
	}
}
