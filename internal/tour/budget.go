package tour

import (
	"context"
	"errors"
	"time"

	"github.com/befund/befund/internal/words"
)

// ErrTimeSpent marks the cause of a visit that ran out of time.
var ErrTimeSpent = errors.New("time spent")

// Budget decides when a visit must end. Work ends first, and Finish leaves a little longer to save what is there.
type Budget struct {
	Work, Finish context.Context

	stop, abort context.CancelCauseFunc
	release     []func() bool
}

// NewBudget returns a budget that also ends with ctx. The caller closes it.
func NewBudget(ctx context.Context) *Budget {
	const toFinish, toFinishInterrupted = 12 * time.Second, 3 * time.Second
	b := new(Budget)
	b.Finish, b.abort = context.WithCancelCause(context.WithoutCancel(ctx))
	b.Work, b.stop = context.WithCancelCause(b.Finish)
	abortAfter := func(d time.Duration) {
		select {
		case <-time.After(d):
			b.abort(words.Error("browser.unresponsive"))
		case <-b.Finish.Done():
		}
	}
	context.AfterFunc(b.Work, func() { abortAfter(toFinish) })
	b.release = append(b.release, context.AfterFunc(ctx, func() {
		b.Stop(words.Error("browser.interrupted"))
		abortAfter(toFinishInterrupted)
	}))
	return b
}

// limit starts the clock. Work gets most of the time, so that a visit usually ends within it.
func (b *Budget) limit(total time.Duration) {
	reserve := min(total/5, 10*time.Second)
	b.release = append(b.release, time.AfterFunc(total-reserve, func() {
		b.Stop(words.Mark(ErrTimeSpent, words.Error("browser.time_spent", words.Span("limit", total))))
	}).Stop)
}

// Stop ends the work. The first cause counts.
func (b *Budget) Stop(cause error) { b.stop(cause) }

// Cause returns why the work was ended, or nil.
func (b *Budget) Cause() error { return context.Cause(b.Work) }

// Close ends everything.
func (b *Budget) Close() {
	for _, release := range b.release {
		release()
	}
	b.abort(nil)
}
