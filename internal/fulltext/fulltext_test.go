package fulltext

import (
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

// indexFinds does what SQLite does with an expression.
func indexFinds(q *Query, text string) bool {
	tokens := strings.Split(Tokens(text), " ")
	for wanted := range strings.SplitSeq(q.Expression(), " ") {
		prefix, open := strings.CutSuffix(wanted, "*")
		if wanted != "" && !slices.ContainsFunc(tokens, func(t string) bool { return t == wanted || open && strings.HasPrefix(t, prefix) }) {
			return false
		}
	}
	return true
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct {
		query, text, match string
		whole              bool
	}{
		{query: "lager", text: "Das Magnetlagergehäuse", match: "lager"},
		{query: "lager", text: "Das Magnetlagergehäuse", whole: true},
		{query: "lager", text: "Das Magnet-Lager.", match: "Lager", whole: true},
		{query: "Magnetlager", text: "ein Magnet-\nlager", match: "Magnet- ¶ lager"},
		{query: "E-Mail", text: "per Email", match: "Email"},
		{query: "1234", text: "12-34"},
		{query: "STRASSE", text: "Hauptstraße 1", match: "straße"},
		{query: "Maß", text: "MASSE", match: "MASS"},
		{query: "Müller", text: "Herr MUELLER", match: "MUELLER"},
		{query: "Mueller", text: "Herr Mu\u0308ller", match: "Mu\u0308ller"},
		{query: "Zurich", text: "Zürich", match: "Zürich"},
		{query: "Bär", text: "Bar"},
		{query: "saeen", text: "Säen", match: "Säen"},
		{query: "elle", text: "Quelle", match: "elle"},
		{query: "cafe", text: "Café", match: "Café"},
		{query: "Auflage", text: "Au\ufb02a\u00adge", match: "Au\ufb02a\u00adge"},
		{query: "磁気軸受", text: "この磁気\n軸受は", match: "磁気 ¶ 軸受", whole: true},
		{query: "軸", text: "磁気軸", match: "軸"},
		{query: "ｶﾞｽ", text: "都市ガス", match: "ガス"},
		{query: "カス", text: "ガス"},
		{query: "하", text: "한국"},
		{query: "„zwei  Jahre“", text: "gilt zwei\u00a0Jahre", match: "zwei\u00a0Jahre"},
		{query: `"Jahre zwei"`, text: "zwei Jahre"},
		{query: "zwei drei", text: "zwei Jahre"},
		{query: "a* OR b", text: "ab"},
		{query: `x');--`, text: `so x');-- steht`, match: `x');`},
	} {
		q, err := Parse(c.query, c.whole)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if _, snippets := q.Find(c.text); snippets != nil {
			got = snippets[0].Match
		}
		if got != c.match || got != "" && !indexFinds(q, c.text) {
			t.Errorf("%q in %q: %q, want %q; the index finds it: %t", c.query, c.text, got, c.match, indexFinds(q, c.text))
		}
	}
}

func TestIndexLosesNoMatch(t *testing.T) {
	letters := rapid.RuneFrom([]rune("aäeuüsß- \n軸*"))
	matches := 0
	for seed := range 3000 {
		text := rapid.StringOfN(letters, 1, 30, -1).Example(seed)
		q, err := Parse(`"`+rapid.StringOfN(letters, 1, 4, -1).Example(seed+1e6), false)
		if err != nil {
			continue
		}
		if count, _ := q.Find(text); count > 0 {
			if matches++; !indexFinds(q, text) {
				t.Fatalf("%q misses %q", q.Expression(), text)
			}
		}
	}
	if matches < 100 {
		t.Fatalf("only %d texts matched", matches)
	}
}

func TestRead(t *testing.T) {
	for _, c := range []struct {
		body, contentType, text string
		state                   State
	}{
		{"<title>T</title><p>Gr\xfc\xdfe<script>x</script>", "text/html; charset=iso-8859-1", "T\nGrüße", Readable},
		{"<html><p>Not found", "image/png", "Not found", Readable},
		{"plain", "text/plain", "plain", Readable},
		{"", "", "", Readable},
		{"var a", "application/javascript", "", Textless},
		{"GIF89a\x00\x00\x00\x00", "application/octet-stream", "", Textless},
		{"PK\x03\x04", "application/zip", "", Unreadable},
	} {
		got, err := Read(t.Context(), strings.NewReader(c.body), c.contentType)
		if err != nil || got.Text != c.text || got.State != c.state || !got.Whole {
			t.Errorf("%q: %+v, %v", c.body, got, err)
		}
	}
	got, err := Read(t.Context(), io.MultiReader(strings.NewReader("<p>half"), iotest.ErrReader(io.ErrUnexpectedEOF)), "text/html")
	if err != nil || got.State != Partial || got.Whole || got.Text != "half" {
		t.Errorf("a body that breaks off: %+v, %v", got, err)
	}
}

func FuzzFind(f *testing.F) {
	f.Add(`"Mü ß" 軸`, "Mue ss-\n軸\xff")
	f.Fuzz(func(t *testing.T, query, text string) {
		if q, err := Parse(query, len(text)%2 == 0); err == nil {
			if count, _ := q.Find(text); count > 0 && !indexFinds(q, text) {
				t.Errorf("%q misses %q", q.Expression(), text)
			}
		}
	})
}
