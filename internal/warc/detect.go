package warc

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/befund/befund/internal/httpmsg"
	"github.com/befund/befund/internal/words"
)

// sniffLen is how far into a file, or into a gzip member, a first record is sought.
const sniffLen = 128 << 10

func (f Format) gzipped() bool { return f == WARCGzip || f == ARCGzip }

func (f Format) syntax() *syntax {
	if f == ARC || f == ARCGzip {
		return arcSyntax
	}
	return warcSyntax
}

// Detect tells a file's format by its content. For any other file, the error says what it seems to be.
func Detect(r io.ReaderAt, size int64) (Format, error) {
	start, err := readStart(r, size)
	if err != nil {
		return "", err
	}
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) || bytes.HasPrefix(start, []byte("PK\x05\x06")) {
		if _, err := openPackage(r, size); err != nil {
			return "", err
		}
		return WACZ, nil
	}
	return detectRecords(r, size, start)
}

func readStart(r io.ReaderAt, size int64) ([]byte, error) {
	file := stored{r: r, size: size}
	start := make([]byte, min(size, sniffLen))
	n, _ := file.Read(start)
	if file.err != nil {
		return nil, words.Error("warc.read_failed", words.Cause(file.err))
	}
	return start[:n], nil
}

func detectRecords(r io.ReaderAt, size int64, start []byte) (Format, error) {
	if len(start) == 0 {
		return "", words.Error("warc.empty_file")
	}
	if format := formatOf(start); format != "" {
		return format, nil
	}
	content := start
	// The first members may be damaged, so later ones are tried too.
	for at, tries := 0, 0; tries < 64 && !isContainer(start); at, tries = at+1, tries+1 {
		next := bytes.Index(start[at:], gzipMagic)
		if next < 0 {
			break
		}
		at += next
		unpacked, err := inflateStart(r, int64(at), size)
		if err != nil {
			return "", words.Error("warc.read_failed", words.Cause(err))
		}
		if format := formatOf(unpacked); format != "" {
			return format + ".gz", nil
		}
		if at == 0 && len(unpacked) > 0 {
			if content = unpacked; isContainer(content) {
				break
			}
		}
	}
	return "", words.Error("warc.foreign", words.Text("kind", seemsToBe(content)))
}

// formatOf tells plain WARC from ARC, even where the first record is damaged.
func formatOf(start []byte) Format {
	first := bytes.TrimLeft(start, "\x00\r\n")
	var h header
	switch {
	case versionLine(first) > 0:
		return WARC
	case bytes.HasPrefix(first, []byte(arcMagic)), parseARC(first, &h) && convincingARC(&h):
		return ARC
	case isContainer(start) || bytes.HasPrefix(first, gzipMagic[:2]):
		return ""
	case warcSyntax.within(first):
		return WARC
	case arcSyntax.within(first):
		return ARC
	}
	return ""
}

// isContainer reports whether a file is of a known other kind, so that records inside it are only its content.
func isContainer(start []byte) bool {
	switch seemsToBe(start) {
	case "application/octet-stream", "text/plain", "application/x-gzip":
		return false
	}
	return true
}

// seemsToBe returns a media type.
func seemsToBe(start []byte) string {
	for _, kind := range []struct {
		at           int
		magic, media string
	}{
		{257, "ustar", "application/x-tar"},
		{0, "\x28\xb5\x2f\xfd", "application/zstd"},
		{0, "\x5d\x2a\x4d\x18", "application/zstd"},
		{0, "\xfd7zXZ", "application/x-xz"},
		{0, "BZh", "application/x-bzip2"},
		{0, "7z\xbc\xaf", "application/x-7z-compressed"},
	} {
		if strings.HasPrefix(string(start[min(len(start), kind.at):min(len(start), kind.at+8)]), kind.magic) {
			return kind.media
		}
	}
	return httpmsg.MediaType(http.DetectContentType(start))
}

// inflateStart returns the first bytes that a run of gzip members yields, however it ends.
func inflateStart(r io.ReaderAt, offset, size int64) ([]byte, error) {
	run := newInflater(r, offset, min(size, offset+2*sniffLen))
	defer run.release()
	return io.ReadAll(io.LimitReader(run, sniffLen))
}
