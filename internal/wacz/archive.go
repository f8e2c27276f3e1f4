// Package wacz knows the WACZ package as such: its ZIP, manifest, index and signatures. It reads no case.
package wacz

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/klauspost/compress/flate"

	"github.com/befund/befund/internal/words"
)

const (
	// maxDirectory bounds a ZIP's table of contents, which is held in memory: about 300,000 files.
	maxDirectory = 32 << 20
	// A ZIP may unpack to freeSize, and beyond that to maxExpansion times its own size.
	freeSize     = 64 << 20
	maxExpansion = 100
)

// Archive is a ZIP as a file system. Its files offer random access, and their content is not held against the ZIP's
// checksums, so that a change is found and named by SHA-256.
type Archive struct {
	r     io.ReaderAt
	zip   *zip.Reader
	files map[string]*zip.File

	mu       sync.Mutex
	unpacked map[string]*os.File
}

// IsZIP reports whether a file begins as a ZIP does.
func IsZIP(r io.ReaderAt) bool { return hasAt(r, 0, "PK\x03\x04") }

// beginsWith reports whether name is the first file of a ZIP, even of one that has lost its end.
func beginsWith(r io.ReaderAt, name string) bool { return IsZIP(r) && hasAt(r, 30, name) }

func hasAt(r io.ReaderAt, offset int64, text string) bool {
	found := make([]byte, len(text))
	n, _ := r.ReadAt(found, offset)
	return bytes.Equal(found[:n], []byte(text))
}

// Open refuses a ZIP that would be unsafe or ambiguous to unpack. The caller closes the result.
func Open(r io.ReaderAt, size int64) (*Archive, error) {
	a, err := Reopen(r, size)
	if err == nil {
		err = cmp.Or(a.checkNames(), a.checkExtents(size))
	}
	if err != nil {
		return nil, err
	}
	return a, nil
}

// Reopen is the quick way into a ZIP that [Open] has accepted before.
func Reopen(r io.ReaderAt, size int64) (*Archive, error) {
	budget := &budgetReader{ReaderAt: r, left: maxDirectory}
	z, err := zip.NewReader(budget, size)
	if budget.left < 0 {
		return nil, words.Error("bundle.zip.too_many", words.Bytes("limit", maxDirectory))
	} else if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, words.Error("bundle.zip.broken")
	}
	budget.lifted = true
	a := &Archive{r: r, zip: z, files: map[string]*zip.File{}, unpacked: map[string]*os.File{}}
	for _, f := range z.File {
		if !strings.HasSuffix(f.Name, "/") {
			a.files[f.Name] = f
		}
	}
	return a, nil
}

type budgetReader struct {
	io.ReaderAt
	left   int
	lifted bool
}

func (b *budgetReader) ReadAt(p []byte, offset int64) (int, error) {
	if !b.lifted {
		if b.left -= len(p); b.left < 0 {
			return 0, io.ErrUnexpectedEOF
		}
	}
	return b.ReaderAt.ReadAt(p, offset)
}

func named(f *zip.File) words.Arg {
	return words.Text("name", strings.ToValidUTF8(f.Name[:min(len(f.Name), 200)], "\uFFFD"))
}

func (a *Archive) checkNames() error {
	// Names that differ only in case overwrite each other on Windows and macOS.
	taken := map[string]bool{}
	for _, f := range a.zip.File {
		name := strings.TrimSuffix(f.Name, "/")
		switch {
		case !fs.ValidPath(name) || strings.IndexByte(name, ':') == 1 || strings.Contains(name, `\`) || strings.ContainsFunc(name, unicode.IsControl):
			return words.Error("bundle.zip.path", named(f))
		case f.Mode().Type()&^fs.ModeDir != 0 || f.Mode().IsDir() && name == f.Name:
			return words.Error("bundle.zip.link", named(f))
		case taken[strings.ToLower(name)]:
			return words.Error("bundle.zip.twice", named(f))
		}
		taken[strings.ToLower(name)] = true
	}
	return nil
}

func (a *Archive) checkExtents(size int64) error {
	type extent struct {
		*zip.File
		offset int64
	}
	const encrypted = 1
	var extents []extent
	room := uint64(freeSize + maxExpansion*size)
	for _, f := range a.zip.File {
		offset, err := f.DataOffset()
		switch {
		case f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate:
			return words.Error("bundle.zip.method", named(f))
		case f.UncompressedSize64 > room:
			return words.Error("bundle.zip.bomb", named(f), words.Bytes("limit", freeSize+maxExpansion*size))
		case err != nil, offset > size, f.CompressedSize64 > uint64(size-offset), f.Method == zip.Store && f.CompressedSize64 != f.UncompressedSize64:
			return words.Error("bundle.zip.member_broken", named(f))
		}
		room -= f.UncompressedSize64
		extents = append(extents, extent{f, offset})
	}
	slices.SortStableFunc(extents, func(x, y extent) int { return cmp.Compare(x.offset, y.offset) })
	for i := 1; i < len(extents); i++ {
		if before := extents[i-1]; extents[i].offset < before.offset+int64(before.CompressedSize64) {
			return words.Error("bundle.zip.overlap", named(extents[i].File))
		}
	}
	return nil
}

// Open implements [fs.FS]. A file that it returns is also an [io.ReaderAt].
func (a *Archive) Open(name string) (fs.File, error) {
	f, ok := a.files[name]
	if !ok {
		return a.zip.Open(name)
	}
	offset, err := f.DataOffset()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return &member{archive: a, header: f, stored: io.NewSectionReader(a.r, offset, int64(f.CompressedSize64))}, nil
}

// Close removes what had to be unpacked for random access.
func (a *Archive) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for name, f := range a.unpacked {
		_ = f.Close()
		_ = os.Remove(f.Name())
		delete(a.unpacked, name)
	}
}

type member struct {
	archive *Archive
	header  *zip.File
	stored  *io.SectionReader
	content io.Reader
}

func (m *member) Stat() (fs.FileInfo, error) { return m.header.FileInfo(), nil }

func (m *member) Close() error { return nil }

// Read just ends where compressed data is corrupt, and so leaves it to the hash to report that.
func (m *member) Read(p []byte) (int, error) {
	if m.header.Method == zip.Store {
		return m.stored.Read(p)
	}
	if m.content == nil {
		m.content = io.LimitReader(flate.NewReader(m.stored), int64(m.header.UncompressedSize64))
	}
	n, err := m.content.Read(p)
	if _, isIO := errors.AsType[*fs.PathError](err); err != nil && !isIO {
		err = io.EOF
	}
	return n, err
}

func (m *member) ReadAt(p []byte, offset int64) (int, error) {
	if m.header.Method == zip.Store {
		return m.stored.ReadAt(p, offset)
	}
	f, err := m.unpack()
	if err != nil {
		return 0, err
	}
	return f.ReadAt(p, offset)
}

// unpack serves a package that somebody has compressed anew.
func (m *member) unpack() (*os.File, error) {
	a := m.archive
	a.mu.Lock()
	defer a.mu.Unlock()
	if f, ok := a.unpacked[m.header.Name]; ok {
		return f, nil
	}
	f, err := os.CreateTemp("", "befund-unpacked-")
	if err != nil {
		return nil, err
	}
	if _, err := io.Copy(f, &member{header: m.header, stored: io.NewSectionReader(m.stored, 0, m.stored.Size())}); err != nil {
		_ = f.Close()
		_ = os.Remove(f.Name())
		return nil, err
	}
	a.unpacked[m.header.Name] = f
	return f, nil
}
