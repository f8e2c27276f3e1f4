package dating

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"codeberg.org/go-pdf/fpdf"
	"pgregory.net/rapid"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/samples"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

const (
	url     = "http://example.org/pump"
	with    = "<p>It has a <b>magnetic</b> bearing.</p><p>More."
	without = "<p>It has ball races."
)

// history builds a case whose captures are a year apart, from 2001.
type history struct {
	memcase.Case
	years, opened int
}

func (h *history) at(url string, status int, body string, headers ...string) *evidence.Capture {
	h.years++
	return h.Add(url, fmt.Sprintf("%d-06-01T12:00:00Z", 2000+h.years), status, body, headers...)
}

func (h *history) add(body string, headers ...string) *evidence.Capture {
	return h.at(url, 200, body, headers...)
}

func (h *history) listed(body string) *evidence.Capture {
	c := h.add("")
	c.Held, c.SHA256, c.Digest, c.Archived = false, "", fmt.Sprintf("sha1:%x", sha1.Sum([]byte(body))), &evidence.Archived{Listed: true}
	return c
}

func (h *history) Open(ctx context.Context, c evidence.Capture) (*evidence.Response, error) {
	h.opened++
	return h.Case.Open(ctx, c)
}

// find also checks that the finding survives JSON, and that all of it can be said.
func (h *history) find(t rapid.TB, q Question) *Finding {
	t.Helper()
	if q.URL = url; q.File == nil && q.Text == "" {
		q.Text = "magnetic bearing"
	}
	f, err := Find(context.Background(), h, q)
	if err != nil {
		t.Fatal(err)
	}
	data, _ := json.Marshal(f)
	var back Finding
	if err := json.Unmarshal(data, &back); err != nil {
		t.Fatal(err)
	}
	if again, _ := json.Marshal(&back); !bytes.Equal(data, again) || said(f) != said(&back) {
		t.Fatalf("changed by JSON:\n%s\n%s", data, again)
	}
	if strings.Contains(said(f), "{") || strings.Contains(said(f), " date.bound") {
		t.Fatalf("unfilled: %s", said(f))
	}
	return f
}

func said(f *Finding) string {
	reference, explanation := f.Citation()
	all := slices.Concat(slices.Concat(f.Answer()...), f.Warnings(), explanation, []words.Message{reference, f.Question.Message()})
	return strings.Join(append(words.English.All(all), words.German.All(all)...), " ")
}

func years(f *Finding) (y [3]int) {
	for i, s := range []*Sighting{f.LastAbsent, f.FirstSeen, f.LastSeen} {
		if s != nil {
			y[i] = s.Capture.Captured.Year()
		}
	}
	return y
}

func says(t *testing.T, f *Finding, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(said(f), phrase) {
			t.Errorf("%q is not said in: %s", phrase, said(f))
		}
	}
}

func TestBoundsOfAnyHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var h history
		var want [3]int
		kinds := rapid.SliceOfN(rapid.SampledFrom([]State{Shown, Absent, Unreadable, Unread}), 1, 20).Draw(t, "states")
		for i, kind := range kinds {
			switch kind {
			case Shown:
				if want[2] = h.add(with).Captured.Year(); want[1] == 0 {
					want[1] = want[2]
				}
			case Absent:
				if h.add(without); !slices.Contains(kinds[:i], Shown) && slices.Contains(kinds, Shown) {
					want[0] = 2001 + i
				}
			case Unreadable:
				h.at(url, 503, without)
			default:
				h.listed("other")
			}
		}
		f := h.find(t, Question{})
		if years(f) != want || len(f.Intervals) != len(slices.Compact(slices.Clone(kinds))) || f.Counts.Captures() != len(kinds) {
			t.Fatalf("%v, want %v; %+v", years(f), want, f.Intervals)
		}
	})
}

func TestComingGoingAndComingBack(t *testing.T) {
	var h history
	for _, body := range []string{without, with, without, with, without} {
		h.add(body)
	}
	f := h.find(t, Question{})
	says(t, f, "no later than 2002-06-01", "In between, 1 capture lacks it", "The next readable capture, dated 2005-06-01")
	if p := f.FirstSeen.Places[0]; p.Before != "It has a " || p.Text != "magnetic bearing" || f.Exhibit.Captured.Year() != 2002 {
		t.Errorf("%+v, %v", p, f.Exhibit)
	}
}

func pdf(draw func(*fpdf.Fpdf)) string {
	f := fpdf.New("P", "mm", "A4", "")
	f.SetFont("Helvetica", "", 11)
	f.AddPage()
	draw(f)
	var out bytes.Buffer
	_ = f.Output(&out)
	return out.String()
}

