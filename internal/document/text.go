package document

import "strings"

// Style is a set of ways to set a span.
type Style uint8

// The styles, which may be combined.
const (
	StyleBold Style = 1 << iota
	StyleItalic
	StyleMono
	StyleMuted
	StyleAdded   // yellow and underlined
	StyleRemoved // blue and struck through
)

// Span is text in one style. A line feed in it starts a new line.
type Span struct {
	Text  string
	Style Style
}

// Text is a run of spans. Nothing is put between them, not even a space.
type Text []Span

// Plain returns text in no special style.
func Plain(s string) Text { return Text{{Text: s}} }

// Bold returns bold text.
func Bold(s string) Text { return Text{{s, StyleBold}} }

// Italic returns italic text.
func Italic(s string) Text { return Text{{s, StyleItalic}} }

// Mono returns text for hashes, URLs and file names.
func Mono(s string) Text { return Text{{s, StyleMono}} }

// Muted returns text of lesser weight.
func Muted(s string) Text { return Text{{s, StyleMuted}} }

// Added returns text that only the later of two versions has.
func Added(s string) Text { return Text{{s, StyleAdded}} }

// Removed returns text that only the earlier of two versions has.
func Removed(s string) Text { return Text{{s, StyleRemoved}} }

// Join returns the parts one after the other.
func Join(parts ...Text) Text {
	var all Text
	for _, p := range parts {
		all = append(all, p...)
	}
	return all
}

// String returns the text without its styles.
func (t Text) String() string {
	var b strings.Builder
	for _, s := range t {
		b.WriteString(s.Text)
	}
	return b.String()
}
