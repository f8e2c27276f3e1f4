package present

import (
	"image"
	"strings"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

// Diff shows the changed lines, marked as git's word diff marks them, so that they read without colour too. Unless all
// is set, noise and the images that could not be compared are only counted.
func (p *Printer) Diff(change *finding.Change, all bool) error {
	p.warn(change.Warnings)
	if p.json {
		return p.object(p.diff(change.Result, change.Warnings))
	}
	p.capture("--- ", change.From.Capture)
	p.capture("+++ ", change.To.Capture)
	p.line()
	for _, r := range finding.Redlines(change.Result) {
		if !r.OnlyNoise {
			p.redline(r)
		}
	}
	found := finding.DifferencesOf(change.Result)
	for _, g := range found.Edits {
		p.diffHeading(g.Title.In(p.lang))
		p.differences(g.Differences)
		p.line()
	}
	p.folded(found, all)
	if v := change.Visual; v != nil && len(v.From)+len(v.To) > 0 {
		p.diffHeading(p.say("diff.visual"))
		p.regions("--- ", v.From)
		p.regions("+++ ", v.To)
		p.prose("  ", p.say("diff.visual_file"))
		p.line()
	}
	p.prose("", finding.Changed(change.Result).In(p.lang))
	return nil
}

func (p *Printer) diffHeading(title string) {
	_, _ = p.out.WriteString(p.colour("1", Safe(title)) + "\n")
}

func (p *Printer) redline(r finding.Redline) {
	p.diffHeading(r.Title.In(p.lang))
	for _, e := range finding.Excerpts(r.Result) {
		for _, label := range []words.Message{e.Label, e.Move} {
			if !label.IsZero() {
				_, _ = p.out.WriteString(p.colour("2", label.In(p.lang)) + "\n")
			}
		}
		if e.Line != nil {
			p.markedLine("", e.Line)
		}
	}
	p.line()
}

func (p *Printer) markedLine(lead string, line diff.Line) {
	_, _ = p.out.WriteString(lead)
	for _, piece := range line {
		_, _ = p.out.WriteString(p.marked(piece))
	}
	p.line()
}

func (p *Printer) marked(piece diff.Piece) string {
	text := strings.TrimPrefix(piece.Text, " ")
	space := piece.Text[:len(piece.Text)-len(text)]
	var colour string
	switch text = Safe(text); piece.Op {
	case diff.Added:
		text, colour = "{+"+text+"+}", "30;43"
	case diff.Removed:
		text, colour = "[-"+text+"-]", "97;44"
	case diff.Uncompared:
		text, colour = "(?"+text+"?)", "2"
	default:
		return space + text
	}
	if piece.Move > 0 {
		colour = "32"
	} else if piece.Noise != "" {
		colour = "2"
	}
	return space + p.colour(colour, text)
}

func (p *Printer) differences(rows []finding.Difference) {
	for _, d := range rows {
		line := diff.Line{{Op: diff.Same, Text: pad(d.Label().In(p.lang), 11)}}
		if d.Name != "" {
			line = append(line, diff.Piece{Op: diff.Same, Text: " " + d.Name + ":"})
		}
		for _, side := range []diff.Piece{{Op: diff.Removed, Text: d.Before}, {Op: diff.Added, Text: d.After}} {
			if !d.Marked() {
				side.Op = diff.Same
			}
			if side.Text != "" {
				line = append(line, diff.Piece{Op: side.Op, Text: " " + side.Text})
			}
		}
		p.markedLine("  ", line)
		if len(d.Notes) > 0 {
			p.prose(strings.Repeat(" ", 14), p.sentences(d.Notes))
		}
	}
}

func (p *Printer) folded(found finding.Differences, all bool) {
	if n := len(found.OpenImages); n > 0 {
		p.diffHeading(p.say("diff.images_uncompared"))
		if all {
			p.differences(found.OpenImages)
		} else {
			p.prose("  ", p.say("diff.images_open", words.Count("count", n))+" "+p.say("diff.unfold"))
		}
		p.line()
	}
	if len(found.Noise) == 0 {
		return
	}
	p.diffHeading(p.say("diff.noise_title"))
	for _, g := range found.Noise {
		if p.prose("  ", g.Title.In(p.lang)); all {
			p.differences(g.Differences)
		}
	}
	if !all {
		p.prose("  ", p.say("diff.unfold"))
	}
	p.line()
}

func (p *Printer) regions(lead string, regions []image.Rectangle) {
	for i, r := range regions {
		p.prose("  "+lead, p.say("diff.region", words.Count("number", i+1), words.Count("width", r.Dx()), words.Count("height", r.Dy()),
			words.Count("left", r.Min.X), words.Count("top", r.Min.Y)))
	}
}
