package dating

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

// maxEvidence and maxTraces bound the lists of a finding. The earliest are kept, since they matter most.
const maxEvidence, maxTraces = 8, 10

func (d *dater) conclude(ctx context.Context, r evidence.Reader, lines []*timeline) (*Finding, error) {
	f := &Finding{Rules: Rules, Question: d.Question}
	if err := f.hearArchives(ctx, r, lines); err != nil {
		return nil, err
	}
	if len(lines) == 0 && len(f.Queries) == 0 {
		return nil, d.nothing()
	}
	all := merged(lines)
	f.count(all.entries)
	t := all
	if d.Searches() {
		t = f.rank(lines)
	}
	f.Intervals = t.intervals()
	if err := cmp.Or(f.cite(ctx, r, t), f.exhibit(ctx, r, t, all)); err != nil {
		return nil, err
	}
	if err := f.decide(ctx, r, t); err != nil {
		return nil, err
	}
	f.qualify(t, all)
	return f, nil
}

func (d *dater) nothing() error {
	if d.Source != "" {
		return words.Mark(pick.ErrNoCapture, words.Error("date.no_capture_from", words.Text("url", d.Address()), words.Text("source", d.Source)))
	}
	return words.Mark(pick.ErrNoCapture, words.Error("pick.no_capture", words.Text("url", d.Address())))
}

func merged(lines []*timeline) *timeline {
	if len(lines) == 1 {
		return lines[0]
	}
	all := &timeline{}
	for _, t := range lines {
		all.entries = append(all.entries, t.entries...)
		all.undated, all.notGet = all.undated+t.undated, all.notGet+t.notGet
	}
	slices.SortStableFunc(all.entries, func(a, b entry) int { return a.Captured.Compare(b.Captured) })
	return all
}

func (f *Finding) hearArchives(ctx context.Context, r evidence.Reader, lines []*timeline) error {
	whole, ok := r.(Case)
	if !ok {
		return nil
	}
	scopes := []evidence.Scope{f.Question.Scope()}
	for _, t := range lines {
		for _, to := range t.followed {
			scopes = append(scopes, evidence.Scope{URL: to.target})
		}
	}
	for _, scope := range scopes {
		queries, err := whole.Listings(ctx, scope)
		if err != nil {
			return err
		}
		for _, q := range queries {
			known := slices.ContainsFunc(f.Queries, func(o evidence.Query) bool { return o.Archive == q.Archive && o.URL == q.URL && o.Asked.Equal(q.Asked) })
			if source := f.Question.Source; !known && (source == "" || source == q.Archive || source == q.Acquisition) {
				f.Queries = append(f.Queries, q)
			}
		}
	}
	return nil
}

// count also collects the versions that are unread, or that have a trace of the passage.
func (f *Finding) count(entries []entry) {
	read, traced, unread := map[*reading]bool{}, map[*reading]int{}, map[string]int{}
	byState := map[State]*int{Shown: &f.Counts.Shown, Absent: &f.Counts.Absent, Unreadable: &f.Counts.Unreadable, Unread: &f.Counts.Unread}
	for _, e := range entries {
		*byState[e.state]++
		if e.byDigest() {
			f.Counts.ByDigest++
		}
		if e.of != nil {
			read[e.reading] = true
		}
		switch content := contentOf(e.Capture); {
		case e.state == Unread:
			if unread[content] == 0 {
				f.Unread = append(f.Unread, Version{Capture: e.Capture})
				unread[content] = len(f.Unread)
			}
			f.Unread[unread[content]-1].Captures++
		case e.trace != nil:
			if traced[e.reading] == 0 {
				traced[e.reading] = f.addTrace(e)
			}
			f.Traces[traced[e.reading]-1].Captures++
		}
	}
	f.Counts.Versions = len(read)
	if more := len(f.Traces) - maxTraces; more > 0 {
		f.Traces, f.Gaps = f.Traces[:maxTraces], append(f.Gaps, words.New("date.more_traces", words.Count("count", more)))
	}
}

// addTrace returns the trace's number, from 1. Versions of one URL that have the same words in the same place share one.
func (f *Finding) addTrace(e entry) int {
	i := slices.IndexFunc(f.Traces, func(t Trace) bool {
		return t.Where == e.trace.Where && t.Place.Text == e.trace.Place.Text && t.Capture.URLKey == e.URLKey
	})
	if i < 0 {
		trace := *e.trace
		trace.Capture = e.Capture
		i, f.Traces = len(f.Traces), append(f.Traces, trace)
	}
	return i + 1
}

