package present

import (
	"strings"
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/finding"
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

	Archives *archivesJSON `json:"archives,omitempty"`
}

type rootJSON struct {
	evidence.Capture
	DecodedSHA256 string `json:"decoded_sha256"`
	Title         string `json:"title,omitempty"`
}

type elementJSON struct {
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

	Archive *evidence.Archived `json:"archive,omitempty"`
}

func (p *Printer) reason(e coherence.Element) string {
	return p.sentences(append([]words.Message{e.Reason}, e.Notes...))
}

func (p *Printer) about(page *finding.Page) aboutJSON {
	c := page.Coherence
	out := aboutJSON{
		Root: rootJSON{page.Root, page.Body.SHA256, page.Body.Title}, Redirects: list(page.Redirects), Elements: []elementJSON{},
		State: c.State, StrictState: c.Strict, Complete: c.Complete, Counts: c.Counts, SpreadSeconds: c.SpreadSeconds,
		Rendered: c.Observed, Summary: p.sentences(page.Verdict()), Rules: c.Rules, Warnings: p.lang.All(page.Warnings()),
		Archives: p.archives(page.Archives),
	}
	for _, e := range c.Elements {
		element := elementJSON{
			URL: e.URL, Captured: e.Captured, DeltaSeconds: e.DeltaSeconds, State: e.State, Reason: p.reason(e), FoundBy: e.FoundBy,
			FoundIn: e.FoundIn, Kind: e.Kind, Method: e.Method, Asked: e.Asked, LastModified: e.LastModified, Rule: e.Rule, StrictState: e.Strict,
		}
		if e.Capture != nil {
			element.Capture, element.Archive = e.Capture.ID, e.Capture.Archived
		}
		out.Elements = append(out.Elements, element)
	}
	return out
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
	for _, e := range page.Coherence.Elements {
		delta := ""
		if e.Captured != nil {
			delta = p.lang.Delta(e.Delta())
		}
		p.line(pad(finding.StateName(e.State).In(p.lang), 18), pad(delta, 18), strings.TrimSpace(e.Method+" "+e.URL))
		p.prose("    ", p.reason(e))
	}
	if len(page.Coherence.Elements) > 0 {
		p.line()
	}
	p.prose("", p.sentences(page.Verdict()))
	return nil
}

func (p *Printer) capture(lead string, c evidence.Capture) {
	p.prose(lead, p.say("show.capture", words.Text("capture", c.ID), words.Text("url", c.URL), words.Time("captured", c.Captured),
		words.Text("source", c.Source), words.Count("status", c.Status)))
}
