package archivetest

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/samples"
	"github.com/befund/befund/internal/weburl"
)

// Exchange is a recorded exchange with a real archive.
type Exchange struct {
	URL       string      `json:"url"`
	Status    int         `json:"status"`
	Headers   [][2]string `json:"headers"`
	Body      []byte      `json:"body_base64"`
	BodyState string      `json:"body_state"`
}

// Exchanges reads the recording with the given name, such as "cdx-json".
func Exchanges(t testing.TB, name string) []Exchange {
	t.Helper()
	var all []Exchange
	for d := json.NewDecoder(bytes.NewReader(samples.Read(t, "wayback/"+name+".jsonl"))); d.More(); {
		var e Exchange
		if err := d.Decode(&e); err != nil {
			t.Fatal(err)
		}
		all = append(all, e)
	}
	return all
}

// Recorded serves the named recordings, and returns the server's URL. Their redirects still name the real archive.
func Recorded(t testing.TB, names ...string) string {
	t.Helper()
	var all []Exchange
	for _, name := range names {
		all = append(all, Exchanges(t, name)...)
	}
	return Serve(t, all...)
}

// Serve answers each request with the first exchange that asked for the same thing. It has no other capture, and any
// other page of an index is a failure.
func Serve(t testing.TB, exchanges ...Exchange) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for _, e := range exchanges {
			if subject(e.URL) == subject(r.RequestURI) {
				e.write(w)
				return
			}
		}
		switch {
		case r.URL.Path != "/cdx/search/cdx":
			http.NotFound(w, r)
		case r.URL.Query().Has("resumeKey"):
			http.Error(w, "not recorded", http.StatusNotImplemented)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// subject is what a request is about, whatever else its client chose to send.
func subject(target string) string {
	if p, ok := archive.SplitPlayback(target); ok {
		return p.Stamp + p.Flag + " " + weburl.Key(p.URL)
	}
	_, query, _ := strings.Cut(target, "?")
	q, _ := url.ParseQuery(query)
	typed, _ := weburl.Parse(strings.TrimSuffix(q.Get("url"), "*"))
	return weburl.Key(typed.URL) + " " + q.Get("resumeKey") + " " + strings.TrimPrefix(q.Get("page"), "0")
}

func (e Exchange) write(w http.ResponseWriter) {
	w.Header()["Content-Type"] = nil
	for _, h := range e.Headers {
		switch name := strings.ToLower(h[0]); {
		case name == "content-length", name == "transfer-encoding", name == "content-encoding" && e.BodyState != "wire":
		default:
			w.Header().Add(h[0], h[1])
		}
	}
	w.WriteHeader(e.Status)
	_, _ = w.Write(e.Body)
}
