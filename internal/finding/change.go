package finding

import (
	"context"
	"fmt"
	"time"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/visual"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Change is a comparison on its own, with how each side was chosen.
type Change struct {
	*diff.Result
	// Renderings are those of the two versions, as far as they were needed.
	Renderings [2]Rendering
	Warnings   []words.Message
}

// Compare finds what changed from one version to another, in the order given. It asks for a replay only where the
// options need one.
func Compare(ctx context.Context, r evidence.Reader, renderings Renderings, from, to pick.Want, options diff.Options) (*Change, error) {
	var change Change
	var pages [2]Page
	for i, want := range []pick.Want{from, to} {
		p := &pages[i]
		var err error
		if p.Choice, err = pick.Root(ctx, r, want); err != nil {
			return nil, err
		}
		if err := p.joinLoad(ctx, r, renderings); err != nil {
			return nil, err
		}
		qualified, err := Qualify(ctx, r, want, p.Choice)
		if err != nil {
			return nil, err
		}
		change.Warnings = words.AppendNew(words.AppendNew(change.Warnings, p.Notes...), qualified...)
		if n := len(p.Redirects); n > 0 {
			change.Warnings = words.AppendNew(change.Warnings, words.New("diff.followed", words.Text("url", p.First().URL),
				words.Time("captured", p.First().Captured), words.Text("target", p.Root.URL)))
		}
		if p.Root.Recovered {
			change.Warnings = append(change.Warnings, recovered(p.Root))
		}
	}
	options.Render = func(c evidence.Capture) (_ diff.Rendering, err error) {
		p := pageOf(c, &pages[0], &pages[1])
		switch {
		case p.Rendering.Visit != nil:
		case pick.IsRedirect(c):
			p.Rendering.Lack = words.New("finding.not_displayable")
		default:
			p.Rendering, err = renderings.Replay(ctx, r, c)
		}
		return p.shown(), err
	}
	var err error
	if change.Result, err = options.Captures(ctx, r, pages[0].Root, pages[1].Root); err != nil {
		return nil, err
	}
	change.Renderings = [2]Rendering{pages[0].Rendering, pageOf(pages[1].Root, &pages[0], &pages[1]).Rendering}
	change.Warnings = append(change.Warnings, change.Notes...)
	return &change, nil
}

// ComparePages is the comparison of a report: text, links, images, metadata, and all that the pages' renderings show.
func ComparePages(ctx context.Context, r evidence.Reader, earlier, later *Page) (*diff.Result, error) {
	options := diff.Options{Visual: earlier.Rendering.Visit != nil || later.Rendering.Visit != nil, Scripts: diff.Beside}
	options.Render = func(c evidence.Capture) (diff.Rendering, error) { return pageOf(c, earlier, later).shown(), nil }
	return options.Captures(ctx, r, earlier.Root, later.Root)
}

func pageOf(c evidence.Capture, first, second *Page) *Page {
	if c.ID == first.Root.ID {
		return first
	}
	return second
}

// shown returns the last view of the page's rendering, and what may have distorted it.
func (p *Page) shown() diff.Rendering {
	v := p.Rendering.Visit
	if v == nil && !p.Rendering.Lack.IsZero() {
		return diff.Rendering{Lack: p.Rendering.Lack}
	}
	var dom []visit.Artefact
	if v != nil {
		dom = v.Of(v.Last().Stage, visit.DOM)
	}
	if len(dom) == 0 || dom[0].Data == nil {
		return diff.Rendering{Lack: words.New("diff.no_rendering")}
	}
	window := v.Environment.Viewport
	shown := diff.Rendering{
		Text: v.Text(), DOM: dom[0].Data, Screenshot: p.Rendering.tiles(), Live: p.Rendering.Live(), Cautions: words.AppendNew(nil, v.Warnings...),
		Browser: fmt.Sprintf("%s, %d×%d", v.Environment.Browser, window.Width, window.Height),
	}
	if !shown.Live && v.RootURL != "" && weburl.Compare(v.RootURL, p.Root.URL) > weburl.Variant {
		shown.Cautions = append(shown.Cautions, words.New("finding.replay_sent_on", words.Text("target", v.RootURL)))
	}
	missing, far, farthest := 0, 0, time.Duration(0)
	for _, req := range v.Requests {
		switch offset := req.Captured.Sub(p.Root.Captured).Abs(); {
		case !req.IsElement():
		case req.Outcome == visit.Missing:
			missing++
		case req.Outcome == visit.Served && offset > pick.Visit:
			far, farthest = far+1, max(farthest, offset)
		}
	}
	if missing > 0 {
		shown.Cautions = append(shown.Cautions, words.New("diff.replay_missing", words.Count("count", missing)))
	}
	if far > 0 {
		shown.Cautions = append(shown.Cautions, words.New("diff.replay_far", words.Count("count", far), words.Span("offset", farthest)))
	}
	return shown
}

func (r Rendering) tiles() (tiles [][]byte) {
	if r.Visit != nil {
		for _, a := range r.Visit.Screenshots() {
			tiles = append(tiles, a.Data)
		}
	}
	return tiles
}

// MarkedCopy is a screenshot with the regions marked that only its version has.
type MarkedCopy struct {
	Tiles   [][]byte
	Caption words.Message
}

// MarkedCopies returns one for each version, or none if the screenshots were not found to differ.
func MarkedCopies(d *diff.Result, from, to Rendering) ([]MarkedCopy, error) {
	if d.Visual == nil || len(d.Visual.From)+len(d.Visual.To) == 0 {
		return nil, nil
	}
	first, err := visual.Mark(from.tiles(), d.Visual.From, visual.Dashed)
	if err != nil {
		return nil, err
	}
	second, err := visual.Mark(to.tiles(), d.Visual.To, visual.Solid)
	a, b := d.From.Capture, d.To.Capture
	return []MarkedCopy{
		{first, words.New("diff.visual_from", words.Text("capture", a.ID), words.Time("time", a.Captured))},
		{second, words.New("diff.visual_to", words.Text("capture", b.ID), words.Time("time", b.Captured))},
	}, err
}
