package report

import (
	"time"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/words"
)

// clock compares the workstation's clock with the authority's, which states whole seconds.
func (w *writer) clock(p *finding.Page) {
	text := w.say("report.clock_unchecked")
	if s, ok := w.stampOver(w.entryOf(p.Root).Number); ok && !s.SelfIssued && s.Entry <= len(w.chain) {
		offset := s.Time.Sub(w.chain[s.Entry-1].Time.Truncate(time.Second))
		text = w.say("report.clock_offset", words.Text("offset", w.lang.Delta(offset)))
	}
	w.doc.Add(document.Facts{{Label: w.say("report.workstation_clock"), Value: document.Plain(text)}})
}

func (w *writer) fidelity(p *finding.Page) {
	w.subsection(w.say("report.fidelity"))
	if p.Fidelity == nil {
		w.paragraph(w.say("report.fidelity_untried"))
		return
	}
	w.paragraph(w.say("report.fidelity_intro", words.Text("id", p.Replayed)))
	w.bullets(p.Fidelity.Findings)
}
