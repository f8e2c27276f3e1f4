package torture

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/visit"
)

// dialOnly connects every request to one server, whatever its address.
func dialOnly(s *httptest.Server) func(context.Context, string, string) (net.Conn, error) {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, network, s.Listener.Addr().String())
	}
}

func TestHTTPSAndOnlyThePagesOwnRequests(t *testing.T) {
	t.Parallel()
	// The form and the sign-in host are what sets off Chromium's own calls.
	s := httptest.NewTLSServer(html(`<form><input name=email><input type=password></form><p id=p></p>
		<script>p.textContent = location.origin + ' ' + isSecureContext</script><img src="https://accounts.google.com/own.png">`))
	defer s.Close()
	roots := x509.NewCertPool()
	roots.AddCert(s.Certificate())
	r := record(t, "https://example.com/", capture.Options{Network: capture.Network{Dial: dialOnly(s), Roots: roots}})

	wantText(t, r.Text(), "https://example.com true")
	for _, q := range r.Requests {
		want := map[string]string{
			"https://example.com/": "page document", "https://accounts.google.com/own.png": "page image", "https://example.com/favicon.ico": "browser other",
		}[q.URL]
		if got := string(q.By) + " " + q.Kind; got != want {
			t.Errorf("%s is %q, want %q", q.URL, got, want)
		}
	}
	root := r.Connections[r.Requests[0].Connection-1]
	if !root.TLS.Valid || root.TLS.Version != "TLS 1.3" || root.Peer != s.Listener.Addr().String() || !slices.Equal(root.DNS, []string{"127.0.0.1"}) {
		t.Errorf("%+v %+v", root, root.TLS)
	}
	if bad := r.Connections[request(t, r.Visit, "own.png").Connection-1]; bad.TLS.Valid || len(r.Warnings) != 1 {
		t.Errorf("%+v %v", bad.TLS, r.Warnings)
	}
	wantText(t, fmt.Sprint(r.Warnings), "accounts.google.com:443", "issued for another name")

	var again visit.Visit
	stored, err := json.Marshal(r.Visit)
	check(t, err)
	check(t, json.Unmarshal(stored, &again))
	if twice, _ := json.Marshal(again); string(twice) != string(stored) {
		t.Errorf("the visit changes in storage:\n%s\n%s", stored, twice)
	}
}

func TestPlainHTTPIsNotUpgraded(t *testing.T) {
	t.Parallel()
	r := record(t, "http://example.com/", capture.Options{Network: capture.Network{Dial: dialOnly(serve(t, "Plain", nil))}})
	if slices.ContainsFunc(r.Requests, func(q visit.Request) bool { return !strings.HasPrefix(q.URL, "http://example.com/") }) || len(r.Views) != 1 {
		t.Error(summary(r.Visit))
	}
}

func TestVisitorIsSettableAndEachVisitStartsEmpty(t *testing.T) {
	t.Parallel()
	s := serve(t, "", map[string]http.HandlerFunc{"/": func(w http.ResponseWriter, r *http.Request) {
		html(`<meta name=viewport content="width=device-width"><p>`+r.UserAgent()+"|"+r.Header.Get("Accept-Language")+`<p id=p></p><script>
			p.textContent = [innerWidth, devicePixelRatio, navigator.language, new Date(0).getHours(), 'stored:' + document.cookie + localStorage.length].join(' ');
			document.cookie = 'a=b'; localStorage.a = 'b'</script>`)(w, r)
	}})
	phone := record(t, s.URL, capture.Options{Visitor: browser.Visitor{Device: "iPhone", Language: "de-at", TimeZone: "Asia/Tokyo"}})
	wantText(t, phone.Text(), "iPhone", "|de-AT,de;q=0.9", "393 3 de-AT 9 stored:0")
	if e := phone.Environment; e.TimeZone != "Asia/Tokyo" || e.Language != "de-AT" || decode(t, phone.Screenshots()[0]).Bounds().Dx() != 3*393 {
		t.Errorf("%+v", e)
	}
	desk := record(t, s.URL, capture.Options{Visitor: browser.Visitor{UserAgent: "Probe/1", Viewport: visit.Viewport{Width: 700, Height: 500}}})
	wantText(t, desk.Text(), "Probe/1|", "700 1 ", "stored:0")

	for want, visitor := range map[string]browser.Visitor{"time zone": {TimeZone: "Mars/Olympus"}, "device": {Device: "fridge"}, "language": {Language: "!"}} {
		if r, err := tryRecord(t.Context(), chromium(t), s.URL, capture.Options{Visitor: visitor}); err == nil || r.Visit != nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v gives %v", visitor, err)
		}
	}
}

