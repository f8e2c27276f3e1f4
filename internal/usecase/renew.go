package usecase

import (
	"context"
	"crypto"
	"os"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/words"
)

var strongerHashes = map[string]crypto.Hash{"sha384": crypto.SHA384, "sha512": crypto.SHA512}

// Renew has the case's tokens stamped anew, with fresh revocation data. With the name of a hash, it first hashes
// everything again. A damaged case is not renewed, since the new stamp would seem to vouch for it.
func (r *Run) Renew(ctx context.Context, hash string) (Stamped, error) {
	algorithm, known := strongerHashes[strings.ReplaceAll(strings.ToLower(hash), "-", "")]
	if hash != "" && !known {
		return Stamped{}, usage(words.Error("trust.hash_unknown", words.Text("name", hash)))
	}
	c, err := r.open()
	if err != nil {
		return Stamped{}, err
	}
	v, err := evidence.Verify(ctx, os.DirFS(c.Dir()), r.verifyOptions())
	if err != nil {
		return Stamped{}, err
	}
	for _, check := range v.Checks {
		if !check.OK {
			return Stamped{}, words.Mark(evidence.ErrDamaged, words.Error("case.damaged", words.Part("what", check.Detail)))
		}
	}
	r.revocations.always = true
	if err := r.refreshRevocations(ctx); err != nil {
		return Stamped{}, err
	}
	if err := r.fileRevocations(ctx); err != nil {
		return Stamped{}, err
	}
	renewal, err := r.recordRenewal(ctx, algorithm)
	if err != nil {
		return Stamped{}, err
	}
	result, err := r.stampNow(ctx)
	result.Renewal = &renewal
	return result, err
}

func (r *Run) recordRenewal(ctx context.Context, algorithm crypto.Hash) (evidence.Entry, error) {
	if algorithm == 0 {
		return r.keepParts(ctx, evidence.Act{Action: evidence.ActionRenew}, "", nil)
	}
	e, failures, err := r.c.Rehash(ctx, algorithm, r.authorities...)
	r.warnAll(failures)
	switch {
	case err != nil:
		return e, err
	case e.Number == 0:
		return e, words.Error("trust.rehash_unstamped", words.Text("algorithm", algorithm.String()))
	}
	r.wrote(e)
	return e, nil
}
