// Package fulltext gets the text of a body, and finds in it what a user searches for.
package fulltext

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pdftext"
	"github.com/befund/befund/internal/words"
)

// State says how much of a body's text was read.
type State int

// The states. Only with the first two does the lack of a word show that the body lacks it.
const (
	Readable State = iota
	// Textless is a picture, a font, a recording, a script or a stylesheet.
	Textless
	Partial
	Unreadable
)

// Text is what a body says.
type Text struct {
	State State
	// Reason explains Partial and Unreadable.
	Reason words.Message
	// Text begins with the title of a web page.
	Title, Text string
	// Whole is true if the body could be read to its end, and SHA256 is then its hash.
	Whole  bool
	SHA256 [sha256.Size]byte
	// Fault is the error in which the body ended.
	Fault error
}

// Read reads a decoded body. An error says nothing about the body: the work was ended, or the disk failed.
func Read(ctx context.Context, body io.Reader, contentType string) (Text, error) {
	var t Text
	hash := sha256.New()
	body = io.TeeReader(body, hash)
	data, fault := io.ReadAll(io.LimitReader(body, markup.SniffLength))
	limit := limitFor(data, contentType)
	if fault == nil && limit > 0 {
		var rest []byte
		rest, fault = io.ReadAll(io.LimitReader(body, limit))
		data = append(data, rest...)
	}
	var beyond int64
	if fault == nil {
		beyond, fault = io.CopyN(io.Discard, body, pdftext.MaxSize)
	}
	if _, isIO := errors.AsType[*fs.PathError](fault); isIO {
		return t, fault
	}
	if t.Whole = errors.Is(fault, io.EOF) && !errors.Is(fault, io.ErrUnexpectedEOF); !t.Whole {
		t.Fault = fault
	}
	hash.Sum(t.SHA256[:0])
	switch {
	case limit == 0:
		t.State = Textless
	case beyond > 0 || int64(len(data)) > limit:
		t.State, t.Reason = Unreadable, words.New("views.text.too_large", words.Bytes("limit", limit))
	default:
		if err := t.extract(ctx, data, contentType); err != nil {
			return t, err
		}
	}
	if t.Fault != nil && t.State == Readable {
		t.State, t.Reason = Partial, words.New("views.text.broken", words.Cause(t.Fault))
	}
	return t, ctx.Err()
}

// limitFor returns how much of a body is worth keeping, which is nothing for one that has no text.
func limitFor(start []byte, contentType string) int64 {
	kind, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	media := strings.HasPrefix(kind, "image/") || strings.HasPrefix(kind, "audio/") || strings.HasPrefix(kind, "video/") || strings.Contains(kind, "font")
	switch format := markup.FormatOf(start, contentType); {
	case pdftext.IsPDF(start) && !format.IsHTML():
		return pdftext.MaxSize
	case markup.LooksLikeHTML(start), format == markup.SVG, format.IsHTML():
	case format == markup.CSS, strings.HasSuffix(kind, "script"), strings.HasSuffix(kind, "wasm"), media:
		return 0
	case format == markup.Binary && markup.LooksLikePicture(start):
		return 0
	}
	return markup.MaxSize
}

func (t *Text) extract(ctx context.Context, data []byte, contentType string) error {
	switch format := markup.FormatOf(data, contentType); {
	case len(data) == 0:
	case pdftext.IsPDF(data) && !format.IsHTML():
		return t.extractPDF(ctx, data)
	case format.IsHTML(), format == markup.SVG, format != markup.Plain && markup.LooksLikeHTML(data):
		if doc, err := markup.Parse(data, contentType); err != nil {
			t.State, t.Reason = Unreadable, words.New("views.text.broken", words.Cause(err))
		} else {
			t.Title, t.Text = doc.Title(), strings.TrimSpace(doc.VisibleText()+"\n"+doc.InputText())
		}
	case format == markup.Binary:
		t.State, t.Reason = Unreadable, words.New("views.text.format")
	default:
		t.Text = markup.PlainText(markup.Decode(data, contentType).Text)
	}
	return nil
}

func (t *Text) extractPDF(ctx context.Context, data []byte) error {
	doc, err := pdftext.Read(ctx, data)
	if err != nil {
		return err
	}
	t.Title, t.Text, t.Reason = markup.PlainText(doc.Info.Title), markup.PlainText(doc.Text()), doc.Fault
	switch {
	case doc.Outcome == pdftext.Whole:
	case t.Text == "":
		t.State = Unreadable
	default:
		t.State = Partial
	}
	return nil
}