func TestTallPageHasNoBlankPart(t *testing.T) {
	t.Parallel()
	s := serve(t, `<body style="margin:0"><div style="height:99700px;background:#00f"></div>
		<iframe style="display:block;border:0;height:200px" src="data:text/html,<body bgcolor=lime>"></iframe><div style="height:600px;background:#f00"></div>`, nil)
	r := record(t, s.URL, capture.Options{Behaviours: []visit.Behaviour{}, Visitor: browser.Visitor{Viewport: visit.Viewport{Width: 300, Height: 800}}})
	bottom := 0
	for _, tile := range r.Screenshots() {
		picture := decode(t, tile)
		for y := 0; y < picture.Bounds().Dy(); y += 50 {
			want := "#0000ff"
			if at := tile.Top + y; at >= 99_900 {
				want = "#ff0000"
			} else if at >= 99_700 {
				want = "#00ff00"
			}
			if got := colourAt(picture, 100, y); got != want || tile.Top != bottom {
				t.Fatalf("at %d+%d: %s, want %s", tile.Top, y, got, want)
			}
		}
		bottom += picture.Bounds().Dy()
	}
	if bottom != browser.MaxHeight || !has(r.Warnings, "browser.too_tall") {
		t.Errorf("%d pixels, %v", bottom, r.Warnings)
	}
}

func TestPictureShowsWhatScrollsInsideABoxAndAPDF(t *testing.T) {
	t.Parallel()
	s := serve(t, `<body style="margin:0;overflow:hidden"><main style="height:100vh;overflow:auto">
		<div style="height:2000px"></div><div style="height:100px;background:#f00"></div></main>`, nil)
	if got := colourAt(decode(t, record(t, s.URL, capture.Options{}).Screenshots()[0]), 10, 2050); got != "#ff0000" {
		t.Errorf("the end of the box is %s", got)
	}
	pdf := record(t, startSite(t).url+"/sheet.pdf", capture.Options{})
	if got := colourAt(decode(t, pdf.Screenshots()[0]), 700, 400); got != "#ff0000" {
		t.Errorf("the PDF's page is %s", got)
	}
}

func TestViewIncludesWhatTheBrowserSkipsOutsideTheWindow(t *testing.T) {
	t.Parallel()
	s := serve(t, `<body style="margin:0"><div style="height:5000px"></div><section style="content-visibility:auto;contain-intrinsic-size:100px">
		<div style="height:100px;background:#f00">Far down</div></section>
		<iframe sandbox srcdoc="<body bgcolor=lime><div style='height:900px'>Framed</div>" style="display:block;border:0"></iframe>`, nil)
	r := record(t, s.URL, capture.Options{})
	wantText(t, r.TextOf(visit.First), "Far down", "Framed")
	for _, view := range r.Views {
		if picture := decode(t, r.Of(view.Stage, visit.Screenshot)[0]); colourAt(picture, 200, 5050)+colourAt(picture, 200, 5200) != "#ff0000#00ff00" {
			t.Errorf("%s has a blank part", view.Stage)
		}
	}
}

