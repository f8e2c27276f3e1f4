// Package origin traces a passage or a file of a page back to the captures that it comes from, and says whether a
// visitor could see it.
package origin

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Presence says how something is part of a page.
type Presence string

// The kinds of presence.
const (
	Shown Presence = "shown"
	// Written means that it stands in the text of a file, but that no browser's layout tells whether it could be seen.
	Written  Presence = "written"
	Hidden   Presence = "hidden"
	Comment  Presence = "comment"
	Metadata Presence = "metadata"
	// Code means that it stands in a script, a stylesheet or data, and was not put on the page.
	Code Presence = "code"
	// Loaded is for a file that the browser used but that has no place, and Unused for one that it did not ask for.
	Loaded Presence = "loaded"
	Unused Presence = "unused"
	// Linked is for a file that the page only links to.
	Linked Presence = "linked"
	// Lacking is for a file that the page names and the case lacks.
	Lacking Presence = "lacking"
	Absent  Presence = "absent"
)

// Way says how a source puts something on the page.
type Way string

// The ways.
const (
	ByRoot  Way = "root"
	ByFrame Way = "frame"
	// ByInline is a script or an attribute inside the root or a frame.
	ByInline Way = "inline"
	ByData   Way = "data"
	ByScript Way = "script"
	ByCSS    Way = "css"
	// ByFile is a picture or a document of its own.
	ByFile Way = "file"
)

// Source is a capture that something comes from.
type Source struct {
	// Element is its number among the page's elements, from 1. It is 0 for the root and for a linked file.
	Element int    `json:"element,omitempty"`
	URL     string `json:"url"`
	Way     Way    `json:"way"`
	// Words are the parts of the passage that it holds.
	Words []string `json:"words,omitempty"`
	// Possible is true if the words could as well come from elsewhere.
	Possible     bool       `json:"possible,omitempty"`
	Capture      string     `json:"capture,omitempty"`
	Captured     *time.Time `json:"captured"`
	DeltaSeconds *float64   `json:"delta_seconds"`
	// State is empty for the root, whose time is the measure of all others.
	State   coherence.State `json:"state"`
	InDoubt bool            `json:"in_doubt"`
}

// Delta returns the source's capture time minus the root's.
func (s Source) Delta() time.Duration { return coherence.Element{DeltaSeconds: s.DeltaSeconds}.Delta() }

// Trace is what one scene shows of a passage or a file.
type Trace struct {
	Presence Presence      `json:"presence"`
	Conceal  visit.Conceal `json:"hidden_by,omitempty"`
	// Stage is the view in which it was found, and Box its place there.
	Stage string    `json:"stage,omitempty"`
	Box   visit.Box `json:"box,omitzero"`
	// Count is how often it was found in this way. The trace is of the place with the best sources.
	Count   int              `json:"count,omitempty"`
	Excerpt *passage.Excerpt `json:"excerpt,omitempty"`
	Sources []Source         `json:"sources"`
	// Unexplained are the parts of the passage that no file holds.
	Unexplained []string `json:"unexplained,omitempty"`
	// Near is what most resembles a passage that is not shown.
	Near string `json:"near,omitempty"`
	// Unread says which files or parts could not be searched.
	Unread []words.Message `json:"unread,omitempty"`
}

// Worst returns the source that is least tied to the root's time, if there is any.
func (t *Trace) Worst() (Source, bool) {
	if len(t.Sources) == 0 {
		return Source{}, false
	}
	return slices.MaxFunc(t.Sources, func(a, b Source) int { return cmp.Compare(a.rank(), b.rank()) }), true
}

func (s Source) rank() int {
	rank := slices.Index(coherence.States(), s.State) + 1
	if s.InDoubt {
		rank += 10
	}
	if s.InDoubt && !s.Possible {
		rank += 10
	}
	return rank
}

