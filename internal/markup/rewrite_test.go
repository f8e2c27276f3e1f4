package markup

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/htmlindex"
)

const rewrittenPage = "http://a.example/d/p"

func moved(l Link) (string, bool) { return strings.Replace(l.URL, "://", "://copy.", 1), true }

var rewrites = map[string]struct{ in, want string }{
	"quotes and case": {`<IMG alt='a' SRC = x.png><a href='/b?x=1&amp;y=2#top'>`,
		`<IMG alt='a' SRC="http://copy.a.example/d/x.png"><a href="http://copy.a.example/b?x=1&amp;y=2#top">`},
	"srcset": {`<img srcset="/i/w=4,h=3/a.jpg 400w, /i/w=8,h=6/a.jpg 800w">`,
		`<img srcset="http://copy.a.example/i/w=4,h=3/a.jpg 400w, http://copy.a.example/i/w=8,h=6/a.jpg 800w">`},
	"integrity": {`<link rel=stylesheet href=/s integrity=a integrity=b>`,
		`<link rel=stylesheet href="http://copy.a.example/s" data-befund-integrity=a data-befund-integrity=b>`},
	"late base": {`<img src=x><base href=//b.example/e/><a href=#t>`,
		`<img src="http://copy.b.example/e/x"><base data-befund-href=//b.example/e/><a href="http://copy.b.example/e/#t">`},
	"refresh": {`<meta http-equiv=refresh content="5;URL='/n'">`, `<meta http-equiv=refresh content="5; url=http://copy.a.example/n">`},
	"policy":  {`<meta http-equiv=Content-Security-Policy content=x>`, `<meta data-befund-http-equiv=Content-Security-Policy content=x>`},
	"hint":    {`<link rel="preconnect dns-prefetch" href=//b.example>`, `<link rel="" href="http://copy.b.example/">`},
	"style": {`<style>@import "/i";a{b:URL( /\78  )}/* url(/no) */</style><p style="b:url('/y')">`,
		`<style>@import "http://copy.a.example/i";a{b:url("http://copy.a.example/x")}/* url(/no) */</style>` +
			`<p style="b:url(&quot;http://copy.a.example/y&quot;)">`},
	"noscript and form": {`<noscript><img src=/n></noscript><form action=/f>`,
		`<noscript><img src="http://copy.a.example/n"></noscript><form action="http://copy.a.example/f">`},
	"svg": {`<svg><title/><use xlink:href="/s.svg#i"/><use href="#j"/></svg><picture><source srcset=/p></picture>`,
		`<svg><title/><use xlink:href="http://copy.a.example/s.svg#i"/><use href="#j"/></svg><picture><source srcset="http://copy.a.example/p"></picture>`},
	"style in svg": {`<svg><style> <![CDATA[a{b:url(/c)}]]></style><style><p><link rel=preconnect>`,
		`<svg><style> <![CDATA[a{b:url("http://copy.a.example/c")}]]></style><style><p><link rel="">`},
	"srcdoc": {`<iframe srcdoc="<img src=/i>"></iframe>`, `<iframe srcdoc="&lt;img src=&quot;http://copy.a.example/i&quot;&gt;"></iframe>`},
	"import map": {`<script type=importmap>{"imports":{"a":"/a.js"},"integrity":{}}</script>`,
		`<script type=importmap>{"imports":{"a":"http://copy.a.example/a.js"},"data-befund-integrity":{}}</script>`},
	"no links": {`<!-- <img src=x> --><script>"<img src=x>"</script><a href=#t><a href=mailto:x><img src="data:,x"><textarea><img src=x></textarea><b `, ""},
}

func TestRewriteHTML(t *testing.T) {
	for name, c := range rewrites {
		got, err := Rewriter{Map: moved}.HTML([]byte(c.in), "text/html", rewrittenPage)
		if c.want == "" {
			c.want = c.in
		}
		if err != nil || string(got.Body) != c.want {
			t.Errorf("%s: %v\n got %s\nwant %s", name, err, got.Body, c.want)
		}
	}
}

