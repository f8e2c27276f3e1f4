package stamp

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func utf16(text string) []byte {
	return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text)))
}

func TestRootFiles(t *testing.T) {
	d := newDraft()
	d.embedded = nil
	text := string(certPEM(d.signer.Certificate, d.root.Certificate, d.ca.Certificate))
	windows := strings.ReplaceAll(text, "\n", "\r\n")
	for name, content := range map[string][]byte{
		"PEM":              []byte("subject=Signer\n" + text),
		"CRLF and BOM":     []byte("\ufeff" + windows),
		"UTF-16":           utf16(windows),
		"appended files":   []byte(strings.ReplaceAll(text, "\n-----BEGIN", "\ufeff-----BEGIN")),
		"indented":         []byte(strings.ReplaceAll(text, "\n", "\n    ")),
		"with other block": append(pem.EncodeToMemory(&pem.Block{Type: "EC PARAMETERS", Bytes: []byte{1}}), text...),
		"DER":              slices.Concat(d.ca.Raw, d.signer.Raw, d.root.Raw),
	} {
		t.Run(name, func(t *testing.T) { expect(t, check(d.reply(), must(LoadTrust(tempFile(t, content)))), Trusted, "") })
	}
}

func TestBadRootFiles(t *testing.T) {
	good := certPEM(issue(nil, "Root", asCA).Certificate)
	for _, c := range []struct{ file, want string }{
		{filepath.Join(t.TempDir(), "absent.pem"), "absent.pem"},
		{t.TempDir(), "--tsa-root"},
		{tempFile(t, nil), "no certificate"},
		{tempFile(t, []byte("<html>")), "no certificate"},
		{tempFile(t, slices.Concat(good, good[:200], good)), "block 2"},
		{tempFile(t, bytes.Replace(good, []byte("MII"), []byte("AAA"), 1)), "block 1"},
	} {
		if _, err := LoadTrust(c.file); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("want %q, got %v", c.want, err)
		}
	}
}

func TestSourcesOfTrust(t *testing.T) {
	d := newDraft()
	system := x509.NewCertPool()
	system.AddCert(d.root.Certificate)
	for want, trust := range map[string]*Trust{
		"stamp.chain_given":        trusting(t, d.root.Raw),
		"stamp.chain_pinned":       {pinned: []string{fingerprint(d.root.Certificate)}},
		"stamp.chain_system":       {system: func() (*x509.CertPool, error) { return system, nil }},
		"stamp.chain_unknown_root": must(LoadTrust(tempFile(t, d.ca.Raw))),
	} {
		r := check(d.reply(), trust)
		if got := r.Checks[6].Detail.ID; got != want || (r.Verdict == Trusted) == (want == "stamp.chain_unknown_root") {
			t.Errorf("got %s with %s, want %s", r.Verdict, got, want)
		}
	}
}

func TestDamageIsKnownFromTheSystemBundle(t *testing.T) {
	d := newDraft()
	d.embedded = d.embedded[1:]
	t.Setenv("SSL_CERT_FILE", tempFile(t, certPEM(d.root.Certificate)))
	trust := &Trust{bundle: systemBundle}
	expect(t, check(d.reply(), trust), Untrusted, "stamp.chain_incomplete")
	d.ca.Raw[len(d.ca.Raw)-1] ^= 1
	expect(t, check(d.reply(), trust), Invalid, "stamp.certificate_altered")
}

func FuzzTrustFile(f *testing.F) {
	root := issue(nil, "Root", asCA)
	f.Add(slices.Concat(root.Raw, crl(root, today)))
	f.Add(utf16(string(certPEM(root.Certificate))))
	f.Fuzz(func(t *testing.T, content []byte) {
		var trust Trust
		if trust.add(content) == nil && len(trust.certs)+len(trust.crls) == 0 {
			t.Error("a file with nothing in it was accepted")
		}
	})
}
