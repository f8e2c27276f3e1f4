package wacz

import (
	"bytes"
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"encoding/pem"
	"errors"
	"math/big"
	"strings"
	"time"

	"golang.org/x/crypto/cryptobyte"
	"golang.org/x/crypto/cryptobyte/asn1"

	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/words"
)

// Signature is signedData of WACZ-auth 0.1.0. The anonymous form has PublicKey, and the domain form the fields after it.
type Signature struct {
	Hash      string `json:"hash"`
	Created   string `json:"created"`
	Software  string `json:"software"`
	Version   string `json:"version"`
	Signature string `json:"signature"`
	PublicKey string `json:"publicKey"`

	Domain          string `json:"domain"`
	DomainCert      string `json:"domainCert"`
	CrossSignedCert string `json:"crossSignedCert"`
	TimeSignature   string `json:"timeSignature"`
	TimestampCert   string `json:"timestampCert"`
}

// Standing is the outcome of one step.
type Standing int

// The standings.
const (
	Sound       Standing = iota
	Unconfirmed          // no fault, but nobody whom the verifier trusts stands behind it
	Wrong
)

// Step is one statement on a signature.
type Step struct {
	Name     string
	Standing Standing
	Detail   words.Message
}

// Signed is what was found of a package's signature.
type Signed struct {
	Steps []Step
	// Stamp is the timestamp of a domain signature.
	Stamp *stamp.Result
	// Limit says what the signature does not prove, or that there is none.
	Limit words.Message
}

// Trust is what the verifier brings.
type Trust struct {
	Stamps *stamp.Trust
	// Domains are the roots for a domain's certificate. Nil means the system's.
	Domains *x509.CertPool
	Now     time.Time
}

const (
	// maxDelay is how far a signature's stated time may lie from its timestamp.
	maxDelay        = 10 * time.Minute
	maxCertificates = 16
)

// CheckSignature checks the signature in a datapackage-digest.json over the hash stated there. That this is the
// manifest's hash is for the caller to check.
func CheckSignature(digestFile []byte, trust Trust) Signed {
	var s Signed
	var digest Digest
	if json.Unmarshal(bytes.TrimPrefix(digestFile, []byte("\uFEFF")), &digest) != nil {
		s.add("signature", Wrong, words.New("bundle.signed.unreadable"))
		return s
	}
	signed := digest.SignedData
	if signed == nil && digest.Signature != "" {
		signed = &Signature{Hash: digest.Hash, Signature: digest.Signature, PublicKey: digest.PublicKey}
	}
	switch {
	case signed == nil:
		s.Limit = words.New("bundle.signed.none")
	case signed.Hash != digest.Hash:
		s.add("signature", Wrong, words.New("bundle.signed.other_hash"))
	case signed.Domain != "" || signed.DomainCert != "" || signed.TimeSignature != "":
		s.checkDomain(signed, trust)
	default:
		s.checkAnonymous(signed)
	}
	return s
}

func (s *Signed) add(name string, standing Standing, detail words.Message) {
	s.Steps = append(s.Steps, Step{name, standing, detail})
}

func (s *Signed) checkAnonymous(signed *Signature) {
	der, _ := base64.StdEncoding.DecodeString(signed.PublicKey)
	key, _ := x509.ParsePKIXPublicKey(der) // without a key, nothing verifies
	if !signed.madeWith(key) {
		s.add("signature", Wrong, words.New("bundle.signed.wrong"))
		return
	}
	sum := sha256.Sum256(der)
	s.add("signature", Sound, words.New("bundle.signed.by_key", words.Text("key", hex.EncodeToString(sum[:]))))
	s.Limit = words.New("bundle.signed.anonymous")
}

// madeWith takes an ECDSA signature in DER, as servers write it, or as bare r and s, as browsers do.
func (signed *Signature) madeWith(key crypto.PublicKey) bool {
	signature, err := base64.StdEncoding.DecodeString(signed.Signature)
	if err != nil {
		return false
	}
	sum := sha256.Sum256([]byte(signed.Hash))
	switch key := key.(type) {
	case *ecdsa.PublicKey:
		half := (key.Params().BitSize + 7) / 8
		return ecdsa.VerifyASN1(key, sum[:], signature) ||
			len(signature) == 2*half && ecdsa.Verify(key, sum[:], new(big.Int).SetBytes(signature[:half]), new(big.Int).SetBytes(signature[half:]))
	case *rsa.PublicKey:
		return rsa.VerifyPKCS1v15(key, crypto.SHA256, sum[:], signature) == nil
	}
	return false
}

