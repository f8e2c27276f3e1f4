package diff

import (
	"context"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/words"
)

// Rendering is what a browser made of a capture.
type Rendering struct {
	// Lack says why there is no rendering. The other fields are then empty.
	Lack evidence.Message
	// Text is the text shown, and DOM the document after its scripts have run, in UTF-8.
	Text string
	DOM  []byte
	// Screenshot is the page as PNG images from top to bottom.
	Screenshot [][]byte
	// Live is true if this is the page load in which the capture was recorded, and not a replay.
	Live bool
	// Browser names the program and its window. Renderings in which it differs may differ for that reason alone.
	Browser string
	// Cautions say what a replay lacked.
	Cautions []evidence.Message
}

// Scripts says when the text that a browser shows is compared. In the first two modes it takes the place of the
// file's text if that is next to nothing, or if only the renderings of two live captures show a change.
type Scripts int

// The modes.
const (
	// IfNeeded renders a page with scripts if its file shows no change beyond noise, or if it was captured live.
	IfNeeded Scripts = iota
	// Beside renders every page with scripts.
	Beside
	// Instead compares the rendered text of any page, and fails if there is none.
	Instead
	// Never leaves text to the files.
	Never
)

// render returns the renderings, and whether both exist.
func (c *comparison) render() (r *[2]Rendering, ok bool, err error) {
	if c.renderings == nil {
		c.renderings = new([2]Rendering)
		for i, v := range c.files {
			if c.Render == nil || v.PDF {
				c.renderings[i].Lack = words.New("diff.no_rendering")
			} else if c.renderings[i], err = c.Render(v.Capture); err != nil {
				return nil, false, err
			}
			if !c.renderings[i].Lack.IsZero() {
				break
			}
		}
	}
	return c.renderings, c.lack().IsZero(), nil
}

// lack says why there are no two renderings, once they have been asked for.
func (c *comparison) lack() evidence.Message {
	for i, r := range c.renderings {
		if !r.Lack.IsZero() {
			return c.files[i].about(r.Lack)
		}
	}
	return evidence.Message{}
}

// text compares the text, and returns the versions whose text it is.
func (c *comparison) text() (*Result, [2]*version, error) {
	file, a, b := c.fileText(), c.files[0], c.files[1]
	bare := a.shell || b.shell || c.Select != "" && (a.text == "" || b.text == "")
	quiet := !file.Changed || file.OnlyNoise
	switch {
	case c.Scripts == Instead:
	case !a.scripts && !b.scripts || a.Capture.ID == b.Capture.ID:
		return file, c.files, nil
	case c.Scripts == Never || c.Render == nil || c.Scripts == IfNeeded && !bare && !quiet && (a.Capture.Load == "" || b.Capture.Load == ""):
		file.Notes = append(file.Notes, words.New("diff.scripts_not_run"))
		return file, c.files, nil
	}
	shown, err := c.rendered()
	switch {
	case err != nil:
		return nil, shown, err
	case shown[0] == nil && c.Scripts == Instead:
		return nil, shown, refuse(words.Error("diff.not_rendered", words.Part("lack", c.lack())))
	case shown[0] == nil:
		file.Notes = append(file.Notes, words.New("diff.scripts_unrendered", words.Part("lack", c.lack())))
		return file, c.files, nil
	}
	rendered := c.between(shown[0], shown[1])
	rendered.Rendered = true
	live := c.renderings[0].Live && c.renderings[1].Live
	if c.Scripts == Instead || bare || live && !file.Changed && rendered.Changed {
		return rendered, shown, nil
	}
	if rendered.showsMoreThan(file) {
		file.Scripted = rendered
	} else {
		file.Notes = append(file.Notes, words.New("diff.scripts_add_nothing"))
	}
	return file, c.files, nil
}

// rendered returns the versions as a browser showed them, or nils.
func (c *comparison) rendered() (shown [2]*version, err error) {
	renderings, ok, err := c.render()
	if !ok {
		return shown, err
	}
	for i, r := range renderings {
		file := c.files[i]
		v := &version{Version: file.Version, header: file.header, body: r.DOM, contentType: "text/html; charset=utf-8", format: markup.HTML}
		if err := v.readMarkup(c.selector); err != nil {
			renderings[i].Lack = words.New("diff.dom_unread", words.Cause(err))
			return [2]*version{}, nil
		}
		if c.selector == nil {
			v.text, v.framed = markup.PlainText(v.Title+"\n"+validUTF8(r.Text)), false
		}
		v.Charset, v.captured, v.cut, v.shell, v.notes = file.Charset, file.captured, file.cut, false, file.notes
		shown[i] = v
	}
	return shown, nil
}

// showsMoreThan reports whether a word changed, beyond noise, that did not change in other. Letter case does not count,
// since stylesheets set it.
func (r *Result) showsMoreThan(other *Result) bool {
	type change struct {
		op   Op
		word string
	}
	counts := map[change]int{}
	tally := func(pieces []Piece, step int) (exceeded bool) {
		for _, p := range pieces {
			if p.Op != Added && p.Op != Removed || step < 0 && p.Noise != "" {
				continue
			}
			for _, w := range splitWords(strings.ToLower(p.Text), maxWords) {
				counts[change{p.Op, w.text}] += step
				exceeded = exceeded || counts[change{p.Op, w.text}] < 0
			}
		}
		return exceeded
	}
	tally(other.Pieces, +1)
	return tally(r.Pieces, -1)
}

func (c *comparison) visual(ctx context.Context, result *Result) error {
	r, ok, err := c.render()
	switch {
	case err != nil:
		return err
	case !ok:
		result.Notes = append(result.Notes, words.New("diff.no_visual", words.Part("lack", c.lack())))
	default:
		if result.Visual, err = compareScreenshots(ctx, r[0].Screenshot, r[1].Screenshot); err != nil {
			result.Notes = append(result.Notes, words.New("diff.no_visual", words.Part("lack", words.Of(err))))
		}
	}
	return ctx.Err()
}

// noteRenderings says what else than an edit may lie behind a difference that rests on the renderings.
func (c *comparison) noteRenderings(result *Result) {
	inText := result.Rendered || result.Scripted != nil
	if !inText && result.Visual == nil {
		return
	}
	var notes []evidence.Message
	a, b := c.renderings[0], c.renderings[1]
	if a.Live != b.Live {
		notes = append(notes, words.New("diff.live_and_replay"))
	}
	if a.Browser != b.Browser {
		notes = append(notes, words.New("diff.other_browser", words.Text("from", a.Browser), words.Text("to", b.Browser)))
	}
	for i, r := range c.renderings {
		for _, caution := range r.Cautions {
			notes = append(notes, c.files[i].about(caution))
		}
	}
	result.Notes, result.Qualified = slices.Concat(result.Notes, notes), result.Qualified || inText && len(notes) > 0
}