func TestScreenshotDoesNotDisturbThePage(t *testing.T) {
	t.Parallel()
	s := serve(t, `<style>@media (max-width:300px), (min-height:900px) { body { background: url(/other-size.png) } }</style>
		<p style="height:3000px">Offer<script>onresize = () => innerWidth * innerHeight === 1280 * 800 || fetch('/resized')</script>`, nil)
	r := record(t, s.URL, capture.Options{Behaviours: []visit.Behaviour{visit.Scroll}})
	if slices.ContainsFunc(r.Requests, visit.Request.IsElement) || len(r.Views) != 1 {
		t.Error(summary(r.Visit))
	}
}

func TestPageOpenedAtAnAnchorIsPicturedFromItsTop(t *testing.T) {
	t.Parallel()
	s := serve(t, `<body style="margin:0"><div id=a style="height:50px;background:#00f"></div><div style="height:4950px"></div>
		<button id=end style="display:block;height:100px;width:300px;background:#f00" onclick="this.append(' clicked')">End</button>
		<div style="height:3000px"></div><p id=far>Unseen</p><script>new IntersectionObserver(([e]) => { if (e.isIntersecting) far.textContent = 'Seen' }).observe(far)</script>`, nil)
	r := record(t, s.URL+"/#end", capture.Options{Steps: steps(t, "click End"), Behaviours: []visit.Behaviour{}})
	wantText(t, r.Text(), "End clicked", "Unseen")
	if picture := decode(t, r.Screenshots()[0]); colourAt(picture, 20, 20)+colourAt(picture, 20, 5020) != "#0000ff#ff0000" || r.RootURL != s.URL+"/" {
		t.Error(colourAt(picture, 20, 20), colourAt(picture, 20, 5020), r.RootURL)
	}
}

func TestPhonePictureOfAWidePage(t *testing.T) {
	t.Parallel()
	s := serve(t, `<body style="margin:0"><div style="width:980px;height:3000px;background:#00f"></div><div style="height:100px;background:#f00"></div>`, nil)
	tiles := record(t, s.URL, capture.Options{Visitor: browser.Visitor{Device: "android"}}).Screenshots()
	first, last := decode(t, tiles[0]), decode(t, tiles[len(tiles)-1])
	if end := last.Bounds().Max; colourAt(first, 5, 5)+colourAt(last, end.X-5, end.Y-5) != "#0000ff#ff0000" {
		t.Errorf("%d tiles, the last %v", len(tiles), end)
	}
}

func TestLateConsentDialogInAFrame(t *testing.T) {
	t.Parallel()
	s := serve(t, `<div style="height:2000px" id=d>Article</div><script>
		onscroll = () => { onscroll = null; d.insertAdjacentHTML('afterend', '<iframe id=f src=/dialog style="position:fixed;top:0"></iframe>') };
		onmessage = () => { f.remove(); d.append(' without tracking') }</script>`,
		map[string]http.HandlerFunc{"/dialog": html(`Ihre Privatsphäre <button onclick="parent.postMessage('')">Nur notwendige Cookies</button>`)})
	r := record(t, s.URL, capture.Options{Consent: visit.Reject})
	wantText(t, r.TextOf(visit.BeforeConsent), "Ihre Privatsphäre")
	if r.TextOf(visit.AfterConsent) != "Article without tracking" || has(r.Notes, "browser.consent_none") {
		t.Error(summary(r.Visit))
	}
}

