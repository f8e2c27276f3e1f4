package usecase

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/capture"
	"github.com/befund/befund/internal/fidelity"
	"github.com/befund/befund/internal/filing"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// trialsAtOnce lets one replay work while another waits for its page to settle.
const trialsAtOnce = 2

// trials replays pages while they can still be captured again, and compares that with what was seen live.
type trials struct {
	run  *Run
	view *evidence.View
	mu   sync.Mutex // guards the run
}

func (r *Run) replayAll(ctx context.Context, captured []Captured) error {
	if len(captured) > 1 && !r.unanswered {
		if err := r.seal(ctx); err != nil {
			return err
		}
	}
	view, err := r.view(ctx)
	if err != nil {
		return err
	}
	t := &trials{run: r, view: view}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(trialsAtOnce)
	for i := range captured {
		r.observer.Progress(r.settings.Lang.Say("run.replays"), int64(i), int64(len(captured)))
		group.Go(func() (err error) {
			captured[i].Fidelity, err = t.try(ctx, captured[i])
			return err
		})
	}
	return group.Wait()
}

// try returns nil where there is nothing to compare, or no browser to do it with.
func (t *trials) try(ctx context.Context, c Captured) (*fidelity.Result, error) {
	live, err := filing.Read(t.run.c, c.Entry)
	if err != nil {
		return nil, err
	}
	root, ok, err := finding.Arrived(ctx, t.view, live)
	if err != nil || !ok || len(live.Screenshots()) == 0 {
		return nil, err
	}
	t.mu.Lock()
	b, err := t.run.chromium(ctx, false)
	t.mu.Unlock()
	var v *visit.Visit
	if err == nil {
		v, err = replay.Render(ctx, b, t.view, root, replay.Options{Like: live, Timeout: trialBudget(live)})
	}
	if errors.Is(err, evidence.ErrDamaged) || ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		t.run.observer.Warn(words.New("run.no_trial", words.Text("url", root.URL), words.Cause(err)))
		return nil, nil
	}
	v.Secrets = c.Visit.Secrets
	secret.Scrub(v)
	t.mu.Lock()
	_, err = t.run.file(ctx, root, v, liveSource)
	t.mu.Unlock()
	if err != nil {
		return nil, err
	}
	result, err := fidelity.Compare(live, v)
	if result.Compared && !result.Faithful {
		t.run.observer.Warn(words.New("run.unfaithful", words.Text("url", root.URL), words.Part("finding", result.Findings[0])))
	}
	return &result, err
}

// trialBudget keeps a page that held the browser to the end of its budget from doing so for long a second time.
func trialBudget(v *visit.Visit) time.Duration {
	if v.Partial {
		return min(v.Ended.Sub(v.Started)+2*time.Second, capture.DefaultTimeout)
	}
	return 0
}
