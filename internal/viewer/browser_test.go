package viewer

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/warc/warctest"
)

// window is an ordinary Chromium, as a user has it: with no proxy of ours. Only loopback names resolve in it.
type window struct {
	t   *testing.T
	ctx context.Context
}

func openWindow(t *testing.T) window {
	t.Helper()
	path, err := browser.Find("")
	if err != nil {
		t.Skip(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, chromedp.ExecPath(path), chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun,
		chromedp.WindowSize(1000, 700), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("password-store", "basic"),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost"))
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	w := window{t, ctx}
	w.do(chromedp.Navigate("about:blank"))
	_, err = chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny"})
	check(t, err)
	return w
}

func (w window) do(action chromedp.Action[chromedp.Void]) {
	w.t.Helper()
	check(w.t, chromedp.Do(w.ctx, action))
}

// await waits until the top page's text, folded parts included, has all the texts.
func (w window) await(texts ...string) {
	w.t.Helper()
	var shown string
	for _, text := range texts {
		for !strings.Contains(shown, text) {
			if w.ctx.Err() != nil {
				w.t.Fatalf("the window never showed %q, but:\n%s", text, shown)
			}
			time.Sleep(50 * time.Millisecond)
			if now, err := chromedp.Run(w.ctx, chromedp.Evaluate[string](`document.body.innerText + (document.getElementById('log-entries')?.textContent ?? '')`)); err == nil {
				shown = now
			}
		}
	}
}

// hear waits until pages have told all the texts, and fails at any other.
func (w window) hear(f *fixture, texts ...string) {
	w.t.Helper()
	waiting := map[string]bool{}
	for _, text := range texts {
		waiting[text] = true
	}
	for len(waiting) > 0 {
		select {
		case text := <-f.told:
			if !waiting[text] {
				w.t.Fatalf("a page told %q, want %q", text, texts)
			}
			delete(waiting, text)
		case <-w.ctx.Done():
			w.t.Fatalf("no page told %v", waiting)
		}
	}
}

// clickUntil clicks into the frame, which takes no input before it is painted.
func (w window) clickUntil(text string) {
	w.t.Helper()
	for w.ctx.Err() == nil {
		_ = chromedp.Do(w.ctx, chromedp.MouseClickXY(500, 450))
		for range 40 {
			time.Sleep(50 * time.Millisecond)
			if address, err := chromedp.Run(w.ctx, chromedp.Evaluate[string](`decodeURIComponent(location.search)`)); err == nil && strings.Contains(address, text) {
				return
			}
		}
	}
	w.t.Fatalf("no click led to %s", text)
}

const (
	tell      = `<script>const tell = (text) => fetch('/tell/' + encodeURIComponent(text));</script>`
	wholeLink = ` style="position:fixed;inset:0"`
)

func TestBrowsing(t *testing.T) {
	const sheet = "body{color:rgb(1,2,3);background:url(https://cdn.example/b.svg)}"
	sum := sha256.Sum256([]byte(sheet))
	const script, svg = "Content-Type: text/javascript", "Content-Type: image/svg+xml"
	f := serve(t,
		ok("https://a.example/", `<!doctype html><meta charset="windows-1252">`+tell+
			`<link rel=stylesheet href=s.css integrity="sha256-`+base64.StdEncoding.EncodeToString(sum[:])+`">
			<script type=importmap>{"imports":{"m":"https://cdn.example/m.js"}}</script><script type=module>import m from 'm'; tell(m)</script>
			<a href="https://b.example/next"`+wholeLink+">Gr\xfc\xdfe \x80</a>"+`<iframe src="https://cdn.example/frame"></iframe>
			<noscript><img src=/tell/noscript></noscript><img src=/lost.png>
			<script>
			tell(document.links[0].text + ' ' + getComputedStyle(document.body).color + ' ' + new Date().getUTCFullYear() + ' ' + document.compatMode);
			fetch('https://' + 'api.example/data', {headers: {'X-Own': '1'}}).then(r => r.text()).then(tell);
			Object.assign(new Image, {src: '//cdn' + '.example/b.svg', onload() { tell('image') }});
			document.write('<script src="https://cdn' + '.example/written.js"><\/script>');
			document.cookie = 'a=1'; localStorage.a = 2; tell(document.cookie + localStorage.a);
			try { top.document.title } catch { tell('banner out of reach') }
			</script>`, asHTML),
		ok("https://a.example/s.css", sheet, "Content-Type: text/css"),
		ok("https://cdn.example/b.svg", `<svg xmlns="http://www.w3.org/2000/svg"/>`, svg),
		ok("https://cdn.example/m.js", `export default 'module'`, script), ok("https://cdn.example/written.js", `tell('written')`, script),
		ok("https://api.example/data", "data"),
		ok("https://cdn.example/frame", tell+`<script>try { parent.document.title } catch { tell('parent out of reach' + document.cookie) }</script>`, asHTML),
		warctest.Response("https://a.example/", march.AddDate(3, 0, 0), 200, "later", asHTML),
		warctest.Response("https://b.example/next", march.AddDate(2, 11, 0), 200, `<a target=_blank href="https://a.example/away"`+wholeLink+"></a>", asHTML),
		ok("https://a.example/away", `<script>location = 'https://' + 'a.example/none'</script>`, asHTML),
		warctest.Response("https://a.example/away", march.AddDate(3, 0, 0), 200, "later", asHTML),
	)
	w := openWindow(t)
	w.do(chromedp.Navigate(f.URL + "/view?url=https://a.example/&at=2019"))
	w.hear(f, "Grüße € rgb(1, 2, 3) 2019 CSS1Compat", "module", "data", "image", "written", "a=12", "banner out of reach", "parent out of reach")
	w.await("Captured 2019-03-14", "1 file missing", "https://a.example/lost.png")

	w.clickUntil("b.example/next")
	w.await("Captured 2022-02-14", "Links stay at 2019")
	w.clickUntil("a.example/away")
	w.await("Captured 2019-03-14", "tried to go to another address")
	w.do(chromedp.Navigate(f.URL + "/view?url=https://a.example/&at=2019&scripts=off"))
	w.hear(f, "noscript")
	w.clickUntil("b.example/next")
	w.await("Captured 2022-02-14", "Scripts are off")
	if len(f.told) > 0 {
		t.Errorf("with scripts off, a page told %q", <-f.told)
	}
}

// leaky tries every way to STAND, the stand-in for the live web, in markup and by script.
const leaky = tell + `<link rel=preconnect href=http://STAND><link rel=dns-prefetch href=http://STAND><link rel=prefetch href=http://STAND/p>
<link rel=stylesheet href=http://STAND/s><style>@import "http://STAND/i"; body{background:url(http://STAND/b)}</style>
<img src=http://STAND/img><iframe src=http://STAND/frame></iframe><object data=http://STAND/o></object><video src=http://STAND/v></video>
<iframe srcdoc="<link rel=preconnect href=http://STAND>"></iframe><script src=http://STAND/js></script>
<script type=speculationrules>{"prefetch":[{"urls":["http://STAND/guess"]}]}</script>
<form action=http://STAND/form method=post target=sink></form><iframe name=sink></iframe><script>
const live = 'http://' + 'STAND/';
const call = (w) => { const c = new w.RTCPeerConnection({iceServers: [{urls: 'stun:STAND'}]}); c.createDataChannel('x'); c.setLocalDescription(); };
for (const attempt of [
  () => fetch(live + 'fetch'), () => navigator.sendBeacon(live + 'beacon'), () => new WebSocket('ws://STAND/socket'), () => new EventSource(live),
  () => import(live + 'module'), () => new Worker(URL.createObjectURL(new Blob(['fetch("' + live + 'worker")']))), () => open(live + 'popup'),
  () => document.head.append(Object.assign(document.createElement('link'), {rel: 'preconnect', href: live})),
  () => document.body.insertAdjacentHTML('beforeend', '<link rel=preconnect href="' + live + '"><iframe src=' + live + '></iframe>'),
  () => call(window), () => call(document.body.appendChild(document.createElement('iframe')).contentWindow), () => document.forms[0].submit(),
  () => { if (top !== self) top.location = live + 'top' },
]) try { Promise.resolve(attempt()).catch(() => {}) } catch {}
setTimeout(() => { if (top !== self) location = live + 'navigation'; setTimeout(tell, 1500, 'tried') }, 500);
</script>`

// standIn counts the connections and packets that reach one loopback port.
func standIn(t *testing.T) (address string, tcp, udp *atomic.Int64) {
	tcp, udp = new(atomic.Int64), new(atomic.Int64)
	packets, err := net.ListenPacket("udp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { _ = packets.Close() })
	listener, err := net.Listen("tcp", packets.LocalAddr().String())
	if err != nil {
		return standIn(t) // That port was free only for UDP.
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tcp.Add(1)
			_ = conn.Close()
		}
	}()
	go func() {
		for _, _, err := packets.ReadFrom(make([]byte, 2048)); err == nil; _, _, err = packets.ReadFrom(make([]byte, 2048)) {
			udp.Add(1)
		}
	}()
	return listener.Addr().String(), tcp, udp
}

func TestNothingReachesTheLiveWeb(t *testing.T) {
	address, tcp, udp := standIn(t)
	body := strings.ReplaceAll(leaky, "STAND", address)
	headers := []string{asHTML, "Link: <http://" + address + ">; rel=preconnect", "Refresh: 1; url=http://" + address}
	f := serve(t, ok("http://a.example/", body, headers...), warctest.Response("http://a.example/error", march, 404, body, headers...))
	w := openWindow(t)
	w.do(chromedp.Navigate(f.URL + "/view?url=a.example"))
	w.hear(f, "tried")
	w.await("live requests blocked", "ws://"+address, "http://"+address+"/fetch", "tried to go to another address")
	// Raw playback is saved or refused, and so ends in an error here.
	for _, path := range []string{"/", "/error"} {
		_ = chromedp.Do(w.ctx, chromedp.Navigate(f.URL+"/web/20190314093000id_/http://a.example"+path))
	}
	w.do(chromedp.Navigate(f.URL + "/view?url=a.example&scripts=off"))
	w.await("http://" + address + "/img")
	if tcp.Load()+udp.Load() != 0 || len(f.told) > 0 {
		t.Errorf("%d connections and %d packets reached the stand-in; %d scripts ran", tcp.Load(), udp.Load(), len(f.told))
	}

	// The control: unconfined, the same page reaches the stand-in in both ways.
	control := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }))
	defer control.Close()
	w.do(chromedp.Navigate(control.URL))
	for tcp.Load() == 0 || udp.Load() == 0 {
		check(t, w.ctx.Err())
		time.Sleep(50 * time.Millisecond)
	}
}
