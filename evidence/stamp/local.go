package stamp

import (
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/digitorus/timestamp"

	"github.com/befund/befund/internal/words"
)

var (
	// ownArc holds the policies of this project's authorities. It is derived from a GUID, which needs no registration.
	ownArc      = asn1.ObjectIdentifier{1, 2, 840, 113556, 1, 8000, 2554, 48213, 7946, 30571, 18862, 41307, 9184623, 5270418}
	localPolicy = slices.Concat(ownArc, asn1.ObjectIdentifier{1})
)

// localOrganisation marks the certificates of every local authority. Like localPolicy, it must never change.
const localOrganisation = "Self-issued with befund, not an independent authority"

type local struct {
	key   crypto.Signer
	chain []*x509.Certificate
}

// Local returns the embedded authority, which stamps with this machine's clock. Its key is kept below keyDir, which
// must lie outside any case, and is made on first use.
func Local(keyDir string) (Authority, error) {
	dir := filepath.Join(keyDir, "local-authority")
	if _, err := os.Stat(dir); err != nil {
		if err := createLocal(dir); err != nil {
			return nil, words.Error("stamp.local_create", words.Text("dir", dir), words.Cause(err))
		}
	}
	l, err := loadLocal(dir)
	if err != nil {
		return nil, words.Error("stamp.local_load", words.Text("dir", dir), words.Cause(err))
	}
	return l, nil
}

func (l *local) Name() string { return "local" }

func (l *local) Stamp(ctx context.Context, hash [32]byte) ([]byte, error) {
	return l.StampDigest(ctx, crypto.SHA256, hash[:])
}

func (l *local) StampDigest(ctx context.Context, algorithm crypto.Hash, digest []byte) ([]byte, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	request := newRequest(algorithm, digest)
	info := timestamp.Timestamp{
		HashAlgorithm: algorithm, HashedMessage: digest, Nonce: request.Nonce,
		Time: time.Now().UTC(), Policy: localPolicy,
		AddTSACertificate: true, Certificates: l.chain[1:],
	}
	reply, err := info.CreateResponseWithOpts(l.chain[0], l.key, algorithm)
	if err == nil {
		err = accept(reply, request, nil)
	}
	if err != nil {
		return nil, words.Error("stamp.failed", words.Text("authority", l.Name()), words.Cause(err))
	}
	return reply, nil
}

func loadLocal(dir string) (*local, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, "chain.pem"), filepath.Join(dir, "key.pem"))
	if err != nil {
		return nil, err
	}
	chain, err := x509.ParseCertificates(slices.Concat(pair.Certificate...))
	if err != nil {
		return nil, err
	}
	return &local{key: pair.PrivateKey.(crypto.Signer), chain: chain}, nil
}

// createLocal fills a folder and then renames it. No system renames onto a folder with files in it, so of two
// processes that start at once one wins, and both use its key.
func createLocal(dir string) error {
	files, err := localFiles()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	draft, err := os.MkdirTemp(filepath.Dir(dir), ".draft-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	for name, data := range files {
		if err := writeSynced(filepath.Join(draft, name), data); err != nil {
			return err
		}
	}
	err = os.Rename(draft, dir)
	if _, statErr := os.Stat(dir); statErr == nil {
		return nil
	}
	return err
}

func writeSynced(name string, data []byte) error {
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Sync(), f.Close())
}

// localFiles makes a root and a signer. The root's key is thrown away, so it can never sign anything else.
func localFiles() (map[string][]byte, error) {
	rootKey, err1 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	key, err2 := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	usage, err3 := asn1.Marshal([]asn1.ObjectIdentifier{oidTimeStamping})
	if err := errors.Join(err1, err2, err3); err != nil {
		return nil, err
	}
	point, err := rootKey.PublicKey.Bytes()
	if err != nil {
		return nil, err
	}
	keyID := sha256.Sum256(point)
	label := hex.EncodeToString(keyID[:4])

	root := localTemplate("befund local root " + label + " (self-issued)")
	root.IsCA, root.KeyUsage = true, x509.KeyUsageCertSign
	root.SubjectKeyId, root.AuthorityKeyId = keyID[:20], keyID[:20]
	signer := localTemplate("befund local authority " + label + " (self-issued)")
	signer.KeyUsage = x509.KeyUsageDigitalSignature
	signer.ExtraExtensions = []pkix.Extension{{Id: oidExtKeyUsage, Critical: true, Value: usage}}

	rootDER, err1 := x509.CreateCertificate(rand.Reader, root, root, rootKey.Public(), rootKey)
	signerDER, err2 := x509.CreateCertificate(rand.Reader, signer, root, key.Public(), rootKey)
	keyDER, err3 := x509.MarshalPKCS8PrivateKey(key)
	rootPEM := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: rootDER})
	return map[string][]byte{
		"key.pem":   pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyDER}),
		"chain.pem": append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signerDER}), rootPEM...),
		"root.pem":  rootPEM,
	}, errors.Join(err1, err2, err3)
}

// localTemplate's dates are fixed, so that a clock that was wrong on first use does not spoil later stamps.
func localTemplate(name string) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name, Organization: []string{localOrganisation}},
		NotBefore:             time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC),
		NotAfter:              time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		BasicConstraintsValid: true,
	}
}

func isLocal(c *x509.Certificate) bool {
	return slices.Contains(c.Subject.Organization, localOrganisation)
}
