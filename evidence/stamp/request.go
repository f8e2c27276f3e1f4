package stamp

import (
	"crypto"
	"crypto/rand"
	"math/big"
	"slices"

	"github.com/digitorus/timestamp"

	"github.com/befund/befund/internal/words"
)

func newRequest(algorithm crypto.Hash, digest []byte) *timestamp.Request {
	// Eight octets, as OpenSSL sends: some authorities take no more. The first keeps the number positive and that long.
	nonce := make([]byte, 8)
	_, _ = rand.Read(nonce) // never fails
	nonce[0] = nonce[0]&0x3f | 0x40
	return &timestamp.Request{
		HashAlgorithm: algorithm, HashedMessage: digest, Certificates: true, Nonce: new(big.Int).SetBytes(nonce),
	}
}

// accept returns nil if data answers request and its signature holds. Whom to trust is left to whoever verifies it
// later, and our own clock has no say.
func accept(data []byte, request *timestamp.Request, trust *Trust) error {
	p, err := readReply(data)
	switch {
	case err != nil:
		return words.Error("stamp.reply_unreadable", words.Cause(err))
	case p.bare || data[0] != tagSequence:
		// It is stored as received, and must then be what OpenSSL reads as a reply.
		return words.Error("stamp.reply_unreadable", words.Cause(words.Error("stamp.foreign")))
	case p.token == nil:
		return p.refusal()
	}
	if trust != nil {
		trust = &Trust{certs: trust.certs, crls: trust.crls}
	}
	v := begin(data, trust)
	if v.token != nil {
		v.finish(request.HashAlgorithm, request.HashedMessage, v.Time)
	}
	unchecked := slices.IndexFunc(v.Checks, func(c Check) bool { return c.Name == "signature" && !c.OK })
	switch {
	case v.Verdict == Invalid:
		return words.Error("stamp.reply_unsound", words.Part("reason", v.Reason))
	case unchecked >= 0:
		return words.Error("stamp.reply_unsound", words.Part("reason", v.Checks[unchecked].Detail))
	case v.token.info.nonce == nil || signed(v.token.info.nonce).Cmp(request.Nonce) != 0:
		return words.Error("stamp.reply_nonce")
	}
	return nil
}
