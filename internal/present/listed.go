package present

import (
	"strconv"
	"time"

	"github.com/befund/befund/evidence"
)

// plainByte is true for what stands for itself in JSON, in CSV and on a terminal.
var plainByte = func() (plain [256]bool) {
	for c := ' '; c <= '~'; c++ {
		plain[c] = c != '"' && c != '\\'
	}
	return plain
}()

func allPlain(texts ...string) bool {
	for _, text := range texts {
		for i := range len(text) {
			if !plainByte[text[i]] {
				return false
			}
		}
	}
	return true
}

// appendListed writes an ordinary row of an archive's index as encoding/json does, in a quarter of the time. A listing
// may have millions. It reports false for a capture that has anything more.
func appendListed(b []byte, c *evidence.Capture) ([]byte, bool) {
	a := c.Archived
	if a == nil || a.Files != nil || a.Collection+a.Precision+a.Timestamp != "" || a.Offset != 0 || a.AsShown || a.DigestCheck != "" || !a.Listed || a.Length == 0 {
		return b, false
	}
	ordinary := evidence.Capture{
		ID: c.ID, URL: c.URL, URLKey: c.URLKey, Captured: c.Captured, Status: c.Status, MIME: c.MIME, Source: c.Source, Archived: a,
		Acquisition: c.Acquisition, Method: "GET", Digest: c.Digest, Revisit: c.Revisit,
	}
	if *c != ordinary || c.Digest == "" || !allPlain(c.ID, c.URL, c.URLKey, c.MIME, c.Source, a.URL, c.Acquisition, c.Digest) {
		return b, false
	}
	add := func(parts ...string) {
		for _, part := range parts {
			b = append(b, part...)
		}
	}
	add(`{"id":"`, c.ID, `","url":"`, c.URL, `","urlkey":"`, c.URLKey, `","captured":"`)
	b = append(c.Captured.AppendFormat(b, time.RFC3339Nano), `","status":`...)
	b = strconv.AppendInt(b, int64(c.Status), 10)
	add(`,"mime":"`, c.MIME, `","source":"`, c.Source, `","held":false,"archive":{"url":"`, a.URL, `","listed":true,"length":`)
	b = strconv.AppendInt(b, a.Length, 10)
	if add(`},"acquisition":"`, c.Acquisition, `","method":"GET","size":0,"digest":"`, c.Digest, `"`); c.Revisit {
		add(`,"revisit":true`)
	}
	return append(b, '}'), true
}
