package diff

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/words"
)

// ErrNotComparable matches the errors for a capture that has no text to compare: its body is not in the case, is not
// text, or is beyond a limit.
var ErrNotComparable = errors.New("diff: not comparable")

// maxWords bounds the memory that a comparison takes.
const maxWords = 2_000_000

// Captures compares the visible text of two captures, as their bodies have it: scripts are not run, stylesheets not
// applied and frames not entered. It follows no redirects.
func Captures(ctx context.Context, r evidence.Reader, from, to evidence.Capture) (*Result, error) {
	a, err := open(ctx, r, from)
	if err != nil {
		return nil, err
	}
	b, err := open(ctx, r, to)
	if err != nil {
		return nil, err
	}
	sameBytes := bytes.Equal(a.body, b.body)
	if sameBytes && !a.cut && !b.cut && (a.format == markup.Binary || b.format == markup.Binary) {
		return nil, refuse(words.Error("diff.same_binary", words.Text("from", from.ID), words.Text("to", to.ID)))
	}
	for _, v := range []*version{a, b} {
		if err := v.read(); err != nil {
			return nil, refuse(err)
		}
	}
	// Identical bytes are no edit, even if they were labelled differently.
	relabelled := sameBytes && a.text != b.text
	if sameBytes {
		a.words = b.words
	}
	result := compare(a.side, b.side)
	result.From, result.To, result.SameBytes = &a.Version, &b.Version, sameBytes
	if relabelled {
		result.qualify(words.New("diff.relabelled", words.Text("from", a.contentType), words.Text("to", b.contentType)))
	}
	result.notePair(a, b)
	result.noteVersion(a, b)
	if from.ID != to.ID {
		result.noteVersion(b, a)
	}
	return result, ctx.Err()
}

func refuse(err error) error { return words.Mark(ErrNotComparable, err) }

// version is a capture that has been read.
type version struct {
	Version
	side
	body        []byte
	contentType string
	format      markup.Format
	notes       []evidence.Message
	text        string
	inputs      string
	lossy       bool
	// framed is true if the page has frames, and scripted if it has scripts but hardly any text.
	framed, scripted bool
}

func open(ctx context.Context, r evidence.Reader, c evidence.Capture) (*version, error) {
	switch id := words.Text("capture", c.ID); {
	case !c.Held:
		return nil, refuse(words.Error("diff.not_held", id))
	case c.Unresolved:
		return nil, refuse(words.Error("diff.unresolved", id))
	case c.Status == http.StatusNotModified:
		return nil, refuse(words.Error("diff.not_modified", id))
	}
	response, err := r.Open(ctx, c)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	v := &version{Version: Version{Capture: c}, notes: response.Notes, contentType: markup.ContentType(response.Header, c.MIME)}
	v.body, err = io.ReadAll(io.LimitReader(response.Body, markup.MaxSize+1))
	v.cut = err != nil || c.Truncated || markup.IsPart(c.Status, response.Header)
	v.format = markup.FormatOf(v.body, v.contentType)
	if len(v.body) > markup.MaxSize {
		return nil, refuse(v.unreadable(markup.TooLarge()))
	}
	return v, ctx.Err()
}

func (v *version) unreadable(cause error) error {
	return words.Error("diff.unreadable", words.Text("capture", v.Capture.ID), words.Cause(cause))
}

// fewWords is less than a page with content of its own has.
const fewWords = 5

func (v *version) read() error {
	var decoded markup.Decoded
	switch {
	case v.format == markup.Binary:
		return words.Error("diff.not_text", words.Text("capture", v.Capture.ID), words.Text("type", v.contentType))
	case v.format.IsHTML() || v.format == markup.SVG:
		doc, err := markup.Parse(v.body, v.contentType)
		if err != nil {
			return v.unreadable(err)
		}
		decoded, v.text, v.Title = doc.Decoded, doc.VisibleText(), doc.Title()
		v.framed, v.scripted = doc.HasFrames(), doc.HasScripts()
		v.inputs = doc.InputText()
	default:
		decoded = markup.Decode(v.body, v.contentType)
		v.text = markup.PlainText(decoded.Text)
	}
	v.Charset, v.notes = decoded.Charset, append(decoded.Notes, v.notes...)
	v.lossy = decoded.Lossy && strings.ContainsRune(v.text, '\uFFFD')
	if v.words = splitWords(v.text, maxWords+1); len(v.words) > maxWords {
		return words.Error("diff.too_many_words", words.Text("capture", v.Capture.ID), words.Count("limit", maxWords))
	}
	v.scripted = v.scripted && len(v.words)-len(splitWords(v.Title, maxWords)) < fewWords
	return nil
}
