// Package archivetest has stand-ins for web archives, on loopback: a mock that speaks every dialect, and a server of
// recorded exchanges.
package archivetest

import (
	"cmp"
	"crypto/sha1"
	"encoding/base32"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/weburl"
)

// Capture is what the mock holds.
type Capture struct {
	URL, Stamp string
	Status     int
	Body       string
	// Header has the origin's headers.
	Header http.Header
	// Digest, if set, is what the index says in place of the true one.
	Digest string
	// Revisit is how the index lists it. Unplayable leaves it to the index alone, and Unlisted to playback alone.
	Revisit, Unplayable, Unlisted bool
}

func (c *Capture) time() time.Time {
	t, _, _ := archive.ParseStamp(c.Stamp)
	return t
}

func (c *Capture) digest() string {
	sum := sha1.Sum([]byte(c.Body))
	return cmp.Or(c.Digest, base32.StdEncoding.EncodeToString(sum[:]))
}

// Archive is a mock archive. Its fields are set before the requests that they bear on.
type Archive struct {
	// URL is the server's. The four after it are what --archive takes for each dialect.
	URL                                 string
	Wayback, Pywb, Memento, CommonCrawl string
	// PageSize, if set, is the most rows on one page of an index.
	PageSize int
	// Gzip compresses playback on the way out.
	Gzip bool
	// Excluded are URLs that the archive withholds.
	Excluded []string
	// Keys is the "access:secret" that Save Page Now accepts, and SaveError the code with which its jobs end, if any.
	Keys, SaveError string

	mu        sync.Mutex
	intercept func(http.ResponseWriter, *http.Request) bool
	captures  []*Capture
	requests  []string
	jobs      []*saveJob
}

// Start starts a mock that ends with the test.
func Start(t testing.TB) *Archive {
	a, stop := New()
	t.Cleanup(stop)
	return a
}

// New starts a mock where there is no test.
func New() (a *Archive, stop func()) {
	a = &Archive{}
	server := httptest.NewServer(a)
	a.URL = server.URL
	a.Wayback, a.Pywb, a.Memento, a.CommonCrawl = "wayback:"+a.URL, "pywb:"+a.URL+"/pywb", "memento:"+a.URL+"/memento", "commoncrawl:"+a.URL+"/cc"
	return a, server.Close
}

// Add stores a capture. Each header is "Name: value". The caller may change the result.
func (a *Archive) Add(url, stamp string, status int, body string, headers ...string) *Capture {
	c := &Capture{URL: url, Stamp: stamp, Status: status, Body: body, Header: http.Header{}}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ":")
		c.Header.Add(name, strings.TrimSpace(value))
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.captures = append(a.captures, c)
	return c
}

// Intercept lets f answer a request first. It returns false to leave it to the mock.
func (a *Archive) Intercept(f func(http.ResponseWriter, *http.Request) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.intercept = f
}

// Requests returns the targets of the requests so far that contain part.
func (a *Archive) Requests(part string) []string {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(a.requests), func(r string) bool { return !strings.Contains(r, part) })
}

// ServeHTTP routes by the plain target, since a mux would fold the slashes of the URL inside it.
func (a *Archive) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := r.RequestURI
	if r.URL.IsAbs() { // as a proxy gets it
		target = strings.TrimPrefix(target, "http://"+r.URL.Host)
	}
	a.mu.Lock()
	a.requests = append(a.requests, target)
	intercept := a.intercept
	a.mu.Unlock()
	if intercept != nil && intercept(w, r) {
		return
	}
	for _, route := range []struct {
		prefix string
		serve  func(http.ResponseWriter, *http.Request, string)
	}{
		{"/cdx/search/cdx?", a.waybackIndex}, {"/web/", a.waybackPlayback}, {"/save", a.save},
		{"/pywb/cdx?", a.pywbIndex}, {"/pywb/", a.pywbPlayback},
		{"/memento/timemap/link/", a.timeMap}, {"/memento/page/", a.timeMapPage}, {"/memento/timegate/", a.timeGate}, {"/memento/m/", a.memento},
		{"/cc/collinfo.json", a.crawls}, {"/cc/" + crawlID + "-index?", a.crawlIndex}, {"/cc/crawl-data/", a.crawlData},
	} {
		if rest, ok := strings.CutPrefix(target, route.prefix); ok {
			route.serve(w, r, rest)
			return
		}
	}
	http.NotFound(w, r)
}

func (a *Archive) all() []*Capture {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.Clone(a.captures)
}

func (a *Archive) excludes(url string) bool {
	return slices.ContainsFunc(a.Excluded, func(e string) bool { return weburl.Key(e) == weburl.Key(url) })
}

func (a *Archive) nearest(url string, at time.Time) *Capture {
	var best *Capture
	key := weburl.Key(url)
	rank := func(c *Capture) []int64 {
		return []int64{int64(c.time().Sub(at).Abs()), int64(weburl.Compare(url, c.URL))}
	}
	for _, c := range a.all() {
		if !c.Unplayable && weburl.Key(c.URL) == key && (best == nil || slices.Compare(rank(c), rank(best)) < 0) {
			best = c
		}
	}
	return best
}
