package fidelity

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"github.com/befund/befund/internal/visit"
)

// seen is a visit whose picture is 10 pixels wide and black, but for its first white pixels.
func seen(text string, height, white int, requests ...visit.Request) *visit.Visit {
	picture := image.NewGray(image.Rect(0, 0, 10, height))
	copy(picture.Pix, bytes.Repeat([]byte{255}, white))
	var data bytes.Buffer
	_ = png.Encode(&data, picture)
	return &visit.Visit{Requests: requests, Views: []visit.View{{Stage: visit.First}}, Artefacts: []visit.Artefact{
		{Stage: visit.First, Role: visit.Text, Data: []byte(text)}, {Stage: visit.First, Role: visit.Screenshot, Data: data.Bytes()},
	}}
}

func asked(outcome visit.Outcome) visit.Request {
	return visit.Request{URL: "http://a.test/x", By: visit.ByPage, Kind: "image", Outcome: outcome}
}

func TestCompare(t *testing.T) {
	long := strings.Repeat("word ", 199)
	for name, c := range map[string]struct {
		live, replay *visit.Visit
		text, pixels float64
		faithful     bool
		finding      string
	}{
		"same":            {seen("a b", 10, 0), seen("a b", 10, 0), 1, 1, true, "agrees"},
		"other words":     {seen("a b c d", 10, 0), seen("a b c e", 10, 0), 0.75, 1, false, "departs"},
		"one price":       {seen(long+"49", 10, 0), seen(long+"59", 10, 0), 0.995, 1, true, "“49”"},
		"other pixels":    {seen("", 10, 0), seen("", 10, 5), 1, 0.95, false, "95 %"},
		"shorter picture": {seen("", 10, 0), seen("", 5, 0), 1, 0.5, false, "50 %"},
		"missing":         {seen("", 10, 0), seen("", 10, 0, asked(visit.Missing)), 1, 1, false, "not recorded: http://a.test/x"},
		"failed live too": {seen("", 10, 0, asked(visit.Failed)), seen("", 10, 0, asked(visit.Missing)), 1, 1, true, "agrees"},
		"unasked":         {seen("", 10, 0, asked(visit.Recorded)), seen("", 10, 0), 1, 1, true, "not asked for"},
		"no view":         {new(visit.Visit), seen("", 10, 0), 0, 0, false, "could not be compared"},
	} {
		r, err := Compare(c.live, c.replay)
		var findings string
		for _, f := range r.Findings {
			findings += f.String()
		}
		if err != nil || r.Text != c.text || r.Pixels != c.pixels || r.Faithful != c.faithful || !strings.Contains(findings, c.finding) {
			t.Errorf("%s: %+v, %v", name, r, err)
		}
	}
}
