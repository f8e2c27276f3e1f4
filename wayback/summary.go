package wayback

import (
	"cmp"
	"slices"
	"time"

	"github.com/befund/befund/evidence"
)

// Summary counts captures and URLs by media type and year, in UTC.
type Summary struct {
	Total Tally `json:"total"`
	// Undated counts the captures whose date is invalid or too coarse. They are in no other figure.
	Undated int `json:"undated"`
	// Types has the most captured type first. Years has the oldest first, and so has ByYearAndType.
	Types         []Tally `json:"types"`
	Years         []Tally `json:"years"`
	ByYearAndType []Tally `json:"by_year_and_type"`
	// Latest are the last ten captures, newest first.
	Latest []evidence.Capture `json:"latest"`
}

// Tally is the figures of a year, a type, or both.
type Tally struct {
	Year int `json:"year,omitempty"`
	// MIME is "unknown" where the source gives no type.
	MIME     string `json:"mime,omitempty"`
	Captures int    `json:"captures"`
	URLs     int    `json:"urls"`
	// NewURLs counts those whose first capture of all is among these. The URL itself may be much older.
	NewURLs int `json:"new_urls"`
}

const latestCount = 10

type tallyKey struct {
	year int
	mime string
}

// counter is a tally that knows which URL it counted last, and the wider tallies that include it.
type counter struct {
	Tally
	url   int
	wider []*counter
}

func (c *counter) count(url int, first bool) {
	if c.Captures++; c.url != url {
		c.url = url
		c.URLs++
	}
	if first {
		c.NewURLs++
	}
}

type counters map[tallyKey]*counter

func (all counters) of(key tallyKey) *counter {
	c := all[key]
	if c == nil {
		c = &counter{Tally: Tally{Year: key.year, MIME: key.mime}}
		if all[key] = c; key.year != 0 && key.mime != "" {
			c.wider = []*counter{all.of(tallyKey{year: key.year}), all.of(tallyKey{mime: key.mime}), all.of(tallyKey{})}
		}
	}
	return c
}

// SummaryOf computes the summary of the captures from a time on. The earlier ones only tell which URLs are not new.
func SummaryOf(captures Captures, from time.Time) (*Summary, error) {
	summary, all := &Summary{Types: []Tally{}, Years: []Tally{}, ByYearAndType: []Tally{}, Latest: []evidence.Capture{}}, counters{}
	url, first := 0, false
	for s, err := range sightings(captures) {
		if err != nil {
			return nil, err
		}
		if s.newURL {
			url, first = url+1, true
		}
		switch {
		case s.Captured.Before(from):
		case !s.Dated():
			summary.Undated++
		default:
			c := all.of(tallyKey{s.Captured.Year(), cmp.Or(s.MIME, "unknown")})
			c.count(url, first)
			for _, wider := range c.wider {
				wider.count(url, first)
			}
			summary.keepIfLate(&s.Capture)
		}
		first = first && !s.Dated()
	}
	summary.set(all)
	return summary, nil
}

func (s *Summary) keepIfLate(c *evidence.Capture) {
	at := len(s.Latest)
	for at > 0 && s.Latest[at-1].Captured.Before(c.Captured) {
		at--
	}
	if at < latestCount {
		s.Latest = slices.Insert(s.Latest[:min(len(s.Latest), latestCount-1)], at, *c)
	}
}

func (s *Summary) set(all counters) {
	for key, c := range all {
		switch {
		case key == tallyKey{}:
			s.Total = c.Tally
		case key.year == 0:
			s.Types = append(s.Types, c.Tally)
		case key.mime == "":
			s.Years = append(s.Years, c.Tally)
		default:
			s.ByYearAndType = append(s.ByYearAndType, c.Tally)
		}
	}
	for _, tallies := range [][]Tally{s.Types, s.Years, s.ByYearAndType} {
		slices.SortFunc(tallies, func(a, b Tally) int {
			return cmp.Or(cmp.Compare(a.Year, b.Year), cmp.Compare(b.Captures, a.Captures), cmp.Compare(a.MIME, b.MIME))
		})
	}
}
