package pick

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

// Want is the page that a user asks about.
type Want struct {
	URL string `json:"url"`
	// AnyScheme is true if the user gave no scheme, so that http and https are equally meant.
	AnyScheme bool `json:"any_scheme,omitempty"`
	// At is the period asked about. Without one, the newest capture is meant.
	At when.Period `json:"at,omitzero"`
	// Source, if set, is the name of a source or the ID of an acquisition.
	Source string `json:"source,omitempty"`
	// Capture, if set, is the ID of the very capture meant.
	Capture string `json:"capture,omitempty"`
}

// Basis says why a capture was chosen.
type Basis string

// The bases.
const (
	Newest   Basis = "newest"
	InPeriod Basis = "in-period" // the last capture inside the period
	Nearest  Basis = "nearest"   // none lies inside the period
	Named    Basis = "named"
)

// Choice is the capture that answers a [Want], and what a reader should know about the choosing.
type Choice struct {
	// Root is the page itself, after any redirects.
	Root      evidence.Capture   `json:"root"`
	Redirects []evidence.Capture `json:"redirects,omitempty"`
	Basis     Basis              `json:"basis"`
	// Offset is how long before the period (negative) or after it Root was captured.
	Offset time.Duration `json:"offset_ns,omitempty"`
	// Candidates counts the captures of the URL. Previous and Next are the neighbours of the chosen one.
	Candidates int               `json:"candidates"`
	Previous   *evidence.Capture `json:"previous,omitempty"`
	Next       *evidence.Capture `json:"next,omitempty"`
	// Notes names each way in which Root is not quite what was asked for.
	Notes []words.Message `json:"notes,omitempty"`
}

// First returns the capture that answered the URL itself.
func (c Choice) First() evidence.Capture {
	if len(c.Redirects) > 0 {
		return c.Redirects[0]
	}
	return c.Root
}

// Root chooses the page that answers want, and follows its redirects. One named by its ID is taken as it is.
func Root(ctx context.Context, r evidence.Reader, want Want) (Choice, error) {
	captures, err := want.Candidates(ctx, r)
	if err != nil {
		return Choice{}, err
	}
	first, basis, err := want.choose(captures)
	if err != nil {
		return Choice{}, err
	}
	choice := Choice{Root: first, Basis: basis}
	choice.place(want, captures)
	if basis != Named {
		choice.Notes = want.passedOver(captures, first)
		if err := choice.follow(ctx, r, want); err != nil {
			return Choice{}, err
		}
	}
	if choice.Offset = want.offset(choice.Root); !want.inPeriod(choice.Root) {
		choice.Notes = slices.Insert(choice.Notes, 0, want.outside(choice))
	}
	return choice, nil
}

// Candidates returns the captures that want can mean, oldest first. It fails if there are none.
func (want Want) Candidates(ctx context.Context, r evidence.Reader) ([]evidence.Capture, error) {
	captures, err := r.Captures(ctx, want.URL)
	if err != nil {
		return nil, err
	}
	if len(captures) == 0 {
		return nil, words.Mark(ErrNoCapture, words.Error("pick.no_capture", words.Text("url", want.URL)))
	}
	var sources []string
	captures = slices.DeleteFunc(slices.Clone(captures), func(c evidence.Capture) bool {
		sources = append(sources, c.Source)
		return !want.fromSource(c)
	})
	if len(captures) == 0 {
		slices.Sort(sources)
		return nil, words.Mark(ErrNoCapture, words.Error("pick.not_in_source", words.Text("url", want.URL),
			words.Text("source", want.Source), words.Text("sources", strings.Join(slices.Compact(sources), ", "))))
	}
	return captures, nil
}

func (want Want) choose(captures []evidence.Capture) (evidence.Capture, Basis, error) {
	if want.Capture != "" {
		for _, c := range captures {
			if strings.EqualFold(c.ID, want.Capture) {
				return c, Named, nil
			}
		}
		return evidence.Capture{}, "", words.Error("pick.not_of_url", words.Text("capture", want.Capture), words.Text("url", want.URL))
	}
	c, ok := want.Best(captures, func(c evidence.Capture) bool { return c.Held })
	switch {
	case !ok:
		return c, "", words.Mark(ErrNoCapture, words.Error("pick.none_held", words.Text("url", want.URL), words.Count("count", len(captures))))
	case want.At.IsZero():
		return c, Newest, nil
	case want.inPeriod(c):
		return c, InPeriod, nil
	}
	return c, Nearest, nil
}

