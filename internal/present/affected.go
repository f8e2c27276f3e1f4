package present

import (
	"strconv"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/origin"
	"github.com/befund/befund/internal/words"
)

type affectedJSON struct {
	*finding.Affected
	// These take the place of the finding's messages.
	Unread       []string `json:"unread,omitempty"`
	Observations []string `json:"observations"`
	Conclusion   string   `json:"conclusion"`
}

func (p *Printer) affectedJSON(page *finding.Page, a *finding.Affected) *affectedJSON {
	if a == nil {
		return nil
	}
	return &affectedJSON{a, p.lang.All(a.Unread), p.lang.All(page.Observations(a)), a.Conclusion.In(p.lang)}
}

type coverJSON struct {
	Missing   finding.Cover `json:"missing"`
	Violative finding.Cover `json:"violative"`
	Doubtful  finding.Cover `json:"doubtful"`
}

type reconstructionJSON struct {
	State       coherence.State         `json:"state"`
	Complete    bool                    `json:"complete"`
	Counts      map[coherence.State]int `json:"counts"`
	Differences []substitutionJSON      `json:"differences"`
	Added       []string                `json:"added,omitempty"`
	Removed     []string                `json:"removed,omitempty"`
	Summary     string                  `json:"summary"`
}

type substitutionJSON struct {
	Number      int          `json:"number,omitempty"`
	URL         string       `json:"url"`
	Best        *elementJSON `json:"best"`
	SameContent bool         `json:"same_content"`
}

func (p *Printer) reconstructionJSON(page *finding.Page) reconstructionJSON {
	c := page.Coherence
	out := reconstructionJSON{State: c.State, Complete: c.Complete, Counts: c.Counts, Differences: []substitutionJSON{}, Summary: p.sentences(page.Reconstructed())}
	if b := page.Best; b != nil {
		out.State, out.Complete, out.Counts, out.Added, out.Removed = b.State, b.Complete, b.Counts, b.Added, b.Removed
		for _, s := range b.Substitutions {
			d := substitutionJSON{Number: s.Element, URL: s.URL, SameContent: s.SameContent}
			if s.Best != nil {
				d.Best = new(p.elementJSON(*s.Best))
			}
			out.Differences = append(out.Differences, d)
		}
	}
	return out
}

// paragraph writes sentences after an empty line, if there is anything to say.
func (p *Printer) paragraph(sentences []words.Message) {
	if len(sentences) > 0 {
		p.line()
		p.prose("", p.sentences(sentences))
	}
}

func (p *Printer) reconstruction(page *finding.Page) {
	p.paragraph(page.Reconstructed())
	if page.Best == nil {
		return
	}
	choice := func(label string, e *coherence.Element) {
		switch lead := "    " + pad(label+":", 18); {
		case e == nil:
			p.line(lead, p.say("affected.best.unused"))
		case e.Capture == nil:
			p.line(lead, finding.StateName(e.State).In(p.lang))
		default:
			p.line(lead, finding.StateName(e.State).In(p.lang), p.lang.Time(e.Capture.Captured), e.Capture.ID, e.Capture.Source)
		}
	}
	for _, s := range page.Best.Substitutions {
		p.line(numberLabel(s.Element), s.URL)
		choice(p.say("affected.best.nearest"), page.Nearest(s))
		choice(p.say("affected.best.best"), s.Best)
	}
}

func numberLabel(number int) string {
	if number == 0 {
		return "[-]"
	}
	return "[" + strconv.Itoa(number) + "]"
}

// affected comes last, so that the output ends in the conclusion.
func (p *Printer) affected(page *finding.Page) {
	for _, a := range page.Subjects() {
		p.line()
		if a.Text != "" {
			p.prose(p.say("affected.section.passage")+": ", a.Text)
		} else {
			p.prose(p.say("affected.section.file")+": ", a.URL)
		}
		if e := a.Excerpt; e != nil {
			p.prose(p.say("affected.section.context")+": ", e.Before+"»"+e.Text+"«"+e.After)
		}
		for _, s := range a.Sources {
			p.line(numberLabel(s.Element), s.URL, p.sourceTime(s))
			p.prose("    ", finding.Contribution(s).In(p.lang))
		}
		for _, m := range page.Observations(a) {
			p.prose("", m.In(p.lang))
		}
		p.paragraph([]words.Message{a.Conclusion})
	}
}

func (p *Printer) sourceTime(s origin.Source) string {
	dated := "(" + finding.Dated(s).In(p.lang) + ")"
	switch {
	case s.Captured == nil:
		return dated
	case s.State == "":
		return p.lang.Time(*s.Captured)
	}
	return p.lang.Time(*s.Captured) + " " + dated
}
