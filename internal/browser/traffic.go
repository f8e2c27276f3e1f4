package browser

import (
	"maps"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"

	"github.com/befund/befund/internal/secret"
)

// traffic is what the browser says of its requests. The proxy knows better what was sent; only the browser knows why,
// and what it is about to send.
type traffic struct {
	// announced holds the requests that have had no response yet.
	announced map[string]time.Time
	kinds     map[string]string
	sockets   map[string]string
	changes   int
}

func newTraffic() traffic {
	return traffic{announced: map[string]time.Time{}, kinds: map[string]string{}, sockets: map[string]string{}}
}

// networkEvent holds the few fields that we need of any event of the Network domain. Decoding all the rest would cost
// more than the recording does.
type networkEvent struct {
	ID      string      `json:"requestId"`
	Type    string      `json:"type"`
	FrameID cdp.FrameID `json:"frameId"`
	URL     string      `json:"url"`
	Request struct {
		URL string `json:"url"`
	} `json:"request"`
	Response struct {
		Opcode  int    `json:"opcode"`
		Payload string `json:"payloadData"`
	} `json:"response"`
}

func (tr *traffic) track(e event, w *window, tell func(Event)) {
	method := string(e.Method)
	handle := func(f func(networkEvent)) { on(e, cdp.Event[networkEvent]{Method: method}, f) }
	message := func(kind EventKind) {
		handle(func(n networkEvent) {
			tr.changes++
			tell(Event{Kind: kind, URL: tr.sockets[n.ID], Text: n.Response.Payload, Binary: n.Response.Opcode != 1})
		})
	}
	switch method {
	case network.RequestWillBeSent.Method:
		handle(func(n networkEvent) { tr.announce(n, w) })
	case network.WebSocketCreated.Method:
		handle(func(n networkEvent) { tr.sockets[n.ID], tr.announced[n.ID] = n.URL, time.Now() })
	case network.ResponseReceived.Method, network.LoadingFinished.Method, network.LoadingFailed.Method,
		network.WebSocketHandshakeResponseReceived.Method, network.WebSocketClosed.Method:
		handle(func(n networkEvent) {
			delete(tr.announced, n.ID)
			tr.changes++
		})
	case network.WebSocketFrameSent.Method:
		message(Sent)
	case network.WebSocketFrameReceived.Method:
		message(Received)
	}
}

func (tr *traffic) announce(n networkEvent, w *window) {
	url := secret.WithoutUserinfo(n.Request.URL)
	if !strings.HasPrefix(url, "http") {
		return
	}
	tr.announced[n.ID] = time.Now()
	tr.changes++
	kind := strings.ToLower(n.Type)
	if kind == "document" && (w == nil || n.FrameID != w.frame) {
		kind = "frame"
	}
	if known := tr.kinds[url]; kind != "preflight" && (known == "" || known == "other" || kind == "document") {
		tr.kinds[url] = kind
	}
}

// expecting reports whether a request may still be on its way to the proxy. Some are never heard of again.
func (tr *traffic) expecting() bool {
	maps.DeleteFunc(tr.announced, func(_ string, since time.Time) bool { return time.Since(since) > shortTimer })
	return len(tr.announced) > 0
}

// Kind returns what the browser wanted a URL for, such as "image", or "" if it did not say.
func (t *Tab) Kind(url string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.traffic.kinds[url]
}