func TestRewriteOptions(t *testing.T) {
	rw := Rewriter{Map: moved, KeepBase: true, Disable: []string{"crossorigin"}, DeclareCharset: true, Head: "<x>", ShowNoscript: true}
	const added = `<meta charset="utf-8"><x>`
	for in, want := range map[string]string{
		"<!doctype html>\n<html><head id=h><base href=e/>": "<!doctype html>\n<html><head id=h>" + added + `<base href="http://copy.a.example/d/e/">`,
		"<!-- c --><script crossorigin></script><head>":    "<!-- c -->" + added + "<script data-befund-crossorigin></script><head>",
		"text<NOSCRIPT>n</noscript>":                       added + "text<befund-NOSCRIPT>n</befund-noscript>",
	} {
		if got, err := rw.HTML([]byte(in), "text/html", rewrittenPage); err != nil || string(got.Body) != want {
			t.Errorf("%v\n got %s\nwant %s", err, got.Body, want)
		}
	}
	if _, err := rw.CSS(make([]byte, MaxSize+1), "text/css", rewrittenPage, ""); !errors.Is(err, ErrLimit) {
		t.Errorf("a sheet that is too large: %v", err)
	}
}

func TestRewriteKeepsCharsets(t *testing.T) {
	for charset, text := range map[string]string{
		"windows-1252": "Grüße €", "shift_jis": "表ソ", "iso-2022-jp": "日本", "utf-16le": "Grüße 😀", "utf-16be": "ü", "gb18030": "中😀", "big5": "功", "euc-kr": "한",
	} {
		encoding, _ := htmlindex.Get(charset)
		page := func(link, sheet string) []byte {
			body, err := encoding.NewEncoder().String(`<p title="` + text + `">` + text + `<img src="` + link + `" alt="` + text + `">` +
				`<style>a{content:"` + text + `";b:url("` + sheet + `")}</style>` + text)
			if err != nil {
				t.Fatal(err)
			}
			return []byte(body)
		}
		got, err := Rewriter{Map: func(Link) (string, bool) { return "/n", true }}.HTML(page(text, text), "text/html; charset="+charset, rewrittenPage)
		if want := page("/n", "/n"); err != nil || got.Charset != charset || !bytes.Equal(got.Body, want) {
			t.Errorf("%s: %v\n got %q\nwant %q", charset, err, got.Body, want)
		}
	}
	got, _ := Rewriter{Map: moved}.CSS([]byte("/*\x81\xff*/a{b:url(/\xfc?\xfc)}"), "text/css", rewrittenPage, "windows-1252")
	if want := "/*\x81\xff*/a{b:url(\"http://copy.a.example/%C3%BC?%FC\")}"; string(got.Body) != want {
		t.Errorf("got %q, want %q", got.Body, want)
	}
}

// The link reader, which builds the tree, is the oracle: it must find each link again, moved.
func TestRewriteAgreesWithReader(t *testing.T) {
	urls := func(body []byte) (list []string) {
		links, _ := mustParse(t, string(body), "text/html").Links(rewrittenPage)
		for _, l := range links {
			if !strings.HasPrefix(l.Raw, "#") {
				list = append(list, strings.Replace(l.URL, "://copy.", "://", 1)+" "+l.Descriptor)
			}
		}
		return list
	}
	for name, c := range rewrites {
		got, _ := Rewriter{Map: moved, KeepBase: true}.HTML([]byte(c.in), "text/html", rewrittenPage)
		if before, after := urls([]byte(c.in)), urls(got.Body); !slices.Equal(before, after) {
			t.Errorf("%s: %q became %q", name, before, after)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	for _, c := range rewrites {
		f.Add([]byte(c.in), uint8(len(c.in)))
	}
	charsets := []string{"utf-8", "windows-1252", "shift_jis", "utf-16le", "iso-2022-jp", "gbk", "big5", "iso-2022-kr"}
	f.Fuzz(func(t *testing.T, body []byte, n uint8) {
		charset := "; charset=" + charsets[int(n)%len(charsets)]
		rw := Rewriter{Map: moved, Head: "<x>", ShowNoscript: true}
		_, _ = rw.HTML(body, "text/html"+charset, rewrittenPage)
		_, _ = rw.HTML(body, "image/svg+xml"+charset, rewrittenPage)
		_, _ = rw.CSS(body, "text/css"+charset, rewrittenPage, "")
		same, _ := Rewriter{Map: func(Link) (string, bool) { return "", false }}.CSS(body, "text/css"+charset, rewrittenPage, "")
		if !bytes.Equal(same.Body, body) {
			t.Errorf("%q became %q with no link replaced", body, same.Body)
		}
	})
}
