package proxy

import (
	"bufio"
	"bytes"
	"io"
	"strings"
	"testing"
)

func TestRequestKeepsTheBrowsersBytes(t *testing.T) {
	const fields = "Host: a.test\r\nzeta: 1\r\nProxy-Connection: keep-alive\r\nALPHA:  2\r\nContent-Length: 2\r\n\r\n"
	for _, c := range []struct{ origin, target, url, host, path string }{
		{"", "http://a.test//100%/x?q=%zz", "http://a.test//100%/x?q=%zz", "a.test:80", "//100%/x?q=%zz"},
		{"https://a.test:443", "/", "https://a.test/", "a.test:443", "/"},
		{"https://[::1]:8443", "/p", "https://[::1]:8443/p", "[::1]:8443", "/p"},
	} {
		r, err := readRequest(bufio.NewReader(strings.NewReader("POST "+c.target+" HTTP/1.1\r\n"+fields+"hi")), c.origin)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(io.NewSectionReader(Message{r.Head, r.Body.Reader()}, 0, 1000))
		want := "POST " + c.path + " HTTP/1.1\r\n" + strings.Replace(fields, "Proxy-", "", 1) + "hi"
		if r.URL != c.url || r.Host != c.host || string(got) != want || !strings.HasPrefix(r.BodySHA256, "8f434346") {
			t.Errorf("%s %s %s %q", r.URL, r.Host, r.BodySHA256, got)
		}
	}
}

func TestOwnRequestRefusesLineBreaks(t *testing.T) {
	if _, err := NewRequest("http://a.test/", "Cookie: a\r\nX: y"); err == nil {
		t.Error("a header was smuggled in")
	}
}

func TestOwnRequestKeepsALoginOutOfItsHost(t *testing.T) {
	r, err := NewRequest("http://Aladdin:open%20sesame@a.test:8080/@b")
	if err != nil {
		t.Fatal(err)
	}
	if r.URL != "http://a.test:8080/@b" || r.Host != "a.test:8080" || r.Header.Get("Authorization") != "Basic QWxhZGRpbjpvcGVuIHNlc2FtZQ==" {
		t.Errorf("got %s at %s with %q", r.URL, r.Host, r.Head)
	}
}

func TestSpoolSpillsToAFile(t *testing.T) {
	var s Spool
	defer s.Close()
	want := bytes.Repeat([]byte("0123456789"), spoolInMemory/4)
	_, _ = s.Write(want[:7])
	_, _ = s.Write(want[7:])
	if got, _ := io.ReadAll(s.Reader()); !bytes.Equal(got, want) || s.file == nil {
		t.Errorf("got %d bytes of %d", len(got), len(want))
	}
}

func FuzzReadRequest(f *testing.F) {
	f.Add("GET http://a.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n")
	f.Add("CONNECT a.test:443 HTTP/1.1\n\n")
	f.Add("POST http://a.test/ HTTP/1.1\r\nContent-Length: 1\r\n\r\nx")
	f.Fuzz(func(t *testing.T, text string) {
		r, err := readRequest(bufio.NewReader(strings.NewReader(text)), "")
		if err == nil && r.Method != "CONNECT" && !strings.HasPrefix(r.URL, "http") {
			t.Errorf("accepted %q", r.URL)
		}
	})
}
