package finding

import (
	"context"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Witness is another archive's capture of a page, the nearest to the one used.
type Witness struct {
	Capture   evidence.Capture `json:"capture"`
	Agreement Agreement        `json:"agreement"`
	Finding   words.Message    `json:"finding"`
}

// Agreement says how two archives' captures relate.
type Agreement string

// The kinds of agreement.
const (
	Agrees Agreement = "agrees"
	// Conflicts means other content from the same few minutes, and Differs other content from another time.
	Conflicts Agreement = "conflicts"
	Differs   Agreement = "differs"
	// Uncompared means that a body is lacking, and no digest settles the matter.
	Uncompared Agreement = "uncompared"
)

func (a *Archives) hearWitnesses(ctx context.Context, r evidence.Reader, root evidence.Capture) error {
	captures, err := r.Captures(ctx, root.URL)
	if err != nil {
		return err
	}
	rank := func(c evidence.Capture) []int64 {
		gap, lacking := c.Captured.Sub(root.Captured).Abs(), int64(1)
		if c.Held || c.Digest != "" && c.Digest == root.Digest {
			lacking = 0
		}
		return []int64{lacking, int64(gap)}
	}
	for _, c := range captures {
		if c.Archived == nil || c.Source == root.Source || weburl.Compare(root.URL, c.URL) > weburl.Variant || pick.IsRedirect(c) != pick.IsRedirect(root) {
			continue
		}
		switch i := slices.IndexFunc(a.Witnesses, func(w Witness) bool { return w.Capture.Source == c.Source }); {
		case i < 0:
			a.Witnesses = append(a.Witnesses, Witness{Capture: c})
		case slices.Compare(rank(c), rank(a.Witnesses[i].Capture)) < 0:
			a.Witnesses[i].Capture = c
		}
	}
	for i := range a.Witnesses {
		w := &a.Witnesses[i]
		if err := w.compare(ctx, r, root); err != nil {
			return err
		}
		switch w.Agreement {
		case Conflicts:
			a.cautions = append(a.cautions, w.Finding)
		case Differs, Uncompared:
			a.gaps = append(a.gaps, w.Finding)
		}
	}
	return nil
}

// compare takes only whole, unaltered bodies as proof of a difference: stored hashes also differ with the compression.
func (w *Witness) compare(ctx context.Context, r evidence.Reader, root evidence.Capture) error {
	other := w.Capture
	gap := other.Captured.Sub(root.Captured)
	raw := func(c evidence.Capture) bool { return c.Archived == nil || !c.Archived.AsShown }
	kind := "uncompared"
	w.Agreement = Uncompared
	switch {
	case other.Held && !other.Truncated && !root.Truncated && pick.Readable(root) && !pick.IsRedirect(root):
		own, err := readBody(ctx, r, root)
		if err != nil {
			return err
		}
		theirs, err := readBody(ctx, r, other)
		switch {
		case err != nil:
			return err
		case !own.Fault.IsZero() || !theirs.Fault.IsZero():
		case own.SHA256 == theirs.SHA256 && root.Status == other.Status:
			w.Agreement, kind = Agrees, "same_bytes"
		case own.Text != "" && own.Text == theirs.Text && root.Status == other.Status:
			w.Agreement, kind = Agrees, "same_text"
		case !raw(root) || !raw(other):
		case gap.Abs() <= pick.Visit:
			w.Agreement, kind = Conflicts, "conflicts"
		default:
			w.Agreement, kind = Differs, "differs"
		}
	case !other.Held && other.Digest != "" && other.Digest == root.Digest && !pick.IsRedirect(root) && (other.Status == 0 || other.Status == root.Status):
		w.Agreement, kind = Agrees, "same_digest"
	}
	w.Finding = words.New("fetch.witness."+kind, words.Text("archive", other.Source), words.Time("captured", other.Captured), words.Span("gap", gap))
	return nil
}
