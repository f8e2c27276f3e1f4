package origin

import (
	"context"
	"slices"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

const (
	// excerptReach is how many bytes of context an excerpt has on each side.
	excerptReach = 120
	// maxTraced is how many of a passage's places are compared by their sources.
	maxTraced = 20
)

// holder is a file of a scene.
type holder struct {
	*file
	number int
	way    Way
}

// holders returns the root and the elements that can hold text.
func (t *Tracer) holders(ctx context.Context, s *Scene) ([]holder, error) {
	root, err := t.open(ctx, s.page.Root, ByRoot)
	if err != nil {
		return nil, err
	}
	all := []holder{{root, 0, ByRoot}}
	for i, e := range s.page.Elements {
		if e.State == coherence.Missing || e.Kind == "font" || e.Kind == "media" {
			continue
		}
		way := wayOf(e)
		if e.Kind == "object" {
			way = ByFrame
		}
		f, err := t.open(ctx, *e.Capture, way)
		if err != nil {
			return nil, err
		}
		all = append(all, holder{f, i + 1, way})
	}
	return all, nil
}

// Text traces a passage: in what the browser showed, then in what it hid, and then in the bytes of the files.
func (t *Tracer) Text(ctx context.Context, s *Scene, p *passage.Passage) (*Trace, error) {
	holders, err := t.holders(ctx, s)
	if err != nil {
		return nil, err
	}
	search := &search{scene: s, passage: p, holders: holders, haystacks: map[string]*haystack{}}
	trace := search.find()
	s.addCarriers(trace)
	if trace.Presence == Shown {
		return trace, nil
	}
	shown := holders[0].visible
	if view, ok := s.View(); ok && holders[0].laidOut {
		shown = view.Layout.Shown()
		if view.Layout.Cut {
			trace.Unread = append(trace.Unread, words.New("affected.layout_cut"))
		}
	}
	if near := p.Nearest(shown); near != nil {
		trace.Near = near.Excerpt(shown, 0).Text
	}
	for _, h := range holders {
		if !h.unread.IsZero() {
			trace.Unread = append(trace.Unread, h.unread)
		}
	}
	return trace, nil
}

// search is the search for one passage in one scene.
type search struct {
	scene     *Scene
	passage   *passage.Passage
	holders   []holder
	haystacks map[string]*haystack
}

func (s *search) find() *Trace {
	for _, view := range s.scene.views {
		if trace := s.inRuns(view, view.Layout.Seen()); trace != nil {
			return trace
		}
	}
	view, rendered := s.scene.View()
	// What no layout covers may well have been seen, so it ranks above what is known to be hidden.
	if trace := s.inFiles(Written, func(h holder) (string, bool) { return h.visible, !rendered || !h.laidOut || view.Layout.Cut }); trace != nil {
		return trace
	}
	if rendered {
		if trace := s.inRuns(view, view.Layout.Runs); trace != nil {
			return trace
		}
	}
	for _, place := range []struct {
		presence Presence
		text     func(holder) string
	}{
		{Hidden, func(h holder) string { return h.visible + "\n" + h.body }},
		{Metadata, func(h holder) string { return h.metadata }},
		{Comment, func(h holder) string { return h.comments }},
		{Code, func(h holder) string { return h.code + "\n" + h.source }},
	} {
		if trace := s.inFiles(place.presence, func(h holder) (string, bool) { return place.text(h), true }); trace != nil {
			return trace
		}
	}
	return &Trace{Presence: Absent, Sources: []Source{}}
}

// inFiles returns the trace in the best of the files that hold the whole passage, or nil.
func (s *search) inFiles(presence Presence, textOf func(holder) (string, bool)) *Trace {
	var traces []*Trace
	for _, h := range s.holders {
		text, eligible := textOf(h)
		if !eligible {
			continue
		}
		if matches := s.passage.Find(text); len(matches) > 0 {
			trace := &Trace{Presence: presence, Excerpt: excerpt(matches[0], text), Sources: []Source{s.scene.source(h.number, h.way)}}
			traces = append(traces, trace)
		}
	}
	return s.best(traces, len(traces))
}

// inRuns returns the trace of the best place in a view's text, or nil.
func (s *search) inRuns(view visit.View, runs []visit.Run) *Trace {
	text := visit.Joined(runs)
	matches := s.passage.Find(text)
	var traces []*Trace
	for _, m := range matches[:min(len(matches), maxTraced)] {
		trace := &Trace{Presence: Shown, Stage: view.Stage, Excerpt: excerpt(m, text), Sources: []Source{}}
		parts := cut(runs, m)
		for _, r := range parts {
			trace.Box.Rectangle = trace.Box.Union(r.Box.Rectangle)
			if r.Conceal != "" {
				trace.Presence, trace.Conceal = Hidden, r.Conceal
			}
		}
		for _, r := range merge(parts) {
			s.attribute(trace, r, s.documentOf(view.Layout, r))
		}
		traces = append(traces, trace)
	}
	return s.best(traces, len(matches))
}

func excerpt(m passage.Match, text string) *passage.Excerpt {
	e := m.Excerpt(text, excerptReach)
	e.Before, e.After = strings.TrimLeft(e.Before, " "), strings.TrimRight(e.After, " ")
	return &e
}

// documentOf returns the number of the frame that a run stands in: 0 for the root, and -1 for one that is no element.
func (s *search) documentOf(l *visit.Layout, r visit.Run) int {
	if r.Document <= 0 || r.Document >= len(l.Documents) || l.Documents[r.Document] == l.Documents[0] {
		return 0
	}
	if number := s.scene.Number(l.Documents[r.Document]); number > 0 {
		return number
	}
	return -1
}

func (s *search) best(traces []*Trace, count int) *Trace {
	if len(traces) == 0 {
		return nil
	}
	rank := func(t *Trace) int {
		s.scene.addCarriers(t)
		worst, _ := t.Worst()
		if !t.Sound() {
			return worst.rank() + 100
		}
		return worst.rank()
	}
	best := slices.MinFunc(traces, func(a, b *Trace) int { return rank(a) - rank(b) })
	best.Count = count
	return best
}

// cut returns the parts of the runs that lie in a match.
func cut(runs []visit.Run, m passage.Match) []visit.Run {
	var parts []visit.Run
	start := 0
	for _, r := range runs {
		from, to := max(m.Start-start, 0), min(m.End-start, len(r.Text))
		if start += len(r.Text); from < to {
			r.Text = r.Text[from:to]
			parts = append(parts, r)
		}
	}
	return parts
}

// merge joins the neighbours that can have one source.
func merge(runs []visit.Run) []visit.Run {
	var merged []visit.Run
	for _, r := range runs {
		if last := len(merged) - 1; last >= 0 && merged[last].Document == r.Document && merged[last].Generated == r.Generated {
			merged[last].Text += r.Text
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}
