package warc

import (
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/befund/befund/internal/httpmsg"
	"github.com/befund/befund/internal/warc/warctest"
)

var noon = time.Date(2019, 3, 14, 12, 0, 0, 0, time.UTC)

// fataler is what testing and rapid share.
type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

type scanned struct {
	Summary
	file    []byte
	records []*Record
	faults  []Fault
}

func tryScan(w *work, file []byte) (*scanned, error) {
	s := &scanned{file: file}
	var err error
	s.Summary, err = scanWithin(w, bytes.NewReader(file), int64(len(file)), Handler{
		Record: func(r *Record) error { s.records = append(s.records, r); return nil },
		Fault:  func(f Fault) { s.faults = append(s.faults, f) },
	})
	return s, err
}

func ample() *work { return newWork(context.Background(), freeWork) }

// scanBytes scans a file, and checks that Open and httpmsg agree with the scan on every record.
func scanBytes(t fataler, file []byte) *scanned {
	t.Helper()
	s, err := tryScan(ample(), file)
	if err != nil {
		t.Fatalf("scan: %v", err)
	}
	s.checkAgreement(t)
	return s
}

func (s *scanned) checkAgreement(t fataler) {
	t.Helper()
	if s.Records != int64(len(s.records)) || s.Faults != int64(len(s.faults)) {
		t.Fatalf("summary %+v, but %d records and %d faults", s.Summary, len(s.records), len(s.faults))
	}
	for i, r := range s.records {
		payload, err := s.payload(r)
		switch {
		case r.Number != int64(i+1):
			t.Fatalf("record %d has number %d", i+1, r.Number)
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			t.Fatalf("record %d: %v", r.Number, err)
		case r.Type == "revisit" || r.Type == "request":
		case sha256.Sum256(payload) != r.SHA256 || int64(len(payload)) != r.Size:
			t.Fatalf("record %d: scan saw %d bytes, Payload gives %d other ones", r.Number, r.Size, len(payload))
		case err != nil && !r.Short, err == nil && r.Short && !s.faultIn(r):
			t.Fatalf("record %d: Short is %v, Payload ends in %v", r.Number, r.Short, err)
		}
	}
}

func (s *scanned) faultIn(r *Record) bool {
	return slices.ContainsFunc(s.faults, func(f Fault) bool { return f.Record == r.Number })
}

func (s *scanned) open(r *Record) (io.ReadCloser, error) {
	_, block, err := Open(bytes.NewReader(s.file), int64(len(s.file)), r.Place)
	return block, err
}

func (s *scanned) response(r *Record) (*httpmsg.Response, error) {
	return httpmsg.ReadResponse(func() (io.ReadCloser, error) { return s.open(r) })
}

func (s *scanned) payload(r *Record) ([]byte, error) {
	open := func() (io.ReadCloser, error) { return s.open(r) }
	if r.Type == "response" {
		response, err := s.response(r)
		if err != nil {
			return nil, err
		}
		response.Method, open = r.Method, response.Payload
	}
	body, err := open()
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}

// outline lists the records by the last part of their URL, with ! for Damaged, ~ for Short and ? for Resynced.
func (s *scanned) outline() string {
	var names []string
	for _, r := range s.records {
		name := r.URL[strings.LastIndexByte(r.URL, '/')+1:]
		for i, set := range []bool{r.Damaged, r.Short, r.Resynced} {
			if set {
				name += "!~?"[i : i+1]
			}
		}
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

func (s *scanned) faultIDs() string {
	var ids []string
	for _, f := range s.faults {
		ids = append(ids, strings.TrimPrefix(f.Message.ID, "warc."))
	}
	return strings.Join(ids, " ")
}

func (s *scanned) expect(t *testing.T, outline, faults string) {
	t.Helper()
	if s.outline() != outline || s.faultIDs() != faults {
		t.Errorf("got records %q and faults %q\nwant records %q and faults %q", s.outline(), s.faultIDs(), outline, faults)
	}
}

func page(name string) warctest.Record { return pageWith(name, "<p>The page called "+name+".</p>") }

func pageWith(name, body string) warctest.Record {
	return warctest.Response("http://a.example/"+name, noon, 200, body, "Content-Type: text/html")
}

// gzipEach puts each part in a member of its own.
func gzipEach(level int, parts ...[]byte) []byte {
	var file bytes.Buffer
	z, _ := gzip.NewWriterLevel(&file, level)
	for _, part := range parts {
		z.Reset(&file)
		_, _ = z.Write(part)
		_ = z.Close()
	}
	return file.Bytes()
}

func gz(parts ...[]byte) []byte { return gzipEach(gzip.BestSpeed, parts...) }

func join(parts ...[]byte) []byte { return slices.Concat(parts...) }
