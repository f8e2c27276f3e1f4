package coherence_test

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/samples"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func rows(t *testing.T, name string) []string {
	t.Helper()
	return strings.Split(strings.TrimSpace(string(samples.Read(t, name))), "\n")
}

func TestRealArchives(t *testing.T) {
	for table, c := range map[string]struct {
		url, at string
		files   []string
		want    coherence.State
	}{
		"iana-2014":                     {"http://www.iana.org/", "2014-01-26T20:06:24Z", []string{"iana.warc.gz"}, coherence.Coherent},
		"archive-org-2008":              {"http://www.archive.org/index.php", "2008-04-30T20:48:26Z", []string{"archive-org-2008.warc.gz"}, coherence.Coherent},
		"webrecorder-net-2022":          {"https://webrecorder.net/", "2022-09-16T19:15:07.215Z", []string{"webrecorder-net.wacz"}, coherence.Coherent},
		"iana-2017-with-2021-resources": {"http://www.iana.org/", "2017-03-06T16:54:09Z", []string{"iana-2017-chunked.warc", "iana-2021.warc"}, coherence.Violative},
	} {
		t.Run(table, func(t *testing.T) {
			want := rows(t, "warc/coherence/"+table+".tsv")[1:]
			matter := must(evidence.OpenOrCreate(t.TempDir(), evidence.Options{}))(t)
			defer matter.Close()
			for _, name := range c.files {
				must(matter.Import(t.Context(), samples.Path(t, "warc/"+name), evidence.ImportOptions{}))(t)
			}
			view := must(matter.View(t.Context()))(t)
			captures := must(view.Captures(t.Context(), c.url))(t)
			i := slices.IndexFunc(captures, func(root evidence.Capture) bool { return root.Captured.Format(time.RFC3339Nano) == c.at })
			if i < 0 {
				t.Fatal("the root is not in the case")
			}
			page := must(coherence.Judge(t.Context(), view, captures[i], nil))(t)
			if page.State != c.want || page.Complete || len(page.Elements) != len(want) {
				t.Errorf("the page is %s with %d elements, want %s with %d", page.State, len(page.Elements), c.want, len(want))
			}
			for _, w := range page.Warnings {
				if w.Prominent {
					t.Errorf("a sound archive gets the warning: %v", w.Message)
				}
			}
			for _, row := range want {
				checkRow(t, page, strings.Split(row, "\t"))
			}
		})
	}
}

func checkRow(t *testing.T, page *coherence.Page, row []string) {
	t.Helper()
	url, foundIn, captured, delta, modified, relation := row[0], row[2], row[7], row[8], row[9], row[10]
	i := slices.IndexFunc(page.Elements, func(e coherence.Element) bool { return e.URL == url })
	if i < 0 {
		t.Errorf("%s was not found", url)
		return
	}
	e := page.Elements[i]
	states := map[string]coherence.State{"brackets-root": coherence.Coherent, "changed-after-root": coherence.Violative, "missing": coherence.Missing}
	if e.State != states[relation] || e.Strict != e.State || e.FoundIn != foundIn {
		t.Errorf("%s in %s is %s (%v), want %s in %s", url, e.FoundIn, e.State, e.Reason, relation, foundIn)
	} else if e.State != coherence.Missing {
		seconds := must(strconv.ParseFloat(delta, 64))(t)
		if !e.Captured.Equal(must(time.Parse(time.RFC3339, captured))(t)) || *e.DeltaSeconds != seconds || e.LastModified.Format(time.RFC3339) != modified {
			t.Errorf("%s has %v, %v, %v, want %s, %s, %s", url, e.Captured, *e.DeltaSeconds, e.LastModified, captured, delta, modified)
		}
	}
}

// exchange is a recorded reply of the Wayback Machine.
type exchange struct {
	URL     string
	Status  int
	Headers [][2]string
	Body    string `json:"body_base64"`
	Root    struct{ URL, Timestamp string }
}

var original = regexp.MustCompile(`^<([^>]+)>; rel="original"`)

// add stores the reply as the origin gave it.
func (x *exchange) add(t *testing.T, c *memcase.Case, line string) *evidence.Capture {
	t.Helper()
	if err := json.Unmarshal([]byte(line), x); err != nil {
		t.Fatal(err)
	}
	var url, at string
	var headers []string
	for _, h := range x.Headers {
		switch name, archived := strings.CutPrefix(strings.ToLower(h[0]), "x-archive-orig-"); {
		case archived || name == "content-type":
			headers = append(headers, name+": "+h[1])
		case name == "memento-datetime":
			at = must(http.ParseTime(h[1]))(t).Format(time.RFC3339)
		case name == "link":
			url = original.FindStringSubmatch(h[1])[1]
		}
	}
	return c.Add(url, at, x.Status, string(must(base64.StdEncoding.DecodeString(x.Body))(t)), headers...)
}

func TestImagesOfMay2000(t *testing.T) {
	lines := rows(t, "wayback/embedded-images.jsonl")
	for i, want := range []struct {
		state coherence.State
		rule  string
		days  float64
		clock bool
	}{
		{coherence.Coherent, "bracket", 1136.9, true},
		{coherence.Violative, "newer", 89.5, false},
		{coherence.ProbablyViolative, "generated-date", 99.3, false},
		{coherence.PossiblyCoherent, "earlier", -3.3, false},
		{coherence.Coherent, "bracket", 90.7, true},
		{coherence.Violative, "newer", 1275.8, true},
		{coherence.Coherent, "bracket", 134.1, false},
		{coherence.Missing, "error-status", 0, false},
		{coherence.Missing, "wrong-type", 0, false},
		{coherence.Missing, "wrong-type", 0, false},
	} {
		var c memcase.Case
		var x exchange
		image := x.add(t, &c, lines[i])
		_, named, _ := strings.Cut(x.URL, "im_/")
		if i == 8 { // the recording has only the end of this redirect
			c.Add(named, image.Captured.Format(time.RFC3339), 302, "", "Location: "+image.URL)
		}
		at := must(time.Parse("20060102150405", x.Root.Timestamp))(t).Format(time.RFC3339)
		root := c.Add("http://"+x.Root.URL+"/", at, 200, `<img src="`+strings.ReplaceAll(named, "&", "&amp;")+`">`, "Content-Type: text/html")
		e := must(coherence.Judge(t.Context(), &c, *root, nil))(t).Elements[0]
		clock := slices.ContainsFunc(e.Notes, func(m evidence.Message) bool { return m.ID == "coherence.clock_differs" })
		if e.State != want.state || e.Rule != want.rule || math.Abs(e.Delta().Hours()/24-want.days) > 0.05 || clock != want.clock {
			t.Errorf("line %d is %s by %s after %v, with %v; want %+v", i+1, e.State, e.Rule, e.Delta(), e.Notes, want)
		}
	}
}

func TestMisdatedRootIsFlagged(t *testing.T) {
	var c memcase.Case
	root := new(exchange).add(t, &c, rows(t, "wayback/nasa-1996-date-conflict.jsonl")[1])
	w := must(coherence.Judge(t.Context(), &c, *root, nil))(t).Warnings
	if len(w) != 2 || w[0].Kind != "root-date" || !w[0].Prominent || !strings.Contains(w[0].Message.String(), "191 days") ||
		w[1].Kind != "root-modified" || !w[1].Prominent {
		t.Errorf("got %v", w)
	}
}
