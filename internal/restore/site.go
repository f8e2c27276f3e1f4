// Package restore writes a site, as of a date, to a folder that browses offline.
package restore

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/wayback"
)

// Site is what to restore: all that begins with the URL of Want, and the elements of its pages wherever they lie.
type Site struct {
	Want pick.Want
	// NotAfter leaves out the captures that were made after the period.
	NotAfter bool

	// urls has the addresses under each key that may name different things, such as /A beside /a.
	urls map[string][]string
	// pages and others are those addresses in order, parted by whether a capture may be a web page.
	pages, others []string
}

// maxSpellings bounds the work for a key that has ever new spellings.
const maxSpellings = 64

// Find learns the site's addresses from the captures under its URL.
func (s *Site) Find(captures wayback.Captures) error {
	s.urls = map[string][]string{weburl.Key(s.Want.URL): {s.Want.URL}}
	s.pages, s.others = []string{s.Want.URL}, nil
	isPage := map[string]bool{}
	var all []string
	for c, err := range captures {
		if err != nil {
			return err
		}
		if c.Method != http.MethodGet || !s.admits(c) {
			continue
		}
		url, known := s.address(c.URLKey, c.URL)
		if !known && len(s.urls[c.URLKey]) < maxSpellings {
			s.urls[c.URLKey], all = append(s.urls[c.URLKey], url), append(all, url)
		}
		isPage[url] = isPage[url] || strings.Contains(c.MIME, "html")
	}
	for _, url := range all {
		if isPage[url] {
			s.pages = append(s.pages, url)
		} else {
			s.others = append(s.others, url)
		}
	}
	return nil
}

// Size is the number of the site's own addresses.
func (s *Site) Size() int { return len(s.pages) + len(s.others) }

// address returns the one spelling under which the site has a URL.
func (s *Site) address(key, url string) (string, bool) {
	for _, known := range s.urls[key] {
		if known == url || weburl.Compare(known, url) <= weburl.Variant {
			return known, true
		}
	}
	return url, false
}

// has reports whether a key lies under the site's URL.
func (s *Site) has(key string) bool {
	own := weburl.Key(s.Want.URL)
	if strings.HasSuffix(s.Want.URL, "/") && key != own {
		own = strings.TrimSuffix(own, "/") + "/"
	}
	return strings.HasPrefix(key, own)
}

func (s *Site) admits(c evidence.Capture) bool {
	source, at := s.Want.Source, s.Want.At
	return c.Dated() && (source == "" || source == c.Source || source == c.Acquisition) && (!s.NotAfter || at.IsZero() || c.Captured.Before(at.End))
}

// want asks for one of the site's addresses.
func (s *Site) want(url string) pick.Want {
	return pick.Want{URL: url, AnyScheme: url != s.Want.URL || s.Want.AnyScheme, At: s.Want.At}
}

// admitted is a reader of the captures that a site may use.
type admitted struct {
	evidence.Reader
	site *Site
}

func (a admitted) Captures(ctx context.Context, url string) ([]evidence.Capture, error) {
	captures, err := a.Reader.Captures(ctx, url)
	return slices.DeleteFunc(slices.Clone(captures), func(c evidence.Capture) bool { return !a.site.admits(c) }), err
}

// Lacking is what an archive could add to a site.
type Lacking struct {
	// Captures are listed, but not held.
	Captures []evidence.Capture
	// URLs lie outside the site and have no capture.
	URLs []string
}

// Lacking returns what to ask archives for next. Their answers may reveal more.
func (s *Site) Lacking(ctx context.Context, r evidence.Reader) (Lacking, error) {
	w := newWalk(s, r, nil)
	for _, url := range slices.Concat(s.pages, s.others) {
		captures, err := w.reader.Captures(ctx, url)
		if err != nil {
			return Lacking{}, err
		}
		if best, ok := s.want(url).Best(captures, func(evidence.Capture) bool { return true }); ok && !best.Held {
			w.lack(best)
		}
	}
	err := w.run(ctx, func(int, int) {})
	return w.lacking, err
}

// isElement reports whether a page is built from what a link names.
func isElement(kind markup.Kind) bool {
	return kind != markup.Navigation && kind != markup.Form && kind != markup.Related
}
