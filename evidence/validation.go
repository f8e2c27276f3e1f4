package evidence

import (
	"context"
	"io/fs"
	"os"
	"slices"

	"github.com/befund/befund/evidence/stamp"
)

// The acts that keep a case's timestamps verifiable.
const (
	ActionRevocation Action = "revocation" // CRLs and OCSP responses on the authorities' certificates were fetched
	ActionTrustList  Action = "trustlist"  // EU trusted lists were fetched or taken in
	ActionRenew      Action = "renew"      // the timestamps were renewed
)

// The roles of their files.
const (
	RoleRevocation  Role = "revocation"   // a CRL or an OCSP response, in DER
	RoleTrustList   Role = "trustlist"    // an EU trusted list
	RoleDigests     Role = "digests"      // stronger hashes of all that came before
	RoleDigestToken Role = "digest-token" // an authority's reply over those
)

// Trust returns trust with the revocation data and trusted lists that the case keeps. They add no root and no list
// signer: those are only ever the verifier's.
func (c *Case) Trust(trust *stamp.Trust) (*stamp.Trust, error) {
	chain, err := c.Chain()
	if err != nil {
		return nil, err
	}
	return withKept(os.DirFS(c.dir), chain, trust), nil
}

// withKept passes over a file that is not as listed, which is for [Verify] to report.
func withKept(fsys fs.FS, chain Chain, trust *stamp.Trust) *stamp.Trust {
	var kept [][]byte
	seen := map[string]bool{}
	for _, e := range chain {
		for _, f := range slices.Concat(e.FilesOf(RoleRevocation), e.FilesOf(RoleTrustList)) {
			if seen[f.SHA256] {
				continue
			}
			if data, ok := readListed(fsys, f); ok {
				kept, seen[f.SHA256] = append(kept, data), true
			}
		}
	}
	return trust.With(kept...)
}

func readListed(fsys fs.FS, f File) ([]byte, bool) {
	data, fault, err := readCustodyFile(fsys, f.Path)
	return data, err == nil && fault.IsZero() && hashOf(data) == f.SHA256
}

// validationData is the step of [Verify] before the tokens.
func (v *verifier) validationData(context.Context) error {
	v.options.Trust = withKept(v.fsys, v.Chain, v.options.Trust)
	return nil
}
