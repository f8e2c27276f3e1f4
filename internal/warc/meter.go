package warc

import (
	"strings"

	"github.com/befund/befund/internal/httpmsg"
)

// meter is fed a block, and can say at any point what it makes of the bytes so far.
type meter struct {
	kind                       string
	head                       httpmsg.Head
	password                   bool
	blockDigest, payloadDigest digest
	// ownsPayload is true if the payload digest is that of bytes in this block.
	ownsPayload bool
	size        int64
	block       hashes
	body        payloadHasher
}

// reset prepares for the block of h. start is the block's first httpmsg.Lookahead bytes.
func (m *meter) reset(h *header, start []byte) {
	m.kind, m.size, m.head, m.password = h.kind, 0, httpmsg.Head{}, false
	m.blockDigest, m.payloadDigest = parseDigest(h.blockDigest), parseDigest(h.payloadDigest)
	switch h.kind {
	case "response", "revisit":
		m.head = httpmsg.ParseResponse(start)
	case "request":
		m.head = httpmsg.ParseRequest(start)
		m.password = hasPasswordField(start[m.head.Len:])
	}
	m.ownsPayload = h.segment == "" && (h.kind == "response" || h.kind == "resource" || h.kind == "conversion")
	m.block.reset(m.blockDigest.algorithm)
	if m.ownsPayload {
		m.body.reset(m.head, m.payloadDigest.algorithm)
	} else {
		m.body.reset(m.head, noAlgorithm)
	}
}

func (m *meter) Write(p []byte) (int, error) {
	m.size += int64(len(p))
	_, _ = m.block.Write(p)
	return m.body.Write(p)
}

func (m *meter) short() bool {
	return m.head.Short(m.body.chunks.Framing(), m.body.payload().size) && !httpmsg.Bodiless("", m.head.Status)
}

// verdict is what a block's own content says of a length.
type verdict int

const (
	unknown verdict = iota
	confirmed
	refuted
)

// endsEarly reports whether both the HTTP message and a digest say that the block goes on. Its declared end may then
// have fallen between the records of an archived WARC file.
func (m *meter) endsEarly() bool {
	digested := m.blockDigest.algorithm != noAlgorithm || m.ownsPayload && m.payloadDigest.algorithm != noAlgorithm
	return digested && m.kind == "response" && m.short() && m.verdict() == refuted
}

func (m *meter) verdict() verdict {
	hasBlock := m.blockDigest.algorithm != noAlgorithm
	hasPayload := m.ownsPayload && m.payloadDigest.algorithm != noAlgorithm
	switch {
	case hasBlock && m.block.match(m.blockDigest):
		return confirmed
	case m.size < int64(m.head.Len) || m.body.chunks.Framing() == httpmsg.Chunked && m.body.chunks.Extra() > 0:
		return refuted
	case hasPayload && (m.body.payload().match(m.payloadDigest) || m.body.stored.match(m.payloadDigest)):
		return confirmed
	case hasBlock || hasPayload:
		return refuted
	}
	return m.verdictOfHTTP()
}

func (m *meter) verdictOfHTTP() verdict {
	body := m.body.stored.size
	switch {
	case m.head.Len == 0 || m.head.Unfinished:
		return unknown
	case m.body.chunks.Framing() == httpmsg.Chunked:
		return confirmed
	case m.kind == "revisit" || m.kind == "request" && !m.head.HasLength:
		if body == 0 {
			return confirmed
		}
	case m.head.HasLength && body == m.head.Length:
		return confirmed
	case m.head.HasLength && body > 0:
		return refuted
	}
	return unknown
}

func isHTTPType(contentType string) bool {
	const http = "application/http"
	return len(contentType) >= len(http) && strings.EqualFold(contentType[:len(http)], http)
}
