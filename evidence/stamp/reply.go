package stamp

import (
	"bytes"
	"encoding/asn1"
	"encoding/base64"
	"encoding/pem"
	"strings"

	"github.com/digitorus/timestamp"

	"github.com/befund/befund/internal/words"
)

// MaxSize is the size in bytes of the largest timestamp that is read. Real ones have a few thousand.
const MaxSize = 4 << 20

// A reply is a TimeStampResp, or a bare token standing in for one.
type reply struct {
	bare     bool
	status   timestamp.Status
	text     []string
	failures asn1.BitString
	token    []byte // nil where the request was not granted
}

// Token returns the bare token inside a reply, with its bytes unchanged, or the token itself if it is bare already.
// It undoes PEM and base64, and verifies nothing.
func Token(reply []byte) ([]byte, error) {
	r, err := readReply(reply)
	if err != nil {
		return nil, words.Error("stamp.no_token", words.Cause(err))
	}
	if r.token == nil {
		return nil, words.Error("stamp.no_token", words.Cause(r.refusal()))
	}
	return r.token, nil
}

func readReply(data []byte) (*reply, error) {
	switch {
	case len(data) == 0:
		return nil, words.Error("stamp.empty")
	case len(data) > MaxSize:
		return nil, words.Error("stamp.too_large", words.Bytes("limit", MaxSize))
	case data[0] != tagSequence:
		if data = unarmour(data); len(data) == 0 || data[0] != tagSequence {
			return nil, words.Error("stamp.foreign")
		}
	}
	outer, rest, ok := cut(data, 0)
	if !ok {
		return nil, words.Error("stamp.cut_short")
	}
	if len(rest) > 0 {
		return nil, words.Error("stamp.trailing", words.Bytes("size", int64(len(rest))))
	}
	r := newReader(outer.body, "TimeStampResp")
	switch {
	case r.has(tagOID):
		return &reply{bare: true, token: data}, nil
	case r.has(tagInteger):
		return nil, words.Error("stamp.is_request")
	}
	p := readStatus(r.enter(tagSequence, "PKIStatusInfo"))
	if p.status == timestamp.Granted || p.status == timestamp.GrantedWithMods {
		p.token = r.take(tagSequence).raw
	}
	r.end()
	return p, r.err()
}

func (r *reader) err() error {
	if r.failed() {
		return words.Error("stamp.malformed", words.Text("part", *r.fault))
	}
	return nil
}

func readStatus(r *reader) *reply {
	p := &reply{status: timestamp.Status(r.small(tagInteger))}
	if r.has(tagSequence) {
		for texts := r.enter(tagSequence, "PKIFreeText"); texts.more(); {
			p.text = append(p.text, string(texts.take(tagUTF8).body))
		}
	}
	if r.has(tagBits) {
		if body := r.take(tagBits).body; len(body) > 1 {
			p.failures = asn1.BitString{Bytes: body[1:], BitLength: 8 * len(body[1:])}
		}
	}
	r.end()
	return p
}

// failureNames are those of RFC 3161, section 2.4.2.
var failureNames = [...]string{
	0: "badAlg", 2: "badRequest", 5: "badDataFormat", 14: "timeNotAvailable", 15: "unacceptedPolicy",
	16: "unacceptedExtension", 17: "addInfoNotAvailable", 25: "systemFailure",
}

// refusal quotes why no token was issued.
func (p *reply) refusal() error {
	said := []string{p.status.String()}
	for bit, name := range failureNames {
		if name != "" && p.failures.At(bit) == 1 {
			said = append(said, name)
		}
	}
	return words.Error("stamp.refused", words.Text("said", excerpt(strings.Join(append(said, p.text...), "; "))))
}

// excerpt bounds what a stranger's text adds to a message.
func excerpt(text string) string {
	const limit = 300
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "\ufffd")
}

// unarmour decodes a timestamp that was saved as text, and returns nil for any other text.
func unarmour(data []byte) []byte {
	text := bytes.TrimSpace(plainText(data))
	if bytes.HasPrefix(text, []byte("-----BEGIN ")) {
		block, rest := pem.Decode(text)
		if block == nil || len(rest) > 0 || bytes.Count(text, []byte("-----BEGIN ")) > 1 {
			return nil
		}
		return block.Bytes
	}
	joined := strings.TrimRight(string(bytes.Join(bytes.Fields(text), nil)), "=")
	decoded, err := base64.RawStdEncoding.DecodeString(joined)
	if err != nil {
		return nil
	}
	return decoded
}
