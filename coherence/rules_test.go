package coherence

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
)

const (
	site = "http://a.example/"
	day  = 24 * time.Hour
)

var rootTime = time.Date(2019, 3, 14, 12, 0, 0, 0, time.UTC)

// scene is a case whose times are given relative to the root's.
type scene struct {
	memcase.Case
	root *evidence.Capture
}

func newScene(page string, headers ...string) *scene {
	s := &scene{}
	s.root = s.add("", 0, 200, page, append(headers, "Content-Type: text/html")...)
	return s
}

func (s *scene) add(path string, delta time.Duration, status int, body string, headers ...string) *evidence.Capture {
	if !strings.Contains(path, "://") {
		path = site + path
	}
	return s.Add(path, rootTime.Add(delta).Format(time.RFC3339Nano), status, body, headers...)
}

func (s *scene) file(delta time.Duration, body string, headers ...string) *evidence.Capture {
	return s.add("f", delta, 200, body, headers...)
}

func (s *scene) judge(t *testing.T, asked ...Request) *Page {
	t.Helper()
	p, err := Judge(t.Context(), s, *s.root, asked)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func modified(d time.Duration) string {
	return "Last-Modified: " + rootTime.Add(d).Format(http.TimeFormat)
}
func dated(d time.Duration) string { return "Date: " + rootTime.Add(d).Format(http.TimeFormat) }

// summary gives state and rule, the strict state where it differs, and the notes.
func summary(e Element) string {
	s := string(e.State) + " " + e.Rule
	if e.Strict != e.State {
		s += " (" + string(e.Strict) + ")"
	}
	for _, n := range e.Notes {
		s += " +" + strings.TrimPrefix(n.ID, "coherence.")
	}
	return s
}

func listed(c *evidence.Capture) { c.Held, c.SHA256, c.Status, c.Digest = false, "", 0, "sha1:aa" }

func TestRules(t *testing.T) {
	const ms, hour = time.Millisecond, time.Hour
	for _, c := range []struct {
		want string
		set  func(*scene)
	}{
		// One capture.
		{"coherent simultaneous", func(s *scene) { s.file(900*ms, "x") }},
		{"coherent bracket", func(s *scene) { s.file(900*day, "x", modified(-day)) }},
		{"coherent bracket +modified_same_second", func(s *scene) { s.file(day, "x", modified(0)) }},
		{"violative newer", func(s *scene) { s.root.Captured = rootTime.Add(999 * ms); s.file(day, "x", modified(time.Second)) }},
		{"violative newer", func(s *scene) { s.file(5*time.Minute, "x", modified(time.Minute)) }},
		{"possibly-coherent earlier", func(s *scene) { s.file(-day, "x", modified(-2*day)) }},
		{"probably-violative undated", func(s *scene) { s.file(day, "x", "Last-Modified: soon") }},
		{"probably-violative undated", func(s *scene) { s.file(-10*time.Minute-ms, "x") }},

		// The allowances.
		{"same-visit same-visit (probably-violative)", func(s *scene) { s.file(10*time.Minute, "x") }},
		{"same-visit same-visit (possibly-coherent)", func(s *scene) { s.file(-ms, "x", modified(-day)) }},
		{"coherent own-load (violative)", func(s *scene) { s.root.Load, s.file(hour, "x", modified(time.Minute)).Load = "1", "1" }},
		{"same-visit same-visit (probably-violative)", func(s *scene) { s.root.Load, s.file(2*time.Second, "x").Load = "1", "2" }},

		// Dates that lie.
		{"probably-violative generated-date", func(s *scene) { s.file(day, "x", dated(day), modified(day-time.Second)) }},
		{"probably-violative generated-date", func(s *scene) { s.file(day, "x", dated(day), modified(day-hour), "Age: 3600") }},
		{"same-visit same-visit (probably-violative) +clock_differs", func(s *scene) { s.file(time.Minute, "x", dated(-hour), modified(-hour)) }},
		{"probably-violative future-date", func(s *scene) { s.file(day, "x", modified(2*day)) }},
		{"probably-violative placeholder-date", func(s *scene) { s.file(day, "x", "Last-Modified: Thu, 01 Jan 1970 00:00:01 GMT") }},
		{"probably-violative placeholder-date", func(s *scene) { s.file(day, "x", "Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT") }},
		{"coherent bracket +server_clock_decides", func(s *scene) { s.file(day, "x", dated(day-hour), modified(-time.Minute)) }},
		{"violative newer +server_clock_decides", func(s *scene) { s.file(day, "x", dated(day+hour), modified(time.Minute)) }},
		{"possibly-coherent earlier +capture_clock_decides", func(s *scene) { s.file(-day, "x", dated(9*day), modified(5*day)) }},
		{"coherent bracket +cached", func(s *scene) { s.file(hour, "x", dated(-hour), "Age: 7200", modified(-day)) }},
		{"coherent bracket +revisit", func(s *scene) {
			c := s.file(day, "x", dated(-9*day), modified(-10*day))
			c.Revisit, c.OriginalCaptured = true, rootTime.Add(-9*day)
		}},

		// Several captures.
		{"coherent equal-around", func(s *scene) { s.file(-9*day, "x"); s.file(2*day, "x", modified(day)) }},
		{"coherent equal-around", func(s *scene) { s.file(-day, "x").SHA256 = "compressed"; s.file(9*day, "x") }},
		{"coherent equal-around", func(s *scene) { listed(s.file(-day, "")); s.file(2*day, "x").Digest = "sha1:aa" }},
		{"probably-violative undated", func(s *scene) { s.file(-9*day, "x"); s.add("f", -8*day, 404, "x"); s.file(day, "x") }},
		{"probably-violative undated +truncated", func(s *scene) { s.file(-9*day, "x").Truncated = true; s.file(day, "x").Truncated = true }},
		{"probably-violative undated", func(s *scene) { s.add("F", -9*day, 200, "x"); s.file(day, "x") }},
		{"probably-violative undated", func(s *scene) {
			listed(s.file(-day, ""))
			listed(s.file(day, ""))
			s.file(9*day, "x").Digest = "sha1:bb"
		}},
		{"violative newer", func(s *scene) { s.file(-9*day, "old"); s.file(2*day, "x", modified(day)) }},
		{"coherent bracket", func(s *scene) { s.file(-9*day, "old"); s.file(day, "x", modified(-8*day)) }},
		{"coherent bracket", func(s *scene) { listed(s.file(-7*day, "")); s.file(day, "x", modified(-8*day)) }},
		{"probably-violative refuted-date", func(s *scene) { s.file(-7*day, "old"); s.file(day, "x", modified(-8*day)) }},
		{"probably-violative refuted-date", func(s *scene) { s.file(-9*day, "x"); s.file(-8*day, "y"); s.file(2*day, "x", modified(day)) }},
		{"probably-violative superseded", func(s *scene) { s.file(-2*day, "x", modified(-9*day)); s.file(9*day, "new", modified(-day)) }},
		{"possibly-coherent earlier", func(s *scene) { s.file(-2*day, "x", modified(-9*day)); s.file(9*day, "new", modified(day)) }},

		// Redirects and spellings.
		{"probably-violative redirect", func(s *scene) { s.add("f", 900*day, 302, "", "Location: /g"); s.add("g", 0, 200, "x") }},
		{"same-visit same-visit (probably-violative)", func(s *scene) { s.add("f", 2*time.Second, 302, "", "Location: /g"); s.add("g", 0, 200, "x") }},
		{"probably-violative redirect", func(s *scene) {
			s.add("f", day, 302, "", "Location: /g")
			s.root.Load, s.add("g", 0, 200, "x").Load = "1", "1"
		}},
		{"coherent simultaneous", func(s *scene) {
			s.add("f", -day, 302, "", "Location: /g")
			s.add("f", day, 301, "", "Location: g")
			s.add("g", 0, 200, "x")
		}},
		{"violative newer", func(s *scene) { s.add("f", 0, 302, "", "Location: /g"); s.add("g", 2*day, 200, "x", modified(day)) }},
		{"coherent bracket", func(s *scene) {
			s.add("f", day, 301, "", "Location: https://a.example/f")
			s.add("https://a.example/f", day, 200, "x", modified(-day))
		}},
		{"coherent simultaneous +variant", func(s *scene) { s.add("https://www.a.example/f", 0, 200, "x") }},
		{"possibly-coherent other-url +same_key", func(s *scene) { s.add("F", 0, 200, "x") }},

		// Missing and partial.
		{"missing no-capture", func(*scene) {}},
		{"missing no-capture", func(s *scene) { s.add("f", 0, 302, "", "Location: /g") }},
		{"missing redirect-loop", func(s *scene) { s.add("f", 0, 302, "", "Location: /g"); s.add("g", 0, 302, "", "Location: /f") }},
		{"missing error-status", func(s *scene) { s.add("f", 0, 404, "x") }},
		{"missing error-status", func(s *scene) { s.add("f", 0, 304, "") }},
		{"missing not-held", func(s *scene) { listed(s.file(0, "")) }},
		{"missing unresolved", func(s *scene) { s.file(0, "").Unresolved = true }},
		{"missing wrong-type", func(s *scene) { s.file(0, "Not found", "Content-Type: text/html") }},
		{"missing wrong-type", func(s *scene) { s.file(0, "\n<!DOCTYPE html>", "Content-Type: image/gif") }},
		{"coherent simultaneous", func(s *scene) { s.file(0, "GIF89a", "Content-Type: text/html") }},
		{"coherent simultaneous +truncated", func(s *scene) { s.add("f", 0, 206, "x", "Content-Range: bytes 0-0/9") }},
		{"coherent simultaneous", func(s *scene) { s.add("f", 0, 206, "x", "Content-Range: bytes 0-0/1") }},
		{"coherent simultaneous +damaged", func(s *scene) { s.file(0, "x").Damaged = true }},
	} {
		t.Run(c.want, func(t *testing.T) {
			s := newScene(`<img src=f>`)
			c.set(s)
			p := s.judge(t)
			e := p.Elements[0]
			if got := summary(e); got != c.want {
				t.Errorf("got %s: %v", got, e.Reason)
			}
			if lacks := e.State == Missing || strings.Contains(c.want, "+truncated") || strings.Contains(c.want, "+damaged"); p.Complete == lacks {
				t.Errorf("complete is %v", p.Complete)
			}
			if strings.Contains(c.want, "_decides") != strings.Contains(warnings(p), "element-clock!") {
				t.Errorf("the warnings are %q", warnings(p))
			}
			if reason := e.Reason.String(); strings.ContainsAny(reason, "{=") || !strings.HasSuffix(reason, ".") {
				t.Errorf("the reason is no sentence: %s", reason)
			}
		})
	}
}

func TestScripts(t *testing.T) {
	weak, strong := sha256.Sum256([]byte("x")), sha512.Sum384([]byte("y"))
	ofX, ofY := "sha256-"+base64.StdEncoding.EncodeToString(weak[:]), "sha384-"+base64.RawURLEncoding.EncodeToString(strong[:])
	for _, c := range []struct {
		want, integrity string
		set             func(*scene)
	}{
		{"coherent integrity-match", ofX, func(s *scene) { s.file(2*day, "x", modified(day)) }},
		{"coherent integrity-match", ofX + " " + ofY + "?option", func(s *scene) { s.file(day, "y") }},
		{"violative integrity-mismatch", ofX + " " + ofY, func(s *scene) { s.file(0, "x") }},
		{"coherent own-load (violative) +integrity_mismatch", ofY, func(s *scene) { s.root.Load, s.file(0, "x").Load = "1", "1" }},
		{"coherent simultaneous +truncated", ofY, func(s *scene) { s.file(0, "").Truncated = true }},
		{"coherent simultaneous", "md5-AAAA sha256-!", func(s *scene) { s.file(0, "<!--\nrun()", "Content-Type: text/html") }},
		{"missing wrong-type", ofX, func(s *scene) { s.file(0, "<html>Gone", "Content-Type: text/javascript") }},
		{"missing wrong-type", "", func(s *scene) { s.file(0, "Not found", "Content-Type: text/html") }},
		{"coherent bracket +late", "", func(s *scene) { s.file(900*day, "x", modified(-day)) }},
	} {
		s := newScene(`<link rel=preload as=script href=f><script src=f integrity="` + c.integrity + `"></script>`)
		c.set(s)
		if got := summary(s.judge(t).Elements[0]); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
