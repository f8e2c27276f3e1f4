package httpmsg

import (
	"bytes"
	"errors"
	"io"
	"net/http/httputil"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/befund/befund/internal/words"
)

func read(t testing.TB, message string, wrap func(io.Reader) io.Reader) (r *Response, body string, short bool) {
	t.Helper()
	r, err := ReadResponse(func() (io.ReadCloser, error) { return io.NopCloser(wrap(strings.NewReader(message))), nil })
	if err != nil {
		t.Fatal(err)
	}
	payload, err := r.Payload()
	if err != nil {
		t.Fatal(err)
	}
	b, err := io.ReadAll(payload)
	if err != nil && !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Fatal(err)
	}
	return r, string(b), err != nil
}

func ids(notes []words.Message) string {
	var all []string
	for _, note := range notes {
		all = append(all, strings.TrimPrefix(note.ID, "http."))
	}
	return strings.Join(all, " ")
}

const (
	ok      = "HTTP/1.1 200 OK\r\n"
	chunked = ok + "Transfer-Encoding: chunked\r\n\r\n"
)

var responses = []struct {
	message string
	status  int
	body    string
	short   bool
	notes   string
}{
	{ok + "Content-Length: 2\r\n\r\nhi", 200, "hi", false, ""},
	{ok + "Content-Length: 1\r\n\r\nhi", 200, "hi", false, ""},
	{ok + "Content-Length: 9\r\n\r\nhi", 200, "hi", true, ""},
	{ok + "Content-Length: 99\r\nContent-Encoding: gzip\r\n\r\n<p>hi</p>", 200, "<p>hi</p>", false, ""},
	{ok + "Content-Length: 99\r\nContent-Encoding: br\r\n\r\n<p>hi</p>", 200, "<p>hi</p>", false, ""},
	{ok + "Content-Length: 99\r\nx-orig-content-encoding: br\r\n\r\nhi", 200, "hi", false, ""},
	{ok + "Content-Length: 99\r\nContent-Encoding: gzip\r\n\r\n\x1f\x8b\x08\x00", 200, "\x1f\x8b\x08\x00", true, ""},
	{"HTTP/1.1 304 Not Modified\r\nContent-Length: 9\r\n\r\n", 304, "", false, ""},
	{"HTTP/2 404\nno colon\n\nhi", 404, "hi", false, ""},
	{"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\n" + ok + "\r\nhi", 200, "hi", false, ""},
	{"HTTP/1.1 101 Switching\r\n\r\n" + ok, 101, ok, false, ""},
	{"HTTP/1.1 OK\r\n\r\nhi", 0, "hi", false, "no_status"},
	{ok + "Server: cu", 200, "", true, "head_unfinished"},
	{"<p>hi</p>", 200, "<p>hi</p>", false, "no_head"},
	{"", 0, "", false, "empty"},
	{chunked + "2\r\nab\r\n1 ;x=y\r\nc\r\n0\r\nTrailer: x\r\n\r\n", 200, "abc", false, ""},
	{chunked + "2\nab\n0\n\n", 200, "ab", false, ""},
	{chunked + "0\r\n\r\n", 200, "", false, ""},
	{chunked + "2\r\nab\r\n0\r\n\r\nmore", 200, "ab", false, "after_chunks"},
	{chunked + "2\r\nab\r\n5\r\nc", 200, "abc", true, "chunks_cut"},
	{chunked + "2\r\nab\r\n", 200, "ab", true, "chunks_cut"},
	{chunked + "<p>hi</p>", 200, "<p>hi</p>", false, "not_chunked"},
	{chunked + "2019\nwas a year", 200, "2019\nwas a year", false, "not_chunked"},
	{chunked + "cafe", 200, "cafe", false, "not_chunked"},
	{chunked + "0\r\n\r\nis a number", 200, "0\r\n\r\nis a number", false, "not_chunked"},
	{chunked + "2\r\nab\r\n1\r\ncd\r\n", 200, "2\r\nab\r\n1\r\ncd\r\n", false, "not_chunked"},
	{chunked + "fffffffffffffffff\r\na", 200, "fffffffffffffffff\r\na", false, "not_chunked"},
}

func TestResponses(t *testing.T) {
	for _, want := range responses {
		r, body, short := read(t, want.message, iotest.DataErrReader)
		if r.Status != want.status || body != want.body || short != want.short || ids(r.Notes) != want.notes {
			t.Errorf("%q: status %d, body %q, short %v, notes %q", want.message, r.Status, body, short, ids(r.Notes))
		}
	}
}

func TestHeaders(t *testing.T) {
	message := ok + "content-TYPE : Text/HTML;\r\n\tcharset=x\r\nSet-Cookie: a\nSet-Cookie: b\r\nLocation: /x\r\nbad name: x\r\n\r\n"
	r, _, _ := read(t, message, iotest.HalfReader)
	if r.Header.Get("Content-Type") != "Text/HTML; charset=x" || len(r.Header["Set-Cookie"]) != 2 || len(r.Header) != 3 {
		t.Errorf("got %v", r.Header)
	}
	if h := ParseResponse([]byte(message)); h.MIME != "text/html" || h.Location != "/x" || !h.Secrets {
		t.Errorf("got %+v", h)
	}
}

func TestHeadsAroundTheLimit(t *testing.T) {
	for over, notes := range []string{"", "head_too_long"} {
		message := ok + "X: " + strings.Repeat("x", MaxHead-len(ok)-7+over) + "\r\n\r\nhi"
		if r, body, _ := read(t, message, iotest.HalfReader); ids(r.Notes) != notes || (body == "hi") != (over == 0) {
			t.Errorf("%d over: notes %q, %d bytes of body", over, ids(r.Notes), len(body))
		}
	}
}

func FuzzResponse(f *testing.F) {
	for _, r := range responses {
		f.Add(r.message)
	}
	f.Fuzz(func(t *testing.T, message string) {
		_, body, short := read(t, message, iotest.DataErrReader)
		if _, slow, slowShort := read(t, message, iotest.OneByteReader); slow != body || slowShort != short {
			t.Errorf("%q at once, but %q byte by byte", body, slow)
		}
		ParseRequest([]byte(message))

		var framed bytes.Buffer
		w := httputil.NewChunkedWriter(&framed)
		_, _ = io.Copy(w, iotest.OneByteReader(strings.NewReader(message)))
		w.Close()
		if _, body, short := read(t, chunked+framed.String()+"\r\n", iotest.HalfReader); body != message || short {
			t.Errorf("chunks of %q gave %q", message, body)
		}
	})
}
