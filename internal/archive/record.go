package archive

import (
	"bytes"
	"context"
	"io"

	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// MaxRecord bounds a WARC record that is fetched by its range. It is held in memory.
const MaxRecord = 64 << 20

// ReadRecord reads the reply to a ranged request, which must be one WARC response record of url. It returns the
// record and the bytes that its place refers to.
func ReadRecord(payload io.Reader, url string) (*warc.Record, *bytes.Reader, error) {
	data, err := io.ReadAll(io.LimitReader(payload, MaxRecord))
	if err != nil {
		return nil, nil, err
	}
	var found *warc.Record
	file := bytes.NewReader(data)
	_, err = warc.Scan(context.Background(), file, file.Size(), warc.Handler{Record: func(r *warc.Record) error {
		if found == nil && r.Type == "response" && r.HTTP && !r.Date.IsZero() && !r.Resynced && weburl.Key(r.URL) == weburl.Key(url) {
			found = r
		}
		return nil
	}})
	if err != nil || found == nil {
		return nil, nil, words.Error("archive.no_record")
	}
	return found, file, nil
}
