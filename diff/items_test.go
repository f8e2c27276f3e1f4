package diff

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/words"
)

func listed(items []Item) string {
	var lines []string
	for _, item := range items {
		line := fmt.Sprint(item.Op, " ", item.Name, " ", item.Noise)
		for _, note := range item.Notes {
			line += " " + note.ID
		}
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return strings.Join(lines, "; ")
}

func TestLinks(t *testing.T) {
	for _, c := range [][3]string{
		{"/t;jsessionid=AAA1", "/t;jsessionid=BBB2", "replaced visit-id"},
		{"/t?PHPSESSID=1&p=2", "/t?p=2", "replaced visit-id"},
		{"/t?p=2&utm_source=a", "/t?p=2", "replaced tracking"},
		{"/t", "https://a.example/t", "replaced spelling"},
		{"/t?sid=17", "/t?sid=18", "replaced"},
		{"/t#one", "/t#two", "replaced"},
		{"mailto:a@a.example", "mailto:b@a.example", "replaced"},
		{"/t", "/t", ""},
	} {
		r := mustCompare(t, page{body: "<a href='" + c[0] + "'>Terms</a>"}, page{body: "<a href='" + c[1] + "'>Terms</a>"})
		if got := listed(r.Links); got != c[2] || r.Changed {
			t.Errorf("%s to %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestMetadata(t *testing.T) {
	const head = `<meta name=csrf-token content=%s><script type=application/ld+json>{"offers":[{"price":%s}]}</script>%s`
	r := mustCompare(t, page{body: fmt.Sprintf(head, "a", "10.50", "")}, page{body: fmt.Sprintf(head, "b", "12", "<meta name=robots content=noindex>")})
	if got := listed(r.Metadata); got != "replaced JSON-LD offers.price; replaced meta csrf-token visit-id; added meta robots" || r.Metadata[0].From.Text != "10.50" {
		t.Errorf("got %q", got)
	}
}

func TestImagesAtOneAddress(t *testing.T) {
	const early, late = "2019-01-01T00:00:00Z", "2020-01-01T00:00:00Z"
	for want, images := range map[string][][2]string{
		"":                            {{early, "GIF89a1"}, {late, "GIF89a1"}},
		"replaced diff.image_differs": {{early, "GIF89a1"}, {late, "GIF89a2"}},
		"replaced diff.image_differs diff.image_later":     {{early, "GIF89a1"}, {"2020-06-01T00:00:00Z", "GIF89a2"}},
		"uncompared diff.image_same_far diff.image_later":  {{early, "GIF89a1"}, {"2020-06-01T00:00:00Z", "GIF89a1"}},
		"uncompared diff.image_once diff.image_earlier":    {{early, "GIF89a1"}},
		"uncompared diff.image_is_page":                    {{early, "GIF89a1"}, {late, "<html>Gone"}},
		"uncompared diff.image_missing diff.image_missing": nil,
	} {
		var c memcase.Case
		from, to := c.Add("http://a.example/", early, 200, "<p><img src=i>"), c.Add("http://a.example/", late, 200, "<p><img src=i>")
		for _, image := range images {
			c.Add("http://a.example/i", image[0], 200, image[1])
		}
		if r, err := Captures(t.Context(), &c, *from, *to); err != nil || listed(r.Images) != want {
			t.Errorf("got %q, %v, want %q", listed(r.Images), err, want)
		}
	}
}

func TestSelect(t *testing.T) {
	before := page{body: "<h1>Old</h1><a href=x>x</a><b class=p>10</b><b class=p>5</b><div hidden><b class=p>1</b></div>"}
	r, err := comparedWith(t, Options{Select: ".p"}, before, page{body: "<h1>New</h1><b class=p>12</b><b class=p>5</b>"})
	if err != nil || drawn(r) != "[-10]\n{+12}\n5" || r.Links != nil || r.From.Matches != 3 {
		t.Fatalf("got %+v, %v", r, err)
	}
	if r, err = comparedWith(t, Options{Select: ".p"}, before, page{body: "<b>10</b>"}); err != nil || !r.Qualified || !hasNote(r, "diff.unmatched") {
		t.Errorf("got %+v, %v", r, err)
	}
	if _, err = comparedWith(t, Options{Select: "#none"}, before, before); !errors.Is(err, ErrNotComparable) || words.Of(err).ID != "diff.unmatched_both" {
		t.Errorf("got %v", err)
	}
}

func TestRenderedText(t *testing.T) {
	render := func(c evidence.Capture) (Rendering, error) {
		price := fmt.Sprint(c.Captured.Year() - 2000)
		return Rendering{Text: "Price " + price, DOM: []byte("Price <b>" + price + "</b>")}, nil
	}
	shell, full := page{body: "<script src=a></script>"}, page{body: fixedText + "<script src=a></script>"}
	for _, selector := range []string{"", "b"} {
		r, err := comparedWith(t, Options{Render: render, Select: selector}, shell, shell)
		if err != nil || !r.Rendered || !slices.Equal(r.Added, []string{"20"}) {
			t.Errorf("shell: %+v, %v", r, err)
		}
	}
	if r, err := comparedWith(t, Options{Render: render}, full, full); err != nil || r.Changed || r.Scripted == nil || !slices.Equal(r.Scripted.Removed, []string{"19"}) {
		t.Errorf("page with text: %+v, %v", r, err)
	}
	if _, err := comparedWith(t, Options{Scripts: Instead}, full, full); !errors.Is(err, ErrNotComparable) {
		t.Errorf("without a browser: %v", err)
	}
}

func TestDividedWordsOfPDFs(t *testing.T) {
	r := compareContent(&content{text: "a magnetic bear-\ning by e-\nmail", printed: true}, &content{text: "a mag-\nnetic bearing by e-mail", printed: true})
	if r.Changed {
		t.Error(drawn(r))
	}
}
