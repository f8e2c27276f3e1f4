package usecase

import (
	"context"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

// Tracing asks for the versions of a URL.
type Tracing struct {
	Ask
	// Since and Until are dates, and Select is a CSS selector.
	Since, Until, Select string
	// Budget is the most captures that this run gets from archives.
	Budget int
}

// Changes lists the versions of a URL.
func (r *Run) Changes(ctx context.Context, t Tracing) (*finding.Changes, error) {
	q, err := r.changesQuestion(t)
	if err != nil {
		return nil, usage(err)
	}
	asked, view, err := r.look(ctx, t.Ask)
	if err != nil {
		return nil, err
	}
	// A live capture joins the others here; it does not narrow the question to itself.
	q.URL, q.AnyScheme, q.Source = asked.URL, asked.AnyScheme, t.Source
	left, err := r.fetchDistinct(ctx, view, t, q)
	if err != nil {
		return nil, err
	}
	if view, err = r.sealedView(ctx); err != nil {
		return nil, err
	}
	changes, err := finding.FindChanges(ctx, view, q)
	if err != nil {
		return nil, err
	}
	if left > 0 {
		changes.Warnings = append(changes.Warnings, words.New("changes.over_budget", words.Count("count", left), words.Count("budget", t.Budget)))
	}
	// An archive that did not answer, or not in full, may hold versions that are not shown.
	queries, err := finding.LastWords(ctx, view, q.URL)
	for _, query := range queries {
		if query.Outcome != evidence.Answered || !query.Finished {
			changes.Warnings = append(changes.Warnings, query.Message())
		}
	}
	return changes, err
}

func (r *Run) changesQuestion(t Tracing) (q finding.ChangesQuestion, err error) {
	since, err := period(t.Since, r.zone)
	if err != nil {
		return q, err
	}
	until, err := period(t.Until, r.zone)
	switch {
	case err != nil:
		return q, err
	case t.URL == "":
		return q, words.Error("run.needs_url")
	case t.Budget < 0:
		return q, words.Error("changes.bad_budget")
	case !until.IsZero() && !since.Start.Before(until.End):
		return q, words.Error("changes.reversed")
	}
	return finding.ChangesQuestion{Since: since.Start, Until: until.End, Select: t.Select}, checkSelector(t.Select)
}

// fetchDistinct gets each distinct body once, and returns how many the budget left out.
func (r *Run) fetchDistinct(ctx context.Context, view *evidence.View, t Tracing, q finding.ChangesQuestion) (left int, err error) {
	names, err := t.Sources.Archives.names()
	if err != nil || len(names) == 0 {
		return 0, err
	}
	captures, _, err := q.Captures(ctx, view)
	if err != nil {
		if absent := absence(ctx, view, view, q.URL); absent != nil && q.Since.IsZero() && q.Until.IsZero() {
			err = absent
		}
		return 0, err
	}
	captures = slices.DeleteFunc(captures, func(c evidence.Capture) bool { return !c.Held && !slices.Contains(names, c.Source) })
	wanted := finding.Unfetched(captures)
	chosen := spreadOver(wanted, t.Budget)
	if len(chosen) > 0 {
		err = r.FetchCaptures(ctx, t.Sources.Archives, q.URL, chosen)
	}
	return len(wanted) - len(chosen), err
}

// spreadOver returns at most n captures at even steps, so that a small budget still spans the whole history.
func spreadOver(captures []evidence.Capture, n int) []evidence.Capture {
	if len(captures) <= n {
		return captures
	}
	chosen := make([]evidence.Capture, n)
	for i := range chosen {
		chosen[i] = captures[i*(len(captures)-1)/max(1, n-1)]
	}
	return chosen
}
