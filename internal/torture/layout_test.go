package torture

import (
	"image"
	"strings"
	"testing"

	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/visit"
)

func layoutOf(t *testing.T, c *memcase.Case, page string) *visit.Layout {
	t.Helper()
	root := c.Add("http://shop.test/", then, 200, "<!doctype html><body style='margin:0'>"+page, htmlType)
	return render(t, c, *root, replay.Options{Conduct: visit.Conduct{Behaviours: []visit.Behaviour{}}}).Last().Layout
}

func TestLayoutKnowsWhatCouldBeSeen(t *testing.T) {
	t.Parallel()
	const box = "position:relative;height:40px;"
	cases := []struct {
		markup string
		want   visit.Conceal
	}{
		{`<p>@</p>`, ""},
		{`<p style="display:none"><b>@</b></p>`, visit.NotDisplayed},
		{`<div style="display:contents">@</div>`, ""},
		{`<p style="visibility:hidden">@</p>`, visit.Invisible},
		{`<p style="visibility:hidden"><b style="visibility:visible">@</b></p>`, ""},
		{`<div style="opacity:0"><p>@</p></div>`, visit.Transparent},
		{`<p style="color:transparent">@</p>`, visit.Transparent},
		{`<p style="color:transparent;background:linear-gradient(red,blue) text">@</p>`, ""},
		{`<p style="font-size:0">@</p>`, visit.Tiny},
		{`<p style="position:absolute;left:-9999px">@</p>`, visit.Clipped},
		{`<p style="position:absolute;clip:rect(0,0,0,0)">@</p>`, visit.Clipped},
		{`<div style="height:0;overflow:hidden">@</div>`, visit.Clipped},
		{`<div style="height:0;overflow:hidden"><b style="position:absolute">@</b></div>`, ""},
		{`<div style="height:20px;overflow:hidden;white-space:pre-line;line-height:30px">one` + "\n" + `@</div>`, visit.Clipped},
		{`<div style="height:50px;overflow:auto"><p style="margin-top:200px">@</p></div>`, ""},
		{`<p style="color:#fff">@</p>`, visit.SameColour},
		{`<div style="` + box + `"><div style="position:absolute;inset:0;background:#000"></div><b style="position:relative;color:#fff">@</b></div>`, ""},
		{`<div style="` + box + `">@<div style="position:absolute;inset:-2px;background:#eee"></div></div>`, visit.Covered},
		{`<details><summary>more</summary>@</details>`, visit.Folded},
		{`<details><summary>@</summary>more</details>`, ""},
		{`<select><option>@<option>other</select>`, ""},
		{`<iframe srcdoc="@"></iframe>`, ""},
		{`<iframe style="opacity:0" srcdoc="@"></iframe>`, visit.Transparent},
		{`<div><template shadowrootmode=closed>@</template></div>`, ""},
	}
	word := func(i int) string { return "word" + string(rune('a'+i)) }
	var page strings.Builder
	for i, c := range cases {
		page.WriteString("<div style='min-height:60px'>" + strings.Replace(c.markup, "@", word(i), 1) + "</div>")
	}
	layout := layoutOf(t, new(memcase.Case), page.String()+`<p>Pri<b>ce</b> <i hidden>not </i>49<br>net`)
	for i, c := range cases {
		got := visit.Conceal("lost")
		for _, r := range layout.Runs {
			if strings.Contains(r.Text, word(i)) && got != "" {
				got = r.Conceal
			}
		}
		if got != c.want {
			t.Errorf("%s is %q, want %q", c.markup, got, c.want)
		}
	}
	wantText(t, layout.Shown(), "\nPrice 49\nnet")
	wantText(t, visit.Joined(layout.Runs), "Price not 49")
}

func TestLayoutPlacesFilesThroughFrames(t *testing.T) {
	t.Parallel()
	var c memcase.Case
	c.Add("http://other.test/frame", then, 200, `<!doctype html><body style="margin:0;height:900px">`+
		`<img src=inner.png style="position:absolute;left:10px;top:120px;width:50px;height:400px"><script>scrollTo(0, 100)</script>`, htmlType)
	layout := layoutOf(t, &c, `<div style="height:100px;width:200px;background:url(back.png)"></div>`+
		`<iframe src="http://other.test/frame" style="position:absolute;left:300px;top:1000px;width:200px;height:100px;border:4px solid;padding:6px"></iframe>`+
		`<div><template shadowrootmode=closed><picture><source srcset=chosen.png><img src=spare.png style="display:block;width:30px;height:20px"></picture></template></div>`)
	got := map[string]image.Rectangle{}
	for _, p := range layout.Places {
		got[p.URL] = p.Box.Rectangle
	}
	for url, want := range map[string]image.Rectangle{
		"http://shop.test/back.png": image.Rect(0, 0, 200, 100), "http://shop.test/chosen.png": image.Rect(0, 100, 30, 120), "http://shop.test/spare.png": {},
		"http://other.test/frame": image.Rect(300, 1000, 520, 1120), "http://other.test/inner.png": image.Rect(320, 1030, 370, 1110),
	} {
		if got[url] != want {
			t.Errorf("%s lies at %v, want %v", url, got[url], want)
		}
	}
}
