// Package testtsa is an RFC 3161 authority on loopback, for tests and benchmarks. Unlike the embedded local authority
// it counts as independent, so its stamps are trusted by whoever is given its root.
package testtsa

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/digitorus/timestamp"
)

// policy lies beside the local authority's, in the project's own arc.
var policy = asn1.ObjectIdentifier{1, 2, 840, 113556, 1, 8000, 2554, 48213, 7946, 30571, 18862, 41307, 9184623, 5270418, 2}

// Server is a running authority. Its methods are safe for concurrent use.
type Server struct {
	URL string
	// RootFile is the PEM file to give to --tsa-root or to OpenSSL's -CAfile.
	RootFile string

	http  *httptest.Server
	keys  []crypto.Signer
	chain []*x509.Certificate // signer, intermediate, root

	down, rejecting, silent   atomic.Bool
	requests, inquiries, skew atomic.Int64
	revoked                   atomic.Pointer[x509.RevocationListEntry]
}

// Options adjust an authority's certificates.
type Options struct {
	// Revocation makes them name the server's own addresses for CRLs and OCSP.
	Revocation bool
	// Expires is when they end. The default is in 20 years.
	Expires time.Time
}

// Start runs an authority until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	return StartWith(t, Options{})
}

// StartWith is [Start] with options.
func StartWith(t testing.TB, options Options) *Server {
	t.Helper()
	s, err := NewWith(t.TempDir(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	return s
}

// New runs an authority until Close, and writes its root into dir.
func New(dir string) (*Server, error) { return NewWith(dir, Options{}) }

// NewWith is [New] with options.
func NewWith(dir string, options Options) (*Server, error) {
	s := &Server{RootFile: filepath.Join(dir, "test-tsa-root.pem")}
	s.http = httptest.NewUnstartedServer(s)
	s.URL = "http://" + s.http.Listener.Addr().String()
	usage, err := asn1.Marshal([]asn1.ObjectIdentifier{{1, 3, 6, 1, 5, 5, 7, 3, 8}})
	if err != nil {
		return nil, err
	}
	for _, c := range []*x509.Certificate{
		{Subject: pkix.Name{CommonName: "Test Timestamp Root"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign},
		{Subject: pkix.Name{CommonName: "Test Timestamp CA"}, IsCA: true, KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageCRLSign},
		{
			Subject: pkix.Name{CommonName: "Test Timestamp Authority"}, KeyUsage: x509.KeyUsageDigitalSignature,
			ExtraExtensions: []pkix.Extension{{Id: asn1.ObjectIdentifier{2, 5, 29, 37}, Critical: true, Value: usage}},
		},
	} {
		if err := s.extendChain(c, options); err != nil {
			return nil, err
		}
	}
	root := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.chain[2].Raw})
	if err := os.WriteFile(s.RootFile, root, 0o644); err != nil {
		return nil, err
	}
	s.http.Start()
	return s, nil
}

// extendChain issues c under the newest certificate, or as the root.
func (s *Server) extendChain(c *x509.Certificate, options Options) error {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return err
	}
	point, err := key.PublicKey.Bytes()
	if err != nil {
		return err
	}
	id := sha256.Sum256(point)
	c.SubjectKeyId, c.BasicConstraintsValid = id[:20], true
	c.NotBefore, c.NotAfter = time.Now().AddDate(-20, 0, 0), cmp.Or(options.Expires, time.Now().AddDate(20, 0, 0))
	parent, parentKey := c, crypto.Signer(key)
	if len(s.chain) > 0 {
		parent, parentKey = s.chain[0], s.keys[0]
	}
	if depth := strconv.Itoa(len(s.chain) - 1); options.Revocation && len(s.chain) > 0 {
		c.CRLDistributionPoints, c.OCSPServer = []string{s.URL + "/crl/" + depth}, []string{s.URL + "/ocsp/" + depth}
	}
	c.AuthorityKeyId = parent.SubjectKeyId
	der, err := x509.CreateCertificate(rand.Reader, c, parent, key.Public(), parentKey)
	if err != nil {
		return err
	}
	made, err := x509.ParseCertificate(der)
	s.keys, s.chain = append([]crypto.Signer{key}, s.keys...), append([]*x509.Certificate{made}, s.chain...)
	return err
}

// Close stops the server. Connections to URL are refused afterwards.
func (s *Server) Close() { s.http.Close() }

// SetDown makes the server answer 503, or work again.
func (s *Server) SetDown(down bool) { s.down.Store(down) }

// SetRejecting makes the server answer with an RFC 3161 rejection, or work again.
func (s *Server) SetRejecting(rejecting bool) { s.rejecting.Store(rejecting) }

// SetSkew sets the server's clock ahead of the machine's, or behind it, by less than 20 years.
func (s *Server) SetSkew(d time.Duration) { s.skew.Store(int64(d)) }

// Requests counts the requests received, answered or not.
func (s *Server) Requests() int { return int(s.requests.Load()) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if dir := path.Dir(r.URL.Path); dir == "/crl" || dir == "/ocsp" {
		s.serveRevocation(w, r)
		return
	}
	s.requests.Add(1)
	if s.down.Load() {
		http.Error(w, "down", http.StatusServiceUnavailable)
		return
	}
	request, err := io.ReadAll(io.LimitReader(r.Body, 1<<16))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	reply, err := s.Reply(request)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/timestamp-reply")
	_, _ = w.Write(reply)
}

// Reply answers an encoded request without HTTP.
func (s *Server) Reply(request []byte) ([]byte, error) {
	asked, err := timestamp.ParseRequest(request)
	switch {
	case err != nil:
		return timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.BadDataFormat)
	case asked.HashAlgorithm == crypto.SHA1:
		return timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.BadAlgorithm)
	case s.rejecting.Load():
		return timestamp.CreateErrorResponse(timestamp.Rejection, timestamp.SystemFailure)
	}
	info := timestamp.Timestamp{
		HashAlgorithm: asked.HashAlgorithm, HashedMessage: asked.HashedMessage, Nonce: asked.Nonce,
		Time: time.Now().Add(time.Duration(s.skew.Load())).UTC(), Accuracy: time.Second, Policy: policy,
	}
	if asked.Certificates {
		info.AddTSACertificate, info.Certificates = true, s.chain[1:]
	}
	return info.CreateResponseWithOpts(s.chain[0], s.keys[0], crypto.SHA256)
}
