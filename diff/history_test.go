package diff

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
)

type countingReader struct {
	memcase.Case
	opened int
}

func (r *countingReader) Open(ctx context.Context, c evidence.Capture) (*evidence.Response, error) {
	r.opened++
	return r.Case.Open(ctx, c)
}

// next adds a capture a day after the last.
func (r *countingReader) next(day *int, status int, body string, headers ...string) *evidence.Capture {
	*day++
	return r.Add("http://a.example/", time.Date(2019, 1, *day, 0, 0, 0, 0, time.UTC).Format(time.RFC3339), status, body, headers...)
}

func (r *countingReader) history(t *testing.T) *History {
	t.Helper()
	captures, _ := r.Captures(t.Context(), "http://a.example/")
	h, err := Options{}.History(t.Context(), r, captures)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestHistory(t *testing.T) {
	terms := func(price, views int) string {
		return fmt.Sprintf("%s<p>Price %d<p>Views: %d", fixedText, price, views)
	}
	var r countingReader
	day := 0
	r.next(&day, 200, terms(10, 1)).Digest = "sha1:a"
	r.next(&day, 200, terms(10, 2))
	r.next(&day, 503, "busy")
	r.next(&day, 200, terms(10, 3))
	r.next(&day, 301, "", "Location: https://a.example/")
	r.next(&day, 200, "<title>Page not found</title>")
	r.next(&day, 200, "").Held = false
	r.next(&day, 200, terms(12, 4))
	r.next(&day, 200, terms(13, 5)).Truncated = true
	listed := r.next(&day, 200, "")
	listed.Held, listed.Digest = false, "sha1:a"
	r.next(&day, 200, "<p>This domain now sells holidays at the seaside.")
	r.next(&day, 302, "", "Location: /a")
	r.next(&day, 302, "", "Location: /b")
	h := r.history(t)
	var got []string
	for _, p := range h.Periods {
		after := 0
		if p.After != nil {
			after = p.After.Captured.Day()
		}
		got = append(got, fmt.Sprint(p.Event, " ", p.Version, " (", after, ",", p.First.Captured.Day(), "] ", p.Captures, " ", p.Passing, p.Noise))
	}
	want := `first 1 (0,1] 2 false [counter]
error 0 (2,3] 1 true []
resumed 1 (3,4] 1 false [counter]
soft-error 0 (4,6] 1 true []
edited 2 (4,8] 1 false []
returned 1 (8,10] 1 false []
rewritten 3 (10,11] 1 false []
redirect 0 (11,12] 1 false []
redirect 0 (12,13] 1 false []`
	if strings.Join(got, "\n") != want || h.Versions != 3 || len(h.Unread) != 2 || h.Respelt != 1 || h.Periods[5].Listed != 1 {
		t.Errorf("got\n%s\nand %d unread", strings.Join(got, "\n"), len(h.Unread))
	}
}

func TestABodyServedShortIsNoVersion(t *testing.T) {
	r, day := &countingReader{}, 0
	r.next(&day, 200, "<p>We sell lamps. No warranty is given.")
	r.next(&day, 200, "<p>We sell lamps.", "Content-Length: 900").Archived = &evidence.Archived{}
	if h := r.history(t); len(h.Unread) != 1 {
		t.Errorf("%+v", h)
	}
}

func TestHistoryReadsEachBodyOnce(t *testing.T) {
	var r countingReader
	day := 0
	for i := range 10_000 {
		r.next(&day, 200, fmt.Sprintf("%s<p>Price %d", fixedText, i/100%50))
	}
	if h := r.history(t); r.opened != 50 || h.BodiesRead != 50 || h.Versions != 50 || len(h.Periods) != 100 {
		t.Errorf("%d bodies opened for %d versions in %d periods", r.opened, h.Versions, len(h.Periods))
	}
}
