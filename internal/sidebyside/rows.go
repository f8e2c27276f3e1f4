package sidebyside

import (
	"slices"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

// row is some lines as either version has them, or a fold.
type row struct {
	Left, Right []line
	Folded      []diff.Line
	Label       words.Message
}

type line struct {
	Pieces diff.Line
	Move   words.Message
}

func rowsOf(d *diff.Result) (rows []row) {
	for _, e := range finding.Excerpts(d) {
		if e.Folded != nil {
			rows = append(rows, row{Folded: e.Folded, Label: e.Label})
		} else {
			rows = pairUp(rows, []diff.Line{e.Line}, e.Move)
		}
	}
	return rows
}

// pairUp appends lines. Those that only one version has join the changed row above, so that what was removed stands
// beside what took its place.
func pairUp(rows []row, lines []diff.Line, move words.Message) []row {
	for _, l := range lines {
		left, right := finding.Without(l, diff.Added), finding.Without(l, diff.Removed)
		if n := len(rows); n == 0 || !l.Changed() || !rows[n-1].open() || left != nil && right != nil {
			rows = append(rows, row{})
		}
		last := &rows[len(rows)-1]
		if left != nil {
			last.Left = append(last.Left, line{left, labelOf(left, move)})
		}
		if right != nil {
			last.Right = append(last.Right, line{right, labelOf(right, move)})
		}
	}
	return rows
}

func (r row) open() bool {
	changed := func(l line) bool { return l.Pieces.Changed() }
	return slices.ContainsFunc(r.Left, changed) || slices.ContainsFunc(r.Right, changed)
}

func labelOf(l diff.Line, move words.Message) words.Message {
	if slices.ContainsFunc(l, func(p diff.Piece) bool { return p.Move > 0 }) {
		return move
	}
	return words.Message{}
}
