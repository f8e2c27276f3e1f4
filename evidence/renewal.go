package evidence

import (
	"context"
	"slices"
	"time"

	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/words"
)

// Renewal says how a trusted stamp stands against the passing of time. It is empty while nothing needs doing.
type Renewal string

// The states of renewal.
const (
	// RenewalDue means that the stamp's protection ends within 180 days, or rests on a weak hash.
	RenewalDue Renewal = "due"
	// RenewalCarried means that its certificate has expired or its hash is weak, but later stamps protect it.
	RenewalCarried Renewal = "carried"
	// RenewalMissed means that its protection ended with no renewal in time.
	RenewalMissed Renewal = "missed"
)

const renewalNotice = 180 * 24 * time.Hour

// renewals is the step of [Verify] after the tokens.
func (v *verifier) renewals(ctx context.Context) error {
	if !v.Intact() {
		return nil
	}
	if carried := followRenewals(v.Chain, v.Stamps, v.options.Now); carried > 0 {
		v.Checks = append(v.Checks, Check{Name: "renewal", OK: true, Detail: words.New("trust.renewal_carried", words.Count("count", carried))})
	}
	for _, e := range v.Chain {
		for _, f := range e.FilesOf(RoleDigests) {
			check, err := v.checkDigests(ctx, e, f)
			if err != nil {
				return err
			}
			v.Checks = append(v.Checks, check)
		}
	}
	return nil
}

// followRenewals works as RFC 4998 does: a stamp lasts as long as any trusted one that was made over it while its own
// certificates were valid. Any later stamp will do, since each entry lists the tokens before it. It returns how many
// stamps are carried.
func followRenewals(chain Chain, stamps []Stamp, now time.Time) (carried int) {
	listedIn := map[string]int{}
	for _, e := range chain {
		for _, f := range e.Tokens {
			listedIn[f.Path] = e.Number
		}
	}
	lasts := make([]time.Time, len(stamps)) // stays zero for a stamp that protects nothing
	for i := range slices.Backward(stamps) {
		s := &stamps[i]
		if s.Verdict != stamp.Trusted {
			continue
		}
		expires := expiry(s.Result)
		if !s.Weak {
			lasts[i] = expires
		}
		for j := i + 1; j < len(stamps) && listedIn[s.File.Path] > 0; j++ {
			if later := stamps[j]; later.Entry >= listedIn[s.File.Path] && !later.Time.After(expires) && lasts[j].After(lasts[i]) {
				lasts[i] = lasts[j]
			}
		}
		if s.judgeRenewal(expires, lasts[i], now); s.Renewal == RenewalCarried {
			carried++
		}
	}
	return carried
}

func expiry(r stamp.Result) time.Time {
	first := r.SignerExpires
	for _, c := range r.Chain {
		if c.NotAfter.Before(first) {
			first = c.NotAfter
		}
	}
	return first
}

func (s *Stamp) judgeRenewal(expires, lasts, now time.Time) {
	authority := words.Text("authority", s.Authority)
	switch {
	case lasts.IsZero() && !now.After(expires):
		s.Renewal, s.Notes = RenewalDue, append(s.Notes, words.New("trust.renewal_weak", authority))
	case now.After(lasts):
		if lasts.IsZero() {
			lasts = expires
		}
		s.Renewal, s.Notes = RenewalMissed, append(s.Notes, words.New("trust.renewal_missed", authority, words.Time("time", lasts)))
	case lasts.Sub(now) < renewalNotice:
		s.Renewal, s.Notes = RenewalDue, append(s.Notes, words.New("trust.renewal_due", authority, words.Time("time", lasts)))
	case s.Weak || now.After(expires):
		s.Renewal = RenewalCarried
		s.Notes = slices.DeleteFunc(s.Notes, func(m Message) bool { return m.ID == "stamp.note_expired" })
	}
}
