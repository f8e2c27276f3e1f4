package origin

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/visit"
)

const site, then, later = "http://a.example/", "2019-03-14T12:00:00Z", "2019-09-01T00:00:00Z"

func TestSourcesOfShownWords(t *testing.T) {
	tests := []struct{ name, page, data, script, shown, want string }{
		{"the root", `<p>Lamp for <b>49</b> euros`, `{"n":49}`, ``, "Lamp for 49 euros", "root[Lamp for 49 euros]"},
		{"root and data", `<p>Price: <b></b> euros`, `{"n":49}`, `x=49`, "Price: 49 euros", "root[Price: euros] data[49]"},
		{"a number that both hold", `<p>Price: <b></b><p>Stock 49`, `{"n":49}`, ``, "Price: 49", "root[Price: 49] data?[49]"},
		{"a formatted number", `<p>Price: <b></b>`, `{"n":1299.9}`, ``, "Price: 1.299,90", "root[Price:] data?[1.299,90]"},
		{"part of a longer number", `<p>Price: <b></b>`, `{"n":1490}`, ``, "Price: 49", "root[Price:] unexplained[49]"},
		{"escaped markup", `<p>`, `{"t":"Gr\u00fc\u00dfe <b>aus<\/b> Wien &amp; Graz"}`, ``, "Grüße aus Wien & Graz", "data[Grüße aus Wien & Graz]"},
		{"a script's string", `<p>`, `{}`, `show('we are the best')`, "We are the best", "script[We are the best]"},
		{"a word in a script", `<p>`, `{}`, `if (free) go()`, "free", "script?[free]"},
		{"a model number", `<p>Model <b></b> only`, `["A100 Pro"]`, ``, "Model A100 Pro only", "root[Model only] data[A100 Pro]"},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			var c memcase.Case
			root := c.Add(site, then, 200, test.page, "Content-Type: text/html")
			c.Add(site+"data", later, 200, test.data, "Content-Type: application/json")
			c.Add(site+"script", later, 200, test.script, "Content-Type: text/javascript")
			page, err := coherence.Judge(t.Context(), &c, *root, []coherence.Request{{URL: site + "data", Kind: "xhr"}, {URL: site + "script", Kind: "script"}})
			if err != nil {
				t.Fatal(err)
			}
			layout := &visit.Layout{Documents: []string{site}, Runs: []visit.Run{{Text: test.shown}}}
			quoted, _ := passage.New(test.shown)
			trace, err := NewTracer(&c).Text(t.Context(), NewScene(page, &visit.Visit{Views: []visit.View{{RootURL: site, Layout: layout}}}), quoted)
			if err != nil {
				t.Fatal(err)
			}
			var got []string
			for _, s := range trace.Sources {
				got = append(got, fmt.Sprint(string(s.Way)+map[bool]string{true: "?"}[s.Possible], s.Words))
			}
			if len(trace.Unexplained) > 0 {
				got = append(got, fmt.Sprint("unexplained", trace.Unexplained))
			}
			if strings.Join(got, " ") != test.want || trace.Sound() != (test.name == "the root") {
				t.Errorf("got %q (sound: %t), want %q", got, trace.Sound(), test.want)
			}
		})
	}
}

func FuzzUnescaping(f *testing.F) {
	for _, seed := range []string{`\ud83d\ude00\u{1F600}\x41\n`, `\2013 \"\ffffff`, `<b>\`, `\é\€`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		if text := readable(code) + unescapeCSS(code); utf8.ValidString(code) && !utf8.ValidString(text) {
			t.Errorf("%q became %q", code, text)
		}
	})
}
