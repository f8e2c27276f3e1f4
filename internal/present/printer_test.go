package present

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/befund/befund/internal/words"
)

const hostile = "a\x1b]0;title\a\r\nok       forged\u009b2J\u202e"

func TestHostileTextStaysText(t *testing.T) {
	var out bytes.Buffer
	console := NewConsole(&out, words.English)
	p := NewPrinter(&out, console, false)
	p.line(hostile)
	p.prose(hostile, hostile)
	console.Warn(words.Verbatim(hostile))
	if err := p.Flush(); err != nil {
		t.Fatal(err)
	}
	if got := out.String(); strings.ContainsAny(got, "\x1b\a\r\u009b\u202e") || strings.Count(got, "\n") != 3 {
		t.Errorf("got %q", got)
	}
}

func TestJSONIsSafeAndLossless(t *testing.T) {
	data, err := encode(hostile, "")
	var back string
	if err != nil || bytes.ContainsAny(data, "\x1b\u009b\u202e") || json.Unmarshal(data, &back) != nil || back != hostile {
		t.Errorf("got %s, %v", data, err)
	}
}
