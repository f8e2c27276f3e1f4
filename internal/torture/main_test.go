package torture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

var shared struct {
	sync.Mutex
	browser *browser.Browser
}

func TestMain(m *testing.M) {
	if os.Getenv(victimVariable) != "" {
		runVictim()
	}
	code := m.Run()
	closeShared()
	os.Exit(code)
}

func needBrowser(t *testing.T) {
	t.Helper()
	if _, err := browser.Find(""); errors.Is(err, browser.ErrNotFound) {
		t.Skip(err)
	}
}

func chromium(t *testing.T) *browser.Browser {
	t.Helper()
	needBrowser(t)
	shared.Lock()
	defer shared.Unlock()
	if shared.browser == nil {
		b, err := browser.Start(context.Background(), browser.Options{})
		check(t, err)
		shared.browser = b
	}
	return shared.browser
}

// closeShared makes room for a test that starts a browser of its own. Such a test is not parallel.
func closeShared() {
	shared.Lock()
	defer shared.Unlock()
	if shared.browser != nil {
		_ = shared.browser.Close()
		shared.browser = nil
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// loopbackOnly gives every host name the loopback address and dials no other.
func loopbackOnly(n capture.Network) capture.Network {
	n.Resolve = func(context.Context, string) ([]string, error) { return []string{"127.0.0.1"}, nil }
	if n.Dial == nil {
		n.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
			if host, port, _ := net.SplitHostPort(address); host != "127.0.0.1" || len(port) < 4 {
				return nil, errors.New("not a server of this test")
			}
			return new(net.Dialer).DialContext(ctx, network, address)
		}
	}
	return n
}

// recording is a live visit with its WARC file.
type recording struct {
	*visit.Visit
	warc []byte
}

func record(t *testing.T, url string, opts capture.Options) recording {
	t.Helper()
	r, err := tryRecord(t.Context(), chromium(t), url, opts)
	check(t, err)
	return r
}

func tryRecord(ctx context.Context, b *browser.Browser, url string, opts capture.Options) (recording, error) {
	var out bytes.Buffer
	opts.Load, opts.Network = "load", loopbackOnly(opts.Network)
	v, err := capture.Page(ctx, b, url, &out, opts)
	return recording{v, out.Bytes()}, err
}

// ownLoad reads an imported file as the case reads a capture of its own.
type ownLoad struct{ *evidence.View }

func (o ownLoad) Captures(ctx context.Context, url string) ([]evidence.Capture, error) {
	captures, err := o.View.Captures(ctx, url)
	for i := range captures {
		captures[i].Load = "load"
	}
	return captures, err
}

func filed(t *testing.T, warc []byte) ownLoad {
	t.Helper()
	name := filepath.Join(t.TempDir(), "visit.warc.gz")
	check(t, os.WriteFile(name, warc, 0o600))
	c, err := evidence.OpenOrCreate(filepath.Join(t.TempDir(), "case"), evidence.Options{})
	check(t, err)
	t.Cleanup(func() { _ = c.Close() })
	_, err = c.Import(t.Context(), name, evidence.ImportOptions{Fault: func(m evidence.Message) { t.Errorf("our own file has a fault: %v", m) }})
	check(t, err)
	view, err := c.View(t.Context())
	check(t, err)
	return ownLoad{view}
}

func firstCapture(t *testing.T, r evidence.Reader, url string) evidence.Capture {
	t.Helper()
	captures, err := r.Captures(t.Context(), url)
	check(t, err)
	if len(captures) == 0 {
		t.Fatalf("no capture of %s", url)
	}
	return captures[0]
}

func render(t *testing.T, r evidence.Reader, root evidence.Capture, opts replay.Options) *visit.Visit {
	t.Helper()
	v, err := replay.Render(t.Context(), chromium(t), r, root, opts)
	check(t, err)
	return v
}

// serve starts a server with the given handlers, and with page as its front page.
func serve(t *testing.T, page string, handlers map[string]http.HandlerFunc) *httptest.Server {
	t.Helper()
	mux := http.NewServeMux()
	if page != "" {
		mux.Handle("/{$}", html(page))
	}
	for pattern, handler := range handlers {
		mux.Handle(pattern, handler)
	}
	s := httptest.NewServer(mux)
	t.Cleanup(s.Close)
	return s
}

func html(page string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<!doctype html>"+page)
	}
}

func has(messages []words.Message, id string) bool {
	return slices.ContainsFunc(messages, func(m words.Message) bool { return m.ID == id })
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is not in %.600q", part, got)
		}
	}
}

func request(t *testing.T, v *visit.Visit, suffix string) visit.Request {
	t.Helper()
	i := slices.IndexFunc(v.Requests, func(r visit.Request) bool { return strings.HasSuffix(r.URL, suffix) })
	if i < 0 {
		t.Fatalf("no request for %s in\n%s", suffix, summary(v))
	}
	return v.Requests[i]
}

func actionLog(actions []visit.Action) string {
	var log strings.Builder
	for _, a := range actions {
		fmt.Fprintf(&log, "%s: %s\n", a.By, a.Detail)
	}
	return log.String()
}

func summary(v *visit.Visit) string {
	var out strings.Builder
	for _, r := range v.Requests {
		fmt.Fprintln(&out, r.By, r.Kind, r.Method, r.URL, r.Outcome, r.Status, cmp.Or(r.Reason.ID, "-"))
	}
	return fmt.Sprintf("%s%swarnings %v\nnotes %v\ntext %.300q", &out, actionLog(v.Actions), v.Warnings, v.Notes, v.Text())
}

func decode(t *testing.T, a visit.Artefact) image.Image {
	t.Helper()
	picture, err := png.Decode(bytes.NewReader(a.Data))
	check(t, err)
	return picture
}

func colourAt(picture image.Image, x, y int) string {
	r, g, b, _ := picture.At(x, y).RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
