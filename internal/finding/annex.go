package finding

import (
	"context"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// AnnexKind names a view that a report can have as an annex.
type AnnexKind string

// The kinds. The first two are of the report's URL, and the others of its whole host.
const (
	AnnexCalendar AnnexKind = "calendar"
	AnnexSources  AnnexKind = "sources"
	AnnexSummary  AnnexKind = "summary"
	AnnexSitemap  AnnexKind = "sitemap"
	AnnexURLs     AnnexKind = "urls"
)

var annexKinds = []AnnexKind{AnnexCalendar, AnnexSources, AnnexSummary, AnnexSitemap, AnnexURLs}

// ParseAnnexes reads the names that a user gave, among which may be "all". Each kind comes once, in a fixed order.
func ParseAnnexes(names []string) ([]AnnexKind, error) {
	wanted := map[AnnexKind]bool{}
	for _, name := range names {
		kind := AnnexKind(strings.ToLower(strings.TrimSpace(name)))
		if wanted[kind] = true; kind != "all" && !slices.Contains(annexKinds, kind) {
			return nil, words.Error("views.annex.unknown", words.Text("name", name))
		}
	}
	var kinds []AnnexKind
	for _, kind := range annexKinds {
		if wanted[kind] || wanted["all"] {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

// Scope is what the annex to a report on a URL covers, and so what an archive has to list for it.
func (k AnnexKind) Scope(url string) evidence.Scope {
	if k == AnnexCalendar || k == AnnexSources {
		return evidence.Scope{URL: url}
	}
	root, _ := weburl.Resolve(url, "/")
	return evidence.Scope{URL: root, Match: evidence.MatchPrefix}
}

// Annex is one view. Only the fields of its kind are set.
type Annex struct {
	Kind     AnnexKind         `json:"kind"`
	Listing  Listing           `json:"listing"`
	Calendar *wayback.Calendar `json:"calendar,omitempty"`
	Sources  []wayback.Source  `json:"sources,omitempty"`
	Summary  *wayback.Summary  `json:"summary,omitempty"`
	Sitemap  *wayback.Sitemap  `json:"sitemap,omitempty"`
	// URLs are the first thousand, and MoreURLs counts the rest.
	URLs     []wayback.URL `json:"urls,omitempty"`
	MoreURLs int           `json:"more_urls,omitempty"`
}

const (
	annexDepth   = 3
	maxAnnexURLs = 1000
)

// Annexes computes the views that go with a report on a page. They cover every source and all time.
func Annexes(ctx context.Context, c Lister, want pick.Want, kinds []AnnexKind) ([]Annex, error) {
	var annexes []Annex
	for _, kind := range kinds {
		listing, err := ListingOf(ctx, c, kind.Scope(want.URL), "")
		if err != nil {
			return nil, err
		}
		a := Annex{Kind: kind, Listing: listing}
		if err := a.compute(ctx, c); err != nil {
			return nil, err
		}
		annexes = append(annexes, a)
	}
	return annexes, nil
}

func (a *Annex) compute(ctx context.Context, c Lister) (err error) {
	captures := a.Listing.Captures(ctx, c)
	switch a.Kind {
	case AnnexCalendar:
		a.Calendar, err = Calendar(ctx, c, captures)
	case AnnexSources:
		a.Sources, err = wayback.SourcesOf(captures)
	case AnnexSummary:
		a.Summary, err = a.Listing.Summary(ctx, c)
	case AnnexSitemap:
		a.Sitemap, err = wayback.SitemapOf(captures, annexDepth)
	case AnnexURLs:
		for u, err := range wayback.URLsOf(captures, wayback.URLFilter{}) {
			if err != nil {
				return err
			} else if len(a.URLs) < maxAnnexURLs {
				a.URLs = append(a.URLs, u)
			} else {
				a.MoreURLs++
			}
		}
	default:
		err = words.Error("views.annex.unknown", words.Text("name", string(a.Kind)))
	}
	return err
}
