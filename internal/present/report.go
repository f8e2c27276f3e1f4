package present

import (
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

// Issued shows a report's answer, and where its PDF is.
func (p *Printer) Issued(dir string, r *usecase.Issued) error {
	p.warn(r.Cautions)
	if !p.json {
		for _, paragraph := range r.Answer {
			p.prose("", paragraph)
			p.line()
		}
		p.line(p.say("show.report", words.Text("report", r.ID), words.Text("path", r.Path)))
		return nil
	}
	out := struct {
		ID         string      `json:"id"`
		Path       string      `json:"path"`
		SHA256     string      `json:"sha256"`
		Case       string      `json:"case"`
		Entry      int         `json:"entry"`
		Head       string      `json:"head"`
		Stamped    bool        `json:"stamped"`
		Answer     []string    `json:"answer"`
		Page       aboutJSON   `json:"page"`
		Comparison *diffJSON   `json:"comparison,omitempty"`
		Stamps     []stampJSON `json:"stamps"`
		Warnings   []string    `json:"warnings"`
		Dating     *dateJSON   `json:"dating,omitempty"`
	}{r.ID, r.Path, r.SHA256, dir, r.Entry, r.Head, r.Stamped, r.Answer, p.about(r.Findings.Page), nil, p.stamps(r.Stamps), p.lang.All(r.Cautions), p.dated(r.Findings.Dating)}
	if d := r.Findings.Comparison; d != nil {
		out.Comparison = p.diff(d, d.Notes)
	}
	return p.object(out)
}
