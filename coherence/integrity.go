package coherence

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"hash"
	"slices"
	"strings"

	"github.com/befund/befund/internal/words"
)

// algorithms are those of Subresource Integrity, strongest first.
var algorithms = []struct {
	name string
	hash func() hash.Hash
}{{"sha512", sha512.New}, {"sha384", sha512.New384}, {"sha256", sha256.New}}

var urlSafe = strings.NewReplacer("-", "+", "_", "/")

// strongest returns the hashes that a browser checks: all of the strongest algorithm named.
func strongest(integrity string) (name string, h hash.Hash, sums [][]byte) {
	for _, a := range algorithms {
		for field := range strings.FieldsSeq(integrity) {
			field, _, _ = strings.Cut(field, "?")
			label, value, _ := strings.Cut(field, "-")
			sum, err := base64.RawStdEncoding.DecodeString(urlSafe.Replace(strings.TrimRight(value, "=")))
			if strings.EqualFold(label, a.name) && err == nil && len(sum) == a.hash().Size() {
				sums = append(sums, sum)
			}
		}
		if sums != nil {
			return "SHA-" + a.name[3:], a.hash(), sums
		}
	}
	return "", nil, nil
}

// byIntegrity judges by the hash that the page itself gives for the element. Its verdict may be empty.
func (j *judge) byIntegrity(ctx context.Context, e *element, r *reply) (verdict, error) {
	name, h, sums := strongest(e.integrity)
	// A hash in a frame speaks for that frame's time, which need not be the root's.
	if sums == nil || !r.whole() || e.parent != nil && e.parent.State != Coherent {
		return verdict{}, nil
	}
	body, err := j.body(ctx, r.capture)
	if err != nil {
		return verdict{}, err
	}
	h.Write(body)
	got, algorithm := h.Sum(nil), words.Text("algorithm", name)
	if slices.ContainsFunc(sums, func(sum []byte) bool { return bytes.Equal(sum, got) }) {
		return verdict{Coherent, "integrity-match", words.New("coherence.integrity_match", algorithm)}, nil
	}
	return verdict{Violative, "integrity-mismatch", words.New("coherence.integrity_mismatch", algorithm)}, nil
}
