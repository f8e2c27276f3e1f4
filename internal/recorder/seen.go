package recorder

import (
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/befund/befund/internal/proxy"
)

const (
	maxKeptBody = 4 << 20
	maxKept     = 64 << 20
)

// Seen gathers what the behaviours and the masking of secrets need from the messages that passed.
type Seen struct {
	mu        sync.Mutex
	kept      int
	texts     []Text
	fragments []string
	sent      map[string][]byte
	tokens    map[string]bool
	// authorized is true once a request had an Authorization header.
	authorized bool
}

// Text is the decoded body of a style sheet or of a stream's manifest.
type Text struct {
	URL  string
	Kind TextKind
	Body []byte
}

// TextKind says what a Text is.
type TextKind int

// The kinds of text.
const (
	CSS TextKind = iota + 1
	HLS
	DASH
)

// Texts returns the texts so far, in the order in which they ended.
func (s *Seen) Texts() []Text {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.texts)
}

// Fragments returns the URLs of which only a range was fetched.
func (s *Seen) Fragments() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.fragments)
}

// Sent returns the request body with the given hash, unless it was too large to keep.
func (s *Seen) Sent(sha256 string) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	body, ok := s.sent[sha256]
	return body, ok
}

// Tokens returns the values of all cookies and authorization headers, and whether there was one of the latter.
func (s *Seen) Tokens() (values []string, authorized bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for value := range s.tokens {
		values = append(values, value)
	}
	return values, s.authorized
}

func (s *Seen) request(r *proxy.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sent == nil {
		s.sent, s.tokens = map[string][]byte{}, map[string]bool{}
	}
	if size := int(r.Body.Size()); size > 0 && size <= maxKeptBody && s.kept+size <= maxKept {
		s.sent[r.BodySHA256], _ = io.ReadAll(r.Body.Reader())
		s.kept += size
	}
	for pair := range strings.SplitSeq(r.Header.Get("Cookie"), ";") {
		s.cookie(pair)
	}
	if parts := strings.Fields(r.Header.Get("Authorization")); len(parts) > 0 {
		s.tokens[parts[len(parts)-1]], s.authorized = true, true
	}
}

func (s *Seen) cookie(pair string) {
	_, value, _ := strings.Cut(pair, "=")
	s.tokens[strings.Trim(value, ` "`)] = true
}

func (s *Seen) response(r *proxy.Request, status int, header http.Header) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, line := range header.Values("Set-Cookie") {
		pair, _, _ := strings.Cut(line, ";")
		s.cookie(pair)
	}
	var first, last, size int64
	_, _ = fmt.Sscanf(header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
	switch {
	case status != http.StatusPartialContent || r.Method != http.MethodGet:
	case (first != 0 || last+1 != size) && !slices.Contains(s.fragments, r.URL):
		s.fragments = append(s.fragments, r.URL)
	}
}

// textWriter collects a body if it is a Text, and otherwise drops it.
type textWriter struct {
	seen *Seen
	text Text
}

func (s *Seen) textOf(x *exchange) *textWriter {
	w := &textWriter{s, Text{URL: x.request.URL}}
	name, _, _ := strings.Cut(x.request.URL, "?")
	switch mime, extension := x.mime(), strings.ToLower(path.Ext(name)); {
	case x.status/100 != 2:
	case mime == "text/css":
		w.text.Kind = CSS
	case strings.HasSuffix(mime, "mpegurl") || extension == ".m3u8":
		w.text.Kind = HLS
	case mime == "application/dash+xml" || extension == ".mpd":
		w.text.Kind = DASH
	}
	return w
}

func (w *textWriter) Write(p []byte) (int, error) {
	if w.text.Kind != 0 && len(w.text.Body) < maxKeptBody {
		w.text.Body = append(w.text.Body, p...)
	}
	return len(p), nil
}

func (w *textWriter) keep() {
	w.seen.mu.Lock()
	defer w.seen.mu.Unlock()
	if w.text.Kind != 0 && w.seen.kept < maxKept {
		w.seen.texts = append(w.seen.texts, w.text)
		w.seen.kept += len(w.text.Body)
	}
}
