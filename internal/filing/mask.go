package filing

import (
	"context"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Mask adds a masked copy of the records of a visit that used credentials. The copy takes the records' place in the
// index, so that nothing made from the case can repeat a secret, and the other side can recompute every finding.
func Mask(ctx context.Context, d *evidence.Draft, records *evidence.DraftFile, v *visit.Visit) error {
	if !v.NeedsMask() {
		return nil
	}
	masked, err := d.Create(".masked.warc.gz", evidence.RoleRecords)
	if err != nil {
		return err
	}
	records.Role = evidence.RoleSecret
	untouched := records.Reader()
	tally, err := secret.MaskWARC(ctx, masked, untouched, untouched.Size(), v.Secrets)
	if err != nil {
		// The untouched records are still evidence. A failure to write is met again at the commit.
		masked.Role = evidence.RoleSecret
		v.Lacks(words.New("filing.not_masked", words.Cause(err)))
		return nil
	}
	v.Warn(words.New("filing.masked", words.Count("count", tally.Changed), words.Count("total", tally.Exchanges), words.Text("mask", secret.Mask)))
	return nil
}
