package stamp

import (
	"bytes"
	"cmp"
	"crypto/x509"
	"slices"
	"time"

	"github.com/befund/befund/internal/words"
)

// followIssuers returns the signer and its issuers as far as they are at hand. It decides no trust: it is what is
// shown, and explained, where no root is reached.
func (v *verification) followIssuers() []*x509.Certificate {
	chain := []*x509.Certificate{v.signer}
	for last := v.signer; !isRoot(last); last = chain[len(chain)-1] {
		issuers := slices.DeleteFunc(slices.Clone(v.atHand), func(c *x509.Certificate) bool {
			return slices.ContainsFunc(chain, c.Equal) || !issuedBy(last, c)
		})
		if len(issuers) == 0 {
			break
		}
		chain = append(chain, slices.MaxFunc(issuers, func(a, b *x509.Certificate) int {
			return cmp.Compare(v.merit(a), v.merit(b))
		}))
	}
	return chain
}

// merit chooses among certificates for one key, such as a root and its cross-signed twin.
func (v *verification) merit(c *x509.Certificate) (points int) {
	if validAt(c, v.Time) {
		points += 2
	}
	if v.trust.chose(c) {
		points++
	}
	return points
}

func (v *verification) setChain(chain []*x509.Certificate) {
	v.Chain, v.Root, v.RootSHA256 = chain, "", ""
	if last := chain[len(chain)-1]; isRoot(last) {
		v.Root, v.RootSHA256 = subject(last), fingerprint(last)
	}
}

func (v *verification) checkChain() outcome {
	switch {
	case v.SelfIssued:
		return doubted(words.New("stamp.chain_self_issued"))
	case v.signer == nil:
		return noSigner()
	}
	chosen := x509.NewCertPool()
	for _, c := range v.atHand {
		if v.trust.chose(c) {
			chosen.AddCert(c)
		}
	}
	err := v.reach(chosen)
	switch {
	case err == nil && slices.Contains(v.trust.pinned, v.RootSHA256):
		return passed(words.New("stamp.chain_pinned", words.Text("root", v.Root), words.Text("sha256", v.RootSHA256)))
	case err == nil:
		return passed(words.New("stamp.chain_given", words.Text("root", v.Root), words.Text("sha256", v.RootSHA256)))
	case v.reachSystemRoot():
		root := v.Chain[len(v.Chain)-1]
		return passed(words.New("stamp.chain_system", words.Text("root", subject(root)), words.Text("sha256", fingerprint(root))))
	case v.listing.grants(v.Time):
		return passed(words.New("stamp.chain_listed", v.listing.name(), words.Text("service", v.listing.service.Name)))
	}
	return v.explainChain(err)
}

func (v *verification) reachSystemRoot() bool {
	if v.trust.system == nil {
		return false
	}
	roots, err := v.trust.system()
	return err == nil && v.reach(roots) == nil
}

// reach adopts the shortest chain to one of roots that was valid at the stamp's time.
func (v *verification) reach(roots *x509.CertPool) error {
	chain, err := v.shortestChain(roots)
	if err == nil {
		v.setChain(chain)
	}
	return err
}

func (v *verification) shortestChain(roots *x509.CertPool) ([]*x509.Certificate, error) {
	intermediates := x509.NewCertPool()
	for _, c := range v.atHand {
		intermediates.AddCert(c)
	}
	chains, err := v.signer.Verify(x509.VerifyOptions{
		Roots: roots, Intermediates: intermediates,
		// Verify reads the zero time as now, and a token may state it.
		CurrentTime: cmp.Or(v.Time.Truncate(time.Second), time.Unix(0, 0)),
		KeyUsages:   []x509.ExtKeyUsage{v.usage},
	})
	if err != nil {
		return nil, err
	}
	return slices.MinFunc(chains, func(a, b []*x509.Certificate) int { return cmp.Compare(len(a), len(b)) }), nil
}

// explainChain says why no root was reached.
func (v *verification) explainChain(err error) outcome {
	last := v.Chain[len(v.Chain)-1]
	lapsed := slices.IndexFunc(v.Chain, func(c *x509.Certificate) bool { return !validAt(c, v.Time) })
	switch {
	case lapsed == 0, lapsed > 0 && v.trust.chose(last):
		return v.outOfDate(v.Chain[lapsed])
	case v.trust.chose(last):
		return doubted(words.New("stamp.chain_unfit", words.Text("root", v.Root), words.Cause(err)))
	case v.Root != "":
		return doubted(words.New("stamp.chain_unknown_root", words.Text("root", v.Root), words.Text("sha256", v.RootSHA256)))
	case v.forged(last):
		return failed(words.New("stamp.certificate_altered", words.Text("name", subject(last))))
	}
	return doubted(words.New("stamp.chain_incomplete", words.Text("issuer", commonName(last.RawIssuer))))
}

// forged reports whether c names the very key of a certificate at hand as its issuer's, which did not sign it.
// A name alone is too little: the verifier may hold a namesake of the right issuer.
func (v *verification) forged(c *x509.Certificate) bool {
	return len(c.AuthorityKeyId) > 0 && altered(c, slices.DeleteFunc(slices.Clone(v.atHand), func(other *x509.Certificate) bool {
		return !bytes.Equal(other.SubjectKeyId, c.AuthorityKeyId)
	}))
}
