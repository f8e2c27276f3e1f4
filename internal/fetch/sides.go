package fetch

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/wayback"
)

// neighbourRows bounds the query for an element's neighbour. A much-used script has millions of captures.
const neighbourRows = 50

// openRules are those whose verdict a capture on the other side of the root can change.
var openRules = []string{"earlier", "newer", "undated", "placeholder-date", "generated-date", "future-date"}

// otherSides returns the next request for each element whose verdict is open.
func (f *Fetcher) otherSides(ctx context.Context, page *coherence.Page) ([]job, error) {
	var jobs []job
	queued := map[string]bool{}
	for _, e := range page.Elements {
		var open []evidence.Capture
		switch {
		case e.State == coherence.Coherent || e.State == coherence.Missing:
		case e.StrictRule == "redirect":
			open = e.Redirects
		case slices.Contains(openRules, e.StrictRule) && e.Capture.Status == http.StatusOK && !e.Capture.Truncated:
			open = []evidence.Capture{*e.Capture}
		}
		for _, c := range open {
			a := f.client(c)
			if a == nil || queued[c.ID] {
				continue
			}
			do, err := f.otherSide(ctx, a, c, page.Root.Captured)
			if err != nil {
				return nil, err
			} else if do != nil {
				jobs, queued[c.ID] = append(jobs, do), true
			}
		}
	}
	return jobs, nil
}

// otherSide first asks the index for the rows from the capture on past the root. Equal digests settle the matter.
// Different ones prove nothing, so the neighbour is then fetched.
func (f *Fetcher) otherSide(ctx context.Context, a wayback.Client, c evidence.Capture, root time.Time) (job, error) {
	before := c.Captured.Before(root)
	scope := evidence.Scope{URL: c.URL, To: c.Captured, Limit: -neighbourRows}
	if before {
		scope = evidence.Scope{URL: c.URL, From: c.Captured, Limit: neighbourRows}
	}
	_, listed, err := f.listed(ctx, a, scope)
	if err != nil {
		return nil, err
	}
	// Common Crawl has an index for each crawl. Those near the root were asked when the element was looked for.
	if !listed && !strings.HasPrefix(a.Name(), "commoncrawl") {
		return func(ctx context.Context) error {
			_, err := f.list(ctx, a, scope)
			return err
		}, nil
	}
	captures, err := f.capturesOf(ctx, a, c.URL)
	if err != nil {
		return nil, err
	}
	if !before {
		slices.Reverse(captures)
	}
	i := slices.IndexFunc(captures, func(o evidence.Capture) bool {
		likeness := weburl.Compare(c.URL, o.URL)
		return o.Captured.Before(root) != before && (likeness == weburl.Exact || likeness == weburl.Variant && !pick.IsRedirect(o))
	})
	if i < 0 {
		return nil, nil
	}
	other := captures[i]
	if other.Status != 0 && other.Status/100 != c.Status/100 || !pick.IsRedirect(c) && c.Digest != "" && c.Digest == other.Digest {
		return nil, nil
	}
	return f.getListed(ctx, a, other)
}
