package coherence

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
)

// warnings gives the kinds, the prominent ones with an exclamation mark.
func warnings(p *Page) string {
	var kinds []string
	for _, w := range p.Warnings {
		if w.Prominent {
			w.Kind += "!"
		}
		kinds = append(kinds, w.Kind)
	}
	return strings.Join(kinds, " ")
}

func TestElementsAreFoundRecursively(t *testing.T) {
	s := newScene(`<link rel=stylesheet href=c/a.css><iframe src=frame></iframe><img src=i><img src="/%69#x"><a href=next>`)
	s.add("c/a.css", time.Second, 200, `@import "b.css"; p{background:url(../i)}`, modified(-day))
	s.add("c/b.css", -day, 200, `@import "a.css"; @font-face{src:url(font)}`, modified(-2*day))
	s.add("c/font", 0, 200, "wOF2")
	s.add("frame", 0, 302, "", "Location: /d/frame")
	s.add("d/frame", 0, 200, `<iframe src=/></iframe><iframe src=frame></iframe><img src=j>`, "Content-Type: text/html")
	s.add("i", 1500*time.Millisecond, 200, "GIF89a")
	s.add("old", 0, 302, "", "Location: /data")
	s.add("data", 0, 200, "{}")
	p := s.judge(t,
		Request{URL: site, Kind: "document"}, Request{URL: site + "post", Method: "POST", By: ByLoad, Kind: "XHR"},
		Request{URL: site + "old", By: ByReplay, Kind: "fetch"}, Request{URL: site + "data", Kind: "fetch"},
		Request{URL: site + "i", Method: "GET"}, Request{URL: "data:,x"},
	)
	var got []string
	for _, e := range p.Elements {
		got = append(got, strings.ReplaceAll(fmt.Sprint(e.URL, " ", e.Kind, " ", e.FoundBy, " ", e.FoundIn, " ", e.Asked, " ", summary(e)), site, "/"))
	}
	want := `/c/a.css stylesheet markup / false coherent bracket
/frame frame markup / false coherent simultaneous
/i image markup / true same-visit same-visit (probably-violative)
/c/b.css stylesheet css /c/a.css false possibly-coherent earlier
/d/frame frame markup /d/frame false coherent simultaneous
/d/j image markup /d/frame false missing no-capture +not_asked
/c/font font css /c/b.css false coherent simultaneous +doubtful_parent
/old fetch replay  true coherent simultaneous
/post fetch load  true missing no-capture`
	if strings.Join(got, "\n") != want {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
	if p.State != PossiblyCoherent || p.Strict != ProbablyViolative || p.Complete || p.Counts[Coherent] != 5 || p.Counts[Missing] != 2 ||
		p.MissingAsked != 1 || p.SpreadSeconds != 86401.5 || p.Elements[3].Delta() != -day {
		t.Errorf("the page is summed up as %s, %s, %v, %v, %v", p.State, p.Strict, p.Complete, p.Counts, p.SpreadSeconds)
	}
	stored, _ := json.Marshal(p)
	var back Page
	err := json.Unmarshal(stored, &back)
	if again, _ := json.Marshal(back); err != nil || string(again) != string(stored) {
		t.Errorf("the page does not survive JSON: %v", err)
	}
}

func TestReplayUnderAnotherSchemeAddsNoElement(t *testing.T) {
	s := newScene(`<link rel=stylesheet href=s.css>`)
	s.add("https://a.example/s.css", 0, 200, `@font-face{src:url(f);src:url(f?#iefix)}`)
	s.add("https://a.example/f", 0, 200, "wOF2")
	p := s.judge(t, Request{URL: site + "s.css"}, Request{URL: site + "f"})
	if e := p.Elements[len(p.Elements)-1]; len(p.Elements) != 2 || e.URL != "https://a.example/f" || !e.Asked || e.Notes != nil {
		t.Errorf("the last of %d elements is %+v", len(p.Elements), e)
	}
}

func TestOtherFilesHaveNoElements(t *testing.T) {
	s := &scene{}
	s.root = s.add("", 0, 200, "<img src=f>", "Content-Type: text/plain")
	p := s.judge(t, Request{URL: site + "f"})
	stored, _ := json.Marshal(p)
	if p.HTML || !p.Complete || !strings.Contains(string(stored), `"elements":[],"state":null`) {
		t.Errorf("got %s", stored)
	}
	s.root.Unresolved = true
	if _, err := Judge(t.Context(), s, *s.root, nil); err == nil {
		t.Error("a root without a body was judged")
	}
}

func TestWarningsAboutTheRoot(t *testing.T) {
	for _, c := range [][]string{
		{"", dated(-time.Minute), modified(time.Second)},
		{"root-date!", dated(7 * time.Hour)},
		{"root-date!", dated(-time.Hour)},
		{"root-cached", dated(-time.Hour), "Age: 3600"},
		{"root-modified!", modified(day)},
	} {
		if got := warnings(newScene("<p>", c[1:]...).judge(t)); got != c[0] {
			t.Errorf("%q gives %q", c[1:], got)
		}
	}
	s := newScene("<p>")
	s.root.Status, s.root.Truncated = 404, true
	if p := s.judge(t); warnings(p) != "root-status! root-partial!" || p.Complete {
		t.Errorf("got %q", warnings(p))
	}
}

func TestLimitsBecomeWarnings(t *testing.T) {
	imports := newScene(`<link rel=stylesheet href=0>`)
	for i := range maxDepth + 5 {
		imports.add(fmt.Sprint(i), 0, 200, fmt.Sprintf(`@import "%d";`, i+1))
	}
	var images strings.Builder
	for i := range maxElements + 2 {
		fmt.Fprintf(&images, "<img src=%d>", i)
	}
	for _, c := range []struct {
		scene    *scene
		want     string
		elements int
	}{
		{imports, "unsearched!", maxDepth + 1},
		{newScene(images.String()), "too-many!", maxElements},
		{newScene(strings.Repeat("<div>", 600)), "unsearched!", 0},
	} {
		if p := c.scene.judge(t); warnings(p) != c.want || p.Complete || len(p.Elements) != c.elements {
			t.Errorf("got %q and %d elements, want %q and %d", warnings(p), len(p.Elements), c.want, c.elements)
		}
	}
}