// Sound reports whether all of it is traced to sources that are not in doubt.
func (t *Trace) Sound() bool {
	worst, ok := t.Worst()
	return ok && !worst.InDoubt && worst.State != coherence.Missing && len(t.Unexplained) == 0
}

// add merges a source with an earlier mention of it.
func (t *Trace) add(s Source) {
	i := slices.IndexFunc(t.Sources, func(o Source) bool { return o.Element == s.Element && o.Way == s.Way })
	if i < 0 {
		t.Sources = append(t.Sources, s)
		return
	}
	known := &t.Sources[i]
	known.Words, known.Possible = append(known.Words, s.Words...), known.Possible && s.Possible
}

// Scene is a page as one choice of captures gives it.
type Scene struct {
	page  *coherence.Page
	views []visit.View
	// numbers has each element under every URL by which a browser may know it.
	numbers map[string]int
}

// NewScene joins the verdicts on a page with its rendering, which may be nil.
func NewScene(page *coherence.Page, v *visit.Visit) *Scene {
	s := &Scene{page: page, numbers: map[string]int{}}
	know := func(url string, number int) {
		if key := keyOf(url); s.numbers[key] == 0 {
			s.numbers[key] = number
		}
	}
	for i, e := range page.Elements {
		if e.Method == "" {
			know(e.URL, i+1)
		}
	}
	for i, e := range page.Elements {
		know(e.URL, i+1)
		for _, c := range e.Redirects {
			know(c.URL, i+1)
		}
		if e.Capture != nil {
			know(e.Capture.URL, i+1)
		}
	}
	if v == nil {
		return s
	}
	for _, r := range v.Requests {
		if r.ServedURL != "" {
			know(r.URL, s.Number(r.ServedURL))
		}
	}
	for _, view := range slices.Backward(v.Views) {
		if view.Layout != nil && weburl.Compare(view.RootURL, page.Root.URL) <= weburl.Variant {
			s.views = append(s.views, view)
		}
	}
	return s
}

func keyOf(url string) string { return weburl.Normal(strings.TrimSuffix(url, "?")) }

// Number returns the number of the element that a URL names, from 1, or 0.
func (s *Scene) Number(url string) int { return s.numbers[keyOf(url)] }

// View returns the last view of this very page that has a layout.
func (s *Scene) View() (visit.View, bool) {
	if len(s.views) == 0 {
		return visit.View{}, false
	}
	return s.views[0], true
}

// source returns the root for the number 0, and otherwise that element.
func (s *Scene) source(number int, way Way) Source {
	if root := s.page.Root; number == 0 {
		return Source{URL: root.URL, Way: way, Capture: root.ID, Captured: &root.Captured, DeltaSeconds: new(0.0)}
	}
	return sourceOf(s.page.Elements[number-1], number, way)
}

func sourceOf(e coherence.Element, number int, way Way) Source {
	source := Source{Element: number, URL: e.URL, Way: way, Captured: e.Captured, DeltaSeconds: e.DeltaSeconds, State: e.State, InDoubt: e.InDoubt()}
	if e.Capture != nil {
		source.Capture = e.Capture.ID
	}
	return source
}

// addCarriers adds the frames and stylesheets through which alone the sources are named.
func (s *Scene) addCarriers(t *Trace) {
	for i := 0; i < len(t.Sources); i++ {
		child := t.Sources[i]
		if child.Element == 0 {
			continue
		}
		number := s.Number(s.page.Elements[child.Element-1].FoundIn)
		if number == 0 || slices.ContainsFunc(t.Sources, func(o Source) bool { return o.Element == number }) {
			continue
		}
		carrier := s.source(number, wayOf(s.page.Elements[number-1]))
		carrier.Possible = child.Possible
		t.Sources = append(t.Sources, carrier)
	}
}

func wayOf(e coherence.Element) Way {
	switch e.Kind {
	case "frame":
		return ByFrame
	case "script":
		return ByScript
	case "stylesheet":
		return ByCSS
	case "fetch", "other":
		return ByData
	}
	return ByFile
}
