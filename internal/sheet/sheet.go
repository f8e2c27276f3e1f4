// Package sheet puts the views into sentences and tables, so that the terminal and a report's annexes say the same.
package sheet

import (
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// sheet collects paragraphs and tables.
type sheet struct {
	lang   words.Lang
	blocks []document.Block
}

func (s *sheet) say(sentences ...words.Message) {
	s.blocks = append(s.blocks, document.Paragraph{Text: document.Plain(strings.Join(s.lang.All(sentences), " "))})
}

// note is how to read a table.
func (s *sheet) note(m words.Message) {
	s.blocks = append(s.blocks, document.Paragraph{Text: document.Plain(m.In(s.lang)), Small: true})
}

// table adds rows under heads, which are keys of views.column. One that ends in ">" is of numbers, and one that ends
// in "*" takes the room that is left.
func (s *sheet) table(heads string, rows [][]string) {
	var t document.Table
	for head := range strings.FieldsSeq(heads) {
		column := document.Column{Head: s.lang.Say("views.column." + strings.TrimRight(head, ">*"))}
		if strings.HasSuffix(head, ">") {
			column.Align = document.Right
		} else if strings.HasSuffix(head, "*") {
			column.Width = 1
		}
		t.Columns = append(t.Columns, column)
	}
	for _, row := range rows {
		cells := make([]document.Cell, len(row))
		for i, text := range row {
			cells[i].Text = document.Plain(text)
		}
		t.Rows = append(t.Rows, cells)
	}
	if len(rows) > 0 {
		s.blocks = append(s.blocks, t)
	}
}

// counts appends numbers to the start of a row.
func (s *sheet) counts(row []string, numbers ...int) []string {
	for _, n := range numbers {
		row = append(row, s.lang.Count(int64(n)))
	}
	return row
}

// none stands where a source does not say.
const none = "–"

// Day writes a capture's date.
func Day(m wayback.Moment) string {
	if m.ID == "" {
		return none
	}
	return m.Captured.Format(time.DateOnly)
}

// Status writes an HTTP status.
func Status(status int) string {
	if status == 0 {
		return none
	}
	return strconv.Itoa(status)
}

// Summary returns the figures by type and by year, and the last captures.
func Summary(l words.Lang, summary *wayback.Summary) []document.Block {
	s := sheet{lang: l}
	tallies := func(all []wayback.Tally, lead func(wayback.Tally) []string) (rows [][]string) {
		for _, t := range all {
			rows = append(rows, s.counts(lead(t), t.Captures, t.URLs, t.NewURLs))
		}
		return rows
	}
	types := tallies(summary.Types, func(t wayback.Tally) []string { return []string{t.MIME} })
	total := summary.Total
	s.table("type* captures> urls> new_urls>", append(types, s.counts([]string{l.Say("views.all_types")}, total.Captures, total.URLs, total.NewURLs)))
	s.table("year type* captures> urls> new_urls>", tallies(summary.ByYearAndType, func(t wayback.Tally) []string { return []string{strconv.Itoa(t.Year), t.MIME} }))
	s.note(words.New("views.summary.reading"))
	if summary.Undated > 0 {
		s.say(words.New("views.undated", words.Count("count", summary.Undated)))
	}
	var latest [][]string
	for _, c := range summary.Latest {
		latest = append(latest, []string{c.ID, c.Captured.Format(time.DateTime), Status(c.Status), c.MIME, size(l, c), c.URL})
	}
	if len(latest) > 0 {
		s.say(words.New("views.summary.latest"))
	}
	s.table("capture captured status type size> url*", latest)
	return s.blocks
}

// size keeps the size of a body apart from that of an archive's record, which is compressed and has headers.
func size(l words.Lang, c evidence.Capture) string {
	switch {
	case c.SHA256 != "":
		return l.Bytes(c.Size)
	case c.Archived != nil && c.Archived.Length > 0:
		return l.Say("views.summary.record_size", words.Bytes("size", c.Archived.Length))
	}
	return none
}

// Sources returns the figures of each origin, as far as the limit.
func Sources(l words.Lang, sources []wayback.Source, limit int) []document.Block {
	s := sheet{lang: l}
	var rows [][]string
	for _, o := range sources[:min(len(sources), limit)] {
		rows = append(rows, append(s.counts(nil, o.Captures, o.URLs, o.Held), Day(o.First), Day(o.Last), Origin(l, o.Origin)))
	}
	s.table("captures> urls> held> first last source*", rows)
	if len(sources) > limit {
		s.say(words.New("views.more", words.Count("count", len(sources)-limit)))
	}
	s.note(words.New("views.sources.reading"))
	return s.blocks
}

// Origin names where captures came from.
func Origin(l words.Lang, o wayback.Origin) string {
	name := o.Source
	if o.Acquisition != "" {
		name += " (" + o.Acquisition + ")"
	}
	if o.Collection != "" {
		name += ", " + l.Say("views.sources.collection") + " " + o.Collection
	}
	if o.Crawl != "" {
		name += ", " + l.Say("views.sources.crawl") + " " + o.Crawl
	}
	return name
}

// URLs returns the table of some URLs, after which there are more.
func URLs(l words.Lang, urls []wayback.URL, more int) []document.Block {
	s := sheet{lang: l}
	var rows [][]string
	for _, u := range urls {
		about := u.URL + "\n" + u.MIME
		if u.Successful == 0 {
			about += " [" + l.Say("views.urls.never_successful") + "]"
		}
		rows = append(rows, s.counts([]string{about, Day(u.First) + "\n" + Day(u.Last)}, u.Captures, u.Duplicates, u.Uniques))
	}
	s.table("url* first_last captures> duplicates> uniques>", rows)
	if more > 0 {
		s.say(words.New("views.more", words.Count("count", more)))
	}
	s.note(words.New("views.urls.reading"))
	return s.blocks
}

// Sitemap returns the tree as a table, with the URLs of each year.
func Sitemap(l words.Lang, sitemap *wayback.Sitemap) []document.Block {
	s := sheet{lang: l}
	var rows [][]string
	var walk func(n *wayback.Node, lead, below string)
	walk = func(n *wayback.Node, lead, below string) {
		years := make([]string, len(n.Years))
		for i, y := range n.Years {
			years[i] = strconv.Itoa(y.Year) + ": " + l.Count(int64(y.URLs))
		}
		rows = append(rows, append(s.counts([]string{lead + n.Name}, n.URLs, n.Captures), strings.Join(years, "; ")))
		for i, c := range n.Children {
			if i == len(n.Children)-1 && n.Omitted == 0 {
				walk(c, below+"└─ ", below+"   ")
			} else {
				walk(c, below+"├─ ", below+"│  ")
			}
		}
		if n.Omitted > 0 {
			rows = append(rows, []string{below + "└─ " + l.Say("views.more", words.Count("count", n.Omitted)), "", "", ""})
		}
	}
	for _, host := range sitemap.Root.Children {
		walk(host, "", "")
	}
	s.table("path* urls> captures> urls_by_year*", rows)
	if sitemap.Root.Omitted > 0 {
		s.say(words.New("views.more", words.Count("count", sitemap.Root.Omitted)))
	}
	s.note(SitemapReading(sitemap))
	return s.blocks
}

// SitemapReading says what a site map has and lacks.
func SitemapReading(sitemap *wayback.Sitemap) words.Message {
	return words.New("views.sitemap.reading", words.Count("depth", sitemap.Depth), words.Count("left_out", sitemap.LeftOut))
}
