package usecase

import (
	"context"

	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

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
