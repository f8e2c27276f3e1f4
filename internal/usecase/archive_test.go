package usecase

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/archivetest"
	"github.com/befund/befund/internal/testtsa"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

type unobserved struct{}

func (unobserved) Inform(words.Message)          {}
func (unobserved) Warn(words.Message)            {}
func (unobserved) Progress(string, int64, int64) {}

// fetching is a case into which each fetch is a run of its own, without a browser.
type fetching struct {
	t        testing.TB
	settings Settings
}

func newFetching(t testing.TB) fetching {
	authority := testtsa.Start(t)
	return fetching{t, Settings{
		Case: filepath.Join(t.TempDir(), "case"), Authorities: []string{authority.URL}, Roots: []string{authority.RootFile}, Chromium: "none", Lang: words.English,
	}}
}

func (f fetching) run(ctx context.Context, do func(*Run) error) error {
	r, err := Start(f.settings, unobserved{})
	if err != nil {
		f.t.Fatal(err)
	}
	return errors.Join(do(r), r.Finish(ctx))
}

func archiveAsk(archive, url, at string) Ask {
	return Ask{URL: url, At: at, Sources: Sources{Archives: Archives{Names: []string{archive}, Options: wayback.Options{Backoff: time.Millisecond}}}}
}

func (f fetching) fetch(ask Ask) (fetched *Fetched) {
	f.t.Helper()
	if err := f.run(f.t.Context(), func(r *Run) (err error) {
		fetched, err = r.Fetch(f.t.Context(), ask)
		return err
	}); err != nil {
		f.t.Fatal(err)
	}
	return fetched
}

const gallery = "http://shop.example/"

// galleryArchive has a page with images captured after it. The first open ones have no date, and an equal capture before.
func galleryArchive(t testing.TB, images, open int) *archivetest.Archive {
	a := archivetest.Start(t)
	var page strings.Builder
	for i := range images {
		url := fmt.Sprintf("%s%d.gif", gallery, i)
		fmt.Fprintf(&page, "<img src=%q>", url)
		c := a.Add(url, "20190320000000", 200, "GIF89a"+url, "Content-Type: image/gif")
		if i < open {
			a.Add(url, "20190301000000", 200, c.Body, "Content-Type: image/gif")
		} else {
			c.Header.Set("Last-Modified", "Mon, 01 Jan 2018 10:00:00 GMT")
		}
	}
	a.Add(gallery, "20190314093000", 200, page.String(), "Content-Type: text/html")
	return a
}

func TestAHundredElementsCostOneIndexQueryAndOneForEachOpenVerdict(t *testing.T) {
	const open = 7
	for dialect, index := range map[string]string{"wayback": "/cdx", "pywb": "/cdx", "memento": "/timemap/"} {
		a, f := galleryArchive(t, 100, open), newFetching(t)
		ask := archiveAsk(map[string]string{"wayback": a.Wayback, "pywb": a.Pywb, "memento": a.Memento}[dialect], gallery, "2019-03-14")
		fetched := f.fetch(ask)
		if page := fetched.Page.Coherence; len(fetched.Entries) != 1 || page.Counts[coherence.Coherent] != 100 || len(a.Requests(index)) != 1+open {
			t.Errorf("%s: %v after %d index queries", dialect, page.Counts, len(a.Requests(index)))
		}
		made := len(a.Requests(""))
		if again := f.fetch(ask); len(again.Entries) != 0 || len(a.Requests("")) != made {
			t.Errorf("%s: a second run asked for %v", dialect, a.Requests("")[made:])
		}
		ask.Sources.Archives.Refresh = true
		f.fetch(ask)
		if more := a.Requests("")[made:]; len(more) != 1 || !strings.Contains(more[0], index) {
			t.Errorf("%s: a refresh asked for %v", dialect, more)
		}
	}
}

