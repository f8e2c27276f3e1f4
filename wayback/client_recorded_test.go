package wayback_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/archivetest"
)

func recordedBench(t *testing.T, name string) *bench {
	return benchFor(t, "wayback:"+archivetest.Recorded(t, name))
}

func TestRecordedIndexes(t *testing.T) {
	for _, c := range []struct {
		name, url      string
		outcome        evidence.Outcome
		rows, captures int
		first, last    string
	}{
		{"cdx-duplicate-rows", "nasa.gov", evidence.Answered, 3, 1, "19961231235847", "19961231235847"},
		{"cdx-resume-key", "cnn.com", evidence.Answered, 350, 96, "20010410213930", "20010509235544"},
		{"cdx-revisits", "energystar.gov", evidence.Answered, 15, 15, "20200612014007", "20200612232323"},
		{"cdx-json", "commoncrawl.org", evidence.Answered, 10, 10, "20080328041443", "20080717031315"},
		{"cdx-prefix-filter", "nasa.gov", evidence.Incomplete, 10, 10, "20220101003924", ""},
		{"cdx-empty", "eere.energy.gov/library/images/backtosearch.gif", evidence.NoCaptures, 0, 0, "", ""},
		{"blocked-site", "nationalpost.com/health", evidence.Excluded, 0, 0, "", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := recordedBench(t, c.name)
			q, all := b.list("http://"+c.url), b.captures()
			if q.Outcome != c.outcome || q.Rows != c.rows || len(all) != c.captures {
				t.Fatalf("%s: %d rows, %d captures", q.Message(), q.Rows, len(all))
			}
			if len(all) > 0 && (archive.Stamp(all[0].Captured) != c.first || !strings.HasPrefix(archive.Stamp(all[len(all)-1].Captured), c.last)) {
				t.Errorf("from %v to %v", all[0].Captured, all[len(all)-1].Captured)
			}
			if stored, err := b.view().Listings(t.Context(), evidence.Scope{URL: "http://" + c.url}); err != nil || len(stored) != 1 || stored[0].Outcome != c.outcome {
				t.Errorf("stored: %v, %v", stored, err)
			}
		})
	}
}

func TestRecordedRowsOutsideThePeriodAreDropped(t *testing.T) {
	b := benchFor(t, "wayback:"+archivetest.Serve(t, archivetest.Exchanges(t, "timemap-json-out-of-range")[1]))
	q := b.listScope(evidence.Scope{URL: "http://nasa.gov", From: stampTime("19961001"), To: stampTime("19970201")})
	if all := b.captures(); q.Rows != 3 || len(all) != 1 || len(all[0].Archived.Files) != 3 {
		t.Errorf("%d rows: %+v", q.Rows, all)
	}
}

func TestRecordedInvalidDatesAreListedButNeverOffered(t *testing.T) {
	b := recordedBench(t, "cdx-odd-rows-assembled")
	b.expect(b.list("http://usatoday.com/"), evidence.Answered, "")
	b.expect(b.list("http://cnn.com/"), evidence.Answered, "")
	all := b.captures()
	var invalid []string
	for _, c := range all {
		offered, err := b.view().Captures(t.Context(), c.URL)
		b.check(err)
		if slices.ContainsFunc(offered, func(o evidence.Capture) bool { return o.ID == c.ID }) != c.Dated() {
			t.Errorf("%+v", c.Archived)
		}
		if !c.Dated() {
			invalid = append(invalid, c.Archived.Timestamp+" "+archive.Stamp(c.Captured))
		}
	}
	if slices.Sort(invalid); len(all) != 10 || strings.Join(invalid, ",") != "20000012170449 20001217044900,20000800241623 20000824162300" {
		t.Errorf("%d captures, invalid: %v", len(all), invalid)
	}
}

func TestRecordedCommonCrawlIndex(t *testing.T) {
	exchanges := archivetest.Exchanges(t, "commoncrawl-index")
	end := exchanges[2]
	end.URL = strings.Replace(exchanges[0].URL, "page=0", "page=1", 1)
	b := benchFor(t, "commoncrawl:"+archivetest.Serve(t, append(exchanges, end)...)+"/CC-MAIN-2025-33")
	b.expect(b.list("http://commoncrawl.org/thisurlneverdidexist"), evidence.NoCaptures, "")
	b.expect(b.list("http://commoncrawl.org/"), evidence.Answered, "")
	all := b.captures()
	if a := all[0].Archived; len(all) != 10 || a.Collection != "CC-MAIN-2025-33" || a.Offset == 0 || !strings.HasSuffix(a.URL, ".warc.gz") {
		t.Errorf("%d captures: %+v", len(all), a)
	}
}

