package present

import (
	"time"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/filing"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/words"
)

// archivesJSON is what archives were asked about a page, and how their captures relate.
type archivesJSON struct {
	Queries   []queryJSON   `json:"queries"`
	Witnesses []witnessJSON `json:"witnesses"`
}

type queryJSON struct {
	evidence.Query
	Reason  string `json:"reason,omitempty"`
	Summary string `json:"summary"`
}

type witnessJSON struct {
	Capture   evidence.Capture  `json:"capture"`
	Agreement finding.Agreement `json:"agreement"`
	Finding   string            `json:"finding"`
}

func (p *Printer) query(q evidence.Query) queryJSON {
	return queryJSON{q, q.Reason.In(p.lang), q.Message().In(p.lang)}
}

func (p *Printer) archives(a *finding.Archives) *archivesJSON {
	if a == nil {
		return nil
	}
	out := &archivesJSON{Queries: []queryJSON{}, Witnesses: []witnessJSON{}}
	for _, q := range a.Queries {
		out.Queries = append(out.Queries, p.query(q))
	}
	for _, w := range a.Witnesses {
		out.Witnesses = append(out.Witnesses, witnessJSON{w.Capture, w.Agreement, w.Finding.In(p.lang)})
	}
	return out
}

// archived adds to a page's heading where the archive shows it, and who agrees. All else is among the warnings.
func (p *Printer) archived(page *finding.Page) {
	if a := page.Root.Archived; a != nil {
		p.line(a.URL)
		if a.DigestCheck == evidence.DigestMatch || a.DigestCheck == evidence.DigestMatchDecoded {
			p.prose("", p.say("fetch.digest."+string(a.DigestCheck)))
		}
	}
	if page.Archives != nil {
		for _, w := range page.Archives.Witnesses {
			if w.Agreement == finding.Agrees {
				p.prose("", w.Finding.In(p.lang))
			}
		}
	}
}

func (p *Printer) acquisitions(dir string, entries []evidence.Entry) acquisitionsJSON {
	out := acquisitionsJSON{Case: dir, Acquisitions: []acquisitionJSON{}}
	for _, e := range entries {
		out.Acquisitions = append(out.Acquisitions, acquisitionJSON{entryJSON: p.entry(e)})
	}
	return out
}

// Fetched shows what a fetch added, and the page as it now stands.
func (p *Printer) Fetched(dir string, f *usecase.Fetched) error {
	p.warn(f.Page.Warnings())
	if p.json {
		return p.object(struct {
			acquisitionsJSON
			aboutJSON
		}{p.acquisitions(dir, f.Entries), p.about(f.Page)})
	}
	for _, e := range f.Entries {
		p.prose("", p.sentences(filing.Describe(e)))
	}
	if len(f.Entries) == 0 {
		p.prose("", p.say("fetch.nothing_new"))
	}
	p.capture("", f.Page.Root)
	p.archived(f.Page)
	for _, e := range f.Page.Coherence.Elements {
		if e.State == coherence.Missing {
			p.line(finding.StateName(e.State).In(p.lang), e.URL)
			p.prose("    ", p.reason(e))
		}
	}
	p.prose("", p.sentences(f.Page.Verdict()))
	return nil
}

// Lodged shows pages that were captured, and then what an archive made of them.
func (p *Printer) Lodged(dir string, captured []usecase.Captured, lodged []usecase.Lodged) error {
	if !p.json {
		err := p.Captured(dir, captured)
		for _, l := range lodged {
			if l.Query.Outcome == evidence.Answered {
				p.prose(l.Entry.ID+": ", l.Query.Message().In(p.lang))
			}
			if l.Query.Screenshot != "" {
				p.prose("", p.say("fetch.saved_screenshot", words.Text("link", l.Query.Screenshot)))
			}
		}
		return err
	}
	out := struct {
		acquisitionsJSON
		Saved []queryJSON `json:"saved"`
	}{p.acquisitions(dir, nil), []queryJSON{}}
	for _, c := range captured {
		out.Acquisitions = append(out.Acquisitions, acquisitionJSON{entryJSON: p.entry(c.Entry), FinalURL: c.Visit.RootURL, Status: c.Visit.Status, Title: c.Visit.Title})
	}
	for _, l := range lodged {
		out.Acquisitions, out.Saved = append(out.Acquisitions, acquisitionJSON{entryJSON: p.entry(l.Entry)}), append(out.Saved, p.query(l.Query))
	}
	return p.object(out)
}

type reliedJSON struct {
	ArchiveURL string    `json:"archive_url"`
	Archive    string    `json:"archive"`
	URL        string    `json:"url"`
	Captured   time.Time `json:"captured"`
	Capture    string    `json:"capture"`
	SHA256     string    `json:"sha256,omitempty"`
}

// Affidavit shows the archive's URL of each capture, one a line, as an archive wants them in a request.
func (p *Printer) Affidavit(captures []evidence.Capture) error {
	var out struct {
		Resources []reliedJSON `json:"resources"`
	}
	for _, c := range captures {
		out.Resources = append(out.Resources, reliedJSON{c.Archived.URL, c.Source, c.URL, c.Captured, c.ID, c.SHA256})
		if !p.json {
			p.line(c.Archived.URL)
		}
	}
	if p.json {
		return p.object(out)
	}
	return nil
}
