package fetch

import (
	"context"
	"slices"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// maxReplays ends the search on a page whose scripts ask for something new every time.
const maxReplays = 8

// elements goes on until neither the markup, nor a replay, nor a verdict calls for anything more.
func (f *Fetcher) elements(ctx context.Context, root evidence.Capture) error {
	var asked []coherence.Request
	replays, replayed := 0, false
	for {
		page, err := coherence.Judge(ctx, f.Case, root, asked)
		if err != nil {
			return err
		}
		what := words.New("fetch.getting_elements")
		jobs, err := f.lacking(ctx, page)
		switch {
		case err != nil:
			return err
		case len(jobs) > 0:
			replayed = false
		case f.Replay != nil && page.HTML && !replayed && replays < maxReplays:
			if asked, err = f.Replay(ctx, root); err != nil {
				return err
			}
			replays, replayed = replays+1, true
			continue
		default:
			what = words.New("fetch.getting_neighbours")
			if jobs, err = f.otherSides(ctx, page); err != nil {
				return err
			}
		}
		if len(jobs) == 0 {
			if replays == maxReplays && !replayed {
				f.notes = append(f.notes, words.New("fetch.replays_unending", words.Text("url", root.URL), words.Count("limit", maxReplays)))
			}
			return nil
		}
		if err := f.run(ctx, what, jobs); err != nil {
			return err
		}
	}
}

// lacking returns the next request for each element. The root's archive is asked for all of them, since a capture that
// was fetched for another version may not be the nearest. The others are asked for what is still missing.
func (f *Fetcher) lacking(ctx context.Context, page *coherence.Page) ([]job, error) {
	own := f.client(page.Root)
	archives := slices.DeleteFunc(slices.Clone(f.Clients), func(a wayback.Client) bool { return a == own })
	if own != nil {
		archives = slices.Insert(archives, 0, own)
	}
	var jobs []job
	// What a stylesheet or frame names is asked for only once it is settled which capture of it counts.
	unsettled, queued := map[string]bool{}, map[string]bool{}
	for _, e := range page.Elements {
		if e.Method != "" || !weburl.IsWeb(e.URL) {
			continue
		}
		route, err := pick.Follow(ctx, f.Case, page.Root, pick.Request{URL: e.URL})
		if err != nil {
			return nil, err
		}
		if unsettled[e.FoundIn] {
			unsettled[route.URL] = true
			continue
		}
		for _, a := range archives {
			if a != own && e.State != coherence.Missing {
				break
			}
			do, url, err := f.nextStep(ctx, a, page.Root.Captured, hops(e.URL, route), route, false)
			if err != nil {
				return nil, err
			} else if do == nil {
				continue
			}
			// Two spellings of a URL may have one capture, so the second waits for the next round.
			if key := a.Name() + " " + weburl.Key(url); !queued[key] {
				jobs, queued[key] = append(jobs, do), true
			}
			unsettled[route.URL] = route.URL != page.Root.URL
			break
		}
	}
	return jobs, nil
}

// hops returns the URLs that are asked for on a route.
func hops(url string, route pick.Route) []string {
	urls := []string{url}
	for i, c := range route.Redirects {
		if i > 0 {
			urls = append(urls, c.URL)
		}
	}
	if len(route.Redirects) > 0 && !route.Loop {
		urls = append(urls, route.URL)
	}
	return urls
}

// nextStep returns the first thing on a route that an archive has yet to be asked, and the URL concerned.
func (f *Fetcher) nextStep(ctx context.Context, a wayback.Client, at time.Time, urls []string, route pick.Route, withIndex bool) (job, string, error) {
	for _, url := range urls {
		scope := evidence.Scope{URL: url}
		listing, listed, err := f.listed(ctx, a, scope)
		var do job
		switch {
		case err != nil:
		case withIndex && !listed:
			do = func(ctx context.Context) error {
				_, err := f.list(ctx, a, scope)
				return err
			}
		default:
			do, err = f.getNearest(ctx, a, url, at, listing.Outcome == evidence.Answered)
		}
		if err != nil || do != nil {
			return do, url, err
		}
	}
	if c := route.Capture; c != nil && !c.Held && f.client(*c) == a {
		do, err := f.getListed(ctx, a, *c)
		return do, c.URL, err
	}
	return nil, "", nil
}

// getNearest returns the job that fetches the capture of a URL nearest to a time, or nil. Playback finds it without
// the index, which allows far fewer requests.
func (f *Fetcher) getNearest(ctx context.Context, a wayback.Client, url string, at time.Time, listed bool) (job, error) {
	captures, err := f.capturesOf(ctx, a, url)
	if err != nil {
		return nil, err
	}
	if c, ok := nearest(captures, url, at); ok && (listed || whole(c) && c.Captured.Equal(at)) {
		return f.getListed(ctx, a, c)
	}
	if _, asked, err := f.askedNear(ctx, a, url, at); asked || err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		_, err := f.get(ctx, a, wayback.Request{URL: url, At: at})
		return err
	}, nil
}

// nearest is the choice that [pick.Element] would make if the case held all these captures.
func nearest(captures []evidence.Capture, url string, at time.Time) (evidence.Capture, bool) {
	held := slices.Clone(captures)
	for i := range held {
		held[i].Held = true
	}
	c, ok, _ := pick.Element(context.Background(), given(held), evidence.Capture{Captured: at}, pick.Request{URL: url})
	if !ok {
		return c, false
	}
	return captures[slices.IndexFunc(captures, func(o evidence.Capture) bool { return o.ID == c.ID })], true
}

type given []evidence.Capture

func (g given) Captures(context.Context, string) ([]evidence.Capture, error) { return g, nil }

func (given) Open(context.Context, evidence.Capture) (*evidence.Response, error) {
	return nil, pick.ErrNoCapture
}

// askedNear returns the query that has settled which capture of a URL is nearest to a time.
func (f *Fetcher) askedNear(ctx context.Context, a wayback.Client, url string, at time.Time) (evidence.Query, bool, error) {
	at = at.Truncate(time.Second)
	return f.earlier(ctx, a, url, func(q evidence.Query) bool {
		switch {
		case q.Kind != evidence.QueryPlayback || weburl.Compare(q.URL, url) != weburl.Exact:
			return false
		case q.Outcome == evidence.Excluded, q.Outcome == evidence.NoCaptures && q.From.IsZero():
			return true
		case q.Outcome == evidence.Answered:
			// Between the time asked for and the time served, the archive has no other.
			return at.Compare(q.At)*at.Compare(q.Served) <= 0
		}
		return q.At.Equal(at)
	})
}
