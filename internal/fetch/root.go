package fetch

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// maxUnplayable is how many listed captures of a page are tried in vain before the best at hand has to do.
const maxUnplayable = 5

// Page gets from each archive the capture that answers want best, and then the elements of the best of these. That no
// archive has the page is no error; that none answered is.
func (f *Fetcher) Page(ctx context.Context, want pick.Want) error {
	var failures []evidence.Query
	// An archive that is not the source wanted is still a witness.
	anySource := want
	anySource.Source = ""
	for _, a := range f.Clients {
		failed, err := f.root(ctx, a, anySource)
		if err == nil {
			err = f.redirects(ctx, a, anySource)
		}
		if err != nil {
			return err
		}
		if failed != nil {
			failures = append(failures, *failed)
		}
	}
	if len(failures) == len(f.Clients) {
		return words.Error("fetch.no_answer", Sentences("why", failures))
	}
	// A finding takes the best capture of all sources, which may be an imported one that lacks elements.
	done := ""
	for _, r := range []evidence.Reader{Only(f.Case, f.names()), f.Case} {
		choice, err := pick.Root(ctx, r, want)
		if errors.Is(err, pick.ErrNoCapture) || err != nil && want.Capture != "" && ctx.Err() == nil {
			continue
		} else if err != nil {
			return err
		}
		if root := choice.Root; root.ID != done && root.Load == "" && pick.Readable(root) && !pick.IsRedirect(root) {
			if err := f.elements(ctx, root); err != nil {
				return err
			}
		}
		done = choice.Root.ID
	}
	return nil
}

func (f *Fetcher) names() (names []string) {
	for _, a := range f.Clients {
		names = append(names, a.Name())
	}
	return names
}

// Only returns a reader of the captures of some archives.
func Only(r evidence.Reader, archives []string) evidence.Reader { return only{r, archives} }

type only struct {
	evidence.Reader
	archives []string
}

func (o only) Captures(ctx context.Context, url string) ([]evidence.Capture, error) {
	captures, err := o.Reader.Captures(ctx, url)
	return slices.DeleteFunc(captures, func(c evidence.Capture) bool { return c.Archived == nil || !slices.Contains(o.archives, c.Source) }), err
}

// root returns the query that failed, if the archive left open what it has.
func (f *Fetcher) root(ctx context.Context, a wayback.Client, want pick.Want) (*evidence.Query, error) {
	listing, err := f.list(ctx, a, evidence.Scope{URL: want.URL})
	if err == nil {
		err = f.Case.Update(ctx)
	}
	if err != nil || listing.Outcome == evidence.Excluded {
		return nil, err
	}
	found, failed, err := f.bestListed(ctx, a, want)
	if err != nil || failed != nil || want.Capture != "" || found && listing.Outcome == evidence.Answered {
		return failed, err
	}
	// Playback may have what the index does not show.
	at := listing.Asked
	if !want.At.IsZero() {
		at = want.At.End.Add(-time.Second)
	}
	q, asked, err := f.askedNear(ctx, a, want.URL, at)
	if err == nil && !asked {
		if q, err = f.get(ctx, a, wayback.Request{URL: want.URL, At: at}); err == nil {
			err = f.Case.Update(ctx)
		}
	}
	if !found && listing.Outcome == evidence.Failed && q.Served.IsZero() && q.Outcome != evidence.Excluded {
		return &listing, err
	}
	return nil, err
}

// bestListed fetches the capture that fits best, and the next best where that is listed but does not play.
func (f *Fetcher) bestListed(ctx context.Context, a wayback.Client, want pick.Want) (found bool, failed *evidence.Query, err error) {
	unplayable := map[string]bool{}
	for {
		captures, err := f.capturesOf(ctx, a, want.URL)
		if err != nil {
			return false, nil, err
		}
		best, ok := want.Best(captures, func(c evidence.Capture) bool {
			return (want.Capture == "" || strings.EqualFold(c.ID, want.Capture)) && (c.Held || !unplayable[c.ID] && len(unplayable) < maxUnplayable)
		})
		if !ok || whole(best) {
			return ok, nil, nil
		}
		q, asked, err := f.askedFor(ctx, a, best)
		switch {
		case err != nil:
			return false, nil, err
		case !asked:
			if _, err = f.get(ctx, a, wayback.Request{URL: best.URL, At: best.Captured, Listed: best.Archived}); err == nil {
				err = f.Case.Update(ctx)
			}
			if err != nil {
				return false, nil, err
			}
		case best.Held:
			return true, nil, nil
		case q.Outcome == evidence.Failed && !q.Finished:
			// Another capture would answer another question, only because the archive is in trouble just now.
			return false, &q, nil
		default:
			unplayable[best.ID] = true
		}
	}
}

// redirects follows an archived redirect to the page. Each target is a root too, so the index is asked for its digest.
func (f *Fetcher) redirects(ctx context.Context, a wayback.Client, want pick.Want) error {
	if want.Capture != "" {
		return nil
	}
	r := Only(f.Case, []string{a.Name()})
	for {
		choice, err := pick.Root(ctx, r, want)
		if errors.Is(err, pick.ErrNoCapture) || err == nil && !pick.IsRedirect(choice.First()) {
			return nil
		} else if err != nil {
			return err
		}
		route, err := pick.Follow(ctx, r, choice.First(), pick.Request{URL: choice.First().URL})
		if err != nil {
			return err
		}
		do, _, err := f.nextStep(ctx, a, choice.First().Captured, hops(choice.First().URL, route)[1:], route, true)
		if err != nil || do == nil {
			return err
		}
		if err := f.run(ctx, words.Message{}, []job{do}); err != nil {
			return err
		}
	}
}
