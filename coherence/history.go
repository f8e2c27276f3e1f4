package coherence

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
)

// history is a capture with the others that answer the same request, oldest first.
type history []evidence.Capture

func (j *judge) history(ctx context.Context, c evidence.Capture) (history, error) {
	all, err := j.reader.Captures(ctx, c.URL)
	if err != nil {
		return nil, err
	}
	var h history
	for _, other := range all {
		likeness := weburl.Compare(c.URL, other.URL)
		// A redirect under another spelling, as from http to https, says nothing about the file.
		if likeness > weburl.Variant || likeness == weburl.Variant && pick.IsRedirect(other) {
			continue
		}
		if cmp.Or(other.Method, http.MethodGet) == cmp.Or(c.Method, http.MethodGet) && other.RequestSHA256 == c.RequestSHA256 {
			h = append(h, other)
		}
	}
	if h == nil {
		h = history{c}
	}
	return h, nil
}

// around returns the last capture before t and the first from t on.
func (h history) around(t time.Time) (before, after evidence.Capture, ok bool) {
	i := h.from(t)
	if i == 0 || i == len(h) {
		return before, after, false
	}
	return h[i-1], h[i], true
}

func (h history) from(t time.Time) int {
	i, _ := slices.BinarySearchFunc(h, t, func(c evidence.Capture, t time.Time) int { return c.Captured.Compare(t) })
	return i
}

func (h history) between(start, end time.Time) history {
	return h[min(h.from(start), h.from(end)):h.from(end)]
}

// sameBefore returns a capture from before t that has the body of c.
func (h history) sameBefore(c evidence.Capture, t time.Time) (evidence.Capture, bool) {
	for _, other := range slices.Backward(h[:h.from(t.Add(-rounding))]) {
		if other.ID != c.ID && sameHash(c, other) {
			return other, true
		}
	}
	return evidence.Capture{}, false
}

// hasFile reports whether a capture's hash is that of a whole file. An index gives a revisit no status.
func hasFile(c evidence.Capture) bool {
	return !c.Truncated && !c.Damaged && (c.Status == http.StatusOK || c.Status == 0)
}

func sameHash(a, b evidence.Capture) bool {
	switch {
	case !hasFile(a) || !hasFile(b):
		return false
	case a.SHA256 != "" && b.SHA256 != "":
		return a.SHA256 == b.SHA256
	}
	return b.Digest != "" && (b.Digest == a.Digest || b.Digest == "sha256:"+a.SHA256)
}

type sameness int

const (
	unknown sameness = iota
	equal
	different
)

// compare tells whether two captures hold the same file. Only the decoded bodies can show that they do not: stored
// hashes also differ with the compression.
func (j *judge) compare(ctx context.Context, a, b evidence.Capture) (sameness, error) {
	if sameHash(a, b) {
		return equal, nil
	}
	if !hasFile(a) || !hasFile(b) || !pick.Readable(b) {
		return unknown, nil
	}
	x, err := j.reply(ctx, a)
	if err != nil {
		return unknown, err
	}
	y, err := j.reply(ctx, b)
	switch {
	case err != nil || !x.whole() || !y.whole():
		return unknown, err
	case x.sum == y.sum:
		return equal, nil
	}
	return different, nil
}

// differing returns the latest of the captures whose body is not that of c. It reads each stored body once.
func (j *judge) differing(ctx context.Context, c evidence.Capture, among history) (evidence.Capture, bool, error) {
	alike := map[string]bool{}
	for _, other := range slices.Backward(among) {
		if alike[other.SHA256] {
			continue
		}
		s, err := j.compare(ctx, c, other)
		if err != nil || s == different {
			return other, err == nil, err
		}
		alike[other.SHA256] = s == equal && other.SHA256 != ""
	}
	return evidence.Capture{}, false, nil
}