// Best returns the eligible capture that answers want best.
func (want Want) Best(captures []evidence.Capture, eligible func(evidence.Capture) bool) (evidence.Capture, bool) {
	// Reversed, so that of two captures with one time the one acquired later wins.
	captures = slices.Clone(captures)
	slices.Reverse(captures)
	return best(captures, eligible, func(c evidence.Capture) []int64 {
		likeness := want.likeness(c)
		return []int64{
			worse(likeness >= weburl.SameKey),
			worse(c.Method != http.MethodGet || c.Status == http.StatusNotModified),
			worse(!want.inPeriod(c)),
			int64(likeness),
			int64(want.offset(c).Abs()),
			-c.Captured.UnixMicro(),
			worse(IsRedirect(c)),
			worse(!Readable(c) || c.Damaged || c.Truncated),
		}
	})
}

func (want Want) likeness(c evidence.Capture) weburl.Likeness {
	likeness := weburl.Compare(want.URL, c.URL)
	if scheme, _, ok := strings.Cut(c.URL, ":"); ok && want.AnyScheme {
		_, rest, _ := strings.Cut(want.URL, ":")
		likeness = min(likeness, weburl.Compare(scheme+":"+rest, c.URL))
	}
	return likeness
}

func (want Want) inPeriod(c evidence.Capture) bool {
	return want.At.IsZero() || want.At.Contains(c.Captured)
}

func (want Want) offset(c evidence.Capture) time.Duration {
	switch {
	case want.inPeriod(c):
		return 0
	case c.Captured.Before(want.At.Start):
		return c.Captured.Sub(want.At.Start)
	}
	return c.Captured.Sub(want.At.End)
}

// place counts the captures of the chosen URL and finds its neighbours among them.
func (c *Choice) place(want Want, captures []evidence.Capture) {
	passed := false
	for _, other := range captures {
		if other.ID != c.Root.ID && (other.Method != c.Root.Method || want.likeness(other) > max(weburl.Variant, want.likeness(c.Root))) {
			continue
		}
		c.Candidates++
		switch {
		case other.ID == c.Root.ID:
			passed = true
		case !passed:
			c.Previous = &other
		case c.Next == nil:
			c.Next = &other
		}
	}
}

func (want Want) fromSource(c evidence.Capture) bool {
	return want.Source == "" || want.Source == c.Source || want.Source == c.Acquisition
}

// ofSource is a reader with only the captures of the source asked for.
type ofSource struct {
	evidence.Reader
	want Want
}

// Captures implements [evidence.Reader].
func (s ofSource) Captures(ctx context.Context, url string) ([]evidence.Capture, error) {
	captures, err := s.Reader.Captures(ctx, url)
	return slices.DeleteFunc(slices.Clone(captures), func(c evidence.Capture) bool { return !s.want.fromSource(c) }), err
}

// route follows the redirects of first. It leaves the source asked for only if that lacks their end.
func (want Want) route(ctx context.Context, r evidence.Reader, first evidence.Capture) (Route, error) {
	req := Request{URL: first.URL, Method: first.Method, BodySHA256: first.RequestSHA256}
	route, err := follow(ctx, ofSource{r, want}, first, req, first)
	if err != nil || want.Source == "" || route.Loop || route.Capture != nil && route.Capture.Held {
		return route, err
	}
	return follow(ctx, r, first, req, first)
}

func (c *Choice) follow(ctx context.Context, r evidence.Reader, want Want) error {
	first := c.Root
	route, err := want.route(ctx, r, first)
	if err != nil || len(route.Redirects) == 0 {
		return err
	}
	if route.Capture == nil || !route.Capture.Held {
		last := len(route.Redirects) - 1
		c.Root, c.Redirects = route.Redirects[last], route.Redirects[:last]
		if route.Loop {
			c.Notes = append(c.Notes, words.New("pick.redirect_loop", words.Text("url", first.URL)))
		} else {
			c.Notes = append(c.Notes, words.New("pick.redirect_lost", words.Text("url", c.Root.URL), words.Text("target", route.URL)))
		}
		return nil
	}
	c.Root, c.Redirects = *route.Capture, route.Redirects
	if gap := c.Root.Captured.Sub(first.Captured); gap.Abs() > Visit {
		c.Notes = append(c.Notes, words.New("pick.redirect_apart", words.Text("url", first.URL), words.Time("redirected", first.Captured),
			words.Text("target", c.Root.URL), words.Time("captured", c.Root.Captured), words.Span("gap", gap)))
	}
	if likeness := weburl.Compare(route.URL, c.Root.URL); likeness != weburl.Exact {
		c.Notes = append(c.Notes, otherSpelling(route.URL, c.Root, likeness))
	}
	captures, err := ofSource{r, want}.Captures(ctx, route.URL)
	c.Notes = append(c.Notes, want.atTarget(captures, c.Root)...)
	return err
}
