package recompute_test

import (
	"testing"

	"github.com/befund/befund/internal/recompute"
)

func TestCompare(t *testing.T) {
	const filed = `{"f":{"rules":"1","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"Old."}],"body":{"id":"A1","text":"t"}}}`
	for fresh, want := range map[string]string{
		`{"f":{"rules":"1","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"New."}],"body":{"id":"A1","text":"t"}}}`:   "",
		`{"f":{"rules":"2","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"Old."}],"body":{"id":"A1","text":"t"}}}`:   "rules",
		`{"f":{"rules":"1","n":9007199254740992,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"Old."}],"body":{"id":"A1","text":"t"}}}`:   "f.n",
		`{"f":{"rules":"1","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"2"}],"text":"Old."}],"body":{"id":"A1","text":"t"}}}`:   "f.l[0].args[0].text",
		`{"f":{"rules":"1","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"Old."}],"body":{"id":"A1","text":"u"}}}`:   "f.body.text",
		`{"f":{"rules":"1","n":9007199254740993,"l":[{"id":"a.b","args":[{"name":"x","text":"1"}],"text":"Old."},1],"body":{"id":"A1","text":"t"}}}`: "f.l[1]",
		`{"f":[]}`: "f",
	} {
		a, _ := recompute.Parse([]byte(filed))
		b, _ := recompute.Parse([]byte(fresh))
		f, got := recompute.Compare(a, b)[0], ""
		for _, d := range f.Differences {
			got += d.Path
		}
		if f.Rules != nil {
			got += "rules"
		}
		if got != want {
			t.Errorf("%s differs in %q, want %q", fresh, got, want)
		}
	}
}
