package when

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/words"
)

func TestParse(t *testing.T) {
	for want, texts := range map[string][]string{
		"2019":    {"2019", " 2019 "},
		"2019-03": {"2019-03", "201903", "3.2019", "03/2019", "March 2019", "Mär. 2019", "maerz 2019", "Ma\u0308rz 2019"},
		"2019-03-14": {
			"2019-03-14", "20190314", "2019/3/14", "14.3.2019", "14. 03. 2019", "14/3/2019", "3/14/2019", "14 March 2019",
			"March 14th, 2019", "the 14th of March 2019", "14. März 2019", "Donnerstag, den 14. MÄRZ 2019", "14-Mar-2019",
			"2019-W11-4", "2019-073", "2019-03-14 UTC", "2019-03-14Z", "Do., 14.3.2019", "2019 Mar 14",
		},
		"2019-01-01":        {"1. Jänner 2019", "Jan 1st 2019", "1/1/2019"},
		"2019-04-03":        {"3.4.2019"},
		"2019-03-14T09 UTC": {"2019031409", "2019-03-14T09", "14.3.2019 um 9 Uhr", "14 March 2019 at 9am"},
		"2019-03-14 21:30 UTC": {
			"201903142130", "2019-03-14T21:30Z", "14.3.2019, 21.30 Uhr", "March 14, 2019 9:30 p.m.", "2019-03-14 21:30 GMT",
		},
		"2019-03-14 00:05 UTC": {"14 March 2019 12:05 AM"},
		"2019-03-14 09:30:00 UTC": {
			"20190314093000", "20190314T093000Z", "2019-03-14t09:30:00+00:00", "Thu, 14 Mar 2019 09:30:00 GMT", "Thu Mar 14 09:30:00 UTC 2019",
		},
		"2019-03-14 10:30 UTC+01:00":                      {"2019-03-14T10:30+01", "2019-03-14 10:30 +0100", "14.3.2019 10:30 Uhr MEZ", "14.3.2019 10:30 (CET)"},
		"2019-03-14 10:30 UTC-03:30":                      {"2019-03-14T10:30-03:30", "2019-03-14 10:30 UTC−3:30"},
		"2019-03-14 Europe/Vienna":                        {"14.3.2019 europe/vienna"},
		"2019-03-11T00:00:00Z/2019-03-18T00:00:00Z":       {"2019-W11"},
		"2019-10-01T00:00:00Z/2020-01-01T00:00:00Z":       {"20191"},
		"2019-02-20T00:00:00Z/2019-03-01T00:00:00Z":       {"2019022"},
		"2019-03-14T09:30:00.25Z/2019-03-14T09:30:00.26Z": {"2019-03-14T09:30:00.25Z", "2019-03-14 09:30:00,25"},
	} {
		for _, text := range texts {
			if p, err := Parse(text, nil); err != nil || p.String() != want {
				t.Errorf("Parse(%q) = %v, %v, want %s", text, p, err, want)
			}
		}
	}
}

