package words

import (
	"encoding/json"
	"errors"
	"io"
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	const day = 24 * time.Hour
	for _, c := range []struct{ got, want string }{
		{English.Span(0), "0 s"},
		{English.Span(time.Microsecond), "< 0.001 s"},
		{German.Span(31 * time.Millisecond), "0,031 s"},
		{English.Delta(-122 * time.Second), "−2 min 2 s"},
		{English.Delta(day + time.Minute), "+1 day"},
		{English.Span(191*day + 7*time.Hour), "191 days 7 h"},
		{German.Span(1536 * day), "4 Jahre 75 Tage"},
		{English.Span(1095*day + 12*time.Hour), "2 years 364 days"},
		{English.Bytes(1), "1 byte"},
		{German.Bytes(786828), "786,8 kB"},
		{English.Bytes(999_999), "1 MB"},
		{German.Time(time.Date(2019, 3, 4, 9, 30, 0, 5e8, time.UTC)), "04.03.2019 09:30:00,5 UTC"},
		{German.Count(1234567), "1.234.567"},
		{English.Time(time.Date(2019, 3, 14, 10, 30, 0, 0, time.FixedZone("", 3600))), "2019-03-14 09:30:00 UTC"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestArgumentsStayText(t *testing.T) {
	const hostile = "{text} {{.X}} %s"
	if got := New("words.verbatim", Text("text", hostile), Count("count", 1)).String(); got != hostile {
		t.Errorf("got %q", got)
	}
}

func TestStoredMessageOutlivesItsID(t *testing.T) {
	data, _ := json.Marshal(New("words.days", Count("count", 2)))
	for stored, want := range map[string]string{
		string(data): "2 Tage",
		`{"id":"later.version","text":"As it was written."}`: "As it was written.",
	} {
		var m Message
		if err := json.Unmarshal([]byte(stored), &m); err != nil || m.In(German) != want {
			t.Errorf("%s gives %q, %v", stored, m.In(German), err)
		}
	}
}

func TestErrorKeepsCauseAndKind(t *testing.T) {
	kind := errors.New("kind")
	err := Mark(kind, Error("words.days", Count("count", 1), Cause(io.EOF)))
	if !errors.Is(err, kind) || !errors.Is(err, io.EOF) || Of(err).In(German) != "1 Tag" {
		t.Errorf("got %v", err)
	}
}
