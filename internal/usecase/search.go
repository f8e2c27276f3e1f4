package usecase

import (
	"context"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/fulltext"
	"github.com/befund/befund/internal/words"
)

// Search looks through the text of the captures that the case holds. Archives are only asked what else they have.
func (r *Run) Search(ctx context.Context, ask ViewAsk, search evidence.Search) (finding.Listing, *evidence.Found, error) {
	if _, err := fulltext.Parse(search.Text, search.WholeWords); err != nil {
		return finding.Listing{}, nil, usage(err)
	}
	if search.Limit < 0 {
		return finding.Listing{}, nil, usage(words.Error("views.search.bad_limit"))
	}
	l, err := r.ListSite(ctx, ask)
	if err != nil {
		return finding.Listing{}, nil, err
	}
	task := r.settings.Lang.Say("views.search.reading")
	search.Scope, search.Source = l.Scope, l.Source
	search.Progress = func(done, total int64) { r.observer.Progress(task, done, total) }
	found, err := l.view.Search(ctx, search)
	return l.Listing, found, err
}
