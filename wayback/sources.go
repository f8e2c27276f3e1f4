package wayback

import (
	"cmp"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
)

// Origin is where a capture came from, as far as its source says.
type Origin struct {
	// Source is an archive's name, an imported file's, or "live".
	Source string `json:"source"`
	// Acquisition is set unless the source is an archive.
	Acquisition string `json:"acquisition,omitempty"`
	// Collection is as the archive's index names it.
	Collection string `json:"collection,omitempty"`
	// Crawl is the folder of the archive's file that holds the capture, which archives name after the crawl.
	Crawl string `json:"crawl,omitempty"`
}

// OriginOf returns a capture's origin. Of several files that hold it, the first counts.
func OriginOf(c evidence.Capture) Origin {
	if c.Archived == nil {
		return Origin{Source: c.Source, Acquisition: c.Acquisition}
	}
	o := Origin{Source: c.Source, Collection: c.Archived.Collection}
	if len(c.Archived.Files) > 0 {
		file := c.Archived.Files[0]
		if rest, ok := strings.CutPrefix(file, "crawl-data/"); ok { // Common Crawl has further folders in each crawl
			o.Crawl, _, _ = strings.Cut(rest, "/")
		} else if end := strings.LastIndexByte(file, '/'); end > 0 {
			o.Crawl = file[:end]
		}
	}
	return o
}

// Source is the captures of one origin.
type Source struct {
	Origin
	Captures int `json:"captures"`
	URLs     int `json:"urls"`
	Held     int `json:"held"`
	Span
}

// SourcesOf counts captures by their origin, the largest first.
func SourcesOf(captures Captures) ([]Source, error) {
	sources, places := []Source{}, map[Origin]int{}
	var lastKeys []string
	for c, err := range captures {
		if err != nil {
			return nil, err
		}
		origin := OriginOf(c)
		i, ok := places[origin]
		if !ok {
			i, places[origin] = len(sources), len(sources)
			sources, lastKeys = append(sources, Source{Origin: origin}), append(lastKeys, "")
		}
		s := &sources[i]
		if s.Captures++; lastKeys[i] != c.URLKey {
			lastKeys[i] = c.URLKey
			s.URLs++
		}
		if c.Held {
			s.Held++
		}
		s.include(&c)
	}
	slices.SortStableFunc(sources, func(a, b Source) int {
		return cmp.Or(cmp.Compare(b.Captures, a.Captures), a.First.Captured.Compare(b.First.Captured))
	})
	return sources, nil
}
