package present

import (
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/filing"
	"github.com/befund/befund/internal/usecase"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

type acquisitionsJSON struct {
	Case         string            `json:"case"`
	Acquisitions []acquisitionJSON `json:"acquisitions"`
}

type acquisitionJSON struct {
	entryJSON
	// Again is true for a file that the case already held.
	Again    bool          `json:"again,omitempty"`
	FinalURL string        `json:"final_url,omitempty"`
	Status   int           `json:"status,omitempty"`
	Title    string        `json:"title,omitempty"`
	Fidelity *fidelityJSON `json:"fidelity,omitempty"`
}

type fidelityJSON struct {
	Faithful bool    `json:"faithful"`
	Text     float64 `json:"text"`
	Pixels   float64 `json:"pixels"`
	Missing  int     `json:"missing"`
}

// Imported shows the files that were imported or attached.
func (p *Printer) Imported(dir string, results []evidence.Imported) error {
	out := acquisitionsJSON{Case: dir, Acquisitions: []acquisitionJSON{}}
	for _, r := range results {
		out.Acquisitions = append(out.Acquisitions, acquisitionJSON{entryJSON: p.entry(r.Entry), Again: r.Again})
		if !p.json && !r.Again {
			p.prose("", p.sentences(filing.Describe(r.Entry)))
		}
	}
	if p.json {
		return p.object(out)
	}
	return nil
}

// Captured shows the pages that were captured.
func (p *Printer) Captured(dir string, results []usecase.Captured) error {
	out := acquisitionsJSON{Case: dir, Acquisitions: []acquisitionJSON{}}
	for _, r := range results {
		v := r.Visit
		a := acquisitionJSON{entryJSON: p.entry(r.Entry), FinalURL: v.RootURL, Status: v.Status, Title: v.Title}
		if f := r.Fidelity; f != nil && f.Compared {
			a.Fidelity = &fidelityJSON{f.Faithful, f.Text, f.Pixels, f.Missing}
		}
		if out.Acquisitions = append(out.Acquisitions, a); p.json {
			continue
		}
		recorded := 0
		for _, req := range v.Requests {
			if req.Outcome == visit.Recorded {
				recorded++
			}
		}
		sentences := []words.Message{words.New("show.captured", words.Text("id", r.Entry.ID), words.Text("url", v.RootURL),
			words.Count("status", v.Status), words.Count("count", recorded))}
		if r.Entry.Partial {
			sentences = append(sentences, words.New("filing.partial"))
		}
		if a.Fidelity != nil {
			sentences = append(sentences, r.Fidelity.Findings[0])
		}
		p.prose("", p.sentences(sentences))
	}
	if p.json {
		return p.object(out)
	}
	return nil
}
