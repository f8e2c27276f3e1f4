package stamp

import (
	"crypto/x509"
	"math/big"
)

// The identifier octets that timestamps use.
const (
	tagBoolean     = 0x01
	tagInteger     = 0x02
	tagBits        = 0x03
	tagOctets      = 0x04
	tagNull        = 0x05
	tagOID         = 0x06
	tagUTF8        = 0x0c
	tagTime        = 0x18
	tagSequence    = 0x30
	tagSet         = 0x31
	tagImplicit    = 0x80 // plus the number in brackets
	tagContext     = 0xa0 // likewise, for a constructed value
	constructedBit = 0x20
)

const maxDepth = 32

// An element is one encoded value: raw is all of it, and body its contents.
type element struct {
	tag       byte
	raw, body []byte
}

// cut splits the first element off data. It reads BER, because authorities send indefinite and padded lengths, which
// encoding/asn1 refuses; and it converts nothing, because signatures cover the bytes as they were sent.
func cut(data []byte, depth int) (e element, rest []byte, ok bool) {
	if len(data) < 2 || data[0] == 0 || data[0]&0x1f == 0x1f || depth > maxDepth {
		return element{}, nil, false
	}
	if data[1] == 0x80 {
		return cutIndefinite(data, depth)
	}
	start, size := 2, int64(data[1])
	if size > 0x80 {
		start += int(size - 0x80)
		if start > min(len(data), 6) {
			return element{}, nil, false
		}
		size = new(big.Int).SetBytes(data[2:start]).Int64()
	}
	if size > int64(len(data)-start) {
		return element{}, nil, false
	}
	end := start + int(size)
	return element{data[0], data[:end:end], data[start:end:end]}, data[end:], true
}

func cutIndefinite(data []byte, depth int) (e element, rest []byte, ok bool) {
	rest, ok = data[2:], data[0]&constructedBit != 0
	for ok && (len(rest) < 2 || rest[0] != 0 || rest[1] != 0) {
		_, rest, ok = cut(rest, depth+1)
	}
	if !ok {
		return element{}, nil, false
	}
	end := len(data) - len(rest)
	return element{data[0], data[: end+2 : end+2], data[2:end:end]}, rest[2:], true
}

// A reader takes the fields of one structure in order. After the first fault, it and all readers related to it return
// zero values, so that a parser looks for a fault only once, at its end.
type reader struct {
	rest  []byte
	name  string  // of the structure, as its RFC calls it
	fault *string // the name of the first structure that was wrong
}

func newReader(data []byte, name string) *reader { return &reader{data, name, new(string)} }

func (r *reader) failed() bool { return *r.fault != "" }

func (r *reader) require(ok bool) {
	if !ok && !r.failed() {
		*r.fault = r.name
	}
}

func (r *reader) more() bool { return len(r.rest) > 0 && !r.failed() }

func (r *reader) has(tag byte) bool { return r.more() && r.rest[0] == tag }

// end requires that no field is left.
func (r *reader) end() { r.require(len(r.rest) == 0) }

func (r *reader) next() element {
	if r.failed() {
		return element{}
	}
	e, rest, ok := cut(r.rest, 0)
	r.require(ok)
	r.rest = rest
	return e
}

func (r *reader) take(tag byte) element {
	r.require(r.has(tag))
	return r.next()
}

// over returns a reader of data that shares r's fault.
func (r *reader) over(data []byte, name string) *reader { return &reader{data, name, r.fault} }

func (r *reader) enter(tag byte, name string) *reader { return r.over(r.take(tag).body, name) }

// last enters the field that must be the last one.
func (r *reader) last(tag byte, name string) *reader {
	inner := r.enter(tag, name)
	r.end()
	return inner
}

func (r *reader) oid() string {
	body := r.take(tagOID).body
	var oid x509.OID
	r.require(len(body) <= 128 && oid.UnmarshalBinary(body) == nil)
	if r.failed() {
		return ""
	}
	return oid.String()
}

// integer returns a number's octets, in two's complement.
func (r *reader) integer() []byte {
	body := r.take(tagInteger).body
	r.require(len(body) > 0 && len(body) <= 256)
	return body
}

// small returns a number from 0 to 2³¹-1.
func (r *reader) small(tag byte) int {
	body := r.take(tag).body
	r.require(len(body) > 0 && len(body) <= 4 && body[0] < 0x80)
	if r.failed() {
		return 0
	}
	return int(new(big.Int).SetBytes(body).Int64())
}

// octets returns an octet string, which BER may send in pieces.
func (r *reader) octets() []byte {
	if !r.has(tagOctets | constructedBit) {
		return r.take(tagOctets).body
	}
	var all []byte
	for pieces := r.enter(tagOctets|constructedBit, r.name); pieces.more(); {
		all = append(all, pieces.take(tagOctets).body...)
	}
	return all
}

// signed turns the octets of an integer into its value.
func signed(octets []byte) *big.Int {
	n := new(big.Int).SetBytes(octets)
	if len(octets) > 0 && octets[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(octets))))
	}
	return n
}
