// Package warctest makes WARC files for tests and benchmarks. It shares no code with the reader that it tests.
package warctest

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Record is a record to be written. Its fields may be changed after a constructor has filled them.
type Record struct {
	Type, URL   string
	Date        time.Time
	ContentType string
	Block       string
	// PayloadDigest is left out if it is empty.
	PayloadDigest string
	// Fields are further lines of the form "Name: value".
	Fields []string
	// ID is made from the other fields if it is empty.
	ID string
}

// Response returns a response record. Headers have the form "Name: value". Content-Length is added unless they hold
// it or Transfer-Encoding.
func Response(url string, date time.Time, status int, body string, headers ...string) Record {
	return Record{
		Type: "response", URL: url, Date: date, ContentType: "application/http;msgtype=response",
		Block: statusLine(status) + head(withLength(headers, body)) + body, PayloadDigest: Digest(body),
	}
}

// Revisit returns a revisit record that refers, by digest alone, to a record with the given body.
func Revisit(url string, date time.Time, status int, body string, headers ...string) Record {
	r := Response(url, date, status, body, headers...)
	r.Type, r.Block = "revisit", strings.TrimSuffix(r.Block, body)
	return r.With("WARC-Profile: http://netpreserve.org/warc/1.1/revisit/identical-payload-digest")
}

// Resource returns a record that holds a body without HTTP headers.
func Resource(url string, date time.Time, contentType, body string) Record {
	return Record{Type: "resource", URL: url, Date: date, ContentType: contentType, Block: body, PayloadDigest: Digest(body)}
}

// Request returns a request record, which belongs to the response next to it.
func Request(target string, date time.Time, method, body string, headers ...string) Record {
	u, err := url.Parse(target)
	if err != nil {
		u = &url.URL{}
	}
	headers = append([]string{"Host: " + u.Host}, headers...)
	if body != "" {
		headers = withLength(headers, body)
	}
	return Record{
		Type: "request", URL: target, Date: date, ContentType: "application/http;msgtype=request",
		Block: method + " " + u.RequestURI() + " HTTP/1.1\r\n" + head(headers) + body,
	}
}

// With returns the record with further fields of the form "Name: value".
func (r Record) With(fields ...string) Record {
	r.Fields = slices.Concat(r.Fields, fields)
	return r
}

// Digest returns the SHA-256 of body as a record declares it.
func Digest(body string) string { return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(body))) }

// Bytes returns the record as it stands in a plain file.
func (r Record) Bytes() []byte {
	date := r.Date.UTC().Format(time.RFC3339Nano)
	sum := sha256.Sum256([]byte(r.Type + r.URL + date + r.Block))
	id := fmt.Sprintf("urn:uuid:%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
	var fields []string
	for _, f := range [][2]string{
		{"WARC-Type", r.Type},
		{"WARC-Record-ID", "<" + cmp.Or(r.ID, id) + ">"},
		{"WARC-Date", date},
		{"WARC-Target-URI", r.URL},
		{"WARC-Block-Digest", Digest(r.Block)},
		{"WARC-Payload-Digest", r.PayloadDigest},
		{"Content-Type", r.ContentType},
		{"Content-Length", fmt.Sprint(len(r.Block))},
	} {
		if f[1] != "" {
			fields = append(fields, f[0]+": "+f[1])
		}
	}
	return []byte("WARC/1.1\r\n" + head(append(fields, r.Fields...)) + r.Block + "\r\n\r\n")
}

// Plain returns an uncompressed WARC file.
func Plain(records ...Record) []byte {
	var file []byte
	for _, r := range records {
		file = append(file, r.Bytes()...)
	}
	return file
}

// Gzip returns a WARC file with one gzip member per record.
func Gzip(records ...Record) []byte {
	var file bytes.Buffer
	z := gzip.NewWriter(&file)
	for _, r := range records {
		z.Reset(&file)
		_, _ = z.Write(r.Bytes()) // a buffer cannot fail
		_ = z.Close()
	}
	return file.Bytes()
}

func statusLine(status int) string {
	return fmt.Sprintf("HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
}

func head(lines []string) string { return strings.Join(slices.Concat(lines, []string{"\r\n"}), "\r\n") }

func withLength(headers []string, body string) []string {
	for _, h := range headers {
		name, _, _ := strings.Cut(strings.ToLower(h), ":")
		if name == "content-length" || name == "transfer-encoding" {
			return headers
		}
	}
	return slices.Concat(headers, []string{fmt.Sprint("Content-Length: ", len(body))})
}
