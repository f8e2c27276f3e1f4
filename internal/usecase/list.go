package usecase

import (
	"context"
	"iter"

	"github.com/befund/befund/evidence"
)

// List yields the captures of a URL, or of the whole case.
func (r *Run) List(ctx context.Context, ask Ask) (iter.Seq2[evidence.Capture, error], error) {
	q, view, err := r.look(ctx, ask)
	if err != nil {
		return nil, err
	}
	return view.List(ctx, evidence.Filter{URL: q.URL, Source: ask.Source}), nil
}
