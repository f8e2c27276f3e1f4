package testtsa

import (
	"crypto/rand"
	"crypto/x509"
	"io"
	"math/big"
	"net/http"
	"path"
	"strconv"
	"time"

	"golang.org/x/crypto/ocsp"
)

// Chain returns the signer's certificate, its issuer's and the root.
func (s *Server) Chain() []*x509.Certificate { return s.chain }

// Revoke revokes the signer's certificate from now on, for a reason of RFC 5280.
func (s *Server) Revoke(reason int) {
	s.revoked.Store(&x509.RevocationListEntry{SerialNumber: s.chain[0].SerialNumber, RevocationTime: time.Now(), ReasonCode: reason})
}

// Inquiries counts the requests for revocation data.
func (s *Server) Inquiries() int { return int(s.inquiries.Load()) }

// SetSilent makes the addresses for revocation data answer 404, or work again.
func (s *Server) SetSilent(silent bool) { s.silent.Store(silent) }

// serveRevocation answers /crl/N and /ocsp/N for the issuer that stands N steps below the root.
func (s *Server) serveRevocation(w http.ResponseWriter, r *http.Request) {
	s.inquiries.Add(1)
	depth, err := strconv.Atoi(path.Base(r.URL.Path))
	if err != nil || depth < 0 || depth > 1 || s.silent.Load() {
		http.NotFound(w, r)
		return
	}
	issuer, key, now := s.chain[2-depth], s.keys[2-depth], time.Now()
	list := &x509.RevocationList{Number: big.NewInt(now.UnixNano()), ThisUpdate: now, NextUpdate: now.AddDate(0, 0, 7)}
	status := ocsp.Response{SerialNumber: s.chain[1-depth].SerialNumber, ThisUpdate: now, NextUpdate: list.NextUpdate}
	if entry := s.revoked.Load(); entry != nil && depth == 1 {
		list.RevokedCertificateEntries = []x509.RevocationListEntry{*entry}
		status.Status, status.RevokedAt, status.RevocationReason = ocsp.Revoked, entry.RevocationTime, entry.ReasonCode
	}
	var body []byte
	if path.Dir(r.URL.Path) == "/crl" {
		body, err = x509.CreateRevocationList(rand.Reader, list, issuer, key)
	} else {
		request, _ := io.ReadAll(io.LimitReader(r.Body, 1<<16))
		if _, err = ocsp.ParseRequest(request); err == nil {
			body, err = ocsp.CreateResponse(issuer, issuer, status, key)
		}
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	_, _ = w.Write(body)
}
