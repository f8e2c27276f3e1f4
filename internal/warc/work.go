package warc

import (
	"context"
	"errors"
	"sync/atomic"
)

// A scan handles at most freeWork bytes plus maxExpansion times the file's size, counting what is unpacked and what
// is read again to recover from damage. Real archives expand less than tenfold.
const (
	freeWork     = 1 << 30
	maxExpansion = 200
)

var errTooMuchWork = errors.New("work limit reached")

// work bounds a scan, and holds the first reason to end it. Once err is set, every read ends early and nothing more
// is reported.
type work struct {
	ctx context.Context
	// left may be lowered by any goroutine.
	left atomic.Int64
	err  error
}

func newWork(ctx context.Context, limit int64) *work {
	w := &work{ctx: ctx}
	w.left.Store(limit)
	return w
}

func (w *work) spend(n int64) {
	w.fail(w.ctx.Err())
	if w.left.Add(-n) < 0 {
		w.fail(errTooMuchWork)
	}
}

func (w *work) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}
