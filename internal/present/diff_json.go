package present

import (
	"image"

	"github.com/befund/befund/diff"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

type diffJSON struct {
	From evidence.Capture `json:"from"`
	To   evidence.Capture `json:"to"`
	redlineJSON
	SameBytes bool           `json:"same_bytes"`
	Rendered  bool           `json:"rendered"`
	Selection *selectionJSON `json:"selection,omitempty"`
	Links     []diffItemJSON `json:"links"`
	Images    []diffItemJSON `json:"images"`
	Metadata  []diffItemJSON `json:"metadata"`
	Scripted  *redlineJSON   `json:"scripted,omitempty"`
	Source    *redlineJSON   `json:"source,omitempty"`
	Visual    *visualJSON    `json:"visual,omitempty"`
	Qualified bool           `json:"qualified"`
	Summary   string         `json:"summary"`
	Rules     string         `json:"rules"`
	Warnings  []string       `json:"warnings"`
}

type redlineJSON struct {
	Changed   bool        `json:"changed"`
	OnlyNoise bool        `json:"only_noise"`
	Added     []string    `json:"added"`
	Removed   []string    `json:"removed"`
	Moves     []string    `json:"moves"`
	Noise     []noiseJSON `json:"noise"`
}

type noiseJSON struct {
	Class  diff.Noise `json:"class"`
	Reason string     `json:"reason"`
	From   string     `json:"from"`
	To     string     `json:"to"`
}

type selectionJSON struct {
	Selector string `json:"selector"`
	From     int    `json:"from_matches"`
	To       int    `json:"to_matches"`
}

type diffItemJSON struct {
	Change diff.Op     `json:"change"`
	Name   string      `json:"name,omitempty"`
	From   *diff.Value `json:"from"`
	To     *diff.Value `json:"to"`
	Noise  diff.Noise  `json:"noise,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Notes  []string    `json:"notes"`
}

type visualJSON struct {
	Changed bool         `json:"changed"`
	From    []regionJSON `json:"from"`
	To      []regionJSON `json:"to"`
}

type regionJSON struct {
	Left   int `json:"left"`
	Top    int `json:"top"`
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (p *Printer) diff(d *diff.Result, warnings []words.Message) *diffJSON {
	out := &diffJSON{
		From: d.From.Capture, To: d.To.Capture, redlineJSON: *p.redlineJSON(d), SameBytes: d.SameBytes, Rendered: d.Rendered,
		Links: p.diffItems(d.Links), Images: p.diffItems(d.Images), Metadata: p.diffItems(d.Metadata),
		Scripted: p.redlineJSON(d.Scripted), Source: p.redlineJSON(d.Source),
		Qualified: d.Qualified, Summary: finding.Changed(d).In(p.lang), Rules: d.Rules, Warnings: p.lang.All(warnings),
	}
	if d.Select != "" {
		out.Selection = &selectionJSON{d.Select, d.From.Matches, d.To.Matches}
	}
	if v := d.Visual; v != nil {
		out.Visual = &visualJSON{len(v.From)+len(v.To) > 0, regionsJSON(v.From), regionsJSON(v.To)}
	}
	return out
}

func (p *Printer) redlineJSON(d *diff.Result) *redlineJSON {
	if d == nil {
		return nil
	}
	out := &redlineJSON{d.Changed, d.OnlyNoise, list(d.Added), list(d.Removed), list(d.Moves), []noiseJSON{}}
	for _, n := range finding.NoiseIn(d) {
		out.Noise = append(out.Noise, noiseJSON{n.Noise, n.Noise.Reason().In(p.lang), n.Before, n.After})
	}
	return out
}

func (p *Printer) diffItems(items []diff.Item) []diffItemJSON {
	out := make([]diffItemJSON, len(items))
	for i, item := range items {
		out[i] = diffItemJSON{Change: item.Op, Name: item.Name, From: item.From, To: item.To, Noise: item.Noise, Notes: p.lang.All(item.Notes)}
		if item.Noise != "" {
			out[i].Reason = item.Noise.Reason().In(p.lang)
		}
	}
	return out
}

func regionsJSON(regions []image.Rectangle) []regionJSON {
	out := make([]regionJSON, len(regions))
	for i, r := range regions {
		out[i] = regionJSON{r.Min.X, r.Min.Y, r.Dx(), r.Dy()}
	}
	return out
}
