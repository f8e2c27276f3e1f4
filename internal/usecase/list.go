package usecase

import (
	"context"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/chart"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/fetch"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/sheet"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// ViewAsk asks for a view. Its URL may end in "*" for a prefix, or begin with "*." for a domain.
type ViewAsk struct {
	Ask
	// From and To are dates, both inclusive.
	From, To string
	// Picture is the SVG file to write, if any.
	Picture string
}

// Listed is the captures of a scope, ready for any view.
type Listed struct {
	finding.Listing
	run     *Run
	view    *evidence.View
	picture string
}

// List acquires what is asked for, and returns the captures of a URL or of the whole case.
func (r *Run) List(ctx context.Context, ask ViewAsk) (*Listed, error) {
	return r.listed(ctx, ask, "", false)
}

// ListSite is [Run.List] for all that begins with the URL.
func (r *Run) ListSite(ctx context.Context, ask ViewAsk) (*Listed, error) {
	return r.listed(ctx, ask, evidence.MatchPrefix, false)
}

// listed has archives list what is older than the period too, if the view needs the past.
func (r *Run) listed(ctx context.Context, ask ViewAsk, match evidence.Match, past bool) (*Listed, error) {
	scope, err := r.bounds(ask.From, ask.To)
	if err != nil {
		return nil, usage(err)
	}
	if ask.Picture != "" && !strings.EqualFold(filepath.Ext(ask.Picture), ".svg") {
		return nil, usage(words.Error("views.svg_only", words.Text("path", ask.Picture)))
	}
	if err := r.checkOutput(ask.Picture, ask.Sources.Imports); err != nil {
		return nil, err
	}
	ask.URL, scope.Match = wildcard(ask.URL, match)
	q, err := r.resolve(ctx, ask.Ask)
	if err != nil {
		return nil, err
	}
	scope.URL, _, _ = strings.Cut(q.URL, "#")
	asked := scope
	if past {
		asked.From = time.Time{}
	}
	if err := r.listScope(ctx, ask.Sources.Archives, asked); err != nil {
		return nil, err
	}
	l := &Listed{run: r, picture: ask.Picture}
	if l.view, err = r.sealedView(ctx); err != nil {
		return nil, err
	}
	l.Listing, err = finding.ListingOf(ctx, l.view, asked, ask.Source)
	l.Scope = scope
	return l, err
}

// sealedView has what was acquired stamped before any output, which may be cut off.
func (r *Run) sealedView(ctx context.Context) (*evidence.View, error) {
	if !r.unanswered {
		if err := r.seal(ctx); err != nil {
			return nil, err
		}
	}
	return r.view(ctx)
}

// listScope also asks for a folder's own page, which an archive does not count under the folder.
func (r *Run) listScope(ctx context.Context, archives Archives, scope evidence.Scope) error {
	_, err := r.askArchives(ctx, archives, scope.URL, func(f *fetch.Fetcher) error {
		_, err := f.List(ctx, scope)
		if err == nil && scope.Match == evidence.MatchPrefix && strings.HasSuffix(scope.URL, "/") && strings.Count(scope.URL, "/") > 3 {
			scope.Match = ""
			_, err = f.List(ctx, scope)
		}
		return err
	})
	return err
}

func wildcard(url string, match evidence.Match) (string, evidence.Match) {
	url, prefix := strings.CutSuffix(url, "*")
	switch before, host, ok := strings.Cut(url, "*."); {
	case url == "":
		return "", ""
	case ok && (before == "" || before == "http://" || before == "https://"):
		return before + host, evidence.MatchDomain
	case prefix:
		return url, evidence.MatchPrefix
	}
	return url, match
}

func (r *Run) bounds(from, to string) (evidence.Scope, error) {
	first, err := period(from, r.zone)
	if err != nil {
		return evidence.Scope{}, err
	}
	last, err := period(to, r.zone)
	if err != nil || last.IsZero() {
		return evidence.Scope{From: first.Start}, err
	}
	if !first.Start.Before(last.End) {
		return evidence.Scope{}, words.Error("views.backwards", words.Text("from", from), words.Text("to", to))
	}
	return evidence.Scope{From: first.Start, To: last.End.Add(-time.Nanosecond).Truncate(time.Second)}, nil
}

// passing shows each capture on its way into a view.
func (l *Listed) passing(ctx context.Context, each func(*evidence.Capture) error) wayback.Captures {
	return func(yield func(evidence.Capture, error) bool) {
		var shown evidence.Capture
		for c, err := range l.Captures(ctx, l.view) {
			if shown = c; err == nil {
				err = each(&shown)
			}
			if !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// draw writes the picture, if one is asked for.
func (l *Listed) draw(title string, drawings func(words.Lang) []document.Drawing, notes ...words.Message) error {
	if l.picture == "" {
		return nil
	}
	lang := l.run.settings.Lang
	if notes = append(notes, l.Basis...); !l.Complete() {
		notes = append(append(notes, words.New("views.incomplete")), l.Gaps...)
	}
	if err := writeOutput(l.picture, chart.SVG(lang.Say(title)+": "+l.Subject().In(lang), drawings(lang), lang.All(notes))); err != nil {
		return err
	}
	l.run.observer.Inform(words.New("views.written", words.Text("path", l.picture)))
	return nil
}

// Calendar calls each with every capture, and returns their calendar.
func (l *Listed) Calendar(ctx context.Context, each func(*evidence.Capture) error) (*wayback.Calendar, error) {
	c, err := finding.Calendar(ctx, l.view, l.passing(ctx, each))
	if err != nil {
		return nil, err
	}
	return c, l.draw("views.title.calendar", func(lang words.Lang) []document.Drawing { return chart.Calendar(lang, c) }, sheet.Figures(c)...)
}

// Sources calls each with every capture, and returns their origins.
func (l *Listed) Sources(ctx context.Context, each func(*evidence.Capture) error) ([]wayback.Source, error) {
	s, err := wayback.SourcesOf(l.passing(ctx, each))
	if err != nil {
		return nil, err
	}
	return s, l.draw("views.title.sources", func(lang words.Lang) []document.Drawing { return chart.Sources(lang, s) }, words.New("views.sources.reading"))
}

// URLs yields the URLs that pass the filter.
func (l *Listed) URLs(ctx context.Context, filter wayback.URLFilter) iter.Seq2[wayback.URL, error] {
	return wayback.URLsOf(l.Captures(ctx, l.view), filter)
}

// Summary counts a site's captures by type and year.
func (r *Run) Summary(ctx context.Context, ask ViewAsk) (finding.Listing, *wayback.Summary, error) {
	l, err := r.listed(ctx, ask, evidence.MatchPrefix, true)
	if err != nil {
		return finding.Listing{}, nil, err
	}
	s, err := l.Summary(ctx, l.view)
	if err == nil {
		err = l.draw("views.title.summary", func(lang words.Lang) []document.Drawing { return chart.Summary(lang, s) }, words.New("views.summary.reading"))
	}
	return l.Listing, s, err
}

const maxDepth = 12

// Sitemap returns the tree of a site's paths, to a depth below the URL.
func (r *Run) Sitemap(ctx context.Context, ask ViewAsk, depth int) (finding.Listing, *wayback.Sitemap, error) {
	if depth < 1 || depth > maxDepth {
		return finding.Listing{}, nil, usage(words.Error("views.bad_depth", words.Count("limit", maxDepth)))
	}
	l, err := r.ListSite(ctx, ask)
	if err != nil {
		return finding.Listing{}, nil, err
	}
	depth += max(0, strings.Count(strings.TrimSuffix(l.Scope.URL, "/"), "/")-2)
	s, err := wayback.SitemapOf(l.Captures(ctx, l.view), depth)
	if err == nil {
		err = l.draw("views.title.sitemap", func(lang words.Lang) []document.Drawing { return chart.Sitemap(lang, s) },
			words.New("views.chart.rings"), sheet.SitemapReading(s))
	}
	return l.Listing, s, err
}
