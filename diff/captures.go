package diff

import (
	"bytes"
	"context"
	"errors"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/words"
)

// ErrNotComparable matches the errors for a capture that has no text to compare: its body is not in the case, is not
// text, or is beyond a limit, or the selector matches nothing.
var ErrNotComparable = errors.New("diff: not comparable")

func refuse(err error) error { return words.Mark(ErrNotComparable, err) }

// Options say what is compared. The zero value compares text, links, images and metadata as the bodies have them:
// scripts are not run, stylesheets not applied and frames not entered.
type Options struct {
	// Select is a list of CSS selectors. It narrows text, links, images, metadata and source, but not screenshots.
	Select string
	// Source and Visual also compare the source code, and the screenshots.
	Source, Visual bool
	// Render, if set, supplies what a browser made of a capture. It is called only where Scripts or Visual need it.
	Render  func(evidence.Capture) (Rendering, error)
	Scripts Scripts
}

// Captures compares two captures with the zero [Options].
func Captures(ctx context.Context, r evidence.Reader, from, to evidence.Capture) (*Result, error) {
	return Options{}.Captures(ctx, r, from, to)
}

// Captures compares two captures. It follows no redirects.
func (o Options) Captures(ctx context.Context, r evidence.Reader, from, to evidence.Capture) (*Result, error) {
	selector, err := o.selector()
	if err != nil {
		return nil, err
	}
	a, b, err := readPair(ctx, r, from, to, selector)
	if err != nil {
		return nil, err
	}
	c := &comparison{Options: o, selector: selector, files: [2]*version{a, b}, sameBytes: bytes.Equal(a.body, b.body)}
	result, shown, err := c.text()
	if err != nil {
		return nil, err
	}
	first, second := shown[0], shown[1]
	if o.Select != "" && first.Matches+second.Matches == 0 {
		return nil, refuse(words.Error("diff.unmatched_both", words.Text("selector", o.Select), words.Text("from", from.ID), words.Text("to", to.ID)))
	}
	if err := result.compareItems(ctx, r, first, second); err != nil {
		return nil, err
	}
	if o.Source {
		result.compareSource(a, b)
	}
	if o.Visual {
		if err := c.visual(ctx, result); err != nil {
			return nil, err
		}
	}
	result.notePair(first, second)
	result.noteVersion(first, second)
	if from.ID != to.ID {
		result.noteVersion(second, first)
	}
	c.noteRenderings(result)
	return result, ctx.Err()
}

func (o Options) selector() (*markup.Selector, error) {
	if o.Select == "" {
		return nil, nil
	}
	s, err := markup.ParseSelector(o.Select)
	return &s, err
}

func readPair(ctx context.Context, r evidence.Reader, from, to evidence.Capture, selector *markup.Selector) (a, b *version, err error) {
	if a, err = open(ctx, r, from); err != nil {
		return nil, nil, err
	}
	if b, err = open(ctx, r, to); err != nil {
		return nil, nil, err
	}
	if bytes.Equal(a.body, b.body) && !a.cut && !b.cut && (a.opaque() || b.opaque()) {
		return nil, nil, refuse(words.Error("diff.same_binary", words.Text("from", from.ID), words.Text("to", to.ID)))
	}
	if err := a.read(ctx, selector); err != nil {
		return nil, nil, err
	}
	return a, b, b.read(ctx, selector)
}

// comparison is one call of [Options.Captures].
type comparison struct {
	Options
	selector  *markup.Selector
	files     [2]*version
	sameBytes bool
	// renderings is nil until they are needed.
	renderings *[2]Rendering
}

// fileText compares the text of the bodies themselves.
func (c *comparison) fileText() *Result {
	a, b := c.files[0], c.files[1]
	// Identical bytes are no edit, even if they were labelled differently.
	if c.sameBytes && a.text != b.text {
		relabelled := *a
		relabelled.content = b.content
		r := c.between(&relabelled, b)
		r.qualify(words.New("diff.relabelled", words.Text("from", a.contentType), words.Text("to", b.contentType)))
		return r
	}
	return c.between(a, b)
}

func (c *comparison) between(a, b *version) *Result {
	r := compareContent(&a.content, &b.content)
	r.From, r.To, r.SameBytes, r.Select = new(a.Version), new(b.Version), c.sameBytes, c.Select
	return r
}

func compareContent(a, b *content) *Result {
	before, after := side{cut: a.cut}, side{cut: b.cut}
	before.words, after.words = splitBoth(a.running(b), b.running(a))
	if a.text != b.text {
		markValues(before.words, a)
		markValues(after.words, b)
		markRotating(before.words, a, b)
		markRotating(after.words, b, a)
	}
	return compare(before, after)
}

func (r *Result) compareSource(a, b *version) {
	if a.PDF || b.PDF {
		r.Notes = append(r.Notes, words.New("diff.no_source"))
		return
	}
	var sides [2]side
	for i, v := range []*version{a, b} {
		source := v.source
		if r.Select != "" {
			source = v.doc.Markup()
		}
		// Minified code has no lines of its own to show a change in.
		source = strings.NewReplacer("><", ">\n<", "};", "};\n").Replace(source)
		if sides[i] = (side{splitWords(markup.PlainText(source), maxWords+1), v.cut}); len(sides[i].words) > maxWords {
			r.qualify(v.about(words.New("diff.long_source", words.Count("limit", maxWords))))
			return
		}
	}
	r.Source = compare(sides[0], sides[1])
	r.Notes = append(r.Notes, r.Source.Notes...)
}
