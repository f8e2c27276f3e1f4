package httpmsg

import (
	"bytes"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"
)

const page = "<!doctype html><p>Grüße, and enough words that there is something to compress, to compress.</p>"

var encoders = map[string]func(io.Writer) io.WriteCloser{
	"gzip":     func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) },
	"deflate":  func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
	"Deflate ": func(w io.Writer) io.WriteCloser { z, _ := flate.NewWriter(w, 6); return z },
	"br":       func(w io.Writer) io.WriteCloser { return brotli.NewWriter(w) },
	"zstd":     func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z },
}

func encode(label, text string) string {
	var out bytes.Buffer
	w := encoders[label](&out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.String()
}

func decoded(payload io.Reader, encoding, contentType string) (text, notes string, err error) {
	body, said, err := decode(payload, http.Header{"Content-Encoding": {encoding}, "Content-Type": {contentType}}, 1<<20)
	if err != nil {
		return "", "", err
	}
	defer body.Close()
	b, err := io.ReadAll(body)
	return string(b), ids(said), err
}

func TestDecode(t *testing.T) {
	zipped, long := encode("gzip", page), strings.Repeat(page, 200)
	type test struct{ payload, encoding, contentType, want, notes string }
	tests := []test{
		{zipped, "", "text/html", page, "unlabelled_gzip"},
		{encode("gzip", zipped), "gzip", "text/html", page, "unlabelled_gzip"},
		{zipped, "", "application/gzip", zipped, ""},
		{zipped, "identity", "application/octet-stream", zipped, ""},
		{encode("gzip", zipped), "gzip", "application/gzip", zipped, ""},
		{zipped + zipped + "\n", "X-GZIP", "", page + page, ""},
		{encode("br", zipped), "gzip, br", "", page, ""},
		{page, "utf-8", "", page, "unknown_coding"},
	}
	for label := range encoders {
		tests = append(tests, test{"", label, "", "", ""})
		for _, text := range []string{page, long, "a", `{"a":1}`, "body{color:red}", "\x89PNG\r\n\x1a\n" + long} {
			tests = append(tests, test{encode(label, text), label, "", text, ""}, test{text, label, "", text, "not_coded"})
		}
	}
	for _, test := range tests {
		text, notes, err := decoded(strings.NewReader(test.payload), test.encoding, test.contentType)
		if text != test.want || notes != test.notes || err != nil {
			t.Errorf("%.30q as %q: %.30q, notes %q, %v", test.payload, test.encoding, text, notes, err)
		}
	}
}

func TestCutCodingIsNeverSilent(t *testing.T) {
	var text strings.Builder
	for i := range 200 {
		fmt.Fprint(&text, i*i, " ")
	}
	for label := range encoders {
		whole := encode(label, text.String())
		for size := 1; size < len(whole); size++ {
			if got, notes, err := decoded(strings.NewReader(whole[:size]), label, ""); err == nil && notes == "" {
				t.Fatalf("%s cut to %d of %d gave %d bytes", label, size, len(whole), len(got))
			}
		}
	}
}

func TestFailuresSurface(t *testing.T) {
	broken := errors.New("broken")
	for label := range encoders {
		whole := encode(label, page)
		for _, stored := range []string{"", whole[:20], whole, page} {
			if _, _, err := decoded(io.MultiReader(strings.NewReader(stored), iotest.ErrReader(broken)), label, ""); !errors.Is(err, broken) {
				t.Errorf("%s after %d bytes: %v", label, len(stored), err)
			}
		}
		bomb := encode(label, strings.Repeat("0", 2<<20))
		if text, _, err := decoded(strings.NewReader(bomb), label, ""); len(text) != 1<<20 || err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%s bomb: %d bytes, %v", label, len(text), err)
		}
	}
	corrupt := []byte(encode("gzip", page))
	corrupt[len(corrupt)-6]++
	if _, _, err := decoded(bytes.NewReader(corrupt), "gzip", ""); err == nil || !strings.Contains(err.Error(), "corrupt") {
		t.Errorf("wrong checksum: %v", err)
	}
	if _, _, err := decoded(strings.NewReader(page), strings.Repeat("gzip,", MaxCodings+1), ""); err == nil {
		t.Error("endless codings were accepted")
	}
}

func FuzzDecode(f *testing.F) {
	for label := range encoders {
		f.Add(encode(label, page), label)
	}
	f.Fuzz(func(t *testing.T, payload, encoding string) {
		if text, _, _ := decoded(strings.NewReader(payload), encoding, "text/html"); len(text) > max(len(payload), 1<<20) {
			t.Errorf("%d bytes pass the limit", len(text))
		}
	})
}
