// Package httpmsg reads stored HTTP messages as leniently as browsers do, and says where a body and its headers
// disagree.
package httpmsg

import (
	"bytes"
	"iter"
	"strconv"
	"strings"
)

const (
	// MaxHead is the most that a message's head may take, interim responses included. It is Chromium's limit.
	MaxHead = 256 << 10
	// Lookahead is how much of a message [ParseResponse] and [ParseRequest] need, unless the message is shorter.
	Lookahead = MaxHead + sniffLen

	sniffLen = 512
)

// Head is what an index needs of a message's head. The zero Head stands for a message that has none.
type Head struct {
	// Len is where the body begins.
	Len int
	// Unfinished is true if the message ends before the blank line that closes its head.
	Unfinished bool
	// TooLong is true if a head was not read because it exceeds MaxHead.
	TooLong bool

	Status   int
	Method   string
	MIME     string
	Location string
	// Chunked is true if the body is labelled as chunked, which recorders often leave on a body that is not.
	Chunked bool
	// Length is the declared length of the stored body. It counts only if HasLength is true.
	Length    int64
	HasLength bool
	// Secrets is true if a header carries a cookie or credentials.
	Secrets bool

	fieldsAt int
}

// ParseResponse reads the final head at the start of a response, skipping interim ones.
func ParseResponse(message []byte) Head {
	var h Head
	for {
		start := len(message) - len(bytes.TrimLeft(message[h.Len:], "\r\n"))
		status, ok := statusLine(message[start:])
		if !ok {
			return h
		}
		h = parseHead(message, start)
		if h.TooLong {
			return h
		}
		h.Status = status
		if status/100 != 1 || status == 101 {
			return h
		}
	}
}

// ParseRequest reads the head at the start of a request.
func ParseRequest(message []byte) Head {
	method, _, ok := bytes.Cut(message[:min(len(message), 32)], []byte(" "))
	if !ok || !isToken(method) {
		return Head{}
	}
	h := parseHead(message, 0)
	h.Method = "GET"
	if string(method) != h.Method {
		h.Method = strings.ToUpper(string(method))
	}
	return h
}

// statusLine accepts any version, since recorders write "HTTP/2 200". An unreadable code is 0.
func statusLine(b []byte) (status int, ok bool) {
	if len(b) < 5 || !is(b[:5], "http/") && !is(b[:5], "http ") {
		return 0, false
	}
	line, _, _ := bytes.Cut(b[:min(len(b), 64)], []byte("\n"))
	_, code, _ := bytes.Cut(line, []byte(" "))
	code = bytes.TrimLeft(code, " ")
	digits := len(code) - len(bytes.TrimLeft(code, "0123456789"))
	if digits != 3 {
		return 0, b[4] == '/'
	}
	status, _ = strconv.Atoi(string(code[:3]))
	return status, true
}

func parseHead(message []byte, start int) Head {
	h := Head{Len: start, Unfinished: true}
	for line := range bytes.Lines(message[start:]) {
		h.Len += len(line)
		if h.Len > MaxHead {
			return Head{TooLong: true}
		}
		if h.fieldsAt == 0 {
			h.fieldsAt = h.Len
		} else if string(line) == "\r\n" || string(line) == "\n" {
			h.Unfinished = false
			break
		}
	}
	h.readFields(message[h.fieldsAt:h.Len], message[h.Len:min(len(message), h.Len+sniffLen)])
	return h
}

func (h *Head) readFields(lines, body []byte) {
	var length []byte
	doubtful := false // the declared length may not be that of the stored body
	for name, value := range Fields(lines) {
		switch {
		case is(name, "content-type"):
			if mime := MediaType(string(value)); mime != "" {
				h.MIME = mime
			}
		case is(name, "location") && h.Location == "":
			h.Location = string(value)
		case is(name, "transfer-encoding"):
			h.Chunked = h.Chunked || len(value) >= 7 && is(value[len(value)-7:], "chunked")
		case is(name, "content-length"):
			doubtful = doubtful || length != nil && !bytes.Equal(length, value)
			length = value
		case is(name, "content-encoding"):
			doubtful = doubtful || plainlyUndone(string(value), body)
		case is(name, "x-orig-content-encoding"), is(name, "x-crawler-content-encoding"):
			doubtful = true
		case is(name, "cookie"), is(name, "set-cookie"), is(name, "authorization"), is(name, "proxy-authorization"):
			h.Secrets = h.Secrets || len(value) > 0
		}
	}
	if length != nil && !doubtful && !h.Chunked {
		n, err := strconv.ParseUint(string(length), 10, 63)
		h.Length, h.HasLength = int64(n), err == nil
	}
}

// Fields yields the names and values of header lines. It joins folded lines and skips those without a colon.
func Fields(lines []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := lines; len(rest) > 0; {
			var line []byte
			line, rest = cutLine(rest)
			for owned := false; len(rest) > 0 && (rest[0] == ' ' || rest[0] == '\t'); owned = true {
				if !owned {
					line = bytes.Clone(line)
				}
				var more []byte
				more, rest = cutLine(rest)
				line = append(append(line, ' '), more...)
			}
			if colon := bytes.IndexByte(line, ':'); colon > 0 && !yield(trim(line[:colon]), trim(line[colon+1:])) {
				return
			}
		}
	}
}

// MediaType returns a Content-Type's media type in lower case, without parameters.
func MediaType(contentType string) string {
	mime, _, _ := strings.Cut(contentType, ";")
	return strings.ToLower(strings.TrimSpace(mime))
}

// Bodiless reports whether a response has no body, whatever its headers declare.
func Bodiless(method string, status int) bool {
	return method == "HEAD" || status/100 == 1 || status == 204 || status == 304
}

func cutLine(b []byte) (line, rest []byte) {
	if end := bytes.IndexByte(b, '\n'); end >= 0 {
		return trim(b[:end]), b[end+1:]
	}
	return trim(b), nil
}

func trim(b []byte) []byte {
	for len(b) > 0 && isSpace(b[0]) {
		b = b[1:]
	}
	for len(b) > 0 && isSpace(b[len(b)-1]) {
		b = b[:len(b)-1]
	}
	return b
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' }

func is(b []byte, lower string) bool {
	return len(b) == len(lower) && strings.EqualFold(string(b), lower)
}

func isToken(b []byte) bool {
	for _, c := range b {
		if c <= ' ' || c >= 0x7f || strings.IndexByte(`"(),/:;<=>?@[\]{}`, c) >= 0 {
			return false
		}
	}
	return len(b) > 0
}
