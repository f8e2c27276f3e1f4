package usecase

import (
	"context"
	"iter"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// List yields the captures of a URL, or of the whole case.
func (r *Run) List(ctx context.Context, ask Ask) (iter.Seq2[evidence.Capture, error], error) {
	q, view, err := r.look(ctx, ask)
	if err != nil {
		return nil, err
	}
	return view.List(ctx, evidence.Filter{URL: q.URL, Source: ask.Source}), nil
}

// Cat opens the body of a page. The caller closes it.
func (r *Run) Cat(ctx context.Context, ask Ask) (pick.Choice, *evidence.Response, error) {
	q, view, err := r.lookAtPage(ctx, ask)
	if err != nil {
		return pick.Choice{}, nil, err
	}
	choice, err := pick.Root(ctx, view, q.Want)
	if err != nil {
		return choice, nil, err
	}
	response, err := view.Open(ctx, choice.Root)
	if err != nil {
		return choice, nil, err
	}
	root := choice.Root
	r.observer.Inform(words.New("run.chosen", words.Text("capture", root.ID), words.Text("url", root.URL),
		words.Time("captured", root.Captured), words.Count("status", root.Status)))
	r.warnAll(choice.Notes)
	r.warnAll(finding.Flaws(root))
	r.warnAll(response.Notes)
	return choice, response, nil
}

// About judges a page's elements. It adds nothing to the case: a replay that it makes is kept with the index.
func (r *Run) About(ctx context.Context, ask Ask) (*finding.Page, error) {
	q, view, err := r.lookAtPage(ctx, ask)
	if err != nil {
		return nil, err
	}
	return finding.About(ctx, view, &renderings{run: r, chain: view.Chain(), cached: true}, q.Want)
}

// Diff compares the version at ask.Compare with the one at ask.At, or with the newest.
func (r *Run) Diff(ctx context.Context, ask Ask) (*finding.Change, error) {
	if ask.Compare == "" {
		return nil, usage(words.Error("run.needs_from"))
	}
	q, view, err := r.lookAtPage(ctx, ask)
	if err != nil {
		return nil, err
	}
	return finding.Compare(ctx, view, *q.Compare, q.Want)
}