// contentOf is equal for listed captures of which only one needs fetching.
func contentOf(c evidence.Capture) string { return cmp.Or(c.Digest, c.ID) }

// rank lists a search's hits, and returns the timeline of the first.
func (f *Finding) rank(lines []*timeline) *timeline {
	best := &timeline{}
	var earliest time.Time
	for _, t := range lines {
		if len(t.entries) > 0 {
			f.Searched++
		}
		absent, first, last := t.bounds()
		if first < 0 {
			continue
		}
		hit := Hit{FirstSeen: t.entries[first].Capture, LastSeen: t.entries[last].Captured}
		if absent >= 0 {
			hit.LastAbsent = &t.entries[absent].Captured
		}
		if f.Hits = append(f.Hits, hit); len(f.Hits) == 1 || hit.FirstSeen.Captured.Before(earliest) {
			best, earliest = t, hit.FirstSeen.Captured
		}
	}
	slices.SortStableFunc(f.Hits, func(a, b Hit) int { return a.FirstSeen.Captured.Compare(b.FirstSeen.Captured) })
	return best
}

func (f *Finding) cite(ctx context.Context, r evidence.Reader, t *timeline) (err error) {
	absent, first, last := t.bounds()
	for _, bound := range []struct {
		at   int
		into **Sighting
	}{{absent, &f.LastAbsent}, {first, &f.FirstSeen}, {last, &f.LastSeen}} {
		if bound.at >= 0 {
			if *bound.into, err = f.sighting(ctx, r, t.entries[bound.at]); err != nil {
				return err
			}
		}
	}
	// Another source is worth more than another version, so some room is kept for those.
	sources, versions, held := map[string]bool{}, map[*reading]bool{}, false
	for _, e := range t.entries {
		adds := len(f.Evidence) < maxEvidence && (!sources[e.Source] || !versions[e.reading] && len(f.Evidence) < maxEvidence/2)
		if e.state != Shown || !adds && (held || !e.Held) {
			continue
		}
		held = held || e.Held
		s, err := f.sighting(ctx, r, e)
		if err != nil {
			return err
		}
		f.Evidence, sources[e.Source], versions[e.reading] = append(f.Evidence, *s), true, true
	}
	return nil
}

func (f *Finding) sighting(ctx context.Context, r evidence.Reader, e entry) (*Sighting, error) {
	s := &Sighting{Capture: e.Capture, ByDigest: e.byDigest(), Read: e.of, Title: e.title, Matches: e.matches, Places: e.places, Notes: slices.Clone(e.notes)}
	if whole, ok := r.(Case); ok && e.Archived == nil {
		acquired, found := whole.Chain().Find(e.Acquisition)
		s.Own = found && acquired.Action != evidence.ActionImport
	}
	note := func(applies bool, m words.Message) {
		if applies {
			s.Notes = append(s.Notes, m)
		}
	}
	if s.ByDigest && e.of != nil {
		s.Notes = append(s.Notes, words.New("date.note.by_digest", words.Text("read", e.of.ID), words.Time("captured", e.of.Captured)))
	}
	note(s.ByDigest && e.of == nil, words.New("date.note.by_file_digest"))
	note(e.Recovered, words.New("date.note.recovered"))
	note(!f.Question.Searches() && weburl.Compare(f.Question.URL, e.URL) == weburl.SameKey, words.New("date.note.spelling", words.Text("url", e.URL)))
	served := e.Archived
	if s.ByDigest && e.of != nil {
		served = e.of.Archived
	}
	if served != nil {
		note(served.DigestCheck == evidence.DigestMismatch, words.New("date.note.mismatch"))
		note(served.AsShown, words.New("date.note.as_shown"))
	}
	note(e.Archived != nil && e.Archived.Precision != "", words.New("date.note.to_the_minute"))
	var err error
	s.Conflict, err = conflict(ctx, r, e.Capture)
	return s, err
}

