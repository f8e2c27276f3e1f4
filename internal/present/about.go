package present

import (
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/timeline"
	"github.com/befund/befund/internal/words"
)

type aboutJSON struct {
	Root          rootJSON                `json:"root"`
	Redirects     []evidence.Capture      `json:"redirects"`
	Elements      []elementJSON           `json:"elements"`
	State         coherence.State         `json:"state"`
	StrictState   coherence.State         `json:"strict_state"`
	Complete      bool                    `json:"complete"`
	Counts        map[coherence.State]int `json:"counts"`
	SpreadSeconds float64                 `json:"spread_seconds"`
	// Rendered is true if a browser's requests were taken into account.
	Rendered bool     `json:"rendered"`
	Summary  string   `json:"summary"`
	Rules    string   `json:"rules"`
	Warnings []string `json:"warnings"`

	// Cover is nil without a browser's layout.
	Cover   *coverJSON         `json:"cover"`
	Weighed string             `json:"cover_summary"`
	Best    reconstructionJSON `json:"best_supported"`
	Flags   []string           `json:"flags"`
	Passage *affectedJSON      `json:"passage,omitempty"`
	Element *affectedJSON      `json:"element,omitempty"`

	Archives *archivesJSON `json:"archives,omitempty"`
}

type rootJSON struct {
	evidence.Capture
	DecodedSHA256 string `json:"decoded_sha256"`
	Title         string `json:"title,omitempty"`
}

type elementJSON struct {
	Number       int               `json:"number,omitempty"`
	URL          string            `json:"url"`
	Captured     *time.Time        `json:"captured"`
	DeltaSeconds *float64          `json:"delta_seconds"`
	State        coherence.State   `json:"state"`
	Reason       string            `json:"reason"`
	FoundBy      coherence.FoundBy `json:"found_by"`
	FoundIn      string            `json:"found_in,omitempty"`
	Kind         string            `json:"kind"`
	Method       string            `json:"method,omitempty"`
	Asked        bool              `json:"asked"`
	Capture      string            `json:"capture,omitempty"`
	LastModified time.Time         `json:"last_modified,omitzero"`
	Rule         string            `json:"rule"`
	StrictState  coherence.State   `json:"strict_state"`
	InDoubt      bool              `json:"in_doubt"`
	Late         bool              `json:"late,omitempty"`
	OnRequest    bool              `json:"on_request,omitempty"`
	// LiveWeb is "would" or "might" if an ordinary replay would or might load it from the live web.
	LiveWeb string          `json:"live_web,omitempty"`
	Weight  *finding.Weight `json:"weight,omitempty"`

	Archive *evidence.Archived `json:"archive,omitempty"`
}

func (p *Printer) reason(e coherence.Element, remarks ...words.Message) string {
	return p.sentences(slices.Concat([]words.Message{e.Reason}, e.Notes, remarks))
}

func (p *Printer) about(page *finding.Page) aboutJSON {
	c := page.Coherence
	out := aboutJSON{
		Root: rootJSON{page.Root, page.Body.SHA256, page.Body.Title}, Redirects: list(page.Redirects), Elements: []elementJSON{},
		State: c.State, StrictState: c.Strict, Complete: c.Complete, Counts: c.Counts, SpreadSeconds: c.SpreadSeconds,
		Rendered: c.Observed, Summary: p.sentences(page.Verdict()), Rules: c.Rules, Warnings: p.lang.All(page.Warnings()),
		Archives: p.archives(page.Archives), Weighed: p.sentences(page.Weighed()), Best: p.reconstructionJSON(page), Flags: list(p.lang.All(page.Flags())),
		Passage: p.affectedJSON(page, page.Passage), Element: p.affectedJSON(page, page.File),
	}
	if w := page.Weights; w != nil {
		out.Cover = &coverJSON{w.Missing, w.Violative, w.Doubtful}
	}
	for i, e := range c.Elements {
		element := p.elementJSON(e)
		element.Number, element.Weight = i+1, page.Weights.Of(i+1)
		if escape := page.Escape(i + 1); escape != nil && escape.Possible {
			element.LiveWeb = "might"
		} else if escape != nil {
			element.LiveWeb = "would"
		}
		out.Elements = append(out.Elements, element)
	}
	return out
}

func (p *Printer) elementJSON(e coherence.Element) elementJSON {
	element := elementJSON{
		URL: e.URL, Captured: e.Captured, DeltaSeconds: e.DeltaSeconds, State: e.State, Reason: p.reason(e), FoundBy: e.FoundBy,
		FoundIn: e.FoundIn, Kind: e.Kind, Method: e.Method, Asked: e.Asked, LastModified: e.LastModified, Rule: e.Rule, StrictState: e.Strict,
		InDoubt: e.InDoubt(), Late: e.Late, OnRequest: e.OnRequest,
	}
	if e.Capture != nil {
		element.Capture, element.Archive = e.Capture.ID, e.Capture.Archived
	}
	return element
}

// About shows a page's elements with their verdicts.
func (p *Printer) About(page *finding.Page) error {
	p.warn(page.Warnings())
	if p.json {
		return p.object(p.about(page))
	}
	p.capture("", page.Root)
	p.line("SHA-256 " + page.Root.SHA256)
	p.archived(page)
	for _, r := range page.Redirects {
		p.prose("", p.say("show.redirect", words.Text("url", r.URL), words.Count("status", r.Status), words.Time("captured", r.Captured)))
	}
	p.line()
	digits := len(numberLabel(len(page.Coherence.Elements)))
	for i, e := range page.Coherence.Elements {
		delta := ""
		if e.Captured != nil {
			delta = p.lang.Delta(e.Delta())
		}
		p.line(pad(numberLabel(i+1), digits), pad(finding.StateName(e.State).In(p.lang), 18), pad(delta, 18), strings.TrimSpace(e.Method+" "+e.URL))
		p.prose("    ", p.reason(e, page.Remarks(i+1)...))
	}
	if len(page.Coherence.Elements) > 0 {
		p.line()
	}
	if timeline.Telling(page.Coherence) {
		for _, line := range timeline.Lines(page.Coherence, p.lang) {
			p.line(line)
		}
		p.line()
	}
	p.prose("", p.sentences(page.Verdict()))
	p.paragraph(page.Weighed())
	p.paragraph(page.Flags())
	p.reconstruction(page)
	p.affected(page)
	return nil
}

func (p *Printer) capture(lead string, c evidence.Capture) {
	p.prose(lead, p.say("show.capture", words.Text("capture", c.ID), words.Text("url", c.URL), words.Time("captured", c.Captured),
		words.Text("source", c.Source), words.Count("status", c.Status)))
}