func TestWhatCannotBeReadIsNotAbsent(t *testing.T) {
	menu := strings.Repeat("<a>Our products</a> ", 70)
	for name, add := range map[string]func(*history){
		"error page":           func(h *history) { h.at(url, 404, without) },
		"error page with text": func(h *history) { h.at(url, 404, with) },
		"error notice":         func(h *history) { h.add("<title>Page not found</title>" + without) },
		"challenge":            func(h *history) { h.add("<title>Just a moment...</title><p>Wait") },
		"truncated":            func(h *history) { h.add(without).Truncated = true },
		"cut in the last word": func(h *history) { h.add("<p>a magnetic bearing").Truncated = true },
		"part":                 func(h *history) { h.at(url, 206, without, "Content-Range: bytes 0-20/500") },
		"damaged":              func(h *history) { h.add(with).Damaged = true },
		"unresolved":           func(h *history) { h.add("").Unresolved = true },
		"empty":                func(h *history) { h.add("") },
		"script only":          func(h *history) { h.add(`<title>Pump</title><script src="a.js"></script>`) },
		"empty app":            func(h *history) { h.add(`<p>Home</p><div id="root"></div><script src="a.js"></script>`) },
		"frameset":             func(h *history) { h.add(`<frameset><frame src="a.html"></frameset>`) },
		"refresh":              func(h *history) { h.add(`<meta http-equiv="refresh" content="0;url=/b"><p>Moved`) },
		"image":                func(h *history) { h.add("GIF89a\x00\x01\x02", "Content-Type: image/gif") },
		"undecodable":          func(h *history) { h.add("<p>a magn\xe9tic bearing", "Content-Type: text/html; charset=utf-8") },
		"broken PDF":           func(h *history) { h.add("%PDF-1.4\n") },
		"PDF without text":     func(h *history) { h.add(pdf(func(f *fpdf.Fpdf) { f.Rect(1, 1, 99, 99, "F") })) },
		"encrypted PDF":        func(h *history) { h.add(pdf(func(f *fpdf.Fpdf) { f.SetProtection(0, "a", "b") })) },
		"page break": func(h *history) {
			h.add(pdf(func(f *fpdf.Fpdf) {
				f.Text(20, 270, "on a magnetic")
				f.Text(20, 285, "Works, page 1")
				f.AddPage()
				f.Text(20, 20, "bearing")
			}))
		},
		"notice under a menu": func(h *history) { h.add("<body><nav>" + menu + "</nav><h1>Page not found</h1>") },
		"plain notice":        func(h *history) { h.add("Service unavailable", "Content-Type: text/plain") },
		"app above a footer":  func(h *history) { h.add(`<div id="root"></div><script src="a.js"></script><footer>` + menu) },
		"forwarding script":   func(h *history) { h.add(`<p>Moved<script>location.href = "/b"</script>`) },
		"embedded document":   func(h *history) { h.add(`<p>Viewer<embed src="a.pdf">`) },
		"hidden by a style":   func(h *history) { h.add(`<style>a::after, div p { display: none }</style><p>Pump<div>` + with) },
		"invisible by a style": func(h *history) {
			h.add(`<style>#a{visibility:hidden} div{visibility:visible}</style><p>Pump<div id=a>` + with)
		},
		"served short": func(h *history) { h.add(without, "Content-Length: 900").Archived = &evidence.Archived{} },
		"listed error": func(h *history) { h.listed("x").Status = 500 },
	} {
		var h history
		h.add(without + " Old.")
		add(&h)
		h.add(with + " New.")
		if f := h.find(t, Question{}); years(f) != [3]int{2001, 2003, 2003} || f.Intervals[1].State != Unreadable || f.Intervals[1].Reason.IsZero() {
			t.Errorf("%s: %v, %+v", name, years(f), f.Intervals[1])
		}
	}
}

func TestShortOrdinaryPagesAreAbsent(t *testing.T) {
	for _, body := range []string{
		"<table><tr><td>500<td>Error</table>", "<title>Pump maintenance</title><p>Oil it.", `<p>Loading bay closed.<script src="a.js"></script>`,
	} {
		var h history
		if h.add(body); h.find(t, Question{}).Counts.Absent != 1 {
			t.Errorf("%s is not absent", body)
		}
	}
}

func TestStylesThatDoNotHide(t *testing.T) {
	for _, styles := range []string{
		"<style>.tab{display:none} .tab.on{display:block}", "<style>.on{display:block!important} div.tab{display:none}",
		"<style>@media print{.tab{display:none}}", "<style media=print>.tab{display:none}", "<style>body{display:none}",
		"<style>.tab{display:none} @media (min-width:40em){.tab{display:flex}}", "<style>.tab::before{display:none}",
		"<style>#outer{visibility:hidden} .tab{visibility:visible}", "<style>#own{display:none}", "<style>}{ .tab{display:;{",
	} {
		var h history
		h.add(styles + `</style><div id=outer><div class="tab on"><div id=own style="display:block">` + with)
		if h.find(t, Question{}).Counts.Shown != 1 {
			t.Errorf("%s hides it", styles)
		}
	}
}

