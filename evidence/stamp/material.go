package stamp

import (
	"bytes"
	"crypto/sha256"
	"crypto/x509"
	"slices"
	"sync"

	"github.com/befund/befund/internal/trustlist"
	"github.com/befund/befund/internal/words"
)

// With returns t with validation data that came with the evidence: certificates, CRLs and OCSP responses in DER, and
// EU trusted lists. None of it is trusted for itself: each piece counts only as far as its signature leads back to
// what the verifier chose. What cannot be read is passed over.
func (t *Trust) With(data ...[]byte) *Trust {
	u := t.clone()
	for _, d := range data {
		if !bytes.HasPrefix(d, []byte{tagSequence}) {
			u.lists = append(u.lists, d)
		} else if c, err := parseCertificate(d); err == nil {
			u.spare = append(u.spare, c)
		} else if u.addCRL(d) != nil {
			u.ocsp = append(u.ocsp, d)
		}
	}
	return u
}

// WithListSigners returns t with the certificates that may sign the EU's list of lists, or a national list. Without
// any, no list is believed.
func (t *Trust) WithListSigners(signers ...*x509.Certificate) *Trust {
	u := t.clone()
	u.listSigners = append(u.listSigners, signers...)
	return u
}

// LoadCertificates reads the certificates in files, as [LoadTrust] does.
func LoadCertificates(files ...string) ([]*x509.Certificate, error) {
	var t Trust
	for _, name := range files {
		if err := t.addFile(name); err != nil {
			return nil, words.Error("stamp.certificate_file", words.Text("file", name), words.Cause(err))
		}
	}
	return t.certs, nil
}

// memory holds what is costly to work out for each of a case's many tokens.
type memory struct {
	statements sync.Map // by the fingerprints of certificate and issuer
	vouched    func() []*trustlist.List
	lists      *sync.Map // by hash; shared with the Trust that this one was made from
}

func (t *Trust) clone() *Trust {
	var u Trust
	if t != nil {
		u = *t
	}
	u.spare, u.crls, u.ocsp = slices.Clip(u.spare), slices.Clip(u.crls), slices.Clip(u.ocsp)
	u.lists, u.listSigners = slices.Clip(u.lists), slices.Clip(u.listSigners)
	lists := new(sync.Map)
	if u.memory != nil {
		lists = u.memory.lists
	}
	u.memory = &memory{lists: lists, vouched: sync.OnceValue(u.readLists)}
	return &u
}

func (t *Trust) readLists() []*trustlist.List {
	if len(t.listSigners) == 0 {
		return nil
	}
	var lists []*trustlist.List
	for _, data := range t.lists {
		read, _ := t.memory.lists.LoadOrStore(sha256.Sum256(data), sync.OnceValues(func() (*trustlist.List, error) { return trustlist.Read(data) }))
		if l, err := read.(func() (*trustlist.List, error))(); err == nil {
			lists = append(lists, l)
		}
	}
	return slices.DeleteFunc(trustlist.Vouched(lists, t.listSigners), func(l *trustlist.List) bool { return l.OfLists })
}

// about returns what the verifier's revocation data says of c.
func (t *Trust) about(c, issuer *x509.Certificate) testimony {
	if t == nil {
		return testimony{}
	} else if t.memory == nil {
		return hear(c, issuer, t.crls, t.ocsp)
	}
	key := fingerprint(c) + fingerprint(issuer)
	found, ok := t.memory.statements.Load(key)
	if !ok {
		found = hear(c, issuer, t.crls, t.ocsp)
		t.memory.statements.Store(key, found)
	}
	return found.(testimony)
}

// Revocations returns the newest CRL and the newest OCSP response that t holds for each certificate of a chain.
func (t *Trust) Revocations(chain []*x509.Certificate) (crls, responses [][]byte) {
	for i := 1; i < len(chain); i++ {
		said := t.about(chain[i-1], chain[i])
		if s, ok := said.newest(false); ok {
			crls = append(crls, s.source)
		}
		if s, ok := said.newest(true); ok {
			responses = append(responses, s.source)
		}
	}
	return crls, responses
}
