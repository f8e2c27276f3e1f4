package stamp

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"io"
	"os"
	"slices"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/befund/befund/internal/words"
)

// pinned holds the SHA-256 fingerprints of the default authorities' roots, which no system's store has.
var pinned = []string{
	"f871f8976b4068d700d5f281084b4a29eaf4b8f35743330ba062fab46f58c2ed", // Sectigo Qualified Time Stamping Root R45
	"a6379e7cecc05faa3cbf076013d745e327bbbaa38c0b9af22469d4701d18aabc", // FreeTSA
}

const maxTrustFile = 64 << 20

// Trust is what a verifier brings: roots, other certificates and revocation lists. It is safe for concurrent use.
// A nil Trust trusts no root at all.
type Trust struct {
	roots       []*x509.Certificate
	certs       []*x509.Certificate // all that were given, roots included
	crls        []*x509.RevocationList
	ocsp        [][]byte
	spare       []*x509.Certificate // came with the evidence
	lists       [][]byte
	listSigners []*x509.Certificate
	memory      *memory // nil in a Trust that was not made by clone
	pinned      []string
	system      func() (*x509.CertPool, error)
	bundle      func() []*x509.Certificate
}

// LoadTrust trusts the system's roots, the roots of the default authorities by their fingerprints, and the
// self-signed certificates in files. A file, in PEM or DER, may also hold intermediate and signers' certificates,
// which only help to reach a root, and revocation lists.
func LoadTrust(files ...string) (*Trust, error) {
	t := &Trust{pinned: pinned, system: sync.OnceValues(x509.SystemCertPool), bundle: sync.OnceValue(systemBundle)}
	for _, name := range files {
		if err := t.addFile(name); err != nil {
			return nil, words.Error("stamp.trust_file", words.Text("file", name), words.Cause(err))
		}
	}
	return t.clone(), nil
}

func (t *Trust) addFile(name string) error {
	f, err := os.Open(name)
	if err != nil {
		return err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxTrustFile+1))
	if err != nil {
		return err
	}
	if len(data) > maxTrustFile {
		return words.Error("stamp.too_large", words.Bytes("limit", maxTrustFile))
	}
	return t.add(data)
}

func (t *Trust) add(data []byte) error {
	before := len(t.certs) + len(t.crls)
	add := t.addDER
	if text := plainText(data); bytes.Contains(text, []byte("-----BEGIN ")) {
		add, data = t.addPEM, text
	}
	if err := add(data); err != nil {
		return err
	}
	if len(t.certs)+len(t.crls) == before {
		return words.Error("stamp.trust_none")
	}
	return nil
}

func (t *Trust) addDER(data []byte) error {
	for r := newReader(data, "Certificate"); r.more(); {
		der := r.take(tagSequence).raw
		if t.addCertificate(der) != nil && t.addCRL(der) != nil {
			return words.Error("stamp.trust_none")
		}
	}
	return nil
}

// addPEM splits the text itself, because pem.Decode passes over a broken block in silence, and over one that is
// indented or follows the byte order mark of a file that was appended.
func (t *Trust) addPEM(text []byte) error {
	const begin = "-----BEGIN "
	for i, piece := range bytes.Split(text, []byte(begin))[1:] {
		lines := bytes.FieldsFunc(piece, func(r rune) bool { return r == '\r' || r == '\n' || r == '\ufeff' })
		for j := range lines {
			lines[j] = bytes.TrimSpace(lines[j])
		}
		var err error
		switch block, _ := pem.Decode(append([]byte(begin), bytes.Join(lines, []byte("\n"))...)); {
		case block == nil:
			err = words.Error("stamp.cut_short")
		case block.Type == "CERTIFICATE" || block.Type == "X509 CERTIFICATE":
			err = t.addCertificate(block.Bytes)
		case block.Type == "X509 CRL":
			err = t.addCRL(block.Bytes)
		}
		if err != nil {
			return words.Error("stamp.trust_block", words.Count("number", i+1), words.Cause(err))
		}
	}
	return nil
}

func (t *Trust) addCertificate(der []byte) error {
	c, err := parseCertificate(der)
	if err != nil {
		return err
	}
	t.certs = append(t.certs, c)
	if isRoot(c) {
		t.roots = append(t.roots, c)
	}
	return nil
}

func (t *Trust) addCRL(der []byte) error {
	list, err := x509.ParseRevocationList(der)
	if err == nil {
		t.crls = append(t.crls, list)
	}
	return err
}

// systemBundle lists the system's roots where they are kept in one file, which a pool cannot do. They serve to
// recognise damaged certificates, never to establish trust.
func systemBundle() (certs []*x509.Certificate) {
	for _, name := range []string{
		os.Getenv("SSL_CERT_FILE"), "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
		"/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem",
	} {
		data, err := os.ReadFile(name)
		if err != nil {
			continue
		}
		for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
			if c, err := parseCertificate(block.Bytes); err == nil {
				certs = append(certs, c)
			}
		}
		break
	}
	return certs
}

// chose reports whether c was given or pinned as a root.
func (t *Trust) chose(c *x509.Certificate) bool {
	return slices.ContainsFunc(t.roots, c.Equal) || slices.Contains(t.pinned, fingerprint(c))
}

// plainText undoes what Windows editors do to a text file: a byte order mark, and UTF-16.
func plainText(data []byte) []byte {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return data
	}
	return text
}