func BenchmarkFetchOfAHundredElements(b *testing.B) {
	for b.Loop() {
		a := galleryArchive(b, 100, 7)
		newFetching(b).fetch(archiveAsk(a.Wayback, gallery, "2019"))
		b.ReportMetric(float64(len(a.Requests("/cdx"))), "index-queries")
		b.ReportMetric(float64(len(a.Requests("/web/"))), "playback-requests")
	}
}

func TestCommonCrawlGivesAPageWithItsElements(t *testing.T) {
	a := galleryArchive(t, 3, 1)
	if page := newFetching(t).fetch(archiveAsk(a.CommonCrawl, gallery, "")).Page; page.Coherence.Counts[coherence.Coherent] != 3 || page.Root.Archived.DigestCheck != evidence.DigestMatch {
		t.Errorf("%v, %+v", page.Coherence.Counts, page.Root.Archived)
	}
}

func TestAnInterruptedFetchIsKeptStampedAndCompleted(t *testing.T) {
	a, f := galleryArchive(t, 30, 0), newFetching(t)
	ask := archiveAsk(a.Wayback, gallery, "2019")
	ctx, interrupt := context.WithCancel(t.Context())
	a.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		if !strings.HasSuffix(r.RequestURI, "/15.gif") {
			return false
		}
		interrupt()
		<-r.Context().Done()
		return true
	})
	err := f.run(ctx, func(r *Run) error {
		_, err := r.Fetch(ctx, ask)
		return err
	})
	if stamps, _ := filepath.Glob(filepath.Join(f.settings.Case, "custody", "*.tsr")); !errors.Is(err, context.Canceled) || len(stamps) != 1 {
		t.Fatalf("%v; stamps: %v", err, stamps)
	}
	var held []string
	if err := f.run(t.Context(), func(r *Run) error {
		page, err := r.Examine(t.Context(), Ask{URL: gallery}, Subject{})
		for _, e := range page.Coherence.Elements {
			if e.State != coherence.Missing && !e.Partial {
				held = append(held, e.URL)
			} else if e.State == coherence.Missing && e.Rule != "never-asked" {
				t.Errorf("%s: %s", e.URL, e.Reason)
			}
		}
		return err
	}); err != nil || len(held) < 10 || len(held) == 30 {
		t.Fatalf("%d elements were kept: %v", len(held), err)
	}
	a.Intercept(nil)
	made := len(a.Requests(""))
	if !f.fetch(ask).Page.Coherence.Complete {
		t.Error("the page is still incomplete")
	}
	for _, request := range a.Requests("")[made:] {
		if _, url, _ := strings.Cut(request, "id_/"); url == "" || url == gallery || slices.Contains(held, url) {
			t.Errorf("%s was asked for again", request)
		}
	}
}

func TestEachVersionGetsItsOwnElementsAndNoCaptureComesTwice(t *testing.T) {
	a, f := archivetest.Start(t), newFetching(t)
	for _, year := range []string{"2015", "2021"} {
		a.Add(gallery, year+"0601000000", 200, "<link rel=stylesheet href=a.css><img src=old.gif><img src=//www.shop.example/old.gif>", "Content-Type: text/html")
		a.Add(gallery+"a.css", year+"0601000005", 200, "p{background:url("+year+".gif)}", "Content-Type: text/css")
		a.Add(gallery+year+".gif", year+"0601000009", 200, "GIF89a")
	}
	a.Add(gallery+"old.gif", "20100101000000", 200, "GIF89a", "Last-Modified: Thu, 01 Jan 2009 10:00:00 GMT")
	for _, year := range []string{"2021", "2015"} {
		elements := f.fetch(archiveAsk(a.Wayback, gallery, year)).Page.Coherence.Elements
		if len(elements) != 4 || elements[0].Delta() != 5*time.Second || elements[3].URL != gallery+year+".gif" || elements[3].Capture == nil {
			t.Errorf("%s: %+v", year, elements)
		}
	}
	if bodies, stray := a.Requests("20100101000000id_"), a.Requests("20150601000000id_/"+gallery+"2021"); len(bodies) != 1 || len(stray) > 0 {
		t.Errorf("%v, %v", bodies, stray)
	}
}

