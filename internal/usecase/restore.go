package usecase

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/fetch"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/restore"
	"github.com/befund/befund/internal/words"
)

// RestoreAsk asks for a site as a folder.
type RestoreAsk struct {
	Ask
	Dir string
	// NotAfter leaves out what was captured after the date.
	NotAfter bool
	// MaxURLs is the size of the largest site that is fetched from archives.
	MaxURLs int
}

// Restore writes all that begins with a URL, as of a date, to a new folder.
func (r *Run) Restore(ctx context.Context, ask RestoreAsk) (*restore.Manifest, error) {
	ask.URL = strings.TrimSuffix(ask.URL, "*")
	if err := cmp.Or(ask.namesPage(), r.checkFolder(ask.Dir)); err != nil {
		return nil, err
	}
	q, err := r.resolve(ctx, ask.Ask)
	if err != nil {
		return nil, err
	}
	q.URL, _, _ = strings.Cut(q.URL, "#")
	site, scope := &restore.Site{Want: q.Want, NotAfter: ask.NotAfter}, evidence.Scope{URL: q.URL, Match: evidence.MatchPrefix}
	if err := r.fetchSite(ctx, ask, site, scope); err != nil {
		return nil, err
	}
	view, err := r.sealedView(ctx)
	if err != nil {
		return nil, err
	}
	listing, err := finding.ListingOf(ctx, view, scope, q.Source)
	if err := cmp.Or(err, site.Find(view.Within(ctx, scope, ""))); err != nil {
		return nil, err
	}
	r.warnAll(listing.Gaps)
	task := r.settings.Lang.Say("restore.writing")
	return site.Write(ctx, view, restore.Output{
		Dir: filepath.Clean(ask.Dir), Lang: r.settings.Lang, Head: view.Chain().Head(), Gaps: listing.Gaps,
		Progress: func(done, total int) { r.observer.Progress(task, int64(done), int64(total)) },
	})
}

func (r *Run) checkFolder(dir string) error {
	if dir == "" {
		return usage(words.Error("restore.needs_folder"))
	}
	dir = filepath.Clean(dir)
	if err := restore.CheckFolder(dir); err != nil {
		return err
	}
	own, _ := filepath.Abs(dir)
	if kept, _ := filepath.Abs(r.settings.Case); strings.HasPrefix(kept+string(filepath.Separator), own+string(filepath.Separator)) {
		return usage(words.Error("run.output_in_case", words.Text("path", dir)))
	}
	if _, err := os.Stat(dir); err == nil {
		dir = filepath.Join(dir, restore.FrontPage)
	}
	return r.checkOutput(dir, nil)
}

// maxRestoreRounds is enough for a page, its frames, their stylesheets and their fonts, each behind redirects.
const maxRestoreRounds = 20

// fetchSite lists the site, and then fetches round by round what its pages turn out to need.
func (r *Run) fetchSite(ctx context.Context, ask RestoreAsk, site *restore.Site, scope evidence.Scope) error {
	archives := ask.Sources.Archives
	if len(archives.Names) == 0 {
		return nil
	}
	if err := r.listScope(ctx, archives, scope); err != nil {
		return err
	}
	view, err := r.view(ctx)
	if err != nil {
		return err
	}
	if err := site.Find(view.Within(ctx, scope, "")); err != nil {
		return err
	}
	if site.Size() > ask.MaxURLs {
		return words.Error("restore.too_many", words.Text("url", scope.URL), words.Count("count", site.Size()), words.Count("limit", ask.MaxURLs))
	}
	archives.Refresh = false // the listing has just been refreshed
	_, err = r.askArchives(ctx, archives, scope.URL, func(f *fetch.Fetcher) error {
		asked := map[string]bool{}
		again := func(what string) bool {
			was := asked[what]
			asked[what] = true
			return was
		}
		for range maxRestoreRounds {
			lacking, err := site.Lacking(ctx, f.Case)
			urls := slices.DeleteFunc(lacking.URLs, again)
			captures := slices.DeleteFunc(lacking.Captures, func(c evidence.Capture) bool { return again(c.ID) })
			if err != nil || len(urls)+len(captures) == 0 {
				return err
			}
			if err := cmp.Or(r.listElements(ctx, f, urls), f.Captures(ctx, captures)); err != nil {
				return err
			}
		}
		return nil
	})
	return err
}

// listElements goes on past an element about which no archive answers. It then counts as missing.
func (r *Run) listElements(ctx context.Context, f *fetch.Fetcher, urls []string) error {
	task := r.settings.Lang.Say("restore.listing")
	for i, url := range urls {
		queries, err := f.List(ctx, evidence.Scope{URL: url})
		if err != nil && queries == nil {
			return err
		} else if err != nil {
			r.observer.Warn(words.Of(err))
		}
		r.observer.Progress(task, int64(i+1), int64(len(urls)))
	}
	return nil
}
