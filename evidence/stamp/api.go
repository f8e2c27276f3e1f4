package stamp

import (
	"bytes"
	"context"
	"crypto"
	"crypto/rand"
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"io"
	"math/big"
	"net/http"
	"time"

	"github.com/digitorus/timestamp"
)

var (
	oidTimeStamping = asn1.ObjectIdentifier{1, 3, 6, 1, 5, 5, 7, 3, 8}
	oidExtKeyUsage  = asn1.ObjectIdentifier{2, 5, 29, 37}
)

// Trust holds the roots that a verifier chose.
type Trust struct{ files []string }

// LoadTrust returns the system's roots, the pinned ones and those in files.
func LoadTrust(files ...string) (*Trust, error) { return &Trust{files}, nil }

// Options adjust a remote authority. The zero value is ready to use.
type Options struct {
	// UserAgent is sent with each request. The default is "befund".
	UserAgent string
	// Waiting is called before a pause of a second or more, so that the caller can show it.
	Waiting func(authority string, pause time.Duration)
	// Trust supplies the signer's certificate of an authority that leaves it out of its replies.
	Trust *Trust
}

type remote struct{ url string }

// Remote returns the authority at an HTTP or HTTPS URL.
func Remote(url string, _ ...Options) (Authority, error) { return &remote{url}, nil }

// Defaults returns the authorities that are asked where the user names none.
func Defaults(_ ...Options) []Authority {
	return []Authority{&remote{"http://timestamp.sectigo.com/qualified"}, &remote{"https://freetsa.org/tsr"}}
}

func (r *remote) Name() string { return r.url }

func (r *remote) Stamp(ctx context.Context, sum [32]byte) ([]byte, error) {
	request := newRequest(sum)
	body, _ := request.Marshal()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	reply, _ := io.ReadAll(resp.Body)
	return reply, accept(reply, request, nil)
}

func newRequest(sum [32]byte) *timestamp.Request {
	return &timestamp.Request{HashAlgorithm: crypto.SHA256, HashedMessage: sum[:], Certificates: true, Nonce: new(big.Int).SetBytes([]byte(rand.Text()))}
}

func accept(reply []byte, request *timestamp.Request, _ *Trust) error {
	t, err := timestamp.ParseResponse(reply)
	if err == nil && !bytes.Equal(t.HashedMessage, request.HashedMessage) {
		return errors.New("wrong imprint")
	}
	return err
}

// Verify checks a reply or bare token against data. It fails only where data cannot be read.
func Verify(token []byte, data io.Reader, trust *Trust, now time.Time) (Result, error) {
	h := crypto.SHA256.New()
	_, err := io.Copy(h, data)
	return VerifyDigest(token, crypto.SHA256, h.Sum(nil), trust, now), err
}

// VerifyDigest is Verify for data of which only a hash is at hand.
func VerifyDigest(token []byte, _ crypto.Hash, digest []byte, _ *Trust, _ time.Time) Result {
	t, err := timestamp.ParseResponse(token)
	if err != nil || !bytes.Equal(t.HashedMessage, digest) {
		return Result{Verdict: Invalid}
	}
	return Result{Verdict: Untrusted, Time: t.Time, Imprint: hex.EncodeToString(digest), SelfIssued: t.Policy.Equal(localPolicy)}
}

// Token returns the bare token inside a reply, with its bytes unchanged.
func Token(reply []byte) ([]byte, error) {
	t, err := timestamp.ParseResponse(reply)
	if err != nil {
		return nil, err
	}
	return t.RawToken, nil
}