func TestRenderedTextAndDOM(t *testing.T) {
	t.Parallel()
	s := serve(t, `<style>q::before{content:"<"}q::after{content:">"} h1::first-letter{color:red}</style><h1>Head<b>ing</b></h1>
		<p hidden>no</p><p style="visibility:hidden">no <i style="visibility:visible">yes</i></p><p>a<br>b   <q>c</q> <b>d</b> <i>e</i></p>
		<table><tr><td>1<td>2<tr><td>3<td>4</table><pre>x
y</pre><ul><li>item</ul><details><summary>shut</summary>no</details><noscript>no</noscript>
		<input type=submit value=Buy><input type=hidden value=no><select><option>no<option selected>Blue</select>
		<p style="width:1px"><b>one</b> <b>two</b></p><p style="text-transform:uppercase">Loud</p><iframe src=/missing-frame></iframe>
		<div id=d></div><script>d.attachShadow({mode:'closed'}).innerHTML = '<em>with' + 'in</em>'</script>`,
		map[string]http.HandlerFunc{"/missing-frame": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }})
	r := record(t, s.URL, capture.Options{Behaviours: []visit.Behaviour{}})
	if want := "Heading\nyes\na\nb <c> d e\n1\t2\n3\t4\nx\ny\nitem\nshut\nBuy Blue\none two\nLOUD\nwithin"; r.Text() != want {
		t.Errorf("got %q\nwant %q", r.Text(), want)
	}
	wantText(t, string(r.Of(visit.First, visit.DOM)[0].Data), "<!DOCTYPE html>", `<template shadowrootmode="closed"><em>within</em>`)
	if q := request(t, r.Visit, "/missing-frame"); q.Kind != "frame" || q.Outcome != visit.Failed || !has(r.Warnings, "capture.failed") {
		t.Error(summary(r.Visit))
	}
}

func TestConsent(t *testing.T) {
	t.Parallel()
	url := startSite(t).url + "/consent/"
	left := record(t, url, capture.Options{})
	if !left.Partial || !has(left.Warnings, "browser.blocked") || !has(left.Notes, "browser.consent_left") || strings.Contains(left.Text(), "Consent given") {
		t.Error(summary(left.Visit))
	}
	given := record(t, url, capture.Options{Consent: visit.Accept})
	wantText(t, given.TextOf(visit.First), "We use cookies")
	wantText(t, given.TextOf(visit.AfterConsent), "Consent given")
	wantText(t, actionLog(given.Actions), "befund: Gave consent by clicking “Accept all”")
	before, after := decode(t, given.Of(visit.First, visit.Screenshot)[0]), decode(t, given.Of(visit.AfterConsent, visit.Screenshot)[0])
	if colourAt(before, 600, 400) != "#cccccc" || colourAt(after, 600, 400) != "#ffffff" {
		t.Error("the pictures do not show the page before and after")
	}

	onlyYes := serve(t, `<div style="position:fixed">Wir verwenden Cookies. <button onclick="this.remove()">Alle akzeptieren</button></div>`, nil)
	if r := record(t, onlyYes.URL, capture.Options{Consent: visit.Reject}); !has(r.Warnings, "browser.consent_no_button") || len(r.Actions) != 1 {
		t.Error(summary(r.Visit))
	}
}

func TestBehavioursNeitherSubmitNorLeave(t *testing.T) {
	t.Parallel()
	s := serve(t, `<form action=/order><button>Show more</button></form><a href=/elsewhere>Read more</a>
		<button onclick="fetch('/checkout')">Next</button><button onclick="location = '/away'">Load more</button>`, nil)
	r := record(t, s.URL, capture.Options{})
	if slices.ContainsFunc(r.Requests[1:], func(q visit.Request) bool { return q.By != visit.ByBrowser }) || r.FinalURL != s.URL+"/" {
		t.Error(summary(r.Visit))
	}
}

func TestErrorPagesAreRecordedAndPointedOut(t *testing.T) {
	t.Parallel()
	s := serve(t, "", map[string]http.HandlerFunc{
		"/empty": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"/locked": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("WWW-Authenticate", `Basic realm="x"`)
			http.Error(w, "Who are you?", http.StatusUnauthorized)
		},
	})
	for path, status := range map[string]int{"/gone": 404, "/empty": 503, "/locked": 401} {
		if r := record(t, s.URL+path, capture.Options{}); r.Status != status || !has(r.Warnings, "browser.sign_status") || r.Partial {
			t.Error(summary(r.Visit))
		}
	}
}

func TestWebSocketMessagesAreListed(t *testing.T) {
	t.Parallel()
	r := record(t, startSite(t).url+"/websocket/", capture.Options{})
	wantText(t, string(r.Of("", visit.Messages)[0].Data), `"sent"`, `"data": "bid"`, `"received"`, `"data": "Socket says bid"`)
}
