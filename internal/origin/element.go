package origin

import (
	"context"
	"slices"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/weburl"
)

// Element traces a file, which the user names by its URL or by a reference such as the page would use.
func (t *Tracer) Element(ctx context.Context, s *Scene, typed string) (*Trace, error) {
	urls := meanings(s.page.Root.URL, typed)
	for _, most := range []weburl.Likeness{weburl.Exact, weburl.Variant} {
		names := func(url string) bool {
			return slices.ContainsFunc(urls, func(u string) bool { return weburl.Compare(u, url) <= most })
		}
		if names(s.page.Root.URL) {
			return s.rootTrace(), nil
		}
		i := slices.IndexFunc(s.page.Elements, func(e coherence.Element) bool { return names(e.URL) || e.Capture != nil && names(e.Capture.URL) })
		if i >= 0 {
			return s.elementTrace(i + 1), nil
		}
	}
	return t.linked(ctx, s, urls)
}

// meanings returns the URLs that typed may stand for: "img/a.png" is relative, and "example.org/a.png" is not.
func meanings(base, typed string) []string {
	var urls []string
	if url, ok := weburl.Resolve(base, typed); ok {
		urls = append(urls, url)
	}
	if parsed, err := weburl.Parse(typed); err == nil {
		urls = append(urls, parsed.URL)
	}
	return urls
}

func (s *Scene) rootTrace() *Trace {
	trace := &Trace{Presence: Written, Sources: []Source{s.source(0, ByRoot)}}
	if len(s.views) > 0 {
		trace.Presence = Shown
	}
	return trace
}

func (s *Scene) elementTrace(number int) *Trace {
	e := s.page.Elements[number-1]
	trace := &Trace{Presence: Written, Sources: []Source{s.source(number, wayOf(e))}}
	s.addCarriers(trace)
	switch {
	case e.State == coherence.Missing:
		trace.Presence = Lacking
		return trace
	case len(s.views) == 0:
		return trace
	case e.Asked:
		trace.Presence = Loaded
	default:
		trace.Presence = Unused
	}
	for _, view := range s.views {
		for _, p := range view.Layout.Places {
			switch {
			case s.Number(p.URL) != number:
			case p.Conceal != "":
				trace.Presence, trace.Conceal = Hidden, p.Conceal
			case e.Asked:
				trace.Presence, trace.Conceal, trace.Stage, trace.Box = Shown, "", view.Stage, p.Box
				return trace
			}
		}
	}
	return trace
}

// linked judges a file that the page or one of its frames links to, as if it were an element.
func (t *Tracer) linked(ctx context.Context, s *Scene, urls []string) (*Trace, error) {
	holders, err := t.holders(ctx, s)
	if err != nil {
		return nil, err
	}
	for _, h := range holders {
		i := slices.IndexFunc(h.links, func(link string) bool {
			return slices.ContainsFunc(urls, func(u string) bool { return weburl.Compare(u, link) <= weburl.Variant })
		})
		if i < 0 {
			continue
		}
		page, err := coherence.Judge(ctx, t.reader, s.page.Root, []coherence.Request{{URL: h.links[i]}})
		if err != nil {
			return nil, err
		}
		if number := NewScene(page, nil).Number(h.links[i]); number > 0 {
			trace := &Trace{Presence: Linked, Sources: []Source{sourceOf(page.Elements[number-1], 0, ByFile)}}
			if h.number > 0 {
				trace.Sources = append(trace.Sources, s.source(h.number, h.way))
			}
			s.addCarriers(trace)
			return trace, nil
		}
	}
	return &Trace{Presence: Absent, Sources: []Source{}}, nil
}
