package diff

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// History is what the captures of one URL show over time.
type History struct {
	Rules   string   `json:"rules"`
	Periods []Period `json:"periods"`
	// Versions counts the distinct versions of the page. Errors and redirects are none.
	Versions int `json:"versions"`
	// Unread are the captures that could be put in no period.
	Unread []Unread `json:"unread,omitempty"`
	// Respelt counts the redirects to another spelling of the same URL, which say nothing about the page.
	Respelt int `json:"respelt,omitempty"`
	// BodiesRead counts the bodies that were read. No distinct one is read twice.
	BodiesRead int                `json:"bodies_read"`
	Notes      []evidence.Message `json:"notes,omitempty"`
}

// Event says how a period stands to those before it.
type Event string

// The events. In the first five the page was served, and the period has a version.
const (
	First     Event = "first"
	Edited    Event = "edited"
	Rewritten Event = "rewritten"
	// Returned is an earlier version after another one. Resumed is the same version after errors or redirects.
	Returned Event = "returned"
	Resumed  Event = "resumed"
	Error    Event = "error"
	// SoftError is a page that was served as a success, but says that it is an error page.
	SoftError Event = "soft-error"
	Redirect  Event = "redirect"
	// Unmatched is a page in which the selector matches nothing.
	Unmatched Event = "unmatched"
)

// Period is a run of captures that show the same.
type Period struct {
	Event Event `json:"event"`
	// Version numbers the page's versions from 1. One that comes back keeps its number.
	Version int `json:"version,omitempty"`
	// After is the last capture that showed something else, so the change lies between it and First. For a change of
	// version, it is the last capture of the version before, whatever errors came in between.
	After *evidence.Capture `json:"after,omitempty"`
	First evidence.Capture  `json:"first"`
	Last  evidence.Capture  `json:"last"`
	// Captures counts them. Listed of them are not in the case, and were placed by what an archive's index says.
	Captures int `json:"captures"`
	Listed   int `json:"listed,omitempty"`
	// Bodies counts their distinct files, and Noise gives the classes in which their texts differ.
	Bodies int     `json:"bodies,omitempty"`
	Noise  []Noise `json:"noise,omitempty"`
	// Passing is true if a period without a version is followed by one with a version.
	Passing bool `json:"passing,omitempty"`
	// Title is the page's own, Target that of a redirect, and Phrase what marks a soft error.
	Title  string `json:"title,omitempty"`
	Target string `json:"target,omitempty"`
	Phrase string `json:"phrase,omitempty"`
	// Edit says how the text differs from that of the version before. It is nil where files were told apart by their bytes.
	Edit  *Edit              `json:"edit,omitempty"`
	Notes []evidence.Message `json:"notes,omitempty"`
}

// Edit sums up a comparison. Noise and moved blocks count neither as added nor as removed here.
type Edit struct {
	// Added, Removed and Kept count words, and Moves counts blocks.
	Added   int `json:"added"`
	Removed int `json:"removed"`
	Kept    int `json:"kept"`
	Moves   int `json:"moves"`
	// Lines are the first changed lines, shortened.
	Lines []Line `json:"lines"`
}

// Unread is a capture that says nothing about the page's content.
type Unread struct {
	Capture evidence.Capture `json:"capture"`
	Reason  evidence.Message `json:"reason"`
}

// History sorts the captures of one URL, given oldest first, into periods. Two captures show the same version if their
// visible text differs in nothing but noise. Of the options, only Select applies.
func (o Options) History(ctx context.Context, r evidence.Reader, captures []evidence.Capture) (*History, error) {
	selector, err := o.selector()
	if err != nil {
		return nil, err
	}
	h := &historian{
		History: &History{Rules: Rules, Periods: []Period{}}, reader: r, selector: selector, holders: map[string]evidence.Capture{},
		bodies: map[string]*body{}, texts: map[textKey]*body{}, alike: map[textKey][]*state{}, edits: map[[2]*state]*Edit{},
		doubted: map[string]bool{},
	}
	for _, c := range captures {
		if _, known := h.holders[c.Digest]; !known && c.Digest != "" && whole(c) && c.Status/100 == 2 {
			h.holders[c.Digest] = c
		}
	}
	for _, c := range captures {
		b, err := h.look(ctx, c)
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case err != nil:
			return nil, err
		case !b.unread.IsZero():
			h.Unread = append(h.Unread, Unread{c, b.unread})
		case b.state == nil:
			h.Respelt++
		default:
			h.add(c, b)
		}
	}
	return h.History, nil
}

