package usecase

import (
	"context"
	"maps"
	"path/filepath"
	"strings"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/bundle"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/recompute"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Part chooses what of a case to export: all that any of its fields names. The zero value is the whole case.
type Part struct{ Reports, Acquisitions, URLs []string }

// Export writes a bundle to the file out. It adds nothing to the case.
func (r *Run) Export(ctx context.Context, out string, part Part) (*bundle.Exported, error) {
	if !strings.EqualFold(filepath.Ext(out), ".wacz") {
		return nil, usage(words.Error("bundle.needs_output"))
	}
	c, err := r.open()
	if err == nil {
		err = r.checkOutput(out, nil)
	}
	if err != nil {
		return nil, err
	}
	options := bundle.Options{Trust: r.trust, Lang: r.settings.Lang, Progress: func(done, total int64) { r.observer.Progress(filepath.Base(out), done, total) }}
	if len(part.Reports)+len(part.Acquisitions)+len(part.URLs) > 0 {
		if options.Only, err = r.choose(ctx, part); err != nil {
			return nil, err
		}
	}
	exported, err := bundle.Export(ctx, c, out, options)
	if err != nil {
		return nil, err
	}
	r.warnAll(exported.Warnings)
	if exported.Pending > 0 {
		r.observer.Warn(words.New("run.pending", words.Count("count", exported.Pending)))
	}
	return exported, nil
}

// selection collects the IDs of the entries whose files a part needs.
type selection struct {
	view *evidence.View
	ids  map[string]bool
}

func (r *Run) choose(ctx context.Context, part Part) (map[string]bool, error) {
	view, err := r.view(ctx)
	if err != nil {
		return nil, err
	}
	s := selection{view, map[string]bool{}}
	for _, step := range []struct {
		names []string
		add   func(context.Context, string) error
	}{{part.Reports, s.addReport}, {part.Acquisitions, s.addAcquisition}, {part.URLs, s.addURL}} {
		for _, name := range step.names {
			if err := step.add(ctx, strings.TrimSpace(name)); err != nil {
				return nil, err
			}
		}
	}
	return s.ids, nil
}

func (s selection) entry(id string, report bool) (evidence.Entry, error) {
	for _, e := range s.view.Chain() {
		if id != "" && strings.EqualFold(e.ID, id) && (e.Action == evidence.ActionReport) == report {
			s.ids[e.ID] = true
			return e, nil
		}
	}
	if report {
		return evidence.Entry{}, usage(words.Error("bundle.no_such_report", words.Text("id", id)))
	}
	return evidence.Entry{}, usage(words.Error("bundle.no_such_acquisition", words.Text("id", id)))
}

// addReport adds what a recomputation needs: all that the findings name, and each capture that competed for one of
// their URLs.
func (s selection) addReport(ctx context.Context, id string) error {
	if claims, ok := claimsOf(id); ok {
		id = claims.ReportID
	}
	e, err := s.entry(id, true)
	if err != nil {
		return err
	}
	view, err := s.view.Until(e.Number)
	if err != nil {
		return err
	}
	for _, f := range e.FilesOf(evidence.RoleFindings) {
		data, err := view.ReadFile(f)
		if err != nil {
			return err
		}
		trees, err := findingsOf(data)
		if err != nil {
			return err
		}
		for _, tree := range trees {
			if err := (selection{view, s.ids}).addNamed(ctx, tree); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s selection) addNamed(ctx context.Context, tree recompute.Tree) error {
	maps.Copy(s.ids, tree.Entries())
	seen := map[string]bool{}
	for key, url := range tree.Strings() {
		if key != "url" || seen[url] || !weburl.IsWeb(url) {
			continue
		}
		seen[url] = true
		if _, err := s.addCaptures(ctx, evidence.Filter{URL: url}); err != nil {
			return err
		}
		queries, err := s.view.Queries(ctx, url)
		if err != nil {
			return err
		}
		for _, q := range queries {
			s.ids[q.Acquisition] = true
		}
	}
	return nil
}

func (s selection) addCaptures(ctx context.Context, filter evidence.Filter) (captures []evidence.Capture, err error) {
	for c, err := range s.view.List(ctx, filter) {
		if err != nil {
			return nil, err
		}
		listedIn, _, _ := strings.Cut(c.ID, "-")
		for _, id := range []string{listedIn, c.Acquisition, c.OriginalAcquisition} {
			if id != "" {
				s.ids[id] = true
			}
		}
		captures = append(captures, c)
	}
	return captures, nil
}

// addAcquisition adds no other, even one that holds the bodies of its revisits: the user has named the files.
func (s selection) addAcquisition(_ context.Context, id string) error {
	_, err := s.entry(id, false)
	return err
}

// addURL adds a page's captures with their elements, and the reports on it.
func (s selection) addURL(ctx context.Context, typed string) error {
	parsed, err := weburl.Parse(typed)
	if err != nil {
		return usage(err)
	}
	captures, err := s.addCaptures(ctx, evidence.Filter{URL: parsed.URL})
	if err != nil {
		return err
	} else if len(captures) == 0 {
		return usage(words.Error("bundle.no_such_url", words.Text("url", parsed.URL)))
	}
	for _, c := range captures {
		if err := s.addElements(ctx, c); err != nil {
			return err
		}
	}
	for _, e := range s.view.Chain() {
		if e.Action == evidence.ActionReport && weburl.Key(e.URL) == weburl.Key(parsed.URL) {
			if err := s.addReport(ctx, e.ID); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s selection) addElements(ctx context.Context, root evidence.Capture) error {
	if !pick.Readable(root) || !root.Dated() {
		return nil
	}
	page, err := coherence.Judge(ctx, s.view, root, nil)
	if err != nil {
		return err
	}
	tree, err := recompute.Of(page)
	maps.Copy(s.ids, tree.Entries())
	return err
}
