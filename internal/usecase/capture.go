package usecase

import (
	"context"
	"crypto/rand"
	"net"
	"net/url"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/filing"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// liveSource is what befund's own captures are listed under.
const liveSource = "live"

// Captured is one live page as it went into the case.
type Captured struct {
	Entry evidence.Entry
	Visit *visit.Visit
}

// Capture records live pages, each in a clean context of one browser. It goes on past a page that fails, and then
// returns an error beside the results of the others.
func (r *Run) Capture(ctx context.Context, urls []string, options capture.Options) ([]Captured, error) {
	typed := make([]weburl.Typed, len(urls))
	for i, u := range urls {
		var err error
		if typed[i], err = weburl.Parse(u); err != nil {
			return nil, usage(err)
		}
		if typed[i].Link != "" {
			return nil, usage(words.Error("run.live_archive_link", words.Text("link", typed[i].Link), words.Text("url", typed[i].URL)))
		}
	}
	if _, err := r.openOrCreate(); err != nil {
		return nil, err
	}
	if _, err := r.chromium(ctx, options.Interactive != nil); err != nil {
		return nil, err
	}
	var results []Captured
	err := r.each(ctx, len(typed), func(i int) error {
		captured, err := r.captureTyped(ctx, typed[i], options)
		if err == nil {
			results = append(results, captured)
		}
		return err
	})
	return results, err
}

// captureTyped tries HTTPS first where the user gave a bare name, as a browser does.
func (r *Run) captureTyped(ctx context.Context, typed weburl.Typed, options capture.Options) (Captured, error) {
	if rest, ok := strings.CutPrefix(typed.URL, "http://"); ok && typed.NoScheme && isBareName(typed.URL) {
		captured, err := r.capture(ctx, "https://"+rest, options)
		if err == nil || captured.Visit == nil || ctx.Err() != nil {
			return captured, err
		}
		r.observer.Warn(words.New("run.trying_http", words.Text("url", typed.URL), words.Cause(err)))
	}
	return r.capture(ctx, typed.URL, options)
}

func isBareName(address string) bool {
	u, err := url.Parse(address)
	return err == nil && u.Port() == "" && strings.Contains(u.Hostname(), ".") && net.ParseIP(u.Hostname()) == nil
}

// capture files even a visit that got nothing: that a page did not answer is a fact too.
func (r *Run) capture(ctx context.Context, address string, options capture.Options) (Captured, error) {
	b, err := r.chromium(ctx, options.Interactive != nil)
	if err != nil {
		return Captured{}, err
	}
	d, err := r.c.Begin(ctx)
	if err != nil {
		return Captured{}, err
	}
	defer d.Discard()
	records, err := d.Create(".warc.gz", evidence.RoleRecords)
	if err != nil {
		return Captured{}, err
	}
	options.Load, options.Software = strings.ToLower(rand.Text()), version.Tool()
	v, failure := capture.Page(ctx, b, address, records, options)
	if v == nil {
		return Captured{}, failure
	}
	if err := filing.Add(d, v); err != nil {
		return Captured{}, err
	}
	act := evidence.Act{Action: evidence.ActionCapture, URL: v.URL, Source: liveSource, Partial: v.Partial || failure != nil, Notes: v.Warnings}
	if failure != nil {
		act.Notes = append([]words.Message{words.Of(failure)}, act.Notes...)
	}
	entry, err := d.Commit(act)
	if err != nil {
		return Captured{}, err
	}
	r.wrote(entry)
	if failure == nil {
		r.warnAll(v.Warnings)
	}
	return Captured{Entry: entry, Visit: v}, failure
}
