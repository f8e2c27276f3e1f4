package finding

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/defect"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/words"
)

// Body is what a root capture holds.
type Body struct {
	// SHA256 and Size are those of the body with its content coding undone.
	SHA256 string `json:"sha256"`
	Size   int64  `json:"size"`
	Title  string `json:"title,omitempty"`
	// Text is the visible text of the body itself, with no script or stylesheet applied.
	Text string `json:"text,omitempty"`
	// Date and LastModified are the origin's headers of those names, as it wrote them.
	Date         string `json:"date,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	// Fault says why the body could not be read to its end.
	Fault words.Message   `json:"fault,omitzero"`
	Notes []words.Message `json:"notes,omitempty"`

	displayable bool
}

func readBody(ctx context.Context, r evidence.Reader, root evidence.Capture) (Body, error) {
	response, err := r.Open(ctx, root)
	if err != nil {
		return Body{}, err
	}
	defer response.Body.Close()
	b := Body{Date: response.Header.Get("Date"), LastModified: response.Header.Get("Last-Modified"), Notes: response.Notes}
	hash := sha256.New()
	var start bytes.Buffer
	b.Size, err = io.Copy(io.MultiWriter(hash, &start), io.LimitReader(response.Body, markup.MaxSize+1))
	if err == nil {
		var rest int64
		rest, err = io.Copy(hash, response.Body)
		b.Size += rest
	}
	if err != nil && pick.Fatal(ctx, err) {
		return Body{}, err
	} else if err != nil {
		b.Fault = words.New("finding.body_broken", words.Cause(err))
	}
	if b.Fault.IsZero() && defect.Short(root, response.Header, b.Size) {
		b.Fault = words.New("finding.served_short", words.Bytes("size", b.Size), words.Text("announced", response.Header.Get("Content-Length")))
	}
	b.SHA256 = hex.EncodeToString(hash.Sum(nil))
	b.read(start.Bytes(), response.Header.Get("Content-Type"))
	return b, nil
}

func (b *Body) read(data []byte, contentType string) {
	format := markup.FormatOf(data, contentType)
	b.displayable = format != markup.Binary || strings.HasPrefix(strings.ToLower(contentType), "image/")
	switch {
	case format == markup.Binary:
	case len(data) > markup.MaxSize:
		b.Notes = append(b.Notes, words.New("finding.text_unread", words.Cause(markup.TooLarge())))
	case format.IsHTML() || format == markup.SVG:
		doc, err := markup.Parse(data, contentType)
		if err != nil {
			b.Notes = append(b.Notes, words.New("finding.text_unread", words.Cause(err)))
			return
		}
		b.Title, b.Text, b.Notes = doc.Title(), doc.BodyText(), append(b.Notes, doc.Notes...)
	default:
		decoded := markup.Decode(data, contentType)
		b.Text, b.Notes = markup.PlainText(decoded.Text), append(b.Notes, decoded.Notes...)
	}
}
