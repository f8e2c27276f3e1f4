package restore

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/befund/befund/internal/disk"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// policy stops whatever the rewriting of links might miss. A script could lead the browser to the live web, and no
// policy prevents that, so none runs.
const policy = `<meta http-equiv="Content-Security-Policy" content="default-src 'self' data:; style-src 'self' data: 'unsafe-inline'; ` +
	`script-src 'none'; form-action 'none'; base-uri 'none'"><meta http-equiv="x-dns-prefetch-control" content="off">`

// write copies one body, with its links rewritten if it has any.
func (w *walk) write(ctx context.Context, f *file) error {
	linked := f.form.format != markup.Binary && f.form.format != markup.Plain
	if w.out == nil && !linked {
		return nil
	}
	response, err := w.reader.Open(ctx, f.capture)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	original, stored := sha256.New(), &tolerant{Reader: response.Body}
	body := io.TeeReader(stored, original)
	if linked {
		data, _ := io.ReadAll(io.LimitReader(body, markup.MaxSize+1))
		if data, err = w.rewrite(ctx, f, data, response.Header.Get("Content-Type")); err != nil {
			return err
		}
		body = io.MultiReader(bytes.NewReader(data), body)
	}
	if w.out != nil {
		f.Bytes, f.WrittenSHA256, err = w.out.create(f.Path, body)
	}
	if stored.fault != nil && pick.Fatal(ctx, stored.fault) {
		return stored.fault
	} else if stored.fault != nil {
		f.flaw(words.New("restore.broken", words.Cause(stored.fault)))
	}
	f.OriginalSHA256 = hex.EncodeToString(original.Sum(nil))
	f.Rewritten = f.OriginalSHA256 != f.WrittenSHA256
	return err
}

// tolerant ends a body at its fault, so that what there is of it gets written.
type tolerant struct {
	io.Reader
	fault error
}

func (t *tolerant) Read(p []byte) (int, error) {
	if t.fault != nil {
		return 0, io.EOF
	}
	n, err := t.Reader.Read(p)
	if err != nil && (!errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)) {
		t.fault, err = err, io.EOF
	}
	return n, err
}

func (w *walk) rewrite(ctx context.Context, f *file, data []byte, contentType string) ([]byte, error) {
	var failure error
	rewriter := markup.Rewriter{
		// A local file fails every check of its origin.
		Disable: []string{"crossorigin"}, DeclareCharset: true, Head: policy, ShowNoscript: true,
		Map: func(l markup.Link) (to string, ok bool) {
			if failure == nil {
				to, failure = w.link(ctx, f, l)
			}
			return to, true
		},
	}
	var copied markup.Rewritten
	var err error
	switch f.form.format {
	case markup.CSS:
		referrer := ""
		if f.parent != nil {
			referrer = f.parent.charset
		}
		if copied, err = rewriter.CSS(data, contentType, f.URL, referrer); err == nil {
			copied.Body = withCharset(copied)
		}
	case markup.HTML:
		// XHTML is written as HTML too: only there is the policy sure to count.
		copied, err = rewriter.HTML(data, "text/html; charset="+markup.Decode(data, contentType).Charset, f.URL)
	default:
		copied, err = rewriter.HTML(data, contentType, f.URL)
	}
	if f.charset = copied.Charset; err == nil {
		return copied.Body, failure
	}
	// Its links still lead to the live web, so it must not be shown as a page. Others already link to its name.
	f.flaw(words.New("restore.not_rewritten", words.Cause(err)))
	return append([]byte(policy+"<plaintext>"), data...), failure
}

// withCharset keeps the charset of a stylesheet, which may have stood only in a header.
func withCharset(css markup.Rewritten) []byte {
	if markup.DecodeCSS(css.Body, "text/css", "windows-1252").Text == markup.DecodeCSS(css.Body, "text/css", "utf-8").Text &&
		markup.DecodeCSS(css.Body, "text/css", "").Text == markup.DecodeCSS(css.Body, "text/css; charset="+css.Charset, "").Text {
		return css.Body
	}
	return append([]byte(`@charset "`+css.Charset+`";`), css.Body...)
}

// folder is written under a temporary name, and gets its own only when it is whole.
type folder struct{ temp, name string }

func newFolder(name string) (*folder, error) {
	f := &folder{temp: disk.TempName(filepath.Dir(name), disk.TempPrefix), name: name}
	return f, f.failed(os.MkdirAll(filepath.Join(f.temp, filesDir), 0o777))
}

func (f *folder) failed(err error) error {
	if err == nil {
		return nil
	}
	return words.Error("run.output_failed", words.Text("path", f.name), words.Cause(disk.Reason(err)))
}

func (f *folder) create(name string, content io.Reader) (size int64, sum string, err error) {
	out, err := os.OpenFile(filepath.Join(f.temp, filepath.FromSlash(name)), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return 0, "", f.failed(err)
	}
	hash := sha256.New()
	size, err = io.Copy(io.MultiWriter(out, hash), content)
	if closing := out.Close(); err == nil {
		err = closing
	}
	return size, hex.EncodeToString(hash.Sum(nil)), f.failed(err)
}

// publish replaces nothing but an empty folder.
func (f *folder) publish() error {
	if err := CheckFolder(f.name); err != nil {
		return err
	}
	_ = os.Remove(f.name)
	return f.failed(os.Rename(f.temp, f.name))
}

func (f *folder) discard() { _ = os.RemoveAll(f.temp) }

// CheckFolder refuses a name under which something lies already.
func CheckFolder(name string) error {
	info, err := os.Lstat(name)
	if err != nil {
		return nil // a name that cannot be used fails when it is written
	}
	here, _ := os.Stat(".")
	if entries, err := os.ReadDir(name); !info.IsDir() || err != nil || len(entries) > 0 || os.SameFile(info, here) {
		return words.Error("restore.exists", words.Text("path", name))
	}
	return nil
}
