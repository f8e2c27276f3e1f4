package visit

import (
	"fmt"
	"image"
	"slices"
	"strings"
)

// Layout says where a view's files and words lie, and which words could be seen.
type Layout struct {
	// Documents are the URLs of the main document and the frames. One without a file of its own has its parent's.
	Documents []string `json:"documents"`
	Places    []Place  `json:"places,omitempty"`
	// Runs hold all text of the body, hidden or not, in reading order.
	Runs []Run `json:"runs,omitempty"`
	// Cut is true if the page has more places or text than are kept.
	Cut bool `json:"cut,omitempty"`
}

// Place is where a picture, a frame, a player or a background stands, whether or not its file arrived.
type Place struct {
	URL string `json:"url"`
	// Box is the part that lies on the screenshot. It is empty for what only scrolling inside a box would show.
	Box     Box     `json:"box,omitzero"`
	Conceal Conceal `json:"hidden,omitempty"`
}

// Run is one piece of text, with the space that precedes it.
type Run struct {
	Text string `json:"text"`
	// Document is an index into Documents.
	Document int     `json:"document,omitempty"`
	Box      Box     `json:"box,omitzero"`
	Conceal  Conceal `json:"hidden,omitempty"`
	// Generated is true for text that CSS put there.
	Generated bool `json:"generated,omitempty"`
}

// Conceal says why a visitor could not see something. It is empty if they could, perhaps after scrolling.
type Conceal string

// The ways of being concealed.
const (
	NotDisplayed Conceal = "not-displayed"
	Folded       Conceal = "folded"
	Invisible    Conceal = "invisible"
	Transparent  Conceal = "transparent"
	Tiny         Conceal = "tiny"
	Clipped      Conceal = "clipped"
	SameColour   Conceal = "same-colour"
	Covered      Conceal = "covered"
)

// Box is a rectangle of the page in CSS pixels. In JSON it is "left top width height".
type Box struct{ image.Rectangle }

// IsZero reports whether the box has no area.
func (b Box) IsZero() bool { return b.Empty() }

// MarshalText implements [encoding.TextMarshaler].
func (b Box) MarshalText() ([]byte, error) {
	return fmt.Appendf(nil, "%d %d %d %d", b.Min.X, b.Min.Y, b.Dx(), b.Dy()), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (b *Box) UnmarshalText(text []byte) error {
	var x, y, width, height int
	_, err := fmt.Sscanf(string(text), "%d %d %d %d", &x, &y, &width, &height)
	b.Rectangle = image.Rect(x, y, x+width, y+height)
	return err
}

// Seen returns the runs that a visitor could see.
func (l *Layout) Seen() []Run {
	return slices.DeleteFunc(slices.Clone(l.Runs), func(r Run) bool { return r.Conceal != "" })
}

// Shown returns the text that a visitor could see.
func (l *Layout) Shown() string { return Joined(l.Seen()) }

// Joined returns the text of some runs.
func Joined(runs []Run) string {
	var text strings.Builder
	for _, r := range runs {
		text.WriteString(r.Text)
	}
	return text.String()
}
