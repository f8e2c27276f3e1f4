// Package diff finds what changed in the visible text between two versions of a page.
//
// It compares whole words. Markup, entities, charset, Unicode normal form and white space do not count. The result
// depends only on the input, never on the speed of the machine.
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
	// Changed is true if words were added or removed.
	Changed bool `json:"changed"`
	// SameBytes is true if the two bodies are identical once their transfer and content coding is undone.
	SameBytes bool `json:"same_bytes"`
	// Added and Removed hold the changed words, one string for each unbroken run within a line.
	Added   []string `json:"added"`
	Removed []string `json:"removed"`
	// Pieces are the whole text of both versions as one redline.
	Pieces []Piece `json:"pieces"`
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
)

// Piece is a run of words within one line of the redline.
type Piece struct {
	Op Op `json:"op"`
	// Text holds no line break. It begins with a space if one separates it from the piece before.
	Text string `json:"text"`
	// NewLine is true if the piece begins a line, as the first piece does.
	NewLine bool `json:"new_line,omitempty"`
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
