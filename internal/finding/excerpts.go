package finding

import "github.com/befund/befund/diff"

// Excerpt is a line of a redline, or stands for a run of unchanged lines that is left out.
type Excerpt struct {
	Line    diff.Line
	Skipped int
}

// Excerpts returns the changed lines of a comparison, each with one line of context on either side.
func Excerpts(d *diff.Result) []Excerpt {
	lines := d.Lines()
	near := func(i int) bool {
		return lines[i].Changed() || i > 0 && lines[i-1].Changed() || i+1 < len(lines) && lines[i+1].Changed()
	}
	var excerpts []Excerpt
	for i := 0; i < len(lines); {
		end := i
		for end < len(lines) && !near(end) {
			end++
		}
		// Saying that one line is left out takes as much room as the line.
		if end-i > 1 {
			excerpts, i = append(excerpts, Excerpt{Skipped: end - i}), end
		} else {
			excerpts, i = append(excerpts, Excerpt{Line: lines[i]}), i+1
		}
	}
	return excerpts
}