func (s *Signed) checkDomain(signed *Signature, trust Trust) {
	chain, domain := certificates(signed.DomainCert), words.Text("domain", signed.Domain)
	if len(chain) == 0 || !signed.madeWith(chain[0].PublicKey) {
		s.add("signature", Wrong, words.New("bundle.signed.wrong"))
		return
	}
	leaf := chain[0]
	if leaf.VerifyHostname(signed.Domain) != nil {
		s.add("domain", Wrong, words.New("bundle.signed.other_domain", domain, words.Text("names", cmp.Or(strings.Join(leaf.DNSNames, ", "), leaf.Subject.String()))))
		return
	}
	s.add("signature", Sound, words.New("bundle.signed.by_domain", domain))
	s.Limit = words.New("bundle.signed.domain_limit", domain)

	// What is stamped is the signature's base64 text. Reading from a string cannot fail.
	reply, _ := base64.StdEncoding.DecodeString(signed.TimeSignature)
	result, _ := stamp.Verify(withCertificates(reply, certificates(signed.TimestampCert)), strings.NewReader(signed.Signature), trust.Stamps, trust.Now)
	if s.Stamp = &result; result.Verdict == stamp.Invalid {
		return
	}
	s.checkDelay(signed.Created, result.Time)
	root, err := rootOf(chain, trust.Domains, result.Time)
	if cross := certificates(signed.CrossSignedCert); err != nil && len(cross) > 0 &&
		bytes.Equal(cross[0].RawSubjectPublicKeyInfo, leaf.RawSubjectPublicKeyInfo) && cross[0].VerifyHostname(signed.Domain) == nil {
		if other, crossErr := rootOf(cross, trust.Domains, result.Time); crossErr == nil {
			root, err = other, nil
		}
	}
	switch at := words.Time("time", result.Time); {
	case err == nil:
		s.add("domain", Sound, words.New("bundle.signed.chain", domain, at, words.Text("root", root)))
	case result.Time.Before(leaf.NotBefore) || result.Time.After(leaf.NotAfter):
		s.add("domain", Wrong, words.New("bundle.signed.expired", domain, at, words.Time("from", leaf.NotBefore), words.Time("to", leaf.NotAfter)))
	default:
		s.add("domain", Unconfirmed, words.New("bundle.signed.no_root", domain, words.Text("issuer", cmp.Or(leaf.Issuer.CommonName, leaf.Issuer.String()))))
	}
}

func (s *Signed) checkDelay(stated string, stamped time.Time) {
	created, err := time.Parse(time.RFC3339, stated)
	if err != nil {
		created, err = time.Parse("2006-01-02T15:04:05", stated)
	}
	switch {
	case err != nil:
		s.add("created", Wrong, words.New("bundle.signed.undated"))
	case stamped.Sub(created).Abs() > maxDelay:
		s.add("created", Wrong, words.New("bundle.signed.late", words.Time("created", created), words.Time("stamped", stamped)))
	default:
		s.add("created", Sound, words.New("bundle.signed.timely", words.Time("created", created)))
	}
}

// rootOf names the trusted root that a chain reached at a time. The chain's own root counts for nothing.
func rootOf(chain []*x509.Certificate, roots *x509.CertPool, at time.Time) (string, error) {
	issuers := x509.NewCertPool()
	for _, c := range chain[1:] {
		issuers.AddCert(c)
	}
	paths, err := chain[0].Verify(x509.VerifyOptions{Roots: roots, Intermediates: issuers, CurrentTime: at})
	if err != nil {
		return "", err
	}
	root := paths[0][len(paths[0])-1].Subject
	return cmp.Or(root.CommonName, root.String()), nil
}

// certificates reads PEM up to the first block that is no certificate.
func certificates(text string) (all []*x509.Certificate) {
	for block, rest := pem.Decode([]byte(text)); block != nil && len(all) < maxCertificates; block, rest = pem.Decode(rest) {
		c, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			break
		}
		all = append(all, c)
	}
	return all
}

// withCertificates puts certificates that travel beside a token into its unsigned part. There they can lead to a
// trusted root, but never are one. A token that cannot be taken apart is returned as it came.
func withCertificates(reply []byte, certs []*x509.Certificate) []byte {
	token, err := stamp.Token(reply)
	if err != nil || len(certs) == 0 {
		return reply
	}
	if token, err = insertCertificates(token, certs); err != nil {
		return reply
	}
	return token
}

func insertCertificates(token cryptobyte.String, certs []*x509.Certificate) ([]byte, error) {
	first := asn1.Tag(0).Constructed().ContextSpecific()
	var info, kind, content, data, version, algorithms, stamped, own cryptobyte.String
	if !token.ReadASN1(&info, asn1.SEQUENCE) || !info.ReadASN1Element(&kind, asn1.OBJECT_IDENTIFIER) ||
		!info.ReadASN1(&content, first) || !content.ReadASN1(&data, asn1.SEQUENCE) ||
		!data.ReadASN1Element(&version, asn1.INTEGER) || !data.ReadASN1Element(&algorithms, asn1.SET) ||
		!data.ReadASN1Element(&stamped, asn1.SEQUENCE) || !data.ReadOptionalASN1(&own, nil, first) {
		return nil, errors.New("no SignedData in DER")
	}
	all := bytes.Clone(own)
	for _, c := range certs {
		if !bytes.Contains(all, c.Raw) {
			all = append(all, c.Raw...)
		}
	}
	wrap := func(tag asn1.Tag, parts ...[]byte) []byte {
		var b cryptobyte.Builder
		b.AddASN1(tag, func(b *cryptobyte.Builder) { b.AddBytes(bytes.Join(parts, nil)) })
		return b.BytesOrPanic() // only a length beyond 4 GB fails
	}
	return wrap(asn1.SEQUENCE, kind, wrap(first, wrap(asn1.SEQUENCE, version, algorithms, stamped, wrap(first, all), data))), nil
}
