// Package pick decides which capture answers a question or a page's request. Replay and coherence both ask here, so
// that a verdict concerns the very capture that a rendering shows.
package pick

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/weburl"
)

// Visit is how far from its root a capture may lie and still count as part of the same visit.
const Visit = 10 * time.Minute

// Request is what a page asks for. An empty Method means GET.
type Request struct {
	URL        string
	Method     string
	BodySHA256 string
}

func (r Request) matches(c evidence.Capture) bool {
	return cmp.Or(r.Method, http.MethodGet) == cmp.Or(c.Method, http.MethodGet) && r.BodySHA256 == c.RequestSHA256
}

// Element returns the capture that answers a request of the page with the given root, without following redirects.
// It may be one without a body, if there is no other.
func Element(ctx context.Context, r evidence.Reader, root evidence.Capture, req Request) (evidence.Capture, bool, error) {
	captures, err := r.Captures(ctx, req.URL)
	if err != nil {
		return evidence.Capture{}, false, err
	}
	c, ok := nearest(captures, root, req)
	return c, ok, nil
}

func nearest(captures []evidence.Capture, root evidence.Capture, req Request) (evidence.Capture, bool) {
	return best(captures, req.matches, func(c evidence.Capture) []int64 {
		likeness := weburl.Compare(req.URL, c.URL)
		distance := c.Captured.Sub(root.Captured).Abs()
		return []int64{
			// A URL that differs in more than its spelling may be another resource altogether.
			worse(likeness >= weburl.SameKey),
			worse(!Readable(c) || c.Status == http.StatusNotModified),
			// Under another spelling, a redirect most likely leads straight back to the URL asked for.
			worse(likeness != weburl.Exact && IsRedirect(c)),
			worse(root.Load == "" || c.Load != root.Load),
			worse(distance > Visit),
			int64(likeness),
			worse(c.Status == http.StatusPartialContent),
			worse(c.Truncated && distance <= Visit),
			int64(distance),
		}
	})
}

// best returns the eligible capture of the lowest rank; among equals, the first.
func best(captures []evidence.Capture, eligible func(evidence.Capture) bool, rank func(evidence.Capture) []int64) (evidence.Capture, bool) {
	var chosen evidence.Capture
	var lowest []int64
	for _, c := range captures {
		if !eligible(c) {
			continue
		}
		if r := rank(c); lowest == nil || slices.Compare(r, lowest) < 0 {
			chosen, lowest = c, r
		}
	}
	return chosen, lowest != nil
}

func worse(is bool) int64 {
	if is {
		return 1
	}
	return 0
}

// Readable reports whether the case holds the capture's body.
func Readable(c evidence.Capture) bool { return c.Held && !c.Unresolved }

// IsRedirect reports whether a browser would follow the capture's status.
func IsRedirect(c evidence.Capture) bool {
	switch c.Status {
	case http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther,
		http.StatusTemporaryRedirect, http.StatusPermanentRedirect:
		return true
	}
	return false
}
