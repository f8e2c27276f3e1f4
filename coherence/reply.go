package coherence

import (
	"context"
	"crypto/sha256"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/when"
)

// reply is what the rules need of a capture's response. Each capture is read for it once.
type reply struct {
	capture     evidence.Capture
	contentType string
	location    string
	format      markup.Format
	// These go by the first bytes alone.
	looksHTML, looksPicture, looksCode bool
	// cut is true if the body lacks its end, and large if it goes on beyond what is read.
	cut, large bool
	// sum is the hash of the decoded body, which is equal for a gzipped and a plain copy.
	sum [sha256.Size]byte
	// date and modified are zero, and age is 0, where the header is absent or unreadable.
	date, modified time.Time
	age            time.Duration
	// offset is how far the server's clock was ahead of the capture time, beyond what Age and rounding explain.
	offset time.Duration
	// searched is true once its links have been added.
	searched bool
}

func (r *reply) partial() bool { return r.cut || r.capture.Damaged }

// whole reports whether sum is that of the file as it was served.
func (r *reply) whole() bool { return !r.partial() && !r.large }

func (j *judge) reply(ctx context.Context, c evidence.Capture) (*reply, error) {
	if r := j.replies[c.ID]; r != nil {
		return r, nil
	}
	response, err := j.reader.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	hash := sha256.New()
	body := io.TeeReader(response.Body, hash)
	head, err := io.ReadAll(io.LimitReader(body, markup.SniffLength))
	var rest int64
	if err == nil {
		rest, err = io.Copy(io.Discard, io.LimitReader(body, markup.MaxSize+1-markup.SniffLength))
	}
	header := response.Header
	r := &reply{
		capture: c, contentType: markup.ContentType(header, c.MIME), location: header.Get("Location"),
		looksHTML: markup.LooksLikeHTML(head), looksPicture: markup.LooksLikePicture(head), looksCode: markup.LooksLikeCode(head),
		cut:   err != nil || c.Truncated || markup.IsPart(c.Status, header),
		large: int64(len(head))+rest > markup.MaxSize,
		sum:   [sha256.Size]byte(hash.Sum(nil)),
	}
	r.format = markup.FormatOf(head, r.contentType)
	r.readClock(header)
	j.replies[c.ID] = r
	return r, ctx.Err()
}

// body returns as much of a body as there is, up to one byte beyond the limit for documents.
func (j *judge) body(ctx context.Context, c evidence.Capture) ([]byte, error) {
	response, err := j.reader.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, markup.MaxSize+1)) // the reply has recorded a break
	return body, ctx.Err()
}

// rounding is the difference between two right clocks that whole seconds and transit can cause.
const rounding = 2 * time.Second

func (r *reply) readClock(header http.Header) {
	r.date, _ = when.HTTPDate(header.Get("Date"))
	r.modified, _ = when.HTTPDate(header.Get("Last-Modified"))
	age, _, _ := strings.Cut(header.Get("Age"), ",")
	if n, err := strconv.ParseUint(strings.TrimSpace(age), 10, 31); err == nil {
		r.age = time.Duration(n) * time.Second
	}
	if r.date.IsZero() {
		return
	}
	// Some caches keep the origin's Date and some set their own, so anything from Date to Date plus Age fits.
	ahead := func(captured time.Time) time.Duration {
		d := duration(seconds(captured.Truncate(time.Second), r.date))
		return max(d, min(0, r.date.Add(r.age).Sub(captured.Truncate(time.Second))))
	}
	r.offset = ahead(r.capture.Captured)
	// A revisit may come with the headers of the capture that holds its body.
	if original := r.capture.OriginalCaptured; !original.IsZero() && ahead(original).Abs() < r.offset.Abs() {
		r.offset = ahead(original)
	}
	if r.offset.Abs() <= rounding {
		r.offset = 0
	}
}