func TestDataFiles(t *testing.T) {
	for file, want := range map[[2]string]State{
		{"application/xml", "<r><!-- magnetic bearing --><a>Pump</a></r>"}: Absent,
		{"application/xml", `<r a="magnetic bearing">Pump</r>`}:            Absent,
		{"application/xml", "<r>magnetic&#32;<b>bearing</b></r>"}:          Shown,
		{"application/xml", "<r>Pump<<"}:                                   Unreadable,
		{"application/json", `{"a": "magnetic\u0020bearing"}`}:             Shown,
	} {
		var h history
		if h.add(file[1], "Content-Type: "+file[0]); h.find(t, Question{}).Intervals[0].State != want {
			t.Errorf("%s is not %s", file[1], want)
		}
	}
	if accessory.MatchString("application/postscript") || !accessory.MatchString("application/x-javascript") {
		t.Error("a search passes over the wrong types")
	}
}

func FuzzStylesAndXML(f *testing.F) {
	f.Add("@media print{a,b>c{display:none!important}} p{visibility:hidden}<r a='1'><!-- c -->&amp;")
	f.Fuzz(func(_ *testing.T, source string) {
		styleRules(source, false)
		_, _, _ = xmlText(source)
	})
}

func TestWhatVisitorsDoNotReadIsOnlyPointedOut(t *testing.T) {
	for body, where := range map[string]string{
		"<!-- <b>magnetic</b> bearing -->":                    "comment",
		`<script>x = "magnetic\u0020bearing"</script>`:        "script",
		`<meta name="keywords" content="magnetic bearing">`:   "metadata",
		`<img alt="magnetic bearing">`:                        "metadata",
		`<p style="display:none">mag<i>netic</i> bearing`:     "hidden",
		`<noscript><p>magnetic <b>bearing</b></p></noscript>`: "hidden",
		"<p>a non-magnetic bearing":                           "near",
	} {
		var h history
		h.add(without + body)
		if f := h.find(t, Question{}); f.FirstSeen != nil || f.Counts.Absent != 1 || len(f.Traces) != 1 || f.Traces[0].Where != where || len(f.Cautions) != 1 {
			t.Errorf("%s: %+v", body, f)
		}
	}
}

func TestPDFTextAndTruncatedText(t *testing.T) {
	var h history
	h.add(pdf(func(f *fpdf.Fpdf) {
		f.Text(20, 20, "Cover")
		f.AddPage()
		f.Text(20, 20, "on a mag-")
		f.Text(20, 25, "netic bearing")
	}), "Content-Type: application/octet-stream")
	h.add("A MAGNETIC\n  BEARING", "Content-Type: text/plain")
	h.add(with).Truncated = true
	f := h.find(t, Question{})
	if says(t, f, ">, page 2", "lacks its end"); f.Counts.Shown != 3 || f.Claims[0].Source != "pdf-info" {
		t.Errorf("%+v", f)
	}
}

func TestListedCapturesCountByDigest(t *testing.T) {
	var h history
	h.listed(without)
	h.listed("never fetched")
	h.listed(with)
	h.add(with)
	h.add(without)
	// Neither the word of an imported file nor a part of a body vouches for a digest.
	h.add(with + "x").Digest = fmt.Sprintf("sha1:%x", sha1.Sum([]byte("never fetched")))
	f := h.find(t, Question{})
	says(t, f, "lists a capture", "It was not fetched", "1 earlier capture is unread")
	if years(f) != [3]int{2001, 2003, 2006} || f.Counts.ByDigest != 2 || len(f.Unread) != 1 || f.Cited().Capture.Captured.Year() != 2004 {
		t.Errorf("%v, %+v", years(f), f)
	}
}

func TestRedirects(t *testing.T) {
	const moved = "https://example.org/new"
	var h history
	h.at(moved, 200, with)
	h.add(without)
	h.at(url, 301, "", "Location: https://www.example.org/pump")
	h.at("https://www.example.org/pump", 200, without)
	h.at(url, 301, "", "Location: "+moved)
	h.at(moved, 200, with)
	h.at(moved, 302, "", "Location: "+url)
	h.add(without)
	h.at(moved, 200, with)
	f := h.find(t, Question{})
	if says(t, f, "to which "+url+" redirected", "dated 2001-06-01 12:00:00 UTC shows it too"); years(f) != [3]int{2004, 2006, 2006} {
		t.Errorf("%v", years(f))
	}
}