func TestRecordedDigests(t *testing.T) {
	for _, c := range []struct {
		name, url, stamp string
		check            evidence.DigestCheck
		size             int
		header, value    string
	}{
		{"digest-mismatch", "https://www.fws.gov/birds/", "20171124151315", evidence.DigestMismatch, 122756, "Content-Encoding", ""},
		{"nasa-1996-date-conflict", "http://www.nasa.gov/", "19961231235847", evidence.DigestMatch, 6639, "Date", "11 Jul 1997 06:39:57"},
		{
			"digest-match-pdf", "https://www.epa.gov/sites/production/files/2016-08/documents/oar-climate-change-adaptation-plan.pdf",
			"20200430024232", evidence.DigestMatch, 375909, "Last-Modified", "16 Aug 2016 15:43:21",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := recordedBench(t, c.name)
			b.list(c.url)
			listed := len(b.captures())
			b.expect(b.get(c.url, c.stamp), evidence.Answered, "")
			held := b.held()
			if len(held) != 1 || len(b.captures()) != listed || held[0].Archived.DigestCheck != c.check || len(held[0].Archived.Files) != 1 {
				t.Fatalf("%+v", held)
			}
			response, body := b.open(held[0])
			if got := response.Header.Get(c.header); len(body) != c.size || !strings.Contains(got, c.value) || c.value == "" && got != "" {
				t.Errorf("%d bytes, %s: %s", len(body), c.header, got)
			}
		})
	}
}

func TestRecordedErrorsOfTheOriginAreCaptures(t *testing.T) {
	b := recordedBench(t, "archived-403-series")
	const url = "https://highways.dot.gov/safety/data-analysis-tools/rsdp/rsdp-tools/highway-performance-monitoring-system-hpms"
	b.list(url)
	for _, c := range b.captures() {
		b.expect(b.get(url, archive.Stamp(c.Captured)), evidence.Answered, "")
	}
	statuses := map[int]int{}
	for _, c := range b.captures() {
		if statuses[c.Status]++; !strings.HasPrefix(string(c.Archived.DigestCheck), "match") {
			t.Errorf("%+v", c.Archived)
		}
	}
	if statuses[403] != 7 || statuses[200] != 1 {
		t.Errorf("%v", statuses)
	}
}

func TestRecordedPlayback(t *testing.T) {
	for _, c := range []struct {
		name, url, asked string
		outcome          evidence.Outcome
		served           string
		status           int
		location         string
	}{
		{"blocked-site", "https://nationalpost.com/health/", "20170929002712", evidence.Excluded, "", 0, ""},
		{"not-archived", "https://this-is-not-real-url.whatever/", "20170929002712", evidence.NoCaptures, "", 0, ""},
		{"archived-429", "http://www.reddit.com/r/PokemonGiveaway", "20150129034904", evidence.Answered, "20150129034904", 429, ""},
		{"nearest-capture", "https://www.fws.gov/birds/", "20171101000000", evidence.Answered, "20171124151315", 200, ""},
		{"rewritten-and-raw", "https://www.fws.gov/birds/", "20171124151315", evidence.Answered, "20171124151315", 200, ""},
		{
			"redirect-chain", "http://epa.gov/climatechange", "20200201020357", evidence.Answered, "20200201023757", 301,
			"https://www.epa.gov/sites/production/files/signpost/cc.html",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := recordedBench(t, c.name)
			b.expect(b.get(c.url, c.asked), c.outcome, "")
			held := b.held()
			if len(held) != min(len(c.served), 1) {
				t.Fatalf("%+v", held)
			}
			for _, h := range held {
				response, body := b.open(h)
				if archive.Stamp(h.Captured) != c.served || response.Status != c.status || response.Header.Get("Location") != c.location || strings.Contains(body, "WAYBACK TOOLBAR") {
					t.Errorf("%+v: %v", h, response.Header)
				}
			}
		})
	}
}

func TestRecordedNoticePageIsNoCapture(t *testing.T) {
	notice := archivetest.Exchanges(t, "redirect-interstitial")[0]
	notice.URL = strings.Replace(notice.URL, "215555/", "215555id_/", 1)
	b := benchFor(t, "wayback:"+archivetest.Serve(t, notice))
	b.expect(b.get("https://www.whitehouse.gov/administration/eop/ostp/about/student/faqs", "20201027215555"), evidence.Failed, "archive.own_page")
	if held := b.held(); len(held) > 0 {
		t.Errorf("%+v", held)
	}
}
