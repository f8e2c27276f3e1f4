package wayback_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/wayback"
)

func streamOf(captures []evidence.Capture) wayback.Captures {
	return func(yield func(evidence.Capture, error) bool) {
		for _, c := range captures {
			if !yield(c, nil) {
				return
			}
		}
	}
}

// indexRows makes listed captures from lines of the form "PATH DATE STATUS MIME DIGEST". Their IDs count from 1.
func indexRows(lines ...string) wayback.Captures {
	var captures []evidence.Capture
	for i, line := range lines {
		c := evidence.Capture{ID: fmt.Sprint(i + 1), Method: "GET", Source: "wayback", Archived: &evidence.Archived{}}
		var date string
		_, _ = fmt.Sscan(line, &c.URL, &date, &c.Status, &c.MIME, &c.Digest)
		c.URL = "http://shop.example" + c.URL
		c.URLKey, c.Digest, c.Revisit = weburl.Key(c.URL), "sha1:"+c.Digest, c.Status == 0
		if c.Captured, _ = time.Parse(time.DateOnly, strings.TrimSuffix(date, "?")); strings.HasSuffix(date, "?") {
			c.Archived.Precision = "invalid"
		}
		captures = append(captures, c)
	}
	slices.SortStableFunc(captures, func(a, b evidence.Capture) int { return strings.Compare(a.URLKey, b.URLKey) })
	return streamOf(captures)
}

func changesOf(c *wayback.Content) (all []string) {
	for _, change := range c.Changes {
		all = append(all, change.From.ID+">"+change.To.ID+" "+string(change.Kind))
	}
	return all
}

func TestCalendarDoesNotOverstate(t *testing.T) {
	c, err := wayback.CalendarOf(indexRows(
		"/a 2003-04-01? 200 text/html z", "/a 2019-01-01 200 text/html a", "/a 2019-01-01 301 text/html r", "/a 2019-01-03 503 text/html e",
		"/A 2019-01-04 200 text/html other", "/a 2019-01-05 200 text/html a", "/a 2019-01-06 0 - r", "/a 2020-01-06 200 text/html b", "/a 2020-01-07 0 - a"))
	if err != nil {
		t.Fatal(err)
	}
	if got := changesOf(c.Content); !slices.Equal(got, []string{"6>8 digest", "8>9 digest"}) || c.Content.Same != 1 {
		t.Errorf("changes %v, same %d", got, c.Content.Same)
	}
	if c.Count != 9 || c.Undated != 1 || c.First.ID != "2" || c.Last.ID != "9" || c.LongestGap.Seconds != 365*86400 || c.MeanIntervalSeconds != 53*86400 {
		t.Errorf("figures %+v, gap %+v", c, c.LongestGap)
	}
	if y := c.Years[0]; y.Year != 2019 || y.ByClass() != [5]int{3, 2, 0, 1, 0} || y.Days[0].Count != 2 {
		t.Errorf("first year %+v", y)
	}
}

func TestExamineTellsKindsApart(t *testing.T) {
	var held memcase.Case
	for i, body := range []string{"<p>one</p>", "<p>one</p>", "<p class=x>one</p>", "<p>two</p>", "%!PS-Adobe-3"} {
		c := held.Add("http://shop.example/", fmt.Sprintf("2019-01-0%dT00:00:00Z", i+1), 200, body, "Content-Type: text/html")
		c.SHA256 += fmt.Sprint(i) // as if each had come with another content coding
	}
	captures, _ := held.Captures(t.Context(), "http://shop.example/")
	c, _ := wayback.CalendarOf(streamOf(captures))
	if err := c.Content.Examine(t.Context(), &held); err != nil {
		t.Fatal(err)
	}
	if got := changesOf(c.Content); !slices.Equal(got, []string{"A0001-2>A0001-3 code", "A0001-3>A0001-4 text", "A0001-4>A0001-5 bytes"}) || c.Content.Same != 1 {
		t.Errorf("changes %v, same %d", got, c.Content.Same)
	}
}

func TestSummaryKnowsWhatIsNotNew(t *testing.T) {
	s, _ := wayback.SummaryOf(indexRows("/a 2010-01-01 200 text/html a", "/a 2019-01-01 0 - a", "/a 2019-02-01 200 text/html b",
		"/b 2019-03-01 200 text/html c", "/b 2020-01-01 200 application/pdf d"), time.Date(2015, 1, 1, 0, 0, 0, 0, time.UTC))
	want := []wayback.Tally{{Year: 2019, MIME: "text/html", Captures: 3, URLs: 2, NewURLs: 1}, {Year: 2020, MIME: "application/pdf", Captures: 1, URLs: 1}}
	if !slices.Equal(s.ByYearAndType, want) || s.Total != (wayback.Tally{Captures: 4, URLs: 2, NewURLs: 1}) || len(s.Latest) != 4 || s.Latest[0].ID != "5" {
		t.Errorf("%+v", s)
	}
}

func TestSitemapKeepsTheLargestBranches(t *testing.T) {
	lines := []string{"/m 2019-01-01 200 x a", "/m/One 2019-01-01 200 x a", "/m/One 2020-01-01 200 x a", "/m?q 2020-01-01 200 x a", "/gone 2019-01-01 404 x a"}
	for i := range 900 {
		lines = append(lines, fmt.Sprintf("/%s%03d 2019-01-01 200 x a", []string{"a", "m-", "z"}[i%3], i))
	}
	s, _ := wayback.SitemapOf(indexRows(lines...), 3)
	host := s.Root.Children[0]
	if host.Name != "shop.example" || host.URLs != 903 || len(host.Children) != 100 || host.Omitted != 801 || s.LeftOut != 1 {
		t.Fatalf("%+v", host)
	}
	m := host.Children[slices.IndexFunc(host.Children, func(n *wayback.Node) bool { return n.Name == "m" })]
	if m.URLs != 3 || m.In(2019).URLs != 2 || m.In(2020).URLs != 2 || m.Children[0].Name != "One" {
		t.Errorf("%+v", m)
	}
}

func TestOriginNamesTheCrawl(t *testing.T) {
	for file, crawl := range map[string]string{
		"WIDE-2019-crawl801/WIDE-1.warc.gz": "WIDE-2019-crawl801", "crawl-data/CC-MAIN-2019-51/segments/1/warc/a.warc.gz": "CC-MAIN-2019-51", "a.warc.gz": "",
	} {
		if got := wayback.OriginOf(evidence.Capture{Archived: &evidence.Archived{Files: []string{file}}}).Crawl; got != crawl {
			t.Errorf("%s is of %q", file, got)
		}
	}
}

func ExampleURLsOf() {
	// In a program, the captures come from evidence.View.Within.
	captures := indexRows("/Ma%C3%9Fe.pdf 2015-06-01 200 application/pdf a", "/Ma%C3%9Fe.pdf 2016-06-01 200 application/pdf a",
		"/Ma%C3%9Fe.pdf 2019-06-01 404 text/html b", "/terms 2019-06-01 200 text/html c")
	for u, err := range wayback.URLsOf(captures, wayback.URLFilter{Words: []string{"maße"}, MIME: []string{"pdf"}}) {
		if err != nil {
			panic(err)
		}
		fmt.Println(u.MIME, u.First.Captured.Year(), u.Last.Captured.Year(), u.Captures, u.Duplicates, u.Uniques)
	}
	// Output: application/pdf 2015 2019 3 1 2
}
