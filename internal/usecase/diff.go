package usecase

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/sidebyside"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Comparing asks what changed between two versions.
type Comparing struct {
	// From and To name the versions. What From leaves open is as in To.
	From, To Side
	Sources  Sources
	// Options have no Render; the run supplies it.
	Options diff.Options
	// Output, if set, is a file for the side-by-side view.
	Output string
}

// Side names one version in the user's own words.
type Side struct{ URL, At, Capture, Source string }

// Diff compares two versions. Unless it acquires, it adds nothing to the case.
func (r *Run) Diff(ctx context.Context, c Comparing) (*finding.Change, error) {
	from, to, err := r.sides(c)
	if err != nil {
		return nil, usage(err)
	}
	if err := r.checkOutput(c.Output, c.Sources.Imports); err != nil {
		return nil, err
	}
	second, err := r.resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	first, err := r.resolve(ctx, from)
	if err != nil {
		return nil, err
	}
	if first.At.IsZero() && first.Capture == "" {
		first.At = second.At
	}
	for _, q := range []finding.Question{first, second} {
		if err := r.fromArchives(ctx, to, q); err != nil {
			return nil, err
		}
	}
	view, err := r.sealedView(ctx)
	if err != nil {
		return nil, err
	}
	change, err := finding.Compare(ctx, view, &renderings{run: r, chain: view.Chain()}, first.Want, second.Want, c.Options)
	if err != nil || c.Output == "" {
		return change, err
	}
	page, err := sidebyside.Page(ctx, view, change, r.settings.Lang)
	if err == nil {
		err = writeOutput(c.Output, page)
	}
	if err == nil {
		r.observer.Inform(words.New("diff.written", words.Text("path", c.Output)))
	}
	return change, err
}

// sides returns a question for each version. It finds all mistakes of wording before anything is acquired.
func (r *Run) sides(c Comparing) (from, to Ask, err error) {
	to = Ask{URL: c.To.URL, At: c.To.At, Capture: c.To.Capture, Source: c.To.Source, Sources: c.Sources, page: true}
	from = Ask{URL: c.From.URL, At: c.From.At, Capture: c.From.Capture, Source: c.From.Source}
	if from.Capture == "" {
		from.URL = cmp.Or(from.URL, to.URL)
	}
	switch {
	case from.namesPage() != nil || to.namesPage() != nil:
		return from, to, words.Error("diff.needs_url")
	case from.At != "" && from.Capture != "" || to.At != "" && to.Capture != "":
		return from, to, words.Error("diff.capture_and_date")
	case c.From == Side{Source: to.Source}:
		return from, to, words.Error("run.needs_from")
	case c.Output != "" && !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(c.Output))):
		return from, to, words.Error("diff.output_not_html", words.Text("path", c.Output))
	}
	first, err := r.question(from)
	if err != nil {
		return from, to, err
	}
	second, err := r.question(to)
	if err != nil {
		return from, to, err
	}
	// Two sites as they are now are both captured.
	if first.At.IsZero() && from.Capture == "" && from.Source == "" && weburl.Compare(first.URL, second.URL) != weburl.Exact {
		from.Sources = Sources{Live: c.Sources.Live, Capture: c.Sources.Capture}
	}
	return from, to, checkSelector(c.Options.Select)
}

func checkSelector(selector string) error {
	if selector == "" {
		return nil
	}
	_, err := markup.ParseSelector(selector)
	return err
}
