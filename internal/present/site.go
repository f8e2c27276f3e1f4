package present

import (
	"iter"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/sheet"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

type originJSON struct {
	ID       string    `json:"id"`
	URL      string    `json:"url"`
	Captured time.Time `json:"captured,omitzero"`
	wayback.Origin
	Files      []string `json:"files,omitempty"`
	ArchiveURL string   `json:"archive_url,omitempty"`
}

const originFields = "id url captured source acquisition collection crawl files archive_url"

var originWidths = []int{14, 19, 40}

// Origin writes where one capture came from.
func (v *View) Origin(c *evidence.Capture) error {
	o := originJSON{ID: c.ID, URL: c.URL, Origin: wayback.OriginOf(*c)}
	if c.Dated() {
		o.Captured = c.Captured
	}
	if c.Archived != nil {
		o.Files, o.ArchiveURL = c.Archived.Files, c.Archived.URL
	}
	if v.json {
		return v.element("captures", o)
	}
	if v.rows++; v.rows == 1 && v.csv {
		v.head(originFields)
	} else if v.rows == 1 {
		v.columns(originWidths, v.headings("capture captured source url")...)
	}
	if v.csv {
		v.record(o.ID, o.URL, instant(o.Captured), o.Source, o.Acquisition, o.Collection, o.Crawl, strings.Join(o.Files, " "), o.ArchiveURL)
		return nil
	}
	if o.Origin != v.origin {
		v.origin, v.originName = o.Origin, sheet.Origin(v.lang, o.Origin)
	}
	v.columns(originWidths, c.ID, captured(c), v.originName, c.URL)
	return nil
}

// Sources ends a list of origins. With totals, no capture was written, and the CSV table is of the sources.
func (v *View) Sources(sources []wayback.Source, totals bool) error {
	switch {
	case v.json:
		return v.rest("captures", struct {
			Sources []wayback.Source `json:"sources"`
			listingJSON
		}{sources, v.conclude(len(sources) == 0)})
	case v.csv && totals:
		v.head("source acquisition collection crawl first last captures urls held")
		for _, s := range sources {
			v.record(numbers([]string{s.Source, s.Acquisition, s.Collection, s.Crawl, instant(s.First.Captured), instant(s.Last.Captured)}, s.Captures, s.URLs, s.Held)...)
		}
	case v.csv && v.rows == 0:
		v.head(originFields)
	case !v.csv:
		if v.rows > 0 {
			v.line()
		}
		v.finish(len(sources) == 0, sheet.Sources(v.lang, sources, 1000))
	}
	v.conclude(len(sources) == 0)
	return nil
}

// Summary writes the figures by type and year.
func (v *View) Summary(s *wayback.Summary) error {
	empty := s.Total.Captures+s.Undated == 0
	switch {
	case v.json:
		return v.object(struct {
			*wayback.Summary
			listingJSON
		}{s, v.conclude(empty)})
	case v.csv:
		v.head("year mime captures urls new_urls")
		for _, t := range s.ByYearAndType {
			v.record(numbers([]string{strconv.Itoa(t.Year), t.MIME}, t.Captures, t.URLs, t.NewURLs)...)
		}
	default:
		v.finish(empty, sheet.Summary(v.lang, s))
	}
	v.conclude(empty)
	return nil
}

// Sitemap writes the tree of paths.
func (v *View) Sitemap(s *wayback.Sitemap) error {
	empty := s.Root.Captures+s.LeftOut == 0
	switch {
	case v.json:
		return v.object(struct {
			*wayback.Sitemap
			listingJSON
		}{s, v.conclude(empty)})
	case v.csv:
		v.head("path year level urls captures omitted_children")
		for _, host := range s.Root.Children {
			v.nodeRecords(host, host.Name, 0)
		}
		if s.Root.Omitted > 0 {
			v.nodeRecords(&wayback.Node{Years: s.Root.Years, Omitted: s.Root.Omitted}, "*", 0)
		}
	default:
		v.finish(empty, sheet.Sitemap(v.lang, s))
	}
	v.conclude(empty)
	return nil
}

func (v *View) nodeRecords(n *wayback.Node, path string, level int) {
	for _, y := range n.Years {
		v.record(numbers([]string{path}, y.Year, level, y.URLs, y.Captures, n.Omitted)...)
	}
	for _, c := range n.Children {
		v.nodeRecords(c, path+"/"+c.Name, level+1)
	}
}

var urlWidths = []int{10, 10, -9, -10, -12, 24}

// URLs writes URLs as they come. Filtered says that some may have been left out.
func (v *View) URLs(urls iter.Seq2[wayback.URL, error], filtered bool) error {
	if v.csv {
		v.head("url urlkey mime first last captures duplicates uniques unhashed successful held")
	}
	failed, count := "  ["+v.say("views.urls.never_successful")+"]", 0
	for u, err := range urls {
		switch count++; {
		case err != nil:
		case v.json:
			err = v.element("urls", &u)
		case v.csv:
			v.record(numbers([]string{u.URL, u.URLKey, u.MIME, instant(u.First.Captured), instant(u.Last.Captured)},
				u.Captures, u.Duplicates, u.Uniques, u.Unhashed, u.Successful, u.Held)...)
		default:
			if count == 1 {
				v.columns(urlWidths, v.headings("first last captures duplicates uniques type url")...)
			}
			if u.Successful == 0 {
				u.URL += failed
			}
			v.columns(urlWidths, sheet.Day(u.First), sheet.Day(u.Last), strconv.Itoa(u.Captures), strconv.Itoa(u.Duplicates), strconv.Itoa(u.Uniques), u.MIME, u.URL)
		}
		if err != nil {
			return err
		}
	}
	if !v.json && !v.csv {
		if count > 0 {
			v.line()
		}
		v.finish(count == 0, []document.Block{document.Paragraph{Text: document.Plain(v.say("views.urls.reading"))}})
	}
	var none []words.Message
	if count == 0 && filtered {
		none = append(none, words.New("views.urls.none"))
	}
	if listing := v.conclude(count == 0 && !filtered, none...); v.json {
		return v.rest("urls", listing)
	}
	return nil
}
