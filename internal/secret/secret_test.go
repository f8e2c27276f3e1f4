package secret

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/warc"
)

func TestURLKeepsHostAndShortPaths(t *testing.T) {
	s := NewSet([]string{"admin", "0123456789abcdef", "a b&c!"})
	got := s.URL("https://me:pw@admin.test/admin/0123456789abcdef?p=admin&q=a+b%26c%21&r=a%20b%26c!")
	if want := "https://admin.test/admin/*?p=*&q=*&r=*"; got != strings.ReplaceAll(want, "*", Mask) {
		t.Error(got)
	}
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return fmt.Sprintf("HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\n\r\n", out.Len(), &out)
}

// messages maps an HTTP message to its masked form, with * for the mask. "sesame" is a known secret; "hush" is not.
var messages = map[string]string{
	"GET /?password=hush&a=1 HTTP/1.1\r\ncookie: a=hush; b=hush\r\nAuthorization: Basic hush\r\nX-Api-Key: hush\r\n\r\n": "GET /?password=*&a=1 HTTP/1.1\r\ncookie: a=*; b=*\r\nAuthorization: *\r\nX-Api-Key: *\r\n\r\n",
	"POST / HTTP/1.1\r\nContent-Length: 26\r\n\r\nuser%5Bpassword%5D=hush&x=1":                                           "POST / HTTP/1.1\r\nContent-Length: 33\r\n\r\nuser%5Bpassword%5D=*&x=1",
	"POST / HTTP/1.1\r\n\r\n{\"pwd\": \"hu\\\"sh\"}":                                                                     "POST / HTTP/1.1\r\nContent-Length: 21\r\n\r\n{\"pwd\": \"*\"}",
	"POST / HTTP/1.1\r\n\r\n; name=\"pass\"\r\n\r\nhush\r\n":                                                             "POST / HTTP/1.1\r\nContent-Length: 29\r\n\r\n; name=\"pass\"\r\n\r\n*\r\n",
	"HTTP/1.1 302 Found\r\nSet-Cookie: a=hush\r\n more\r\nSet-Cookie: b=hush; Path=/\r\nLocation: /?t=sesame\r\n\r\n":    "HTTP/1.1 302 Found\r\nSet-Cookie: a=*\r\n *\r\nSet-Cookie: b=*; Path=/\r\nLocation: /?t=*\r\n\r\n",

	zipped(`sesame {"access_token":"hush"}`): "HTTP/1.1 200 OK\r\nContent-Length: 40\r\n\r\n* {\"access_token\":\"*\"}",
}

func masked(message string, socket bool) (string, bool) {
	content, changed := NewSet([]string{"sesame"}).httpMessage(io.NewSectionReader(strings.NewReader(message), 0, int64(len(message))), socket)
	data, _ := io.ReadAll(io.NewSectionReader(content, 0, content.Size()))
	return string(data), changed
}

func TestMessages(t *testing.T) {
	for message, want := range messages {
		if got, changed := masked(message, false); !changed || got != strings.ReplaceAll(want, "*", Mask) {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
	for _, clean := range []string{zipped(`{"password": "Your password"}`), "GET /passport?x=1 HTTP/1.1\r\nHost: sesame.test\r\n\r\n"} {
		if got, changed := masked(clean, false); changed || got != clean {
			t.Errorf("%q became %q", clean, got)
		}
	}
	if got, _ := masked("HTTP/1.1 101 OK\r\n\r\n\x81\x04hush", true); got != "HTTP/1.1 101 OK\r\n\r\n" {
		t.Errorf("frames were kept: %q", got)
	}
}

func TestMaskWARC(t *testing.T) {
	var original, copied bytes.Buffer
	w := warc.NewWriter(&original)
	date := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	_ = w.Info(warc.Field{Name: "software", Value: "test"})
	for _, word := range []string{"sesame", "plain"} {
		_, _ = w.Exchange(warc.Exchange{
			URL: "http://a.test/?" + word, Date: date, IP: "192.0.2.1", Fields: []warc.Field{{Name: "Befund-Load", Value: "L"}},
			Request: strings.NewReader("GET /?" + word + " HTTP/1.1\r\n\r\n"), Response: strings.NewReader(zipped(word)),
		})
	}
	tally, err := MaskWARC(t.Context(), &copied, bytes.NewReader(original.Bytes()), int64(original.Len()), []string{"sesame"})
	if err != nil || tally != (Tally{2, 1}) {
		t.Fatal(tally, err)
	}
	var got []string
	summary, err := warc.Scan(t.Context(), bytes.NewReader(copied.Bytes()), int64(copied.Len()), warc.Handler{Record: func(r *warc.Record) error {
		if r.Type == "response" && r.Date.Equal(date) {
			got = append(got, fmt.Sprint(r.URL, " ", r.Fields.Get("Befund-Load"), " ", r.Fields.Get(MaskedField)))
		}
		return nil
	}})
	if want := "[http://a.test/?" + Mask + " L yes http://a.test/?plain L no]"; err != nil || summary.Faults > 0 || summary.Records != 5 || fmt.Sprint(got) != want {
		t.Error(got, summary, err)
	}
	if _, err := MaskWARC(t.Context(), io.Discard, bytes.NewReader(original.Bytes()), int64(original.Len()-30), nil); err == nil {
		t.Error("a damaged file was masked")
	}
}

func TestPasswordInTheCharsetOfItsForm(t *testing.T) {
	s := NewSet([]string{"Grüße €1", "пароль1"})
	for _, sent := range []string{"Gr%FC%DFe+%801", "Gr%FC%DFe+%A41", "Gr\xfc\xdfe \x801", "%EF%E0%F0%EE%EB%FC1"} {
		if got := s.Text("w=" + sent); got != "w="+Mask {
			t.Errorf("%q became %q", sent, got)
		}
	}
}

func TestDiscoverFindsWhatASecretsNameGivesAway(t *testing.T) {
	var file bytes.Buffer
	_, _ = warc.NewWriter(&file).Exchange(warc.Exchange{
		URL: "http://a.test/?access_token=in-the-url-1&order=no-secret-123456", Date: time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC),
		Request:  strings.NewReader("POST / HTTP/1.1\r\nX-Api-Key: in-a-header-2\r\nX-Session: authenticated\r\n\r\nclient_secret=in-the-form-3"),
		Response: strings.NewReader(zipped(`{"refresh_token": "in-the-reply-4"}`)),
	})
	got, err := Discover(t.Context(), bytes.NewReader(file.Bytes()), int64(file.Len()))
	if want := "[in-a-header-2 in-the-form-3 in-the-reply-4 in-the-url-1]"; err != nil || fmt.Sprint(got) != want {
		t.Error(got, err)
	}
}

func FuzzMessages(f *testing.F) {
	for message := range messages {
		f.Add(message)
	}
	f.Add("0\nCookie")
	f.Fuzz(func(t *testing.T, message string) {
		if got, changed := masked(message, false); !changed && got != message {
			t.Errorf("%q became %q unannounced", message, got)
		}
	})
}
