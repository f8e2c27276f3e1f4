package torture

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/visit"
)

const (
	then     = "2019-03-14T09:30:00Z"
	htmlType = "Content-Type: text/html"
)

func TestReplayOfAnOldCrawl(t *testing.T) {
	t.Parallel()
	var c memcase.Case
	c.Add("http://shop.test/", "2019-03-14T09:29:59Z", 200, "Another version", htmlType)
	root := c.Add("http://shop.test/", then, 200, "<p>Gr\xfc\xdfe \x80<p id=p></p><script src=/secure.js></script><script src=/moved.js></script>"+
		"<img src=/gone.png><img src=/revisit.png><img src=/circle.png><script>"+
		"p.textContent = [new Date().toISOString(), new Intl.DateTimeFormat().format(), document.cookie, secure, moved, Math.random(), crypto.getRandomValues(new Uint8Array(4))].join(' ');"+
		"fetch('http://api.test/price').then(r => r.text()).then(text => p.append(' ', text));"+
		"for (const until = Date.now() + 5; Date.now() < until;);</script>",
		"Content-Type: text/html; charset=windows-1252", "Content-Encoding: gzip", "Content-Length: 3", "Content-Disposition: attachment",
		"Set-Cookie: old=valid; Expires=Fri, 15 Mar 2019 00:00:00 GMT")
	c.Add("https://shop.test/secure.js", then, 200, "var secure = 'as-is'")
	c.Add("http://shop.test/moved.js", then, 301, "", "Location: https://www.shop.test/moved.js")
	c.Add("https://www.shop.test/moved.js", then, 200, "var moved = 'followed'")
	c.Add("http://shop.test/revisit.png", then, 200, "").Unresolved = true
	c.Add("http://shop.test/circle.png", then, 302, "", "Location: /circle.png")
	c.Add("http://api.test/price", then, 200, "49")

	v := render(t, &c, *root, replay.Options{})
	wantText(t, v.Text(), "Grüße €", "2019-03-14T09:30:00.000Z 3/14/2019 old=valid as-is followed 0.", " 49")
	if again := render(t, &c, *root, replay.Options{}); again.Text() != v.Text() {
		t.Errorf("two replays differ:\n%s\n%s", v.Text(), again.Text())
	}
	for suffix, reason := range map[string]string{"gone.png": "replay.not_held", "revisit.png": "replay.no_body", "circle.png": "replay.loop"} {
		if q := request(t, v, suffix); q.Outcome != visit.Missing || q.Reason.ID != reason || !q.IsElement() {
			t.Errorf("%+v", q)
		}
	}
	if q := request(t, v, "secure.js"); q.ServedURL != "https://shop.test/secure.js" || v.Requests[0].Capture != root.ID || !has(v.Notes, "replay.clock") {
		t.Error(summary(v))
	}
}

func TestReplayShowsTheGivenRoot(t *testing.T) {
	t.Parallel()
	var c memcase.Case
	// Browsers ask every host under .dev over HTTPS.
	upgraded := *c.Add("http://shop.dev/", then, 200, "As it was", htmlType)
	c.Add("https://shop.dev/", "2019-03-14T09:31:00Z", 200, "Another capture", htmlType)
	wantText(t, render(t, &c, upgraded, replay.Options{}).Text(), "As it was")

	moved := *c.Add("http://old.test/", then, 200, `<meta http-equiv=refresh content="0;url=/new">We have moved`, htmlType)
	if v := render(t, &c, moved, replay.Options{}); v.Text() != "We have moved" || !has(v.Warnings, "browser.no_document") {
		t.Error(summary(v))
	}
	c.Add("http://old.test/new", "2023-01-01T00:00:00Z", 200, "Years later", htmlType)
	if v := render(t, &c, moved, replay.Options{}); v.Text() != "Years later" || !has(v.Warnings, "replay.left_root") {
		t.Error(summary(v))
	}
}

// leaky tries every route out that a page has. STAND stands for the host and port of the live web.
const leaky = `<!doctype html><link rel=preconnect href=http://STAND><link rel=dns-prefetch href=http://STAND><link rel=prefetch href=http://STAND/prefetch>
<script type=speculationrules>{"prefetch": [{"urls": ["http://STAND/speculation"]}]}</script>
<img src=http://STAND/image><img src=https://STAND/tls><iframe src=http://STAND/frame></iframe>
<script>
fetch('http://STAND/fetch').catch(() => {});
navigator.sendBeacon('http://STAND/beacon', 'x');
new WebSocket('ws://STAND/socket');
new EventSource('http://STAND/events');
new Worker(URL.createObjectURL(new Blob(["fetch('http://STAND/worker')"])));
try { new WebTransport('https://STAND/quic').ready.catch(() => {}); } catch {}
const peer = new RTCPeerConnection({iceServers: [{urls: 'stun:STAND'}, {urls: 'turn:STAND?transport=tcp', username: 'u', credential: 'c'}]});
peer.createDataChannel('x');
peer.setLocalDescription();
open('http://STAND/popup');
setTimeout(() => { location = 'http://STAND/navigation'; }, 1500);
</script>`

// standIn listens on one loopback port for TCP and UDP, and counts what reaches it.
func standIn(t *testing.T) (address string, tcp, udp *atomic.Int64) {
	t.Helper()
	tcp, udp = new(atomic.Int64), new(atomic.Int64)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	packets, err := net.ListenPacket("udp", listener.Addr().String())
	check(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), packets.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			tcp.Add(1)
			_ = conn.Close()
		}
	}()
	go func() {
		for buffer := make([]byte, 1500); ; udp.Add(1) {
			if _, _, err := packets.ReadFrom(buffer); err != nil {
				return
			}
		}
	}()
	return listener.Addr().String(), tcp, udp
}

func TestNothingLeaksFromReplay(t *testing.T) {
	t.Parallel()
	address, tcp, udp := standIn(t)
	page := strings.ReplaceAll(leaky, "STAND", address)
	var c memcase.Case
	// On loopback the page is a secure context, and no rule on private networks stands in its way.
	v := render(t, &c, *c.Add("http://"+address+"/", then, 200, page, htmlType), replay.Options{})
	for _, route := range []string{"image", "tls", "frame", "fetch", "beacon", "socket", "events", "worker", "prefetch", "navigation"} {
		if q := request(t, v, "/"+route); q.Outcome != visit.Missing {
			t.Errorf("%+v", q)
		}
	}
	if tcp.Load()+udp.Load() > 0 {
		t.Errorf("%d connections and %d packets left the replay", tcp.Load(), udp.Load())
	}

	// The control: live, the same page does reach the stand-in, though only through the recorder.
	live := record(t, serve(t, page, nil).URL, capture.Options{})
	if recorded := int64(len(live.Connections)); tcp.Load() == 0 || udp.Load() > 0 {
		t.Errorf("%d connections and %d packets, of which %d recorded", tcp.Load(), udp.Load(), recorded)
	}
}
