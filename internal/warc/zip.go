package warc

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"

	"github.com/befund/befund/internal/words"
)

const (
	manifestName = "datapackage.json"
	digestName   = "datapackage-digest.json"
	archiveDir   = "archive/"
	// maxDirectory bounds a ZIP's table of contents, which is held in memory: about 80,000 files.
	maxDirectory = 8 << 20
)

// packed is a file in a WACZ.
type packed struct {
	*zip.File
	// member is unique within the package, which the name need not be.
	member string
}

// openPackage lists the files of a WACZ.
func openPackage(r io.ReaderAt, size int64) ([]packed, error) {
	guard := &directoryGuard{r: r, left: maxDirectory}
	z, err := zip.NewReader(guard, size)
	switch {
	case guard.err != nil:
		return nil, guard.err
	case err != nil && !errors.Is(err, zip.ErrInsecurePath):
		return nil, words.Error("warc.zip_unreadable")
	}
	guard.lifted = true
	var files []packed
	isPackage := false
	taken := map[string]int{}
	for _, f := range z.File {
		if strings.HasSuffix(f.Name, "/") && f.UncompressedSize64 == 0 {
			continue
		}
		member := f.Name
		for taken[member] > 0 || member == "" {
			taken[f.Name]++
			member = fmt.Sprintf("%s#%d", f.Name, taken[f.Name])
		}
		taken[member]++
		files = append(files, packed{f, member})
		isPackage = isPackage || f.Name == manifestName || strings.HasPrefix(f.Name, archiveDir)
	}
	if !isPackage {
		return nil, words.Error("warc.zip_foreign")
	}
	return files, nil
}

// directoryGuard limits what is read while a ZIP is opened.
type directoryGuard struct {
	r      io.ReaderAt
	left   int
	lifted bool
	err    error
}

func (g *directoryGuard) ReadAt(p []byte, offset int64) (int, error) {
	if g.lifted {
		return g.r.ReadAt(p, offset)
	}
	if g.left -= len(p); g.left < 0 {
		g.err = words.Error("warc.zip_too_many", words.Bytes("limit", maxDirectory))
		return 0, g.err
	}
	n, err := g.r.ReadAt(p, offset)
	if err != nil && !errors.Is(err, io.EOF) && offset >= 0 {
		g.err = words.Error("warc.read_failed", words.Cause(err))
	}
	return n, err
}

// extent returns where a file's stored bytes lie.
func (f packed) extent(size int64) (offset, length int64, err error) {
	const encrypted = 1
	if f.Flags&encrypted != 0 || f.Method != zip.Store && f.Method != zip.Deflate {
		return 0, 0, zip.ErrAlgorithm
	}
	if offset, err = f.DataOffset(); err != nil {
		return 0, 0, err
	}
	if offset > size || f.CompressedSize64 > uint64(size-offset) || f.UncompressedSize64 >= 1<<62 {
		return 0, 0, zip.ErrFormat
	}
	return offset, int64(f.CompressedSize64), nil
}

// content gives random access to a file's unpacked bytes. Each time unpacking starts over, redo is told how much.
func (f packed) content(r io.ReaderAt, size int64, redo func(n int64)) (io.ReaderAt, int64, error) {
	offset, length, err := f.extent(size)
	if err != nil {
		return nil, 0, err
	}
	raw := io.NewSectionReader(r, offset, length)
	if f.Method == zip.Store {
		return raw, length, nil
	}
	return &deflated{file: stored{r: raw, size: length}, redo: redo}, int64(f.UncompressedSize64), nil
}

func openMember(r io.ReaderAt, size int64, member string) (io.ReaderAt, int64, error) {
	files, err := openPackage(r, size)
	if err != nil {
		return nil, 0, err
	}
	for _, f := range files {
		if f.member == member {
			if r, size, err = f.content(r, size, func(int64) {}); err != nil {
				err = words.Error("warc.read_failed", words.Cause(err))
			}
			return r, size, err
		}
	}
	return nil, 0, words.Error("warc.no_member", words.Text("name", member))
}

// deflatedKept is how far back a deflated file can be read without starting over.
const deflatedKept = 1 << 20

// deflated is a deflated file, read mostly forwards by one goroutine at a time. Where its data is corrupt it just
// ends; the check of the file's checksum reports that.
type deflated struct {
	file    stored
	redo    func(n int64)
	inflate io.Reader
	// recent holds the bytes from base up to where inflate stands.
	recent []byte
	base   int64
	ended  bool
}

func (d *deflated) ReadAt(p []byte, offset int64) (n int, err error) {
	if d.inflate == nil || offset < d.base {
		d.redo(offset)
		d.file.at = 0
		d.inflate, d.recent, d.base, d.ended = flate.NewReader(&d.file), d.recent[:0], 0, false
	}
	for n < len(p) {
		if at := offset + int64(n) - d.base; at < int64(len(d.recent)) {
			n += copy(p[n:], d.recent[at:])
			continue
		}
		if d.file.err != nil {
			return n, d.file.err
		}
		if d.ended {
			return n, io.EOF
		}
		d.readOn()
	}
	return n, nil
}

func (d *deflated) readOn() {
	if drop := len(d.recent) - deflatedKept; drop > deflatedKept {
		d.recent, d.base = d.recent[:copy(d.recent, d.recent[drop:])], d.base+int64(drop)
	}
	d.recent = slices.Grow(d.recent, 32<<10)
	n, err := d.inflate.Read(d.recent[len(d.recent):cap(d.recent)])
	d.recent, d.ended = d.recent[:len(d.recent)+n], err != nil
}
