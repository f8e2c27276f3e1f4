package dating

import (
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/claims"
	"github.com/befund/befund/internal/defect"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/pdftext"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// dater judges captures for one question, and remembers each version that it has read.
type dater struct {
	Question
	passage  *passage.Passage
	readings map[versionKey]*reading
	// digests leads from a digest in an archive's index to the reading of that content.
	digests map[string]*reading
	// done and total count captures, for a [Watched] reader.
	done, total int
}

func newDater(q Question) (d *dater, err error) {
	d = &dater{Question: q, readings: map[versionKey]*reading{}, digests: map[string]*reading{}}
	if q.Text != "" {
		d.passage, err = passage.New(q.Text)
	}
	return d, err
}

// versionKey is equal for captures that read alike.
type versionKey struct {
	sha256, mime       string
	failure            int
	truncated, damaged bool
}

// reading is what one version shows.
type reading struct {
	// of is the capture that was read, and nil for a judgement that needed no body.
	of     *evidence.Capture
	state  State
	reason words.Message
	// whole is true if the body was read to its end, so that it can stand for others of its digest.
	whole bool

	title   string
	matches int
	places  []Place
	trace   *Trace
	notes   []words.Message
	framed  bool
	claims  []claims.Claim
	links   []Link
}

func unreadable(reason words.Message) *reading { return &reading{state: Unreadable, reason: reason} }

// failure returns the status of a capture that is no answer with content, and else 0.
func failure(c evidence.Capture) int {
	if c.Status == 0 || c.Status/100 == 2 || c.Status == http.StatusNotModified && c.Revisit {
		return 0
	}
	return c.Status
}

func errorPage(status int) words.Message {
	return words.New("date.why.status", words.Count("status", status))
}

// read judges a held capture.
func (d *dater) read(ctx context.Context, r evidence.Reader, c evidence.Capture) (*reading, error) {
	if c.Unresolved {
		return unreadable(words.New("date.why.unresolved")), nil
	}
	key := versionKey{c.SHA256, c.MIME, failure(c), c.Truncated || c.Status == http.StatusPartialContent, c.Damaged}
	v := d.readings[key]
	if v == nil {
		var err error
		if v, err = d.open(ctx, r, c); err != nil {
			return nil, err
		}
		d.readings[key] = v
	}
	// An imported file's own word for its digest is not taken: only an archive speaks for its index.
	if c.Archived != nil && c.Digest != "" {
		d.know(digestKey(c, c.Archived.DigestCheck == evidence.DigestMatch || c.Archived.DigestCheck == evidence.DigestMatchDecoded), v)
	}
	return v, nil
}

// digestKey confines a digest that could not be reproduced to the archive that states it.
func digestKey(c evidence.Capture, reproduced bool) string {
	if reproduced {
		return c.Digest
	}
	return c.Source + " " + c.Digest
}

func (d *dater) know(digest string, v *reading) {
	if v.whole && d.digests[digest] == nil {
		d.digests[digest] = v
	}
}

// body is a capture's content.
type body struct {
	evidence.Capture
	header http.Header
	data   []byte
	// cut is true if it lacks its end, and large if data has only its start.
	cut, large   bool
	sha1, sha256 string
}

func (d *dater) open(ctx context.Context, r evidence.Reader, c evidence.Capture) (*reading, error) {
	b, err := load(ctx, r, c)
	if err != nil && pick.Fatal(ctx, err) {
		return nil, err
	} else if err != nil {
		return unreadable(words.New("date.why.unopened", words.Cause(err))), nil
	}
	v := &reading{of: &c, whole: !b.cut && !c.Damaged}
	if err := d.judge(ctx, b, v); err != nil {
		return nil, err
	}
	d.know("sha1:"+b.sha1, v)
	d.know("sha256:"+b.sha256, v)
	return v, nil
}

func load(ctx context.Context, r evidence.Reader, c evidence.Capture) (*body, error) {
	response, err := r.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	var data bytes.Buffer
	old, sum := sha1.New(), sha256.New()
	_, err = io.Copy(io.MultiWriter(old, sum, &data), io.LimitReader(response.Body, pdftext.MaxSize))
	var rest int64
	if err == nil {
		rest, err = io.Copy(io.MultiWriter(old, sum), response.Body)
	}
	if err != nil && pick.Fatal(ctx, err) {
		return nil, err
	}
	return &body{
		Capture: c, header: response.Header, data: data.Bytes(), large: rest > 0,
		cut:  err != nil || c.Truncated || markup.IsPart(c.Status, response.Header) || defect.Short(c, response.Header, int64(data.Len())+rest),
		sha1: hex.EncodeToString(old.Sum(nil)), sha256: hex.EncodeToString(sum.Sum(nil)),
	}, nil
}
