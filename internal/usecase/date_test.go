package usecase

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/befund/befund/internal/archivetest"
	"github.com/befund/befund/internal/dating"
	"github.com/befund/befund/internal/words"
)

const pump, htmlType = "http://works.example/docs/pump", "Content-Type: text/html"

var bearing = Matter{Text: "magnetic bearing"}

func (f fetching) date(ask Ask, matter Matter) (found *dating.Finding) {
	f.t.Helper()
	if err := f.run(f.t.Context(), func(r *Run) (err error) {
		found, err = r.Date(f.t.Context(), ask, matter)
		return err
	}); err != nil {
		f.t.Fatal(err)
	}
	return found
}

// pumpArchive has a version a year from 2001, each captured in several months. Those from the given year have the passage.
func pumpArchive(t *testing.T, versions, months, from int) *archivetest.Archive {
	a := archivetest.Start(t)
	for year := 2001; year < 2001+versions; year++ {
		body := fmt.Sprintf("<p>Model %d has ball races.", year)
		if year >= from {
			body = fmt.Sprintf("<p>Model %d has a magnetic bearing.", year)
		}
		for month := range months {
			a.Add(pump, fmt.Sprintf("%d%02d01000000", year, month+1), 200, body, htmlType).Revisit = month > 0
		}
	}
	return a
}

func datedAs(t *testing.T, f *dating.Finding, want string) {
	t.Helper()
	var got []string
	for _, b := range f.Bounds() {
		if got = append(got, b.Capture.Captured.Format("2006-01")); !b.Capture.Held {
			t.Errorf("%s was not fetched", b.Name)
		}
	}
	if strings.Join(got, " ") != want {
		t.Errorf("got %v, want %s; %v", got, want, f.Warnings())
	}
}

func TestDateFetchesEachVersionOnceAndTheCitedCaptures(t *testing.T) {
	a, c := pumpArchive(t, 6, 5, 2004), newFetching(t)
	found := c.date(archiveAsk(a.Wayback, pump, ""), bearing)
	datedAs(t, found, "2003-05 2004-01 2006-05")
	if n := len(a.Requests("id_/")); n != 6+2 || found.Counts.ByDigest != 30-8 {
		t.Errorf("%d fetched, %+v", n, found.Counts)
	}
	asked := len(a.Requests(""))
	if c.date(archiveAsk(a.Wayback, pump, ""), bearing); len(a.Requests("")) != asked {
		t.Error("the archive was asked again")
	}
	if offline := c.date(Ask{URL: pump}, bearing); !reflect.DeepEqual(found, offline) {
		t.Errorf("offline: %+v", offline)
	}
}

func TestDateBudgetNarrowsAndNamesWhatIsUnread(t *testing.T) {
	a, c := pumpArchive(t, 24, 1, 2017), newFetching(t)
	found := c.date(archiveAsk(a.Wayback, pump, ""), Matter{Text: bearing.Text, Budget: new(12)})
	datedAs(t, found, "2016-01 2017-01 2024-01")
	if n := len(a.Requests("id_/")); n != 12 || len(found.Unread) != 12 || !strings.Contains(found.Cautions[0].String(), "unread") {
		t.Errorf("%d fetched, %d unread, %v", n, len(found.Unread), found.Cautions)
	}
	if found = c.date(archiveAsk(a.Wayback, pump, ""), bearing); len(found.Unread) != 0 || len(a.Requests("id_/")) != 24 {
		t.Errorf("%d unread", len(found.Unread))
	}
}

func TestDateAcrossRedirectsAndUnplayableCaptures(t *testing.T) {
	const moved = "http://works.example/new"
	a := pumpArchive(t, 1, 1, 2002)
	a.Add(pump, "20020101000000", 200, "<p>lost", htmlType).Unplayable = true
	a.Add(pump, "20030101000000", 301, "", "Location: "+moved)
	a.Add(moved, "20030101000005", 200, "<p>A magnetic bearing.", htmlType)
	found := newFetching(t).date(archiveAsk(a.Wayback, pump, ""), bearing)
	if datedAs(t, found, "2001-01 2003-01 2003-01"); found.Intervals[1].State != dating.Unreadable {
		t.Errorf("%+v", found.Intervals)
	}
}

func TestDateSearchesAPrefix(t *testing.T) {
	const photo = "GIF89a\x00\x01\x02"
	a, c := pumpArchive(t, 3, 1, 2003), newFetching(t)
	a.Add("http://works.example/docs/z", "20020101000000", 200, "A magnetic bearing", "Content-Type: text/plain")
	a.Add("http://works.example/docs/a.gif", "20050101000000", 200, photo, "Content-Type: image/gif")
	a.Add("http://works.example/other", "20000101000000", 200, "<p>A magnetic bearing", htmlType)
	ask := archiveAsk(a.Wayback, "works.example/docs/*", "")
	found := c.date(ask, bearing)
	if datedAs(t, found, "2002-01 2002-01"); len(found.Hits) != 2 || found.Hits[1].FirstSeen.URL != pump || len(a.Requests("a.gif")) > 0 {
		t.Errorf("%+v", found.Hits)
	}
	file := filepath.Join(t.TempDir(), "photo.gif")
	if err := os.WriteFile(file, []byte(photo), 0o600); err != nil {
		t.Fatal(err)
	}
	datedAs(t, c.date(ask, Matter{File: file}), "2005-01 2005-01")
	datedAs(t, c.date(Ask{}, Matter{File: file}), "2005-01 2005-01")
}

func TestDateWhereTheArchiveHasNothing(t *testing.T) {
	found := newFetching(t).date(archiveAsk(archivetest.Start(t).Wayback, pump, ""), Matter{Text: bearing.Text, Before: "2015"})
	if found.FirstSeen != nil || found.Verdict.Shown || len(words.English.All(found.Warnings())) != 1 {
		t.Errorf("%+v", found)
	}
}

func TestDatedReportKeepsThePageAndItsDocuments(t *testing.T) {
	a, c := pumpArchive(t, 1, 1, 2002), newFetching(t)
	a.Add(pump, "20020101000000", 200, `<p>A magnetic bearing. <a href="sheet.txt">Sheet</a> <a href="lost.pdf">Lost</a><img src="a.gif">`, htmlType)
	a.Add("http://works.example/docs/sheet.txt", "20020301000000", 200, "Data", "Content-Type: text/plain")
	if err := c.run(t.Context(), func(r *Run) error {
		_, _, err := r.prepareDatedReport(t.Context(), archiveAsk(a.Wayback, pump, ""), bearing)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	if links := c.date(Ask{URL: pump}, bearing).Links; len(links) != 2 || links[0].Capture == nil || links[1].Capture != nil || len(a.Requests("a.gif")) == 0 {
		t.Errorf("%+v", links)
	}
}