func TestParseInZone(t *testing.T) {
	for _, c := range [][4]string{
		{"2019-03-31", "Europe/Vienna", "2019-03-30T23:00:00Z", "2019-03-31T22:00:00Z"},
		{"2019", "+01:00", "2018-12-31T23:00:00Z", "2019-12-31T23:00:00Z"},
		{"2019-07-01 12:00", "CET", "2019-07-01T11:00:00Z", "2019-07-01T11:01:00Z"},
		{"2019-07-01T12:00Z", "Europe/Vienna", "2019-07-01T12:00:00Z", "2019-07-01T12:01:00Z"},
		{"2018-11-04", "America/Sao_Paulo", "2018-11-04T03:00:00Z", "2018-11-05T02:00:00Z"}, // a day without midnight
	} {
		zone, err := Zone(c[1])
		if err != nil {
			t.Fatal(err)
		}
		p, err := Parse(c[0], zone)
		if err != nil || p.Start.Format(time.RFC3339) != c[2] || p.End.Format(time.RFC3339) != c[3] {
			t.Errorf("%v: got %v to %v, %v", c, p.Start, p.End, err)
		}
		if !p.Contains(p.Start) || p.Contains(p.End) || p.Contains(p.Start.Add(-1)) {
			t.Errorf("%v is not half open", p)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	for want, texts := range map[string][]string{
		"when.ambiguous":  {"3/4/2019", "03-04-2019"},
		"when.impossible": {"2019-02-29", "31.4.2019", "20191301", "20192", "2019023", "2019-03-14 25:00", "2019-W53", "2019-366", "14.3.2019 13:00 pm", "20190400"},
		"when.short_year": {"14.3.19", "14 March", "3/4/19"},
		"when.year":       {"1552555800", "14032019", "0000"},
		"when.weekday":    {"Monday, 14 March 2019"},
		"when.zone":       {"2019-03-14 09:30 IST", "2019-03-14T09:30+25:00"},
		"when.skipped":    {"2019-03-31 02:30 Europe/Vienna"},
		"when.twice":      {"2019-10-27 02:30 Europe/Vienna"},
		"when.unreadable": {"", "yesterday", "201", "201903140930001", "March 2019 09:30", "March April 2019", "2019 2020", "2019-2020", strings.Repeat("1 ", 200)},
	} {
		for _, text := range texts {
			if p, err := Parse(text, nil); err == nil || words.Of(err).ID != want {
				t.Errorf("Parse(%.30q) = %v, %v, want %s", text, p, err, want)
			}
		}
	}
	if _, err := Parse("3/4/2019", nil); !strings.Contains(err.Error(), "2019-04-03 or 2019-03-04") {
		t.Errorf("the error does not offer both readings: %v", err)
	}
}

func TestHTTPDate(t *testing.T) {
	for want, texts := range map[string][]string{
		"1994-11-06T08:49:37Z": {
			"Sun, 06 Nov 1994 08:49:37 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", "Sun Nov  6 08:49:37 1994",
			"Sun, 6 Nov 1994 8:49:37 UTC", "Mon, 06-Nov-1994 08:49:37", "sun, 06 november 1994 09:49:37 +0100 (CET)",
			"Sunday, 06-Nov-94 08:49:37 GMT; length=1234", "Sun, 06 Nov 1994 00:49:37 PST", "Sun, 06 Nov 1994 02:49:37 CST",
			"1994-11-06T08:49:37Z", "Sun Nov 06 1994 09:49:37 GMT+0100",
		},
		"2000-01-01T00:00:00Z": {"Saturday, 01-Jan-00 00:00:00 GMT", "Saturday, 01-Jan-100 00:00:00 GMT"},
		"2069-01-01T00:00:00Z": {"Tuesday, 01-Jan-69 00:00:00 GMT"},
		"":                     {"", "0", "-1", "now", "Sun, 06 Nov 1994", "Thu, 31 Nov 1994 08:49:37 GMT", "Sun, 06 Nov 1994 08:49:37 XYZ", "06 Nov 1994 08:49:37 local"},
	} {
		for _, text := range texts {
			if got, ok := HTTPDate(text); ok != (want != "") || ok && got.Format(time.RFC3339) != want {
				t.Errorf("HTTPDate(%q) = %v, %v, want %q", text, got, ok, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, s := range []string{"2019031", "2019-W11-4T09:30:00.5+01:00", "Do, 14. März 2019 um 9.30 Uhr MEZ", "Sun Nov  6 08:49:37 1994"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, text string) {
		HTTPDate(text)
		p, err := Parse(text, nil)
		if err != nil {
			return
		}
		if _, err := json.Marshal(p); err != nil || !p.Start.Before(p.End) {
			t.Errorf("Parse(%q) = %v to %v (%v)", text, p.Start, p.End, err)
		}
	})
}
