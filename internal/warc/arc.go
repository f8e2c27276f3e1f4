package warc

import (
	"bytes"
	"net/netip"
	"strings"
	"time"
)

const (
	arcMagic   = "filedesc://"
	maxARCLine = 16 << 10
	// Version 1 has URL, address, date, type and length. Version 2 has five more fields before the length.
	arcFieldsV1 = 5
)

var arcSyntax = &syntax{parseARC, indexARC, convincingARC, opensARC, parseARCDate, "\n"}

// indexARC returns the start of the second line: a header has no signature but always begins a line.
func indexARC(b []byte) int {
	if end := bytes.IndexByte(b, '\n'); end >= 0 {
		return end + 1
	}
	return -1
}

func convincingARC(h *header) bool {
	_, dated := parseARCDate(h.date)
	return dated && isAbsolute(h.url)
}

func opensARC(b []byte) bool {
	for _, scheme := range []string{"http://", "https://", "dns:", "ftp://", arcMagic} {
		if n := min(len(b), len(scheme)); n > 0 && string(b[:n]) == scheme[:n] {
			return true
		}
	}
	return false
}

// parseARC finds the fields by their shape, not their number, since URLs and media types may hold spaces.
func parseARC(b []byte, h *header) bool {
	end := bytes.IndexByte(b[:min(len(b), maxARCLine)], '\n')
	*h = header{fields: h.fields[:0], size: end + 1, closing: "\n"}
	if end < 0 || bytes.HasPrefix(b, gzipMagic) {
		return false
	}
	parts := strings.Split(strings.TrimRight(string(b[:end]), "\r "), " ")
	if h.length = parseLength(parts[len(parts)-1]); h.length < 0 || len(parts) < arcFieldsV1 {
		return false
	}
	at := arcAddress(parts)
	if at < 0 {
		return false
	}
	kind := "response"
	if strings.HasPrefix(parts[0], arcMagic) {
		kind = "filedesc"
	}
	h.add("WARC-Type", kind)
	h.add("WARC-Target-URI", strings.Join(parts[:at], " "))
	h.add("WARC-IP-Address", parts[at])
	h.add("WARC-Date", parts[at+1])
	h.add("Content-Type", parts[at+2])
	h.add("Content-Length", parts[len(parts)-1])
	return true
}

// arcAddress returns the index of the address field, or -1. Two of URL, address and date must look right, so that
// a record with one of them spoilt is still found.
func arcAddress(parts []string) int {
	for at := 1; at+4 <= len(parts); at++ {
		_, err := netip.ParseAddr(parts[at])
		url, address := isAbsolute(parts[0]), err == nil
		date := len(parts[at+1]) == 14 && parseLength(parts[at+1]) >= 0
		if url && (address || date) || address && date {
			return at
		}
	}
	return -1
}

// parseARCDate reads fourteen digits, which are UTC by definition.
func parseARCDate(text string) (time.Time, bool) {
	t, err := time.Parse("20060102150405", text)
	if err != nil {
		return time.Time{}, false
	}
	return plausible(t)
}
