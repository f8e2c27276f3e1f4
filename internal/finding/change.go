package finding

import (
	"context"
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Change is a comparison on its own, with how each side was chosen.
type Change struct {
	*diff.Result
	Warnings []words.Message
}

// Compare finds what changed from one version to another, in the order given.
func Compare(ctx context.Context, r evidence.Reader, from, to pick.Want) (*Change, error) {
	var change Change
	var roots [2]evidence.Capture
	for i, want := range []pick.Want{from, to} {
		choice, err := pick.Root(ctx, r, want)
		if err != nil {
			return nil, err
		}
		qualified, err := Qualify(ctx, r, want, choice)
		if err != nil {
			return nil, err
		}
		roots[i], change.Warnings = choice.Root, appendNew(append(change.Warnings, choice.Notes...), qualified)
	}
	if roots[0].ID == roots[1].ID {
		change.Warnings = append(change.Warnings, sameCapture(roots[0]))
	}
	var err error
	if change.Result, err = diff.Captures(ctx, r, roots[0], roots[1]); err != nil {
		return nil, err
	}
	change.Warnings = append(change.Warnings, change.Notes...)
	return &change, nil
}

// Changed sums up a comparison as a bound: it speaks of two captures, not of the time between them.
func Changed(d *diff.Result) words.Message {
	from, to := words.Time("from", d.From.Capture.Captured), words.Time("to", d.To.Capture.Captured)
	switch {
	case d.From.Capture.ID == d.To.Capture.ID:
		return sameCapture(d.From.Capture)
	case d.Changed:
		return words.New("finding.changed", from, to, words.Count("added", countWords(d.Added)), words.Count("removed", countWords(d.Removed)))
	case d.Qualified:
		return words.New("finding.unchanged_qualified", from, to)
	case d.SameBytes:
		return words.New("finding.identical", from, to)
	}
	return words.New("finding.unchanged", from, to)
}

func countWords(runs []string) (n int) {
	for _, run := range runs {
		n += len(strings.Fields(run))
	}
	return n
}
