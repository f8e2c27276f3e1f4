// Package memcase is a case in memory, for tests of code that reads captures.
package memcase

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/weburl"
)

// Case is an [evidence.Reader]. Its zero value is an empty case.
type Case struct {
	byKey     map[string][]*evidence.Capture
	responses map[string]response
}

type response struct {
	header http.Header
	body   string
}

// Add stores a capture. The time is RFC 3339, and each header is "Name: value". The caller may change the result.
func (c *Case) Add(url, at string, status int, body string, headers ...string) *evidence.Capture {
	if c.byKey == nil {
		c.byKey, c.responses = map[string][]*evidence.Capture{}, map[string]response{}
	}
	captured, err := time.Parse(time.RFC3339, at)
	if err != nil {
		panic(err)
	}
	header := http.Header{}
	for _, h := range headers {
		name, value, _ := strings.Cut(h, ":")
		header.Add(name, strings.TrimSpace(value))
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	capture := &evidence.Capture{
		ID: fmt.Sprintf("A0001-%d", len(c.responses)+1), Acquisition: "A0001", Source: "memory",
		URL: url, URLKey: weburl.Key(url), Captured: captured.UTC(), Method: http.MethodGet, Status: status,
		MIME: mediaType, Held: true, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(body))), Size: int64(len(body)),
	}
	c.byKey[capture.URLKey] = append(c.byKey[capture.URLKey], capture)
	c.responses[capture.ID] = response{header, body}
	return capture
}

// Captures implements [evidence.Reader].
func (c *Case) Captures(_ context.Context, url string) ([]evidence.Capture, error) {
	var found []evidence.Capture
	for _, capture := range c.byKey[weburl.Key(url)] {
		found = append(found, *capture)
	}
	slices.SortStableFunc(found, func(a, b evidence.Capture) int { return a.Captured.Compare(b.Captured) })
	return found, nil
}

// Open implements [evidence.Reader].
func (c *Case) Open(_ context.Context, capture evidence.Capture) (*evidence.Response, error) {
	r, ok := c.responses[capture.ID]
	if !ok || !capture.Held || capture.Unresolved {
		return nil, fmt.Errorf("capture %s has no body", capture.ID)
	}
	return &evidence.Response{Status: capture.Status, Header: r.header.Clone(), Body: io.NopCloser(strings.NewReader(r.body))}, nil
}
