package coherence

import (
	"context"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

func sameSecond(a, b time.Time) bool { return a.Unix() == b.Unix() }

// timing says when a capture was made, as the first sentence of a reason.
func (j *judge) timing(c evidence.Capture) words.Arg {
	gap := c.Captured.Sub(j.root.Captured)
	if gap < 0 {
		return words.Part("timing", words.New("coherence.before", words.Span("gap", gap)))
	}
	return words.Part("timing", words.New("coherence.after", words.Span("gap", gap)))
}

// byTime gives the strict verdict on a capture from its dates and from the other captures of its URL.
func (j *judge) byTime(ctx context.Context, r *reply, h history) (verdict, error) {
	root, c := j.root.Captured, r.capture
	if sameSecond(c.Captured, root) {
		return verdict{Coherent, "simultaneous", words.New("coherence.simultaneous")}, nil
	}
	if v, err := j.byNeighbours(ctx, r, h); v.state != "" || err != nil {
		return v, err
	}
	timing, modified := j.timing(c), words.Time("modified", r.modified)
	if rule, why := r.distrust(); rule != "" {
		return verdict{ProbablyViolative, rule, words.New("coherence.no_date", timing, words.Part("why", why))}, nil
	}
	// A whole-second capture time in the second of the modification may lie on either side of it.
	afterChange := r.modified.Add(time.Second - r.offset)
	switch byDates(root, c.Captured, r.modified) {
	case PossiblyCoherent:
		return verdict{PossiblyCoherent, "earlier", words.New("coherence.earlier", timing, modified)}, nil
	case Violative:
		if old, ok := h.sameBefore(c, r.modified.Add(-r.offset)); ok {
			return verdict{ProbablyViolative, "refuted-date", words.New("coherence.touched", timing, modified, words.Time("other", old.Captured))}, nil
		}
		return verdict{Violative, "newer", words.New("coherence.newer", timing, modified)}, nil
	}
	other, found, err := j.differing(ctx, c, h.between(afterChange, c.Captured))
	if found {
		return verdict{ProbablyViolative, "refuted-date", words.New("coherence.refuted", timing, modified, words.Time("other", other.Captured))}, nil
	}
	return verdict{Coherent, "bracket", words.New("coherence.bracket", timing, modified)}, err
}

// byNeighbours judges by the nearest captures on both sides of the root. Its verdict may be empty.
func (j *judge) byNeighbours(ctx context.Context, r *reply, h history) (verdict, error) {
	c := r.capture
	before, after, ok := h.around(j.root.Captured)
	if !ok {
		return verdict{}, nil
	}
	first, err := j.compare(ctx, c, before)
	if err != nil {
		return verdict{}, err
	}
	second, err := j.compare(ctx, c, after)
	switch {
	case err != nil:
		return verdict{}, err
	case first == equal && second == equal:
		id := "coherence.equal"
		if !pick.Readable(before) || !pick.Readable(after) {
			id = "coherence.equal_listed"
		}
		return verdict{Coherent, "equal-around", words.New(id, words.Time("before", before.Captured), words.Time("after", after.Captured))}, nil
	case second != different || !c.Captured.Before(j.root.Captured):
		return verdict{}, nil
	}
	// The later capture may show that this one had been replaced by the root's time.
	next := j.replies[after.ID]
	if rule, _ := next.distrust(); rule != "" || next.modified.After(j.root.Captured) || !next.modified.After(c.Captured) {
		return verdict{}, nil
	}
	return verdict{ProbablyViolative, "superseded", words.New("coherence.superseded", j.timing(c),
		words.Text("capture", after.ID), words.Time("other", after.Captured), words.Time("modified", next.modified))}, nil
}

// byRedirect gives the strict verdict on a redirect, which has no date of its own.
func (j *judge) byRedirect(ctx context.Context, c evidence.Capture, target string) (verdict, error) {
	if sameSecond(c.Captured, j.root.Captured) {
		return verdict{state: Coherent}, nil
	}
	h, err := j.history(ctx, c)
	if err != nil {
		return verdict{}, err
	}
	before, after, lasted := h.around(j.root.Captured)
	for _, side := range []evidence.Capture{before, after} {
		if lasted = lasted && pick.IsRedirect(side) && pick.Readable(side); !lasted {
			break
		}
		r, err := j.reply(ctx, side)
		if err != nil {
			return verdict{}, err
		}
		to, _ := weburl.Resolve(side.URL, r.location)
		lasted = weburl.Compare(to, target) <= weburl.Variant
	}
	if lasted {
		return verdict{state: Coherent}, nil
	}
	return verdict{ProbablyViolative, "redirect", words.New("coherence.redirect", words.Text("url", target), j.timing(c))}, nil
}
