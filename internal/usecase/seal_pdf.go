package usecase

import (
	"context"
	"errors"

	"github.com/befund/befund/internal/pades"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/report"
)

var errNoAnswer = errors.New("no authority answered")

// set returns the PDF with its document timestamp. Where none can be had, the PDF is set anew to say so.
func (r *Run) set(ctx context.Context, rep *report.Report) ([]byte, error) {
	options := report.Options{Warn: r.observer.Warn}
	if rep.Stamped = !r.unanswered; rep.Stamped {
		pdf, err := rep.PDF(r.c, options)
		if err != nil {
			return nil, err
		}
		pdf, err = pades.Stamp(pdf, func(sha256 [32]byte) ([]byte, error) { return r.firstStamp(ctx, sha256) })
		if !errors.Is(err, errNoAnswer) {
			return pdf, err
		}
	}
	rep.Stamped = false
	r.observer.Warn(words.New("run.pdf_unstamped"))
	return rep.PDF(r.c, options)
}

// firstStamp asks the authorities in the order given, since a PDF has room for one.
func (r *Run) firstStamp(ctx context.Context, sha256 [32]byte) ([]byte, error) {
	for _, a := range r.authorities {
		reply, err := a.Stamp(ctx, sha256)
		if err == nil || ctx.Err() != nil {
			return reply, err
		}
		r.observer.Warn(words.New("case.no_stamp", words.Text("authority", a.Name()), words.Cause(err)))
	}
	return nil, errNoAnswer
}
