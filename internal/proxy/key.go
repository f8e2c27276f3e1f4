package proxy

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"sync"
	"time"
)

type key struct {
	config      *tls.Config
	fingerprint string
}

// Fingerprint identifies the proxies' key to Chromium's flag --ignore-certificate-errors-spki-list.
func Fingerprint() string { return identity().fingerprint }

// identity lives in this process's memory only. Chromium trusts the key itself, so one certificate serves every host.
var identity = sync.OnceValue(func() key {
	private := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "befund proxy"},
		NotBefore:   time.Unix(0, 0),
		NotAfter:    time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC),
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	der := must(x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private))
	sum := sha256.Sum256(must(x509.MarshalPKIXPublicKey(&private.PublicKey)))
	return key{
		config: &tls.Config{
			Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: private}},
			NextProtos:   []string{"http/1.1"},
		},
		fingerprint: base64.StdEncoding.EncodeToString(sum[:]),
	}
})

// must is for steps whose input is fixed, and which can therefore fail only through a mistake in this file.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
