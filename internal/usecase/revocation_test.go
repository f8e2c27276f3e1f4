package usecase

import (
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/testtsa"
)

type pacedAuthority struct{ stamp.Authority }

func (pacedAuthority) Paced() bool { return true }

func TestRevocationDataDoesNotWaitForAPacedAuthority(t *testing.T) {
	paced, prompt := testtsa.StartWith(t, testtsa.Options{Revocation: true}), testtsa.Start(t)
	r, err := Start(Settings{Case: t.TempDir(), Authorities: []string{paced.URL, prompt.URL}}, unobserved{})
	if err != nil {
		t.Fatal(err)
	}
	r.authorities[0] = pacedAuthority{r.authorities[0]}
	if _, err = r.openOrCreate(); err == nil {
		_, err = r.keepParts(t.Context(), evidence.Act{Action: evidence.ActionRenew}, "", nil)
	}
	if err == nil {
		err = r.Finish(t.Context())
	}
	if err != nil || paced.Requests() != 1 || prompt.Requests() != 2 || r.stamped != 2 || r.written != 2 {
		t.Errorf("%v; %d and %d requests; entry %d of %d stamped", err, paced.Requests(), prompt.Requests(), r.stamped, r.written)
	}
}