func TestANeighbourIsFetchedWhereItsDigestDiffers(t *testing.T) {
	a := archivetest.Start(t)
	a.Add(gallery, "20190314093000", 200, "<img src=a.gif>", "Content-Type: text/html")
	a.Add(gallery+"a.gif", "20190301000000", 200, "GIF89a old", "Last-Modified: Mon, 01 Jan 2018 10:00:00 GMT")
	a.Add(gallery+"a.gif", "20190901000000", 200, "GIF89a new", "Last-Modified: Tue, 05 Mar 2019 10:00:00 GMT")
	if page := newFetching(t).fetch(archiveAsk(a.Pywb, gallery, "")).Page; page.Coherence.Elements[0].Rule != "superseded" || len(page.Archives.Relied) != 3 {
		t.Errorf("%+v", page.Coherence.Elements[0])
	}
}

func TestRecordedPages(t *testing.T) {
	for _, c := range []struct{ name, url, at, captured, warning string }{
		{"nearest-capture", "https://www.fws.gov/birds/", "20171101000000", "2017-11-24 15:13:15", "23 days 15 h later"},
		{"digest-mismatch", "https://www.fws.gov/birds/", "", "2017-11-24 15:13:15", "Digest mismatch"},
		{"nasa-1996-date-conflict", "http://www.nasa.gov/", "1996", "1996-12-31 23:58:47", "the server dated its reply 1997-07-11"},
		{"redirect-chain", "http://epa.gov/climatechange", "20200201020357", "2020-02-01 02:44:05", "No digest was compared"},
		{"redirect-loop", "https://link.springer.com/article/10.1007/s00382-012-1331-2", "20200925075402", "2020-09-25 07:54:11", "run in a circle"},
		{"archived-429", "http://www.reddit.com/r/PokemonGiveaway", "20150129034904", "2015-01-29 03:49:04", "status 429"},
	} {
		t.Run(c.name, func(t *testing.T) {
			page := newFetching(t).fetch(archiveAsk("wayback:"+archivetest.Recorded(t, c.name), c.url, c.at)).Page
			warnings := strings.Join(words.English.All(page.Warnings()), "\n")
			if page.Root.Captured.Format(time.DateTime) != c.captured || !strings.Contains(warnings, c.warning) {
				t.Errorf("%v\n%s", page.Root.Captured, warnings)
			}
		})
	}
}

func TestRecordedRowsThatDoNotPlayAreNotHeld(t *testing.T) {
	const site = "http://arpa-e.energy.gov/"
	ask := archiveAsk("wayback:"+archivetest.Recorded(t, "indexed-but-not-playable"), site, "")
	err := newFetching(t).run(t.Context(), func(r *Run) error {
		all := func() (captures []evidence.Capture) {
			view, err := r.view(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			for c, err := range view.List(t.Context(), evidence.Filter{}) {
				if err != nil {
					t.Fatal(err)
				}
				captures = append(captures, c)
			}
			return captures
		}
		if err := r.ListArchives(t.Context(), ask.Sources.Archives, evidence.Scope{URL: site, Match: evidence.MatchPrefix}); err != nil {
			return err
		}
		err := r.FetchCaptures(t.Context(), ask.Sources.Archives, site, all())
		if captures := all(); len(captures) != 32 || slices.ContainsFunc(captures, func(c evidence.Capture) bool { return c.Held }) {
			t.Errorf("%+v", captures)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeyFiles(t *testing.T) {
	for _, text := range []string{"me:hunter2\n", "me\r\nhunter2\r\n", "[s3]\naccess = me\nsecret = hunter2\n\n[general]\nscreenname = x\n"} {
		if access, secret := parseKeys(text); access != "me" || secret != "hunter2" {
			t.Errorf("%q gave %q and %q", text, access, secret)
		}
	}
}
