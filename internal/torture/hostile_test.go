package torture

import (
	"compress/gzip"
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/visit"
)

func endless(w http.ResponseWriter, _ *http.Request) {
	for chunk := make([]byte, 64<<10); ; {
		if _, err := w.Write(chunk); err != nil {
			return
		}
	}
}

func stalled(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "image/png")
	_, _ = w.Write(madeUp("a.png")[:40])
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func bomb(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	packer, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	for chunk := make([]byte, 1<<20); ; {
		if _, err := packer.Write(chunk); err != nil {
			return
		}
	}
}

func TestHostilePagesEndAsPartialCaptures(t *testing.T) {
	const short = 5 * time.Second
	for name, c := range map[string]struct {
		page, cause string
		opts        capture.Options
		truncated   string
	}{
		"endless response": {`<script>fetch('/endless').then(r => r.blob())</script>`, "capture.size_spent", capture.Options{MaxBytes: 3 << 20}, "/endless"},
		"stalled image":    {`<img src=/stalled>`, "browser.time_spent", capture.Options{Timeout: short}, "/stalled"},
		"compression bomb": {`<script>fetch('/bomb').then(r => r.body.pipeTo(new WritableStream()))</script>`, "capture.bomb", capture.Options{}, "/bomb"},
		"alert loop":       {`<script>for (;;) alert('again')</script>`, "browser.dialog_loop", capture.Options{}, ""},
		"pop-up storm":     {`<script>setInterval(() => { for (let i = 0; i < 30; i++) open('/popup') }, 10)</script>`, "browser.popup_storm", capture.Options{}, ""},
		"busy loop":        {`<script>onload = () => setTimeout(() => { for (;;); })</script>`, "browser.time_spent", capture.Options{Timeout: short}, ""},
		"local file":       {`<iframe src="file:///befund-no-such-file"></iframe>`, "browser.local_file", capture.Options{}, ""},
		"endless feed": {`<body><div style="height:900px"></div><script>onscroll = () => document.body.insertAdjacentHTML('beforeend', '<div style="height:300px"></div>')</script>`,
			"browser.endless_feed", capture.Options{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, "<h1>Offer</h1>"+c.page, map[string]http.HandlerFunc{"/endless": endless, "/stalled": stalled, "/bomb": bomb})
			r := record(t, s.URL, c.opts)
			if !r.Partial || !has(r.Warnings, c.cause) || !strings.Contains(r.Text(), "Offer") || len(r.Screenshots()) == 0 {
				t.Fatalf("want a partial visit with a view and %s, got\n%s", c.cause, summary(r.Visit))
			}
			if c.truncated != "" {
				if kept := firstCapture(t, filed(t, r.warc), s.URL+c.truncated); !kept.Truncated || kept.Size == 0 {
					t.Errorf("what arrived is not kept as truncated: %+v", kept)
				}
			}
		})
	}
}

func TestCrashedTab(t *testing.T) {
	t.Parallel()
	// The page asks for more memory than a tab may have.
	s := serve(t, `<script>onload = () => { const all = ['x'.repeat(3e8).split('')]; for (;;) all.push(new Array(3e7).fill(1.5)) }</script>`, nil)
	r := record(t, s.URL, capture.Options{})
	if !r.Partial || !has(r.Warnings, "browser.crashed") || r.Status != http.StatusOK {
		t.Fatal(summary(r.Visit))
	}
	wantText(t, record(t, serve(t, "Still working", nil).URL, capture.Options{}).Text(), "Still working")
}

func TestRedirectToLocalFile(t *testing.T) {
	t.Parallel()
	s := serve(t, "", map[string]http.HandlerFunc{"/": http.RedirectHandler("file:///befund-no-such-file", http.StatusFound).ServeHTTP})
	if r := record(t, s.URL, capture.Options{}); !r.Partial || !has(r.Warnings, "browser.local_file") || len(r.Views) > 0 {
		t.Fatal(summary(r.Visit))
	}
}

func TestInterruptionKeepsWhatArrived(t *testing.T) {
	t.Parallel()
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	s := serve(t, "<h1>Offer</h1><img src=/stalled>", map[string]http.HandlerFunc{"/stalled": func(w http.ResponseWriter, r *http.Request) {
		interrupt()
		stalled(w, r)
	}})
	r, err := tryRecord(ctx, chromium(t), s.URL, capture.Options{})
	check(t, err)
	if !r.Partial || !has(r.Warnings, "browser.interrupted") || firstCapture(t, filed(t, r.warc), s.URL).Truncated {
		t.Fatal(summary(r.Visit))
	}
}

func TestUnreachableRootGivesVisitAndError(t *testing.T) {
	t.Parallel()
	r, err := tryRecord(t.Context(), chromium(t), "http://nowhere.test/", capture.Options{})
	if err == nil || r.Visit == nil {
		t.Fatalf("got %v and %v", r.Visit, err)
	}
	wantText(t, err.Error(), "http://nowhere.test/", "not a server of this test")
	if len(r.Requests) != 1 || r.Requests[0].Outcome != visit.Failed || len(r.Views) > 0 || !r.Partial {
		t.Error(summary(r.Visit))
	}
	if captures, _ := filed(t, r.warc).Captures(t.Context(), "http://nowhere.test/"); len(captures) > 0 {
		t.Errorf("the proxy's own reply became a record: %v", captures)
	}
}

type fullDisk struct{ room int }

var errFull = errors.New("no space left")

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.room -= len(p); d.room < 0 {
		return 0, errFull
	}
	return len(p), nil
}

func TestFullDiskIsAnError(t *testing.T) {
	t.Parallel()
	opts := capture.Options{Network: loopbackOnly(capture.Network{})}
	if _, err := capture.Page(t.Context(), chromium(t), serve(t, "Offer", nil).URL, &fullDisk{room: 1000}, opts); !errors.Is(err, errFull) {
		t.Fatalf("got %v", err)
	}
}
