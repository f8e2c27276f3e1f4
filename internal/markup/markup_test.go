package markup

import (
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/befund/befund/internal/samples"
	"github.com/befund/befund/internal/words"
)

func mustParse(t *testing.T, body, contentType string) *Document {
	t.Helper()
	d, err := Parse([]byte(body), contentType)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDecode(t *testing.T) {
	const western, unicode = "Gr\xfc\xdfe \x80", "Grüße €"
	for name, c := range map[string]struct{ body, contentType, charset, notes string }{
		"mark before header": {"\xef\xbb\xbf" + unicode, "text/html; charset=latin1", "utf-8", ""},
		"UTF-16 mark":        {"\xff\xfeG\x00r\x00\xfc\x00\xdf\x00e\x00 \x00\xac\x20", "text/html", "utf-16le", ""},
		"header before meta": {`<meta charset=utf-8>` + western, `text/html;Charset="ISO-8859-1"`, "windows-1252", ""},
		"meta":               {`<meta charset="windows-1252">` + western, "text/html", "windows-1252", ""},
		"late meta":          {strings.Repeat("<p>x", 900) + `<META HTTP-EQUIV=Content-Type CONTENT='text/html; charset=latin1'>` + western, "text/html", "windows-1252", ""},
		"meta in a comment":  {`<!-- <meta charset=koi8-r> --><meta name=x content="charset=koi8-r">` + unicode, "text/html", "utf-8", "guessed"},
		"meta says UTF-16":   {`<meta charset=utf-16>` + unicode, "text/html", "utf-8", ""},
		"unknown label":      {`<meta charset=latin1>` + western, "text/html; charset=nonsense", "windows-1252", "unknown_charset"},
		"XML":                {`<?xml version="1.0" encoding="ISO-8859-1"?><a>` + western, "application/xml", "windows-1252", ""},
		"CSS":                {`@charset "iso-8859-1";` + western, "text/css", "windows-1252", ""},
		"meta in plain text": {`<meta charset=koi8-r>` + western, "text/plain", "windows-1252", "guessed"},
		"cut UTF-8":          {unicode + "\xe2\x82", "text/html", "utf-8", "guessed invalid_bytes"},
	} {
		d := Decode([]byte(c.body), c.contentType)
		var notes []string
		for _, n := range d.Notes {
			notes = append(notes, strings.TrimPrefix(n.ID, "markup."))
		}
		if !strings.Contains(d.Text, unicode) || d.Charset != c.charset || strings.Join(notes, " ") != c.notes {
			t.Errorf("%s: got %.40q in %s with %v", name, d.Text, d.Charset, notes)
		}
	}
	if d := DecodeCSS([]byte("\xc1"), "text/css", "koi8-r"); d.Text != "а" || d.Guessed {
		t.Errorf("the referrer's charset was not used: %+v", d)
	}
}

func TestRealTitles(t *testing.T) {
	for name, want := range map[string]string{
		"unknown-charset.html": "NWS Level II Radar Receive Status", "gb2312.html": "话剧《约定无期限》河北各市巡演结束",
	} {
		if got := mustParse(t, string(samples.Read(t, "diff/single/"+name)), "text/html").Title(); got != want {
			t.Errorf("%s has the title %q", name, got)
		}
	}
}

func TestFormatOf(t *testing.T) {
	for _, c := range []struct {
		body, contentType string
		want              Format
	}{
		{"hello", "TEXT/HTML charset=x", HTML}, {"<!-- c -->\n<HTML>", "", HTML}, {"<html>", "text/plain", Plain},
		{"hello", "unknown/unknown", Plain}, {"%PDF-1.4", "text/html", Binary}, {"\x89PNG\r\n", "text/html", Binary},
		{"\x1f\x8b\x08\x00\x00\x00", "text/html", Binary}, {"{}", "application/ld+json", Plain}, {"x", "image/png", Binary},
		{`<html xmlns="http://www.w3.org/1999/xhtml">`, "text/xml", XHTML}, {"<!-- a --><svg><!-- b --><a >", "", Plain},
	} {
		if got := FormatOf([]byte(c.body), c.contentType); got != c.want {
			t.Errorf("FormatOf(%q, %q) = %d, want %d", c.body, c.contentType, got, c.want)
		}
	}
}

func brief(links []Link) string {
	var out []string
	for _, l := range links {
		out = append(out, strings.Join(strings.Fields(fmt.Sprint(l.Kind, " ", strings.TrimPrefix(l.URL, "http://a.example"), " ", l.Descriptor, " ", l.Integrity)), " "))
	}
	return strings.Join(out, "; ")
}

func TestLinks(t *testing.T) {
	for source, want := range map[string]string{
		`<img src=a><base href=/b/><base href=/c/>`:                                                                                      "image /b/a",
		`<img srcset="/i/w=4,h=3/a.jpg 400w, /i/w=8,h=6/a.jpg 800w">`:                                                                    "image /i/w=4,h=3/a.jpg 400w; image /i/w=8,h=6/a.jpg 800w",
		`<img srcset="a,, b 1.5x,c bad (x, y), data:image/gif;base64,AA 2x,d">`:                                                          "image /a; image /b 1.5x; image /d",
		`<picture><source srcset="a 2x" src=no><img src=b></picture>`:                                                                    "image /a 2x; image /b",
		`<link rel=preload as=image href=a imagesrcset="b 2x"><link rel=preload as=font href=f>`:                                         "image /a; image /b 2x; font /f",
		`<link rel="Alternate StyleSheet" href=s integrity=sha256-x><link rel=canonical href=c>`:                                         "stylesheet /s sha256-x",
		`<link rel="shortcut icon" href=i><link rel=modulepreload href=m>`:                                                               "icon /i; script /m",
		`<script src=a></script><script type=module src=b></script><script type=text/x src=c></script><script nomodule src=d></script>`:  "script /a; script /b",
		`<frameset><frame src=a></frameset>`:                                                                                             "frame /a",
		`<base href=/b/><iframe src=no srcdoc="<img src=&quot;a&quot;>"></iframe><iframe src=f>`:                                         "image /b/a; frame /b/f",
		`<object data=a><param name=movie value=b><embed src=c></object>`:                                                                "object /a; object /b; object /c",
		`<video poster=p src=v><source src=s><track src=t></video><audio src=a>`:                                                         "image /p; media /v; media /s; track /t; media /a",
		`<body background=a><input type=IMAGE src=b><input src=no><table><td background=c>`:                                              "image /a; image /b; image /c",
		`<svg><image xlink:href=a /><use href="s.svg#i"/><use href="#i"/><style>*{fill:url(#g)}`:                                         "image /a; image /s.svg",
		`<style>@import "a"; p{background:url(b)}</style><p style="background:url(&quot;c&quot;)">`:                                      "stylesheet /a; image /b; image /c",
		`<!-- <img src=a> --><template><img src=b></template><noscript><img src=c></noscript><script>"<img src=d>"</script><img src="">`: "",
		`<div><template shadowrootmode=open><img src=a></template></div>`:                                                                "image /a",
		`<meta http-equiv=Refresh content="0; URL='r'"><a href=a#x></a><area href=b><a href="mailto:x">`:                                 "navigation /r; navigation /a; navigation /b",
		`<meta http-equiv=refresh content=30>`:                                                                                           "",
		"<meta charset=latin1><img src='\xfc?\xfc=&#x4e2d;'>":                                                                            "image /%C3%BC?%FC=%26%2320013%3B",
	} {
		links, err := mustParse(t, source, "text/html").Links("http://a.example/")
		if got := brief(links); got != want || err != nil {
			t.Errorf("%s\n got %s (%v)\nwant %s", source, got, err, want)
		}
	}
}

func TestCSSLinks(t *testing.T) {
	for source, want := range map[string]string{
		`@charset "x"; @layer a; @import url(a) supports(background:url(no)); @IMPORT 'b' print; p{} @import "late";`: "stylesheet /c/a; stylesheet /c/b",
		`p{background:URL( a\)b\20 c ),url("d\"e"), u\72l("f")} /* url(no) */ q{content:"url(no)"}`:                   "image /c/a)b%20c; image /c/d%22e; image /c/f",
		`p{background:image-set("a" 1x, url(b) 2x type("image/png"), "c" 3x)}`:                                        "image /c/a; image /c/b; image /c/c",
		`@media x{@font-face{src:url(f.eot?#iefix) format("eot"),local("x")} p{--v:url(../i)}}`:                       "font /c/f.eot?; image /i",
		`@namespace url(no); @supports (background:url(no)){p{behavior:url(no);cursor:url(a)}}`:                       "image /c/a",
		`p{a:url(data:image/gif;base64,AA);b:url();c:url(bad url);d:url(open`:                                         "image /c/open",
	} {
		links, err := CSSLinks(DecodeCSS([]byte(source), "", "utf-8"), "http://a.example/c/s.css")
		if got := brief(links); got != want || err != nil {
			t.Errorf("%s\n got %s\nwant %s", source, got, want)
		}
	}
}

func TestVisibleText(t *testing.T) {
	for source, want := range map[string]string{
		"<title> A\n title </title><h1>Head</h1>te<b>x</b>t<br>more<title>no</title>":                                          "A title\nHead\ntext\nmore",
		"<table><tr><td>1<td>2</table><ul><li>a<li>b</ul>":                                                                     "1\n2\na\nb",
		"a&nbsp; \u2009b Sil&shy;be\u200b u\u0308 &euro;<wbr>x":                                                                "a b Silbe ü €x",
		"a<script>no</script><style>no</style><template>no</template><noscript>no</noscript><!--no-->b":                        "ab",
		`<p hidden>no<p style="color:red;DISPLAY: none !important;display:block">no<p hidden=until-found>a<dialog>no</dialog>`: "a",
		`<p style="visibility:hidden">no<b style="visibility:visible">a</b><p style="content:'display:none'">b`:                "a\nb",
		"<pre>a  b\n\nc</pre><select><option>d<option>e</select>":                                                              "a b\nc\nd\ne",
		`<input type=submit value=Buy><input type=hidden value=no><button>now</button><iframe>no</iframe>`:                     "now",
		"<svg><title>no</title><text>a</text></svg>":                                                                           "a",
	} {
		if got := mustParse(t, source, "text/html").VisibleText(); got != want {
			t.Errorf("%s\n got %q\nwant %q", source, got, want)
		}
	}
}

func TestInputText(t *testing.T) {
	d := mustParse(t, `<input type=submit value="Buy  now"><input type=password value=no><p hidden><input value=no></p><input value=2>`, "text/html")
	if got := d.InputText(); got != "Buy now\n2" {
		t.Errorf("got %q", got)
	}
}

func TestXHTML(t *testing.T) {
	d := mustParse(t, `<html><head><script src="s"/></head><body><p>a<br/><![CDATA[1 < 2]]></p><img src="i"/></body></html>`, "application/xhtml+xml")
	links, _ := d.Links("http://a.example/")
	if d.VisibleText() != "a\n1 < 2" || brief(links) != "script /s; image /i" {
		t.Errorf("got %q and %s", d.VisibleText(), brief(links))
	}
}

func TestLimits(t *testing.T) {
	var unclosed, cells strings.Builder
	for i := range 400 {
		fmt.Fprintf(&unclosed, "<b id=%d>", i)
	}
	for want, source := range map[string]string{
		"markup.too_large":      strings.Repeat("a", MaxSize+1),
		"markup.too_deep":       strings.Repeat("<div>", MaxDepth+1),
		"markup.too_many_nodes": "<p>" + unclosed.String() + strings.Repeat("<p>x", 100_000),
	} {
		if _, err := Parse([]byte(source), "text/html"); !errors.Is(err, ErrLimit) || words.Of(err).ID != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for i := range 10_000 {
		fmt.Fprintf(&cells, "<tr><td><font color=%d>x</td></tr>", i)
	}
	mustParse(t, "<table>"+cells.String(), "text/html") // sloppy, but harmless
}

func TestLinksBeyondALimitAreReported(t *testing.T) {
	frames := "<img src=deep>"
	for range maxSrcdocDepth + 1 {
		frames = `<iframe srcdoc="` + html.EscapeString(frames) + `"></iframe>`
	}
	for _, source := range []string{frames, "<img src=" + strings.Repeat("a/", 2000) + ">"} {
		links, err := mustParse(t, source+"<img src=ok>", "text/html").Links("http://a.example/")
		if brief(links) != "image /ok" || !errors.Is(err, ErrLimit) {
			t.Errorf("got %s and %v", brief(links), err)
		}
	}
}

func TestDoubleEncoded(t *testing.T) {
	for text, want := range map[string]string{
		"en EspaÃ±ol": "EspaÃ±ol", "itâ€™s": "itâ€™s", "itâ\u0080\u0099s": "itâ\u0080\u0099s", "SÃO PAULO, Äpfel, pâté, „Ä“ åäö": "",
	} {
		if got := DoubleEncoded(text); got != want {
			t.Errorf("DoubleEncoded(%q) = %q", text, got)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(`<meta charset=sjis><base href=//b><img srcset="a 1x,b" style="display:(;background:url(\61)"><iframe srcdoc="<a href=?é>">`), "text/html")
	f.Add([]byte(`@import "a";@font-face{src:url( 'b' )}<x/><![CDATA[`), "application/xhtml+xml")
	f.Fuzz(func(t *testing.T, body []byte, contentType string) {
		links, _ := CSSLinks(DecodeCSS(body, contentType, ""), "http://a.example/")
		if d, err := Parse(body, contentType); err == nil {
			more, _ := d.Links("http://a.example/")
			links = append(links, more...)
			if text := d.VisibleText(); !utf8.ValidString(text) || strings.Contains(text, "  ") || strings.Contains(text, "\n\n") {
				t.Errorf("untidy text %q", text)
			}
		}
		if i := slices.IndexFunc(links, func(l Link) bool { return !strings.HasPrefix(l.URL, "http") }); i >= 0 {
			t.Errorf("%q is no web URL", links[i].URL)
		}
	})
}
