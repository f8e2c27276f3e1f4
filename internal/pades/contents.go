package pades

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// spell writes a token as the hex digits of a /Contents string, which is the one part of a stamped file that the
// stamp does not cover.
//
// Two kinds of change in there leave the stamp valid: the case of a hex letter, and the parts of a token that its
// authority does not sign, such as spare certificates. So the case of the letters spells the token's SHA-256, over
// and over. Any reader takes the digits as usual, and [Read] notices either change. This is a check against damage,
// not a second signature; what is attested rests on the token alone.
func spell(token []byte) []byte {
	sum := sha256.Sum256(token)
	digits, letters := hex.AppendEncode(nil, token), 0
	for i, c := range digits {
		if c < 'a' {
			continue
		}
		if sum[letters/8%len(sum)]>>(letters%8)&1 == 1 {
			digits[i] = c - 'a' + 'A'
		}
		letters++
	}
	return digits
}

// build names us as a stamp's maker. It lies in the covered bytes, so it cannot be removed to escape the check of
// the spelling, to which other makers' stamps are not held. Another spelling would need another revision.
func build() syntax.Dict {
	return syntax.Dict{"App": syntax.Dict{"Name": syntax.Name("befund"), "R": syntax.Int(1)}}
}

func isOurs(seal syntax.Dict) bool {
	return bytes.Equal(syntax.Append(nil, seal["Prop_Build"]), syntax.Append(nil, build()))
}

// readContents returns the token in a /Contents string, and what is wrong with the string.
func readContents(raw []byte, ours bool) (token []byte, fault words.Message) {
	if len(raw) < 2 || raw[0] != '<' {
		return nil, words.New("pades.not_hex")
	}
	digits := raw[1 : len(raw)-1]
	data, err := hex.AppendDecode(nil, slices.DeleteFunc(bytes.Clone(digits), syntax.IsSpace))
	if err != nil {
		return nil, words.New("pades.not_hex")
	}
	size, ok := valueSize(data, 0)
	if !ok {
		return nil, words.New("pades.no_token")
	}
	token = data[:size]
	switch {
	case len(bytes.TrimLeft(data[size:], "\x00")) > 0:
		fault = words.New("pades.padding")
	case ours && (len(digits) != 2*len(data) || !bytes.HasPrefix(digits, spell(token))):
		fault = words.New("pades.respelt")
	}
	return token, fault
}

// valueSize returns the size of the ASN.1 value at the start of data. Trimming zeros would not do, as a token may end
// in some, and signatures often use BER's indefinite lengths, which end in two.
func valueSize(data []byte, depth int) (int, bool) {
	const maxDepth, indefinite = 32, 0x80
	if len(data) < 2 || data[0] == 0 || depth > maxDepth {
		return 0, false
	}
	head, length := 2, int64(data[1])
	if length == indefinite {
		for !bytes.HasPrefix(data[head:], []byte{0, 0}) {
			inner, ok := valueSize(data[head:], depth+1)
			if !ok {
				return 0, false
			}
			head += inner
		}
		return head + 2, true
	}
	if length > indefinite {
		if head += int(length - indefinite); head > min(len(data), 6) {
			return 0, false
		}
		length = 0
		for _, c := range data[2:head] {
			length = length<<8 | int64(c)
		}
	}
	return head + int(length), length <= int64(len(data)-head)
}
