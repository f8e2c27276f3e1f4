package pades

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"math/big"
	"slices"
	"time"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// Signer is a person's key, with its certificate first in Chain.
type Signer struct {
	Key   crypto.Signer
	Chain []*x509.Certificate
}

// Check says why the key cannot sign a document at the given time.
func (s Signer) Check(now time.Time) error {
	c := s.Chain[0]
	switch _, known := s.algorithm(); {
	case !known:
		return words.Error("pades.key_kind")
	case now.Before(c.NotBefore) || now.After(c.NotAfter):
		return words.Error("pades.key_lapsed", words.Time("from", c.NotBefore), words.Time("to", c.NotAfter))
	case c.KeyUsage != 0 && c.KeyUsage&(x509.KeyUsageDigitalSignature|x509.KeyUsageContentCommitment) == 0:
		return words.Error("pades.key_usage")
	}
	return nil
}

func (s Signer) algorithm() (pkix.AlgorithmIdentifier, bool) {
	const minBits = 2048
	switch key := s.Key.Public().(type) {
	case *rsa.PublicKey:
		return pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 113549, 1, 1, 11}, Parameters: asn1.NullRawValue}, key.N.BitLen() >= minBits
	case *ecdsa.PublicKey:
		return pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{1, 2, 840, 10045, 4, 3, 2}}, true
	}
	return pkix.AlgorithmIdentifier{}, false
}

// Sign returns the file with an invisible PAdES signature appended. Its time, now, is only claimed, so a document
// timestamp should follow.
func Sign(pdf []byte, signer Signer, now time.Time) ([]byte, error) {
	if err := signer.Check(now); err != nil {
		return nil, err
	}
	seal := syntax.Dict{
		"Type": syntax.Name("Sig"), "SubFilter": syntax.Name("ETSI.CAdES.detached"), "M": syntax.Text(now.UTC().Format("D:20060102150405Z")),
	}
	return addSeal(pdf, seal, Store{}, signer.sign)
}

// The structures of RFC 5652. The CMS library at hand always adds a signing time, which PAdES forbids.
type (
	contentInfo struct {
		Type    asn1.ObjectIdentifier
		Content signedData `asn1:"explicit,tag:0"`
	}
	signedData struct {
		Version      int
		Digests      []pkix.AlgorithmIdentifier `asn1:"set"`
		Content      struct{ Type asn1.ObjectIdentifier }
		Certificates []asn1.RawValue `asn1:"set,tag:0"`
		Signers      []signerInfo    `asn1:"set"`
	}
	signerInfo struct {
		Version int
		ID      struct {
			Issuer asn1.RawValue
			Serial *big.Int
		}
		Digest     pkix.AlgorithmIdentifier
		Attributes []attribute `asn1:"set,tag:0"`
		Algorithm  pkix.AlgorithmIdentifier
		Signature  []byte
	}
	attribute struct {
		Type   asn1.ObjectIdentifier
		Values []any `asn1:"set"`
	}
	certID struct{ SHA256 []byte }
)

func (s Signer) sign(sum [32]byte) ([]byte, error) {
	pkcs := func(arcs ...int) asn1.ObjectIdentifier { return slices.Concat([]int{1, 2, 840, 113549, 1}, arcs) }
	c, own := s.Chain[0], sha256.Sum256(s.Chain[0].Raw)
	info := signerInfo{Version: 1, Digest: pkix.AlgorithmIdentifier{Algorithm: asn1.ObjectIdentifier{2, 16, 840, 1, 101, 3, 4, 2, 1}}}
	info.ID.Issuer.FullBytes, info.ID.Serial = c.RawIssuer, c.SerialNumber
	info.Algorithm, _ = s.algorithm()
	info.Attributes = []attribute{
		{pkcs(9, 3), []any{pkcs(7, 1)}},                                         // content type
		{pkcs(9, 4), []any{sum[:]}},                                             // message digest
		{pkcs(9, 16, 2, 47), []any{struct{ IDs []certID }{[]certID{{own[:]}}}}}, // signing certificate
	}
	signed, err := asn1.MarshalWithParams(info.Attributes, "set")
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(signed)
	if info.Signature, err = s.Key.Sign(rand.Reader, digest[:], crypto.SHA256); err != nil {
		return nil, err
	}
	data := signedData{Version: 1, Digests: []pkix.AlgorithmIdentifier{info.Digest}, Signers: []signerInfo{info}}
	data.Content.Type = pkcs(7, 1)
	for _, c := range s.Chain {
		data.Certificates = append(data.Certificates, asn1.RawValue{FullBytes: c.Raw})
	}
	return asn1.Marshal(contentInfo{pkcs(7, 2), data})
}
