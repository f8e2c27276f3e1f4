package warc

import (
	"bytes"
	"errors"
	"io"

	"github.com/befund/befund/internal/words"
)

// Open returns the fields and the block of the record that [Scan] found at p. An ARC record's fields have the names
// that WARC gives them. No digest is checked. In a file that is gzipped as a whole, or deflated inside a WACZ, all that
// precedes the record has to be unpacked first.
func Open(r io.ReaderAt, size int64, p Place) (fields Fields, block io.ReadCloser, err error) {
	if p.Offset < 0 || p.Skip < 0 || p.Length < 0 {
		return nil, nil, noRecord(p)
	}
	if p.Member != "" {
		if r, size, err = openMember(r, size, p.Member); err != nil {
			return nil, nil, err
		}
	}
	b := &blockReader{}
	var source io.Reader = &stored{r: r, at: p.Offset, size: size}
	magic := make([]byte, len(gzipMagic))
	if n, _ := r.ReadAt(magic, p.Offset); bytes.Equal(magic[:n], gzipMagic) { // a failure recurs below
		b.inflater = newInflater(r, p.Offset, size)
		source = b.inflater
	}
	h, rest, err := headerAt(source, p)
	if err != nil {
		b.Close()
		return nil, nil, err
	}
	b.exactly = exactly{r: io.MultiReader(bytes.NewReader(rest), source), left: p.Length}
	return h.fields, b, nil
}

// headerAt also returns what was read beyond the header.
func headerAt(source io.Reader, p Place) (*header, []byte, error) {
	_, err := io.CopyN(io.Discard, source, p.Skip)
	var start bytes.Buffer
	var h header
	for want := int64(4 << 10); err == nil && start.Len() < maxHeader; want *= 4 {
		_, err = io.CopyN(&start, source, want)
		if parseWARC(start.Bytes(), &h) || parseARC(start.Bytes(), &h) {
			return &h, start.Bytes()[h.size:], nil
		}
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, words.Error("warc.read_failed", words.Cause(err))
	}
	return nil, nil, noRecord(p)
}

func noRecord(p Place) error { return words.Error("warc.no_record", words.Count("offset", p.Offset)) }

type blockReader struct {
	exactly
	inflater *inflater
}

func (b *blockReader) Close() error {
	if b.inflater != nil {
		b.inflater.release()
	}
	b.inflater, b.r = nil, bytes.NewReader(nil)
	return nil
}