func whole(c evidence.Capture) bool {
	return pick.Readable(c) && !c.Truncated && !c.Damaged && c.Status != http.StatusNotModified
}

// look finds out what a capture shows.
func (h *historian) look(ctx context.Context, c evidence.Capture) (*body, error) {
	unread := func(m evidence.Message) (*body, error) { return &body{unread: m}, nil }
	holder, listed := h.holders[c.Digest]
	switch {
	case c.Status >= http.StatusBadRequest:
		return &body{state: &state{event: Error, status: c.Status}}, nil
	case c.Status == http.StatusNotModified:
		return unread(words.New("changes.not_modified"))
	case c.Status/100 == 3 && !pick.Readable(c):
		return unread(words.New("changes.listed_redirect"))
	case pick.IsRedirect(c):
		return h.redirect(ctx, c)
	case !c.Held && listed:
		if holder.Archived != nil && holder.Archived.DigestCheck == evidence.DigestMismatch && !h.doubted[holder.ID] {
			h.doubted[holder.ID] = true
			h.Notes = append(h.Notes, words.New("changes.digest_mismatch", words.Text("capture", holder.ID)))
		}
		c = holder
	case !c.Held:
		return unread(words.New("changes.unfetched"))
	case c.Unresolved:
		return unread(words.New("changes.unresolved"))
	case !whole(c):
		return unread(words.New("changes.partial"))
	}
	if b, ok := h.bodies[c.SHA256]; ok && c.SHA256 != "" {
		return b, nil
	}
	h.BodiesRead++
	b, err := h.read(ctx, c)
	if errors.Is(err, ErrNotComparable) {
		b, err = unread(words.New("changes.unreadable", words.Cause(err)))
	}
	h.bodies[c.SHA256] = b
	return b, err
}

// redirect reads only the head, since redirects to different places often have one body.
func (h *historian) redirect(ctx context.Context, c evidence.Capture) (*body, error) {
	response, err := h.reader.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	location := response.Header.Get("Location")
	target, ok := weburl.Resolve(c.URL, location)
	switch {
	case !ok || location == "":
		return &body{unread: words.New("changes.no_target")}, nil
	case weburl.Compare(c.URL, target) <= weburl.Variant:
		return &body{}, nil
	}
	return &body{state: &state{event: Redirect, target: target}}, nil
}

// add puts a capture in the open period, or begins one.
func (h *historian) add(c evidence.Capture, b *body) {
	if h.open == nil || !h.open.is(b.state) {
		h.begin(c, b)
	}
	p := &h.Periods[len(h.Periods)-1]
	p.Last, p.Captures = c, p.Captures+1
	if !c.Held {
		p.Listed++
	}
	if p.Version > 0 && b.period != len(h.Periods) {
		b.period, p.Bodies = len(h.Periods), p.Bodies+1
		for _, n := range b.noise {
			if !slices.Contains(p.Noise, n) {
				p.Noise = append(p.Noise, n)
			}
		}
	}
}

func (h *historian) begin(c evidence.Capture, b *body) {
	s := b.state
	p := Period{Event: s.event, First: c, Title: s.title, Target: s.target, Phrase: s.phrase, Notes: s.notes}
	if n := len(h.Periods); n > 0 {
		p.After = new(h.Periods[n-1].Last)
	}
	if h.open = s; s.event != "" {
		h.Periods = append(h.Periods, p)
		return
	}
	gap := len(h.Periods)
	for ; gap > 0 && h.Periods[gap-1].Version == 0; gap-- {
		h.Periods[gap-1].Passing = true
	}
	if h.page != nil && h.page != s {
		p.After, p.Edit = new(h.Periods[gap-1].Last), h.edit(h.page, s)
	}
	switch {
	case h.page == nil:
		p.Event = First
	case h.page == s:
		p.Event = Resumed
	case s.number > 0:
		p.Event = Returned
	case p.Edit != nil && p.Edit.Kept < max(p.Edit.Added, p.Edit.Removed):
		p.Event = Rewritten
	default:
		p.Event = Edited
	}
	if s.number == 0 {
		h.Versions++
		s.number = h.Versions
	}
	p.Version, h.page = s.number, s
	h.Periods = append(h.Periods, p)
}
