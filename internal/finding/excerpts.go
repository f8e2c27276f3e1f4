package finding

import (
	"slices"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/words"
)

// Excerpt is a line of a redline, or a run of lines that is folded.
type Excerpt struct {
	Line diff.Line
	// Move, if set, goes before the first line of a moved passage.
	Move words.Message
	// Folded are lines with no change but noise, and Label says so.
	Folded []diff.Line
	Label  words.Message
}

// Excerpts returns the edited lines of a comparison, each with one line of context on either side.
func Excerpts(d *diff.Result) []Excerpt {
	lines := d.Lines()
	edited := func(i int) bool {
		return i >= 0 && i < len(lines) && slices.ContainsFunc(lines[i], func(p diff.Piece) bool {
			return (p.Op == diff.Added || p.Op == diff.Removed) && p.Noise == ""
		})
	}
	folded := func(i int) bool { return !edited(i) && (lines[i].Changed() || !edited(i-1) && !edited(i+1)) }
	var excerpts []Excerpt
	var lastMove diff.Piece
	for i := 0; i < len(lines); {
		end, noisy := i, 0
		for ; end < len(lines) && folded(end); end++ {
			if lines[end].Changed() {
				noisy++
			}
		}
		switch {
		case noisy > 0:
			label := words.New("diff.noise_folded", words.Count("count", noisy), words.Count("lines", end-i))
			excerpts, i = append(excerpts, Excerpt{Folded: lines[i:end], Label: label}), end
		// Saying that one line is left out takes as much room as the line.
		case end-i > 1:
			excerpts, i = append(excerpts, Excerpt{Folded: lines[i:end], Label: words.New("finding.lines_skipped", words.Count("count", end-i))}), end
		default:
			e := Excerpt{Line: lines[i]}
			for _, p := range e.Line {
				if p.Move > 0 && (p.Move != lastMove.Move || p.Op != lastMove.Op) {
					e.Move, lastMove = moveLabel(p), p
				}
			}
			excerpts, i = append(excerpts, e), i+1
		}
	}
	return excerpts
}

func moveLabel(p diff.Piece) words.Message {
	if p.Op == diff.Removed {
		return words.New("diff.moved_away", words.Count("number", p.Move))
	}
	return words.New("diff.moved_here", words.Count("number", p.Move))
}

// Redline is a titled comparison of text.
type Redline struct {
	Title words.Message
	*diff.Result
}

// Redlines returns those of a comparison that show a change: of its text, its rendered text and its source code.
func Redlines(d *diff.Result) []Redline {
	all := []Redline{{words.New("diff.text"), d}, {words.New("diff.scripted_text"), d.Scripted}, {words.New("diff.source"), d.Source}}
	if d.Rendered {
		all[0].Title = all[1].Title
	}
	return slices.DeleteFunc(all, func(r Redline) bool { return r.Result == nil || !r.Changed })
}
