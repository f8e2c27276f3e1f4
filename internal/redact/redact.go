package redact

import (
	"fmt"
	"image"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
)

// Redactor removes what it was given from one document.
type Redactor struct {
	lang words.Lang
	mark string
	// named are the user's passages, as typed. They come first in passages; the text of regions follows.
	named    []string
	passages []*passage
	regions  []image.Rectangle
	shots    map[string]Shot
}

// minLetters keeps a slip from blanking half the report.
const minLetters = 3

// New reads a list of passages, and of regions in the form "region:X,Y,WIDTH,HEIGHT".
func New(list []string, lang words.Lang) (*Redactor, error) {
	r := &Redactor{lang: lang, mark: lang.Say("layout.redacted_mark"), shots: map[string]Shot{}}
	for _, item := range list {
		if numbers, ok := strings.CutPrefix(item, "region:"); ok {
			var x, y, width, height int
			if _, err := fmt.Sscanf(strings.ReplaceAll(numbers, " ", "")+"\n", "%d,%d,%d,%d\n", &x, &y, &width, &height); err != nil || min(x, y) < 0 || min(width, height) < 1 {
				return nil, words.Error("layout.bad_region", words.Text("text", item))
			}
			r.regions = append(r.regions, image.Rect(x, y, x+width, y+height))
			continue
		}
		p := newPassage(item)
		if len(p.spellings[0]) < minLetters {
			return nil, words.Error("layout.short_passage", words.Text("text", item), words.Count("least", minLetters))
		}
		r.named, r.passages = append(r.named, item), append(r.passages, p)
	}
	return r, nil
}

// Declaration says what was removed, without saying what it was.
func (r *Redactor) Declaration() words.Message {
	return words.New("layout.redacted", words.Count("passages", len(r.named)), words.Count("regions", len(r.regions)), words.Text("mark", r.mark))
}

// Show tells the redactor of a screenshot, by the name of its picture. A picture that it does not know is left out whole.
func (r *Redactor) Show(name string, shot Shot) {
	r.shots[name] = shot
	if shot.Layout == nil {
		return
	}
	for _, run := range shot.Layout.Runs {
		if p := newPassage(run.Text); slices.ContainsFunc(r.regions, run.Box.Overlaps) && utf8.RuneCountInString(p.spellings[0]) >= minLetters {
			r.passages = append(r.passages, p)
		}
	}
}

// Apply redacts a document. A passage that stands nowhere in it is an error: most likely it was mistyped, and what was
// meant would be filed.
func (r *Redactor) Apply(doc *document.Document) error {
	for _, s := range []*string{&doc.Title, &doc.Author, &doc.Header, &doc.FileNumber} {
		*s = r.plain(*s)
	}
	for i, b := range doc.Blocks {
		doc.Blocks[i] = r.block(b)
	}
	for i, text := range r.named {
		if !r.passages[i].found {
			return words.Error("layout.passage_absent", words.Text("text", text))
		}
	}
	return nil
}

func (r *Redactor) block(b document.Block) document.Block {
	switch b := b.(type) {
	case document.Title:
		return document.Title{Kicker: r.plain(b.Kicker), Text: b.Text, Subtitle: r.text(b.Subtitle)}
	case document.Heading:
		b.Text = r.plain(b.Text)
		return b
	case document.Paragraph:
		b.Text = r.text(b.Text)
		return b
	case document.Callout:
		b.Title, b.Paragraphs = r.plain(b.Title), r.paragraphs(b.Paragraphs)
		return b
	case document.Quote:
		return document.Quote{Source: r.plain(b.Source), Paragraphs: r.paragraphs(b.Paragraphs)}
	case document.List:
		b.Items = r.paragraphs(b.Items)
		return b
	case document.Facts:
		return document.Facts(each(b, func(f *document.Fact) { f.Label, f.Value, f.Note = r.plain(f.Label), r.text(f.Value), r.text(f.Note) }))
	case document.Table:
		b.Columns = each(b.Columns, func(c *document.Column) { c.Head = r.plain(c.Head) })
		b.Rows = each(b.Rows, func(row *[]document.Cell) {
			*row = each(*row, func(c *document.Cell) { c.Text, c.Note = r.text(c.Text), r.text(c.Note) })
		})
		return b
	case document.Drawing:
		b.Title, b.Caption = r.plain(b.Title), r.text(b.Caption)
		b.Shapes = each(b.Shapes, func(s *document.Shape) {
			if label, ok := (*s).(document.Label); ok {
				label.Text = r.plain(label.Text)
				*s = label
			}
		})
		return b
	case document.Picture:
		return r.picture(b)
	case document.Command, document.Contents, document.Signature, document.PageBreak, document.Letterhead:
		return b // these hold only our words and the expert's own
	}
	panic(fmt.Sprintf("redact: a %T would pass unredacted", b))
}

// each returns a changed copy.
func each[T any](items []T, change func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		change(&items[i])
	}
	return items
}
