package stamp

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rsa"
	_ "crypto/sha1" // the imports register the hashes below
	_ "crypto/sha256"
	_ "crypto/sha3"
	_ "crypto/sha512"
	"strings"
)

var hashes = map[string]crypto.Hash{
	"1.3.14.3.2.26":           crypto.SHA1,
	"2.16.840.1.101.3.4.2.1":  crypto.SHA256,
	"2.16.840.1.101.3.4.2.2":  crypto.SHA384,
	"2.16.840.1.101.3.4.2.3":  crypto.SHA512,
	"2.16.840.1.101.3.4.2.4":  crypto.SHA224,
	"2.16.840.1.101.3.4.2.8":  crypto.SHA3_256,
	"2.16.840.1.101.3.4.2.9":  crypto.SHA3_384,
	"2.16.840.1.101.3.4.2.10": crypto.SHA3_512,
}

// hashName returns the name that OpenSSL uses.
func hashName(h crypto.Hash) string {
	return strings.Replace(strings.ToLower(h.String()), "sha-", "sha", 1)
}

func sum(h crypto.Hash, data []byte) []byte {
	w := h.New()
	w.Write(data)
	return w.Sum(nil)
}

// algorithm is an AlgorithmIdentifier.
type algorithm struct {
	oid        string
	parameters []byte
}

func (r *reader) algorithm() algorithm {
	fields := r.enter(tagSequence, "AlgorithmIdentifier")
	a := algorithm{oid: fields.oid()}
	if fields.more() {
		a.parameters = fields.next().raw
	}
	fields.end()
	return a
}

// plain reports whether a has no parameters, which is written in two ways.
func (a algorithm) plain() bool {
	return a.parameters == nil || bytes.Equal(a.parameters, []byte{tagNull, 0})
}

// hash returns 0 for an algorithm that is no known hash.
func (a algorithm) hash() crypto.Hash {
	if !a.plain() {
		return 0
	}
	return hashes[a.oid]
}

type family int

const (
	pkcs1 family = iota + 1
	pss
	ellipticCurve
	edwards
)

// A scheme says how a signature was made. Its hash is 0 where the identifier leaves that to the signer's digest.
type scheme struct {
	family family
	hash   crypto.Hash
	salt   int
}

const (
	oidPSS  = "1.2.840.113549.1.1.10"
	oidMGF1 = "1.2.840.113549.1.1.8"
)

var schemes = map[string]scheme{
	"1.2.840.113549.1.1.1":    {family: pkcs1},
	"1.2.840.113549.1.1.5":    {family: pkcs1, hash: crypto.SHA1},
	"1.2.840.113549.1.1.11":   {family: pkcs1, hash: crypto.SHA256},
	"1.2.840.113549.1.1.12":   {family: pkcs1, hash: crypto.SHA384},
	"1.2.840.113549.1.1.13":   {family: pkcs1, hash: crypto.SHA512},
	"1.2.840.113549.1.1.14":   {family: pkcs1, hash: crypto.SHA224},
	"2.16.840.1.101.3.4.3.14": {family: pkcs1, hash: crypto.SHA3_256},
	"2.16.840.1.101.3.4.3.15": {family: pkcs1, hash: crypto.SHA3_384},
	"2.16.840.1.101.3.4.3.16": {family: pkcs1, hash: crypto.SHA3_512},
	"1.2.840.10045.2.1":       {family: ellipticCurve},
	"1.2.840.10045.4.1":       {family: ellipticCurve, hash: crypto.SHA1},
	"1.2.840.10045.4.3.1":     {family: ellipticCurve, hash: crypto.SHA224},
	"1.2.840.10045.4.3.2":     {family: ellipticCurve, hash: crypto.SHA256},
	"1.2.840.10045.4.3.3":     {family: ellipticCurve, hash: crypto.SHA384},
	"1.2.840.10045.4.3.4":     {family: ellipticCurve, hash: crypto.SHA512},
	"2.16.840.1.101.3.4.3.10": {family: ellipticCurve, hash: crypto.SHA3_256},
	"2.16.840.1.101.3.4.3.11": {family: ellipticCurve, hash: crypto.SHA3_384},
	"2.16.840.1.101.3.4.3.12": {family: ellipticCurve, hash: crypto.SHA3_512},
	"1.3.101.112":             {family: edwards, hash: crypto.SHA512},
}

// scheme reads a signature algorithm, which must agree with the signer's digest.
func (a algorithm) scheme(digest crypto.Hash) (scheme, bool) {
	s, ok := schemes[a.oid]
	ok = ok && a.plain()
	if a.oid == oidPSS {
		s, ok = readPSS(a.parameters)
	}
	if s.hash == 0 {
		s.hash = digest
	}
	return s, ok && s.hash == digest
}

// readPSS reads the parameters of RFC 4055, section 3.1.
func readPSS(parameters []byte) (scheme, bool) {
	r := newReader(parameters, "RSASSA-PSS-params")
	r = r.last(tagSequence, r.name)
	s, maskHash := scheme{family: pss, hash: crypto.SHA1, salt: 20}, crypto.SHA1
	explicit := func(n byte, read func(*reader)) {
		if r.has(tagContext + n) {
			field := r.enter(tagContext+n, r.name)
			read(field)
			field.end()
		}
	}
	explicit(0, func(f *reader) { s.hash = f.algorithm().hash() })
	explicit(1, func(f *reader) {
		mask := f.algorithm()
		f.require(mask.oid == oidMGF1)
		maskHash = f.over(mask.parameters, f.name).algorithm().hash()
	})
	explicit(2, func(f *reader) { s.salt = f.small(tagInteger) })
	explicit(3, func(f *reader) { f.require(f.small(tagInteger) == 1) })
	r.end()
	return s, !r.failed() && s.hash != 0 && maskHash == s.hash && s.salt <= maxKeyBits/8
}

func canCheckWith(key crypto.PublicKey) bool {
	switch key.(type) {
	case *rsa.PublicKey, *ecdsa.PublicKey, ed25519.PublicKey:
		return true
	}
	return false
}

func (s scheme) verifies(key crypto.PublicKey, message, signature []byte) bool {
	switch key := key.(type) {
	case *rsa.PublicKey:
		if s.family == pss {
			return rsa.VerifyPSS(key, s.hash, sum(s.hash, message), signature, &rsa.PSSOptions{SaltLength: s.salt}) == nil
		}
		return s.family == pkcs1 && rsa.VerifyPKCS1v15(key, s.hash, sum(s.hash, message), signature) == nil
	case *ecdsa.PublicKey:
		return s.family == ellipticCurve && ecdsa.VerifyASN1(key, sum(s.hash, message), signature)
	case ed25519.PublicKey:
		return s.family == edwards && ed25519.Verify(key, message, signature)
	}
	return false
}
