package dating

import (
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/claims"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// qualify sorts everything that weakens the answer into cautions and gaps. All has the captures of every URL searched.
func (f *Finding) qualify(t, all *timeline) {
	sound := f.Cautions
	f.Cautions = nil
	f.qualifyVerdict()
	if s := f.FirstSeen; s != nil {
		f.Cautions = append(append(f.Cautions, s.Doubts()...), sound...)
		f.qualifyRivals(t)
	}
	for _, s := range []*Sighting{f.LastAbsent, f.LastSeen} {
		if s != nil && s.Capture.ID != f.FirstSeen.Capture.ID {
			f.Gaps = append(f.Gaps, s.Doubts()...)
		}
	}
	f.qualifyUnjudged(all)
	for _, trace := range f.Traces {
		f.note(f.early(trace.Capture.Captured), trace.Message())
	}
	for _, q := range f.Queries {
		if q.Outcome != evidence.Answered {
			f.note(q.Outcome != evidence.NoCaptures, q.Message())
		}
	}
	for _, to := range t.followed {
		f.Gaps = append(f.Gaps, words.New("date.followed", words.Text("url", to.URL), words.Text("target", to.target), words.Time("captured", to.Captured)))
	}
	f.counted("date.left_out.undated", all.undated, true)
	f.counted("date.left_out.not_get", all.notGet, false)
	f.counted("date.left_out.redirects", all.unfollowed, false)
}

func (f *Finding) note(prominent bool, m words.Message) {
	if prominent {
		f.Cautions = append(f.Cautions, m)
	} else {
		f.Gaps = append(f.Gaps, m)
	}
}

func (f *Finding) counted(id string, n int, prominent bool) {
	if n > 0 {
		f.note(prominent, words.New(id, words.Count("count", n)))
	}
}

// early reports whether a capture of that time could have given an earlier date.
func (f *Finding) early(captured time.Time) bool {
	return f.FirstSeen == nil || captured.Before(f.FirstSeen.Capture.Captured)
}

// Doubts returns the conflict and the notes, each with the name of the capture.
func (s *Sighting) Doubts() (doubts []words.Message) {
	for _, m := range append([]words.Message{s.Conflict}, s.Notes...) {
		if !m.IsZero() {
			doubts = append(doubts, words.New("date.of_capture", words.Text("capture", s.Capture.ID), words.Time("captured", s.Capture.Captured), words.Part("note", m)))
		}
	}
	return doubts
}

func (f *Finding) qualifyVerdict() {
	if v := f.Verdict; v != nil && v.ZoneDecides {
		f.note(true, words.New("date.zone_decides", words.Time("start", f.Question.Before.Start), words.Time("captured", f.FirstSeen.Capture.Captured)))
	}
}

// qualifyRivals names the captures that speak against the first sighting, or for an earlier one.
func (f *Finding) qualifyRivals(t *timeline) {
	first := f.FirstSeen.Capture
	if i := slices.IndexFunc(t.entries, func(e entry) bool {
		return e.state == Absent && e.Captured.Sub(first.Captured).Abs() <= pick.Visit && (e.Source != first.Source || e.Captured.Equal(first.Captured))
	}); i >= 0 {
		e := t.entries[i]
		f.note(true, words.New("date.contradicted", words.Text("capture", e.ID), words.Text("source", e.Source), words.Time("captured", e.Captured)))
	}
	if !f.Question.Searches() && weburl.Key(first.URL) != weburl.Key(f.Question.URL) {
		f.note(true, words.New("date.at_target", words.Text("url", f.Question.URL), words.Text("target", first.URL)))
	}
}

func (f *Finding) qualifyUnjudged(all *timeline) {
	early, late, framed := map[State]int{}, map[State]int{}, 0
	for _, e := range all.entries {
		if !f.early(e.Captured) {
			late[e.state]++
		} else if early[e.state]++; e.state == Absent && e.framed {
			framed++
		}
	}
	if f.FirstSeen != nil {
		f.counted("date.early.unread", early[Unread], true)
		f.counted("date.early.unreadable", early[Unreadable], f.Verdict == nil || !f.Verdict.Shown)
	}
	f.counted("date.late.unread", late[Unread], false)
	f.counted("date.late.unreadable", late[Unreadable], false)
	if len(f.Unread) > 0 {
		f.note(f.FirstSeen == nil, words.New("date.unread_versions", words.Count("count", len(f.Unread))))
	}
	if i := slices.IndexFunc(all.entries, func(e entry) bool { return e.reading == uncorroborated }); i >= 0 && f.early(all.entries[i].Captured) {
		f.Cautions = append(f.Cautions, (&Sighting{Capture: all.entries[i].Capture, Notes: []words.Message{uncorroborated.reason}}).Doubts()...)
	}
	f.counted("date.framed", framed, false)
	f.counted("date.by_digest", f.Counts.ByDigest, false)
	if i := slices.IndexFunc(all.outside, func(e entry) bool { return e.state == Shown && f.early(e.Captured) }); i >= 0 {
		e := all.outside[i]
		f.note(true, words.New("date.earlier_at_target", words.Text("target", e.URL), words.Time("captured", e.Captured)))
	}
}

// maxClaimNotes keeps a page that shows the date of every visit from filling the finding.
const maxClaimNotes = 5

// claimNotes tells where a claim is later than its capture, and where the date of publication changed between versions.
func claimNotes(entries []entry) (notes []words.Message) {
	var last entry
	var stated claims.Claim
	late := map[string]bool{}
	for _, e := range entries {
		if len(e.claims) == 0 || e.reading == last.reading {
			continue
		}
		for i, c := range e.claims {
			if c.AfterCapture && !late[c.Day()] && (i == 0 || c.Kind != claims.Stated) {
				late[c.Day()] = true
				notes = append(notes, words.New("date.claim_after_capture", words.Text("capture", e.of.ID), words.Time("captured", e.of.Captured),
					words.Text("date", c.Date), words.Part("source", c.Source.Name())))
			}
		}
		best := e.claims[0]
		if best.Kind == claims.Modified || best.Kind == claims.Copyright || len(best.Date) < len(time.DateOnly) {
			continue
		}
		if last.reading != nil && last.URLKey == e.URLKey && best.Day() != stated.Day() {
			notes = append(notes, words.New("date.claim_changed", words.Text("old", stated.Date), words.Time("from", last.Captured),
				words.Text("new", best.Date), words.Time("to", e.Captured)))
		}
		last, stated = e, best
	}
	if more := len(notes) - maxClaimNotes; more > 0 {
		notes = append(notes[:maxClaimNotes], words.New("date.more_claim_notes", words.Count("count", more)))
	}
	return notes
}
