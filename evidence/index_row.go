package evidence

import (
	"cmp"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"net/http"
	"strconv"
	"time"

	"github.com/befund/befund/internal/warc"
)

// flags are the yes-or-no facts of a row. The schema relies on their values.
type flags int

const (
	flagRevisit     flags = 1
	flagTruncated   flags = 2
	flagDamaged     flags = 4
	flagHTTP        flags = 8  // the record has an HTTP head
	flagNotModified flags = 16 // a revisit that holds the server's 304, not the headers of the body
	flagSecrets     flags = 32
	flagOddDigest   flags = 64 // the declared digest is neither hash of the body
	flagRecovered   flags = 128
)

func (f flags) has(flag flags) bool { return f&flag != 0 }

func (f *flags) set(flag flags, on bool) {
	if on {
		*f |= flag
	}
}

// row is a capture as the index has it, with the way to its record.
type row struct {
	number         int64
	urlkey, url    string
	captured       time.Time
	status         int
	mime           string
	flags          flags
	size           int64
	sha256, sha1   []byte
	digest         string
	recordID       string
	offset, length int64
	extra          extra

	// These come from the row's file.
	acquisition, source, path string
}

// extra holds what few rows have, which keeps the others short and quick to write.
type extra struct {
	Method        string    `json:"method,omitempty"`
	RequestSHA256 string    `json:"request,omitempty"`
	Load          string    `json:"load,omitempty"`
	Member        string    `json:"member,omitempty"`
	Skip          int64     `json:"skip,omitempty"`
	RefersTo      string    `json:"refers,omitempty"`
	RefersToURL   string    `json:"refers_url,omitempty"`
	RefersToDate  time.Time `json:"refers_date,omitzero"`
}

const (
	rowColumns = `number, urlkey, url, captured, status, mime, flags, size, sha256, sha1, digest, record_id, offset, length, extra`
	// selectRows takes the number of the last entry to look at, and is continued with " AND ...".
	selectRows = `SELECT ` + rowColumns + `, acquisition, source, path FROM captures CROSS JOIN files ON files.id = file WHERE entry <= ?`
)

func (r *row) values(file int64) []any {
	var more sql.Null[string]
	if r.extra != (extra{}) {
		data, _ := json.Marshal(r.extra) // only a year beyond 9999 can fail, and no record has one
		more = sql.Null[string]{V: string(data), Valid: true}
	}
	return []any{
		file, r.number, r.urlkey, r.url, r.captured.UnixMicro(), int64(r.status), r.mime, int64(r.flags), r.size,
		r.sha256, r.sha1, r.digest, r.recordID, r.offset, r.length, more,
	}
}

func scanRow(rows *sql.Rows) (row, error) {
	var r row
	var captured int64
	var more []byte
	err := rows.Scan(&r.number, &r.urlkey, &r.url, &captured, &r.status, &r.mime, &r.flags, &r.size, &r.sha256, &r.sha1,
		&r.digest, &r.recordID, &r.offset, &r.length, &more, &r.acquisition, &r.source, &r.path)
	r.captured = time.UnixMicro(captured).UTC()
	if err == nil && more != nil {
		err = json.Unmarshal(more, &r.extra)
	}
	return r, err
}

func (r *row) id() string { return r.acquisition + "-" + strconv.FormatInt(r.number, 10) }

func (r *row) place() warc.Place {
	return warc.Place{Member: r.extra.Member, Offset: r.offset, Skip: r.extra.Skip, Length: r.length}
}

// capture returns the row as it stands. A revisit still lacks its body.
func (r *row) capture() Capture {
	return Capture{
		ID: r.id(), URL: r.url, URLKey: r.urlkey, Captured: r.captured, Status: r.status, MIME: r.mime,
		Source: r.source, Held: true, Acquisition: r.acquisition, Load: r.extra.Load,
		Method: cmp.Or(r.extra.Method, http.MethodGet), RequestSHA256: r.extra.RequestSHA256,
		SHA256: hex.EncodeToString(r.sha256), Size: r.size, Digest: r.digest,
		Revisit: r.flags.has(flagRevisit), Truncated: r.flags.has(flagTruncated), Damaged: r.flags.has(flagDamaged),
		Recovered: r.flags.has(flagRecovered),
	}
}
