package diff

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/samples"
	"github.com/befund/befund/internal/words"
)

type page struct {
	body, contentType string
	alter             func(*evidence.Capture)
}

func compared(t *testing.T, before, after page) (*Result, error) {
	t.Helper()
	return comparedWith(t, Options{}, before, after)
}

func comparedWith(t *testing.T, o Options, before, after page) (*Result, error) {
	t.Helper()
	var c memcase.Case
	add := func(p page, at string) evidence.Capture {
		if p.contentType == "" {
			p.contentType = "text/html"
		}
		capture := c.Add("http://a.example/", at, 200, p.body, "Content-Type: "+p.contentType)
		if p.alter != nil {
			p.alter(capture)
		}
		return *capture
	}
	return o.Captures(t.Context(), &c, add(before, "2019-01-01T00:00:00Z"), add(after, "2020-01-01T00:00:00Z"))
}

func mustCompare(t *testing.T, before, after page) *Result {
	t.Helper()
	r, err := compared(t, before, after)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func hasNote(r *Result, id string) bool {
	data, _ := json.Marshal(r.Notes)
	return strings.Contains(string(data), `"`+id+`"`)
}

func TestFormAloneIsNoChange(t *testing.T) {
	before := page{body: "<title>T</title><p>Grüße: 1 299 €, Silbentrennung</p><a href='/t;jsessionid=AAA1'>Terms</a>"}
	for name, after := range map[string]page{
		"markup":      {body: "<title>T</title><div>Gr<b>üß</b>e</div>:<ul><li>1<li>299 €,</ul>Silbentrennung <a href='/t;jsessionid=BBB2'>Terms</a><script>x</script>"},
		"entities":    {body: "<title>T</title><p>Gr&uuml;&szlig;e: 1&nbsp;299&#8239;&euro;, Silben&shy;tren\u200bnung<p>Terms"},
		"charset":     {body: "<title>T</title><p>Gr\xfc\xdfe: 1 299 \x80, Silbentrennung<p>Terms", contentType: "text/html; charset=latin1"},
		"normal form": {body: "<title>T</title><p>Gru\u0308ße: 1 299 €, Silbentrennung<p>Terms"},
		"plain text":  {body: "T\r\nGrüße: 1 299 €,\tSilbentrennung Terms", contentType: "text/plain"},
	} {
		if r := mustCompare(t, before, after); r.Changed || r.SameBytes || r.Qualified || !hasNote(r, "diff.other_source") {
			t.Errorf("%s: %s with %v", name, drawn(r), r.Notes)
		}
	}
}

func TestDoubtfulVersionsAreQualified(t *testing.T) {
	const text = "<p>Müller sells goods"
	for id, after := range map[string]page{
		"diff.error_page":     {body: "Not found", alter: func(c *evidence.Capture) { c.Status = 404 }},
		"diff.redirect":       {body: "Moved", alter: func(c *evidence.Capture) { c.Status = 301 }},
		"diff.damaged":        {body: text, alter: func(c *evidence.Capture) { c.Damaged = true }},
		"diff.cut":            {body: text, alter: func(c *evidence.Capture) { c.Status = 206 }},
		"diff.other_url":      {body: text, alter: func(c *evidence.Capture) { c.URL += "other" }},
		"diff.reversed":       {body: text, alter: func(c *evidence.Capture) { c.Captured = c.Captured.AddDate(-5, 0, 0) }},
		"diff.same_capture":   {body: text, alter: func(c *evidence.Capture) { c.ID = "A0001-1" }},
		"diff.relabelled":     {body: text, contentType: "text/html; charset=latin1"},
		"diff.other_format":   {body: text + "!", contentType: "text/plain"},
		"diff.lossy":          {body: "M\xfcller", contentType: "text/html; charset=utf-8"},
		"diff.double_encoded": {body: "MÃ¼ller sells goods"},
		"diff.frames":         {body: text + "<iframe src=f>"},
		"diff.scripted":       {body: "<div id=app></div><script src=app.js></script>"},
		"diff.inputs":         {body: text + "<input type=submit value=Order>"},
		"diff.no_text":        {body: ""},
	} {
		if r := mustCompare(t, page{body: text}, after); !r.Qualified || !hasNote(r, id) || r.SameBytes && r.Changed {
			t.Errorf("want %s, got %s with %v", id, drawn(r), r.Notes)
		}
	}
}

func TestWhatFollowsACutIsNotRemoved(t *testing.T) {
	whole := page{body: "<p>Price 10 for all of our goods today<p>Free delivery to your home<p>Free"}
	cut := page{body: "<p>Price 12 for all of our goods today<p>Free", alter: func(c *evidence.Capture) { c.Truncated = true }}
	r := mustCompare(t, whole, cut)
	if !slices.Equal(r.Removed, []string{"10"}) || !slices.Equal(r.Added, []string{"12"}) || !r.Qualified {
		t.Errorf("got %s", drawn(r))
	}
	cut.body = "<p>Price 10 for all of our goo"
	if r := mustCompare(t, cut, whole); r.Changed || !r.Qualified || !hasNote(r, "diff.cut") {
		t.Errorf("got %s", drawn(r))
	}
}

func TestRefusals(t *testing.T) {
	picture := page{body: "GIF89a 1", contentType: "image/gif"}
	for id, pages := range map[string][2]page{
		"diff.not_held":     {{}, {alter: func(c *evidence.Capture) { c.Held = false }}},
		"diff.unresolved":   {{}, {alter: func(c *evidence.Capture) { c.Unresolved = true }}},
		"diff.not_modified": {{}, {alter: func(c *evidence.Capture) { c.Status = 304 }}},
		"diff.not_text":     {{body: "GIF89a 2"}, picture},
		"diff.same_binary":  {picture, picture},
		"diff.unreadable":   {{}, {body: strings.Repeat("<div>", 600)}},
	} {
		if _, err := compared(t, pages[0], pages[1]); !errors.Is(err, ErrNotComparable) || words.Of(err).ID != id {
			t.Errorf("got %v, want %s", err, id)
		}
	}
}

func tally(passages ...string) map[string]int {
	counts := map[string]int{}
	for _, w := range plain(strings.Join(passages, " ")).words {
		counts[w.text]++
	}
	return counts
}

func TestRealPairs(t *testing.T) {
	for _, name := range strings.Fields("epa-adaptation doe-image-removed noaa-view-counter doi-rotating-footer fema-maria iana-2014-2017 latin1-edited") {
		t.Run(name, func(t *testing.T) {
			var expected struct {
				Changes       []struct{ Before, After []string } `json:"text_changes"`
				LinksRemoved  []string                           `json:"links_removed"`
				LinksAdded    []string                           `json:"links_added"`
				ImagesRemoved []string                           `json:"images_removed"`
				ImagesAdded   []string                           `json:"images_added"`
			}
			if err := json.Unmarshal(samples.Read(t, "diff/"+name+"/expected.json"), &expected); err != nil {
				t.Fatal(err)
			}
			var before, after []string
			for _, c := range expected.Changes {
				before, after = append(before, c.Before...), append(after, c.After...)
			}
			r := mustCompare(t, page{body: string(samples.Read(t, "diff/"+name+"/before.html"))}, page{body: string(samples.Read(t, "diff/"+name+"/after.html"))})
			checkWords(t, "removed", tally(r.Removed...), tally(before...), tally(after...))
			checkWords(t, "added", tally(r.Added...), tally(after...), tally(before...))
			checkAddresses(t, r.Links, expected.LinksRemoved, expected.LinksAdded)
			checkAddresses(t, r.Images, expected.ImagesRemoved, expected.ImagesAdded)
			classes := noiseOf(r)
			if r.OnlyNoise != (name == "noaa-view-counter") || slices.Contains(classes, "rotating") != (name == "doi-rotating-footer") {
				t.Errorf("noise: %q", classes)
			}
			if damaged := name == "fema-maria"; hasNote(r, "diff.double_encoded") != damaged || r.Qualified != damaged {
				t.Errorf("notes: %v", r.Notes)
			}
			stored, _ := json.Marshal(r)
			var back Result
			err := json.Unmarshal(stored, &back)
			if again, _ := json.Marshal(back); err != nil || string(again) != string(stored) {
				t.Errorf("the result does not survive JSON: %v", err)
			}
		})
	}
}

// checkWords holds that what only one side of the changed passages has is reported, and nothing from outside them.
func checkWords(t *testing.T, op string, got, own, other map[string]int) {
	t.Helper()
	for w, n := range own {
		if got[w] < n-other[w] {
			t.Errorf("%q is %s %d times, want at least %d", w, op, got[w], n-other[w])
		}
	}
	for w, n := range got {
		if n > own[w] {
			t.Errorf("%q is %s %d times, want at most %d", w, op, n, own[w])
		}
	}
}

func checkAddresses(t *testing.T, items []Item, removed, added []string) {
	t.Helper()
	var from, to []string
	for _, item := range items {
		if item.From != nil && item.Op != Uncompared {
			from = append(from, item.From.Written)
		}
		if item.To != nil && item.Op != Uncompared {
			to = append(to, item.To.Written)
		}
	}
	slices.Sort(from)
	slices.Sort(to)
	if !slices.Equal(from, removed) || !slices.Equal(to, added) {
		t.Errorf("removed %q and added %q,\nwant %q and %q", from, to, removed, added)
	}
}
