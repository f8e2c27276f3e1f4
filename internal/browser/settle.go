package browser

import (
	"context"
	"time"

	"github.com/befund/befund/internal/proxy"
)

const (
	// shortTimer is the longest timer or refresh that a visit waits for; timers.js has the same number.
	shortTimer = 2 * time.Second
	// quiet is how long nothing may happen before a page counts as settled.
	quiet = 40 * time.Millisecond
	poll  = 10 * time.Millisecond
)

// Patience bounds the wait for a page that does not come to rest.
type Patience struct {
	// Load is the wait for the load event. The other two count from then.
	Load time.Duration
	// Network is the wait for requests, and Timers that for short timers and animations.
	Network, Timers time.Duration
}

// Settle waits until the page has loaded, no request is under way, no short timer is pending and a frame has been
// painted since. It reports false if its patience with the load or the network ran out first.
func (t *Tab) Settle(ctx context.Context, log *proxy.Log, p Patience) (bool, error) {
	began := time.Now()
	loaded := began
	for {
		before := t.activity(log)
		if before.loading {
			loaded = time.Now()
		}
		if before.loading && time.Since(began) > p.Load || time.Since(loaded) > p.Network {
			log.Abandon()
			return false, nil
		}
		pause := poll
		if !before.loading && !before.busy {
			due := t.nextTimer(ctx)
			if due == 0 || time.Since(loaded) > p.Timers {
				if err := sleep(ctx, quiet); err != nil || t.activity(log) == before {
					return err == nil, err
				}
				continue
			}
			pause = min(max(due, poll), 100*time.Millisecond)
		}
		if err := sleep(ctx, pause); err != nil {
			return false, err
		}
		if !t.browser.Alive() {
			return false, errGone
		}
	}
}

type activity struct {
	loading, busy bool
	changes       int
}

func (t *Tab) activity(log *proxy.Log) activity {
	busy, changes := log.Activity()
	t.mu.Lock()
	defer t.mu.Unlock()
	busy = busy || t.traffic.expecting() || time.Now().Before(t.front.refresh)
	return activity{t.front.loading, busy, changes + t.traffic.changes}
}

// nextPaint allows for a document that forbids scripts, which would never call back.
const nextPaint = `matchMedia('(scripting: none)').matches || new Promise(done => requestAnimationFrame(done))`

// nextTimer lets a frame be painted, and returns how long it is until the next short timer of any document or worker.
func (t *Tab) nextTimer(ctx context.Context) time.Duration {
	// A busy worker never answers.
	ctx, cancel := context.WithTimeout(ctx, shortTimer)
	defer cancel()
	if frames := t.Frames(); len(frames) > 0 {
		_ = frames[0].evaluate(ctx, nextPaint, nil)
	}
	var answers []pending
	t.mu.Lock()
	for _, f := range t.worlds {
		if !f.ours && (f.window == nil || f.window == t.front) {
			answers = append(answers, f.begin(`globalThis[Symbol.for('befund.due')]()`))
		}
	}
	t.mu.Unlock()
	var next time.Duration
	for _, answer := range answers {
		var ms float64
		if answer(ctx, &ms) == nil && ms > 0 {
			if due := time.Duration(ms * float64(time.Millisecond)); next == 0 || due < next {
				next = due
			}
		}
	}
	return next
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
