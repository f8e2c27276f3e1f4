package coherence

import (
	"cmp"
	"context"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
)

// maxRivals is how many different contents are tried on each side of the root, for each source.
const maxRivals = 4

// findBetter looks for a capture with a better verdict than the one served.
func (j *judge) findBetter(ctx context.Context, e *element) error {
	if e.State == Coherent || e.Capture == nil || e.otherURL || j.ownLoad(*e.Capture) {
		return nil
	}
	h, err := j.history(ctx, *e.Capture)
	if err != nil {
		return err
	}
	best := e.State
	for _, c := range j.rivals(h, *e.Capture) {
		rival := &element{request: e.request, integrity: e.integrity, parent: e.parent}
		rival.URL, rival.Kind, rival.route = e.URL, e.Kind, &pick.Route{Redirects: e.Redirects, URL: e.route.URL, Capture: &c}
		if err := j.judgeElement(ctx, rival); err != nil {
			return err
		}
		// A weak verdict is worth having only for the last state seen before the root: an older one is known to have
		// been replaced, and a later one is no nearer the truth for lacking a date. Nor does it outweigh an error.
		tied := !rival.State.worseThan(SameVisit)
		planted := tied && rival.InDoubt()
		if best.worseThan(rival.State) && !rival.Partial && !planted && (tied || e.State != Missing && rival.Rule != "superseded" && j.lastSeen(h, c)) {
			best, e.Better = rival.State, &c
		}
		if best == Coherent {
			break
		}
	}
	return nil
}

// rivals returns the other captures that are worth reading, nearest first.
func (j *judge) rivals(h history, served evidence.Capture) []evidence.Capture {
	type side struct {
		source string
		later  bool
	}
	distance := func(c evidence.Capture) int64 { return int64(c.Captured.Sub(j.root.Captured).Abs()) }
	all := slices.Clone(h)
	slices.SortStableFunc(all, func(a, b evidence.Capture) int { return cmp.Compare(distance(a), distance(b)) })
	tried := map[side][]string{}
	return slices.DeleteFunc(all, func(c evidence.Capture) bool {
		s := side{c.Source, c.Captured.After(j.root.Captured)}
		if c.ID == served.ID || !pick.Readable(c) || !hasFile(c) || len(tried[s]) == maxRivals || slices.Contains(tried[s], c.SHA256) {
			return true
		}
		tried[s] = append(tried[s], c.SHA256)
		return false
	})
}

// lastSeen reports whether c is from before the root, and all captures from then until the root have its content.
func (j *judge) lastSeen(h history, c evidence.Capture) bool {
	return c.Captured.Before(j.root.Captured) &&
		!slices.ContainsFunc(h.between(c.Captured, j.root.Captured), func(o evidence.Capture) bool { return o.ID != c.ID && !sameHash(c, o) })
}
