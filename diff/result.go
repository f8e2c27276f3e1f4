// Package diff finds what changed between two versions of a page or PDF, and which versions a URL has had.
//
// Text is compared by whole words. Markup, entities, charset, Unicode normal form and white space do not count. The
// result depends only on the input, never on the speed of the machine.
package diff

import (
	"slices"

	"github.com/befund/befund/evidence"
)

// Rules is the version of the rules. It changes whenever the same captures could give another result.
const Rules = "1"

// Result is a comparison of two versions.
type Result struct {
	// Rules is the version of the rules that were applied.
	Rules string `json:"rules"`
	// From and To are the versions compared. They are nil for [Text].
	From *Version `json:"from,omitempty"`
	To   *Version `json:"to,omitempty"`
	// Rendered is true if the text, links and metadata are those after scripts have run.
	Rendered bool `json:"rendered,omitempty"`
	// Select is the selector to which they were narrowed.
	Select string `json:"select,omitempty"`
	// Changed is true if words were added or removed. OnlyNoise is true if all of them are classed as noise.
	Changed   bool `json:"changed"`
	OnlyNoise bool `json:"only_noise,omitempty"`
	// SameBytes is true if the two bodies are identical once their transfer and content coding is undone.
	SameBytes bool `json:"same_bytes"`
	// Added and Removed hold the changed words, one string for each unbroken run within a line. Noise and moved
	// blocks are included.
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Pieces are the whole text of both versions as one redline.
	Pieces []Piece `json:"pieces"`
	// Moves are the texts of the blocks that stand elsewhere. Piece.Move counts them from 1.
	Moves []string `json:"moves,omitempty"`
	// Links, Images and Metadata hold only what differs, and the images of which that is not known.
	Links    []Item `json:"links,omitempty"`
	Images   []Item `json:"images,omitempty"`
	Metadata []Item `json:"metadata,omitempty"`
	// Scripted compares the rendered text, where that shows changes which the page's own file does not.
	Scripted *Result `json:"scripted,omitempty"`
	// Source and Visual are set where they were asked for and could be made.
	Source *Result `json:"source,omitempty"`
	Visual *Visual `json:"visual,omitempty"`
	// Qualified is true if the result would mislead without its Notes, as when a version is cut short or an error page.
	Qualified bool               `json:"qualified"`
	Notes     []evidence.Message `json:"notes"`
}

// Version is one side of a comparison.
type Version struct {
	Capture evidence.Capture `json:"capture"`
	// Charset is the one that the body was read in.
	Charset string `json:"charset"`
	Title   string `json:"title,omitempty"`
	PDF     bool   `json:"pdf,omitempty"`
	// Matches counts the elements that the selector matches.
	Matches int `json:"matches,omitempty"`
}

// Item is a link, an image or a piece of metadata that differs.
type Item struct {
	// Op is Added, Removed, Replaced, or Uncompared for an image whose captures leave a change open.
	Op Op `json:"op"`
	// Name is that of a piece of metadata.
	Name string `json:"name,omitempty"`
	// From and To are nil where that version lacks the item.
	From  *Value             `json:"from,omitempty"`
	To    *Value             `json:"to,omitempty"`
	Noise Noise              `json:"noise,omitempty"`
	Notes []evidence.Message `json:"notes,omitempty"`
}

// Value is an item as one version has it.
type Value struct {
	// URL is resolved, and Written is the address as it stands in the page.
	URL     string `json:"url,omitempty"`
	Written string `json:"written,omitempty"`
	// Text is a link's text, an image's alternative text, or the value of metadata.
	Text string `json:"text,omitempty"`
	// Capture is the one that a replay of the version would show for an image.
	Capture *evidence.Capture `json:"capture,omitempty"`
}

// Op says which version has a piece.
type Op string

// The kinds of piece.
const (
	Same    Op = "same"
	Added   Op = "added"
	Removed Op = "removed"
	// Uncompared text lies where one version is cut short, so that it is unknown whether it changed.
	Uncompared Op = "uncompared"
	// Replaced is for an [Item] that both versions have in another form.
	Replaced Op = "replaced"
)

// Piece is a run of words within one line of the redline.
type Piece struct {
	Op Op `json:"op"`
	// Text holds no line break. It begins with a space if one separates it from the piece before.
	Text string `json:"text"`
	// NewLine is true if the piece begins a line, as the first piece does.
	NewLine bool `json:"new_line,omitempty"`
	// Noise and Move say more of an added or removed piece: its class of noise, or its number in Result.Moves.
	Noise Noise `json:"noise,omitempty"`
	Move  int   `json:"move,omitempty"`
}

// Line is one line of the redline: a paragraph, heading, list item or table cell.
type Line []Piece

// Changed reports whether the line has added or removed words.
func (l Line) Changed() bool {
	return slices.ContainsFunc(l, func(p Piece) bool { return p.Op == Added || p.Op == Removed })
}

// Lines returns the pieces line by line.
func (r *Result) Lines() []Line {
	var lines []Line
	for _, p := range r.Pieces {
		if p.NewLine || lines == nil {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], p)
	}
	return lines
}
