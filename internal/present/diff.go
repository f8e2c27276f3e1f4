package present

import (
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

type diffJSON struct {
	From      evidence.Capture `json:"from"`
	To        evidence.Capture `json:"to"`
	Changed   bool             `json:"changed"`
	SameBytes bool             `json:"same_bytes"`
	Added     []string         `json:"added"`
	Removed   []string         `json:"removed"`
	Summary   string           `json:"summary"`
	Rules     string           `json:"rules"`
	Warnings  []string         `json:"warnings"`
}

func (p *Printer) diff(d *diff.Result, warnings []words.Message) *diffJSON {
	return &diffJSON{
		From: d.From.Capture, To: d.To.Capture, Changed: d.Changed, SameBytes: d.SameBytes, Added: list(d.Added), Removed: list(d.Removed),
		Summary: finding.Changed(d).In(p.lang), Rules: d.Rules, Warnings: p.lang.All(warnings),
	}
}

// Diff shows the changed lines, marked as git's word diff marks them, so that they read without colour too.
func (p *Printer) Diff(change *finding.Change) error {
	p.warn(change.Warnings)
	if p.json {
		return p.object(p.diff(change.Result, change.Warnings))
	}
	p.capture("--- ", change.From.Capture)
	p.capture("+++ ", change.To.Capture)
	p.line()
	if change.Changed {
		for _, e := range finding.Excerpts(change.Result) {
			if e.Skipped > 0 {
				_, _ = p.out.WriteString(p.colour("2", p.say("finding.lines_skipped", words.Count("count", e.Skipped))))
			}
			for _, piece := range e.Line {
				_, _ = p.out.WriteString(p.marked(piece))
			}
			p.line()
		}
		p.line()
	}
	p.prose("", finding.Changed(change.Result).In(p.lang))
	return nil
}

func (p *Printer) marked(piece diff.Piece) string {
	text := strings.TrimPrefix(piece.Text, " ")
	space := piece.Text[:len(piece.Text)-len(text)]
	switch text = Safe(text); piece.Op {
	case diff.Added:
		text = p.colour("30;43", "{+"+text+"+}")
	case diff.Removed:
		text = p.colour("97;44", "[-"+text+"-]")
	case diff.Uncompared:
		text = p.colour("2", "(?"+text+"?)")
	}
	return space + text
}
