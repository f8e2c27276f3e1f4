package warc

import (
	"bytes"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/httpmsg"
)

// maxHeader is the most that a record's header may take.
const maxHeader = 1 << 20

// header is what stands before a record's block.
type header struct {
	version string
	fields  Fields
	// size is the header's own length.
	size int
	// closing is what should follow the block, given the header's own line ends.
	closing string
	// length is the block's declared length, or -1 if there is no readable one.
	length int64
	// conflict names a field that may occur once but has two values.
	conflict          string
	twoDates, twoURLs bool

	kind, id, url, date, contentType, contentLength    string
	blockDigest, payloadDigest, profile, truncated     string
	refersTo, refersToURL, refersToDate, segment, info string
}

// syntax is what tells WARC from ARC. Both are headers that give the length of the block that follows.
type syntax struct {
	// parse reads the header at the start of b into h. If there is none, h.size says how much was looked at.
	parse func(b []byte, h *header) bool
	// index returns the first place after the start of b where a header may begin, or -1.
	index func(b []byte) int
	// convincing reports whether a header that was found by searching is unlikely to be chance.
	convincing func(h *header) bool
	// opens reports whether b begins as a header does, even one that is cut off.
	opens func(b []byte) bool
	date  func(text string) (time.Time, bool)
	// closing follows every block.
	closing string
}

var warcSyntax = &syntax{parseWARC, indexWARC, convincingWARC, opensWARC, parseWARCDate, "\r\n\r\n"}

// within reports whether b holds a header anywhere.
func (s *syntax) within(b []byte) bool {
	var h header
	for range 64 { // beyond so many false starts, the cost is not worth it
		if s.parse(b, &h) && s.convincing(&h) {
			return true
		}
		at := s.index(b)
		if at < 0 {
			break
		}
		b = b[at:]
	}
	return false
}

const warcMagic = "WARC/"

func indexWARC(b []byte) int {
	if at := bytes.Index(b[min(1, len(b)):], []byte(warcMagic)); at >= 0 {
		return at + 1
	}
	return -1
}

func convincingWARC(h *header) bool { return h.kind != "" }

func opensWARC(b []byte) bool {
	n := min(len(b), len(warcMagic))
	return n > 0 && string(b[:n]) == warcMagic[:n]
}

// versionLine returns the length of a line such as "WARC/1.0" at the start of b, or 0.
func versionLine(b []byte) int {
	if !bytes.HasPrefix(b, []byte(warcMagic)) {
		return 0
	}
	end := bytes.IndexByte(b[:min(len(b), 16)], '\n')
	if end < len("WARC/1.0") || b[6] != '.' || len(bytes.Trim(b[len(warcMagic):end], "0123456789. \r")) > 0 {
		return 0
	}
	return end + 1
}

func parseWARC(b []byte, h *header) bool {
	first := versionLine(b)
	*h = header{fields: h.fields[:0], size: first}
	if first == 0 || !h.findEnd(b) {
		return false
	}
	if h.closing = "\r\n\r\n"; b[first-2] != '\r' {
		h.closing = "\n\n"
	}
	// The fields share one string, which spares an allocation for each.
	text := string(b[:h.size])
	h.version = strings.TrimSpace(text[:first])
	for name, value := range httpmsg.Fields(b[first:h.size]) {
		h.add(shared(text, b, name), shared(text, b, value))
	}
	// A header that was cut off and followed by another must not lend that one its URL or date.
	if h.conflict != "" && (strings.Contains(text[first:], h.version+"\r\n") || strings.Contains(text[first:], h.version+"\n")) {
		return false
	}
	h.kind = strings.ToLower(h.kind)
	h.length = parseLength(h.contentLength)
	return h.kind != "" || h.id != "" && h.length >= 0
}

// findEnd extends size to the blank line that ends the header.
func (h *header) findEnd(b []byte) bool {
	for line := range bytes.Lines(b[h.size:min(len(b), maxHeader)]) {
		h.size += len(line)
		if string(line) == "\r\n" || string(line) == "\n" {
			return true
		}
		if versionLine(line) > 0 {
			break
		}
	}
	return false
}

// shared returns part as a string: from text, which is a copy of the start of b, if part lies in b.
func shared(text string, b, part []byte) string {
	at := cap(b) - cap(part)
	if len(part) > 0 && at >= 0 && at+len(part) <= len(text) && &b[at] == &part[0] {
		return text[at : at+len(part)]
	}
	return string(part)
}

func (h *header) add(name, value string) {
	h.fields = append(h.fields, Field{name, value})
	switch slot := h.slot(name); {
	case slot == nil:
	case *slot == "":
		*slot = value
	// Some writers give a digest in several algorithms; the first is used.
	case *slot != value && slot != &h.blockDigest && slot != &h.payloadDigest:
		h.conflict = name
		h.twoDates = h.twoDates || slot == &h.date
		h.twoURLs = h.twoURLs || slot == &h.url
	}
}

func (h *header) slot(name string) *string {
	var lower [len("warc-refers-to-target-uri")]byte
	if len(name) > len(lower) {
		return nil
	}
	for i := range len(name) {
		lower[i] = name[i] | 0x20
	}
	switch string(lower[:len(name)]) {
	case "warc-type":
		return &h.kind
	case "warc-record-id":
		return &h.id
	case "warc-target-uri":
		return &h.url
	case "warc-date":
		return &h.date
	case "content-type":
		return &h.contentType
	case "content-length":
		return &h.contentLength
	case "warc-block-digest":
		return &h.blockDigest
	case "warc-payload-digest":
		return &h.payloadDigest
	case "warc-profile":
		return &h.profile
	case "warc-truncated":
		return &h.truncated
	case "warc-refers-to":
		return &h.refersTo
	case "warc-refers-to-target-uri":
		return &h.refersToURL
	case "warc-refers-to-date":
		return &h.refersToDate
	case "warc-warcinfo-id":
		return &h.info
	case "warc-segment-number":
		return &h.segment
	}
	return nil
}

func parseLength(text string) int64 {
	n, err := strconv.ParseUint(text, 10, 62)
	if err != nil {
		return -1
	}
	return int64(n)
}

// parseWARCDate refuses a date without seconds or zone, since completing it would invent a time.
func parseWARCDate(text string) (time.Time, bool) {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t, err = time.Parse("2006-01-02T15:04:05Z0700", text)
	}
	if err != nil {
		return parseARCDate(text)
	}
	return plausible(t)
}

// plausible refuses what an unset clock or variable gives.
func plausible(t time.Time) (time.Time, bool) {
	if t = t.UTC(); t.Unix() <= 0 || t.Year() > 9999 {
		return time.Time{}, false
	}
	return t, true
}

func unbracketed(text string) string {
	if len(text) >= 2 && text[0] == '<' && text[len(text)-1] == '>' {
		return strings.TrimSpace(text[1 : len(text)-1])
	}
	return text
}

// isAbsolute reports whether text has a scheme, something after it, and no control characters.
func isAbsolute(text string) bool {
	scheme, rest, _ := strings.Cut(text, ":")
	for i, c := range []byte(scheme) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || !strings.ContainsRune("0123456789+-.", rune(c))) {
			return false
		}
	}
	return scheme != "" && strings.Trim(rest, "/") != "" && !strings.ContainsFunc(rest, isControl)
}

func isControl(c rune) bool { return c < ' ' && c != '\t' }

func needsURL(kind string) bool {
	switch kind {
	case "response", "resource", "request", "revisit", "conversion", "continuation":
		return true
	}
	return false
}