// conflict compares a capture's time with the dates that the server sent.
func conflict(ctx context.Context, r evidence.Reader, c evidence.Capture) (words.Message, error) {
	header, err := headerOf(ctx, r, c)
	sent, dated := when.HTTPDate(header.Get("Date"))
	modified, _ := when.HTTPDate(header.Get("Last-Modified"))
	age, _ := strconv.ParseUint(header.Get("Age"), 10, 31)
	switch gap := sent.Sub(c.Captured); {
	case dated && gap > pick.Visit:
		return words.New("date.conflict.later", words.Time("date", sent), words.Span("gap", gap)), err
	case modified.Sub(c.Captured) > pick.Visit:
		return words.New("date.conflict.modified", words.Time("date", modified), words.Span("gap", modified.Sub(c.Captured))), err
	// A revisit may come with the headers of the capture that holds its body.
	case dated && !c.Revisit && gap < -pick.Visit-time.Duration(age)*time.Second:
		return words.New("date.conflict.earlier", words.Time("date", sent), words.Span("gap", gap)), err
	}
	return words.Message{}, err
}

// exhibit chooses the capture whose claims and links are given.
func (f *Finding) exhibit(ctx context.Context, r evidence.Reader, t, all *timeline) error {
	e, ok := f.chooseExhibit(t)
	if !ok {
		if e, ok = f.chooseExhibit(all); !ok {
			return nil
		}
	}
	f.Exhibit = &e.Capture
	if whole, ok := r.(Case); ok {
		acquired, _ := whole.Chain().Find(e.Acquisition)
		f.Retrieved = acquired.Time
	}
	if len(t.entries) == 0 {
		return nil
	}
	f.Claims, f.ClaimNotes = e.claims, claimNotes(t.entries)
	if len(e.links) > maxLinks {
		f.Gaps = append(f.Gaps, words.New("date.more_links", words.Count("limit", maxLinks)))
	}
	for _, link := range e.links[:min(len(e.links), maxLinks)] {
		route, err := pick.Follow(ctx, r, e.Capture, pick.Request{URL: link.URL})
		if err != nil && pick.Fatal(ctx, err) {
			return err
		}
		if c := route.Capture; c != nil && pick.Readable(*c) && failure(*c) == 0 {
			link.Capture = c
		}
		f.Links = append(f.Links, link)
	}
	return nil
}

func (f *Finding) chooseExhibit(t *timeline) (entry, bool) {
	if f.Question.Text != "" || f.Question.File != nil || !f.Question.Before.IsZero() {
		if i := slices.IndexFunc(t.entries, func(e entry) bool { return e.Held && e.state == Shown }); i >= 0 {
			return t.entries[i], true
		}
	}
	for _, eligible := range []func(entry) bool{
		func(e entry) bool { return e.state != Unreadable },
		func(e entry) bool { return failure(e.Capture) == 0 },
	} {
		for _, e := range slices.Backward(t.entries) {
			if e.of != nil && eligible(e) {
				return entry{*e.of, e.reading}, true
			}
		}
	}
	return entry{}, false
}

// maxChecked is how many captures are tried for one whose dates agree.
const maxChecked = 100

// decide gives the verdict, and names a sound capture where the first is in doubt.
func (f *Finding) decide(ctx context.Context, r evidence.Reader, t *timeline) error {
	var sound *time.Time
	if f.FirstSeen != nil && !f.FirstSeen.Conflict.IsZero() {
		shown := slices.DeleteFunc(slices.Clone(t.entries), func(e entry) bool { return e.state != Shown || !e.Held })
		for _, e := range shown[:min(len(shown), maxChecked)] {
			if doubt, err := conflict(ctx, r, e.Capture); err != nil {
				return err
			} else if doubt.IsZero() {
				sound = &e.Captured
				f.Cautions = append(f.Cautions, words.New("date.first_sound", words.Text("capture", e.ID), words.Time("captured", e.Captured)))
				break
			}
		}
	}
	before := f.Question.Before
	if before.IsZero() {
		return nil
	}
	f.Verdict = &Verdict{}
	if f.FirstSeen == nil {
		return nil
	}
	first, v := f.FirstSeen.Capture.Captured, f.Verdict
	v.Margin = before.Start.Sub(first)
	v.Shown, v.SameDay = v.Margin > 0, v.Margin <= 0 && v.Margin > -day && before.End.Sub(before.Start) >= day-time.Hour
	v.Conflicted = v.Shown && !f.FirstSeen.Conflict.IsZero() && (sound == nil || !sound.Before(before.Start))
	// The world's clocks run from 14 hours ahead of UTC to 12 behind.
	start := before.Start
	if zone, err := when.Zone(before.Zone); err == nil {
		_, offset := start.In(zone).Zone()
		start = start.Add(time.Duration(offset) * time.Second)
	}
	v.ZoneDecides = !first.Before(start.Add(-14*time.Hour)) && first.Before(start.Add(12*time.Hour))
	return nil
}

const day = 24 * time.Hour