func TestVerdict(t *testing.T) {
	var h history
	h.add(with)
	for before, want := range map[string]Verdict{
		"2002":                          {Shown: true, Margin: 213*day + 12*time.Hour},
		"2001-06-02":                    {Shown: true, Margin: 12 * time.Hour, ZoneDecides: true},
		"2001-06-01":                    {Margin: -12 * time.Hour, SameDay: true},
		"2001-06-01T12:00:00Z":          {ZoneDecides: true},
		"2001-05":                       {Margin: -31*day - 12*time.Hour},
		"2001-06-02 Pacific/Kiritimati": {Margin: -2 * time.Hour, SameDay: true, ZoneDecides: true},
	} {
		text, name, _ := strings.Cut(before, " ")
		zone, _ := when.Zone(name)
		period, err := when.Parse(text, zone)
		if got := h.find(t, Question{Before: period}).Verdict; err != nil || *got != want {
			t.Errorf("%s: %+v, %v", before, got, err)
		}
	}
}

func TestConflictingDatesAreFlagged(t *testing.T) {
	var h history
	h.add(with, "Date: Mon, 01 Jul 2002 12:00:00 GMT")
	h.add(with)
	for year, conflicted := range map[string]bool{"2002": true, "2003": false} {
		period, _ := when.Parse(year, nil)
		f := h.find(t, Question{Before: period})
		if says(t, f, "no safe bound", "do not conflict is A0001-2"); !f.Verdict.Shown || f.Verdict.Conflicted != conflicted {
			t.Errorf("%s: %+v", year, f.Verdict)
		}
	}
}

func TestInvalidTimestampsAndFormsAreNoBound(t *testing.T) {
	var h history
	h.add(with).Archived = &evidence.Archived{Precision: "invalid"}
	h.add(with).Method = "POST"
	h.add(with)
	f := h.find(t, Question{})
	if says(t, f, "invalid or imprecise", "than GET"); years(f) != [3]int{0, 2003, 2003} {
		t.Errorf("%v", years(f))
	}
}

func TestFileByHash(t *testing.T) {
	const picture = "GIF89a\x00\x01\x02"
	var h history
	h.add(picture + "older")
	h.listed(picture)
	h.add(picture)
	h.add(picture[:7]).Truncated = true
	f := h.find(t, Question{File: &File{SHA1: fmt.Sprintf("%x", sha1.Sum([]byte(picture))), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(picture)))}})
	if years(f) != [3]int{2001, 2002, 2003} || f.Counts.Unreadable != 1 {
		t.Errorf("%v, %+v", years(f), f.Counts)
	}
}

func TestClaimsStayApart(t *testing.T) {
	var h history
	h.add(`<meta name="pubdate" content="2003-01-01">` + with + `<a href="/sheet.pdf">Sheet</a> <a href="/lost.pdf">Lost</a>`)
	h.add(`<meta name="pubdate" content="1999-01-01">` + with)
	h.at("http://example.org/sheet.pdf", 200, "%PDF-")
	f := h.find(t, Question{})
	says(t, f, "states the later date 2003-01-01", "changed: 2003-01-01 in the capture dated 2001-06-01")
	if years(f)[1] != 2001 || len(f.Links) != 2 || f.Links[0].Capture == nil || f.Links[1].Capture != nil {
		t.Errorf("%v, %+v", years(f), f.Links)
	}
}

func TestEachVersionIsReadOnce(t *testing.T) {
	var h history
	for i := range 10_000 {
		at := time.Date(2001, 1, 1, i, 0, 0, 0, time.UTC).Format(time.RFC3339)
		h.Add(url, at, 200, fmt.Sprint([]string{without, with}[i/200%2], i/200))
	}
	// The cited captures are opened once more, for their headers.
	if f := h.find(t, Question{}); f.Counts.Versions != 50 || h.opened > 50+3+maxEvidence {
		t.Errorf("%d versions, %d opened", f.Counts.Versions, h.opened)
	}
}

func TestRealPagesAreReadable(t *testing.T) {
	for _, row := range strings.Split(strings.TrimSpace(string(samples.Read(t, "dating/labels.tsv"))), "\n")[1:] {
		name, _, _ := strings.Cut(row, "\t")
		var h history
		h.add(string(samples.Read(t, "dating/"+name)), "Content-Type: text/html")
		if f, err := Find(t.Context(), &h, Question{URL: url, Text: "magnetic bearing"}); err != nil || f.Counts.Absent != 1 || len(f.Claims) == 0 {
			t.Errorf("%s: %+v, %v", name, f, err)
		}
	}
}
