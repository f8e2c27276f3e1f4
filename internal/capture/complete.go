package capture

import (
	"context"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/befund/befund/internal/manifest"
	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/recorder"
	"github.com/befund/befund/internal/tour"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

const (
	maxExtras    = 5000
	maxRedirects = 10
	// atOnce is what a browser allows itself for one host.
	atOnce = 6
)

// completer fetches what belongs to a page although the browser did not ask for it, or not for all of it.
type completer struct {
	tour    *tour.Tour
	rec     *recorder.Recorder
	fetched int

	mu    sync.Mutex
	asked map[string]bool
}

func complete(ctx context.Context, t *tour.Tour, rec *recorder.Recorder) {
	c := &completer{tour: t, rec: rec, asked: map[string]bool{}}
	for _, r := range rec.Log.Requests() {
		c.asked[r.URL] = r.Method == "GET" || c.asked[r.URL]
	}
	if t.Does(visit.Candidates) && ctx.Err() == nil {
		var sheets []tour.Sheet
		for _, text := range rec.Seen.Texts() {
			if text.Kind == recorder.CSS {
				sheets = append(sheets, tour.Sheet{URL: text.URL, Text: string(text.Body)})
			}
		}
		c.fetchAll(ctx, "capture.act.candidates", t.Candidates(ctx, sheets))
	}
	if t.Does(visit.Media) && ctx.Err() == nil {
		fragments := rec.Seen.Fragments()
		for _, url := range fragments {
			c.asked[url] = false
		}
		c.fetchAll(ctx, "capture.act.media", slices.Concat(fragments, t.MediaSources(ctx)))
		c.fetchStreams(ctx)
	}
}

// fetchStreams fetches the parts that each manifest lists, which may be further manifests.
func (c *completer) fetchStreams(ctx context.Context) {
	for i := 0; ctx.Err() == nil; i++ {
		texts := c.rec.Seen.Texts()
		if i == len(texts) {
			return
		}
		var stream manifest.Stream
		switch text := texts[i]; text.Kind {
		case recorder.HLS:
			stream = manifest.HLS(text.URL, text.Body, c.wasAsked)
		case recorder.DASH:
			stream = manifest.DASH(text.URL, text.Body, c.wasAsked)
		default:
			continue
		}
		if stream.Open {
			c.tour.Lacks(words.New("capture.stream_open", words.Text("url", texts[i].URL)))
		}
		if stream.Skipped > 0 {
			c.tour.Note(words.New("capture.qualities", words.Text("url", texts[i].URL), words.Count("count", stream.Skipped)))
		}
		c.fetchAll(ctx, "capture.act.segments", stream.Parts)
	}
}

func (c *completer) wasAsked(url string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked[url]
}

// claim returns a reference as a URL to fetch, or "" if it is none or has been asked for.
func (c *completer) claim(base, reference string) string {
	url, ok := weburl.Resolve(base, reference)
	c.mu.Lock()
	defer c.mu.Unlock()
	if !ok || !weburl.IsWeb(url) || c.asked[url] {
		return ""
	}
	c.asked[url] = true
	return url
}

func (c *completer) fetchAll(ctx context.Context, action string, urls []string) {
	var fresh []string
	for _, reference := range urls {
		if url := c.claim(reference, reference); url != "" {
			fresh = append(fresh, url)
		}
	}
	if room := maxExtras - c.fetched; len(fresh) > room {
		fresh = fresh[:room]
		c.tour.Lacks(words.New("capture.extras_left", words.Count("limit", maxExtras)))
	}
	if len(fresh) == 0 {
		return
	}
	c.fetched += len(fresh)
	c.tour.Act("fetch", visit.ByBefund, words.New(action, words.Count("count", len(fresh))))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for _, url := range fresh {
		group.Go(func() error {
			c.fetch(ctx, url)
			return nil
		})
	}
	_ = group.Wait()
}

func (c *completer) fetch(ctx context.Context, url string) {
	for hops := 0; url != "" && hops <= maxRedirects && ctx.Err() == nil; hops++ {
		request, err := proxy.NewRequest(url, c.fields(ctx, url)...)
		if err != nil {
			return
		}
		location := c.rec.Fetch(request)
		if location == "" {
			return
		}
		url = c.claim(url, location)
	}
}

// fields returns headers like the browser's. Cookies go only to the page's own host: for any other, the browser's
// rules on cross-site requests would have to decide.
func (c *completer) fields(ctx context.Context, url string) []string {
	e, page := c.tour.Tab.Environment(), originOf(c.tour.Tab.Location().RootURL)
	fields := []string{"User-Agent: " + e.UserAgent, "Accept: */*", "Accept-Encoding: identity", "Accept-Language: " + e.Language}
	if weburl.IsWeb(page) {
		fields = append(fields, "Referer: "+page+"/")
	}
	if originOf(url) == page {
		if cookies, _ := c.tour.Tab.CookieHeader(ctx, url); cookies != "" {
			fields = append(fields, "Cookie: "+cookies)
		}
	}
	return fields
}

func originOf(url string) string {
	scheme, rest, _ := strings.Cut(url, "://")
	authority, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + authority[strings.LastIndex(authority, "@")+1:]
}
