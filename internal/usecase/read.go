package usecase

import (
	"context"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Cat opens the body of a page. The caller closes it.
func (r *Run) Cat(ctx context.Context, ask Ask) (pick.Choice, *evidence.Response, error) {
	choice, view, err := r.choosePage(ctx, ask)
	if err != nil {
		return choice, nil, err
	}
	response, err := view.Open(ctx, choice.Root)
	if err == nil {
		r.warnAll(response.Notes)
	}
	return choice, response, err
}

// choosePage says which capture answers ask, for the verbs that show one without a finding.
func (r *Run) choosePage(ctx context.Context, ask Ask) (pick.Choice, *evidence.View, error) {
	q, view, err := r.lookAtPage(ctx, ask)
	if err != nil {
		return pick.Choice{}, nil, err
	}
	choice, err := pick.Root(ctx, view, q.Want)
	if err != nil {
		return choice, nil, err
	}
	qualified, err := finding.Qualify(ctx, view, q.Want, choice)
	if err != nil {
		return choice, nil, err
	}
	root := choice.Root
	choice.Notes = slices.Concat(choice.Notes, qualified, finding.Flaws(root))
	r.observer.Inform(words.New("run.chosen", words.Text("capture", root.ID), words.Text("url", root.URL),
		words.Time("captured", root.Captured), words.Count("status", root.Status)))
	r.warnAll(choice.Notes)
	return choice, view, nil
}

// Subject is the content in question: a passage, a file of the page, or both.
type Subject struct{ Text, Element string }

// check finds a passage that cannot be searched for before anything is acquired.
func (s Subject) check() error { return usage(finding.Question{Text: s.Text}.Check()) }

// Examine judges a page's elements, and says whether the subject is affected by the doubts about the page.
// It adds nothing to the case: a replay that it makes is kept with the index.
func (r *Run) Examine(ctx context.Context, ask Ask, subject Subject) (*finding.Page, error) {
	if err := subject.check(); err != nil {
		return nil, err
	}
	q, view, err := r.lookAtPage(ctx, ask)
	if err != nil {
		return nil, err
	}
	q.Text, q.Element = subject.Text, subject.Element
	return finding.Examine(ctx, view, &renderings{run: r, chain: view.Chain(), cached: true}, q)
}
