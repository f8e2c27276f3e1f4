package finding

import (
	"slices"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/words"
)

// StateName is a state as readers see it.
func StateName(s coherence.State) words.Message { return words.New("finding.state." + string(s)) }

// Verdict sums up how the page's elements fit it, worst first. It never says more than the worst element allows.
func (p *Page) Verdict() []words.Message {
	c := p.Coherence
	missing := c.Counts[coherence.Missing]
	present := len(c.Elements) - missing
	switch {
	case !c.HTML:
		return []words.Message{words.New("finding.verdict_single")}
	case len(c.Elements) == 0:
		return []words.Message{words.New("finding.verdict_no_elements")}
	}
	var sentences []words.Message
	if present > 0 {
		sentences = p.onThosePresent(present)
	}
	n, total := words.Count("count", missing), words.Count("total", len(c.Elements))
	switch {
	case missing == 0:
	case !c.Observed:
		sentences = append(sentences, words.New("finding.verdict_missing", n, total))
	case c.MissingAsked == 0:
		sentences = append(sentences, words.New("finding.verdict_missing_unasked", n, total))
	default:
		sentences = append(sentences, words.New("finding.verdict_missing_asked", n, total, words.Count("asked", c.MissingAsked)))
	}
	if missing == 0 && !c.Complete {
		sentences = append(sentences, words.New("finding.verdict_incomplete"))
	}
	return sentences
}

// maxNamed is how many of the worst elements a summary names.
const maxNamed = 2

func (p *Page) onThosePresent(present int) []words.Message {
	c := p.Coherence
	worst := c.Counts[c.State]
	if c.State == coherence.Coherent && p.allInLoad() {
		return []words.Message{words.New("finding.verdict_one_load", words.Count("count", worst))}
	}
	share := words.New("finding.share_some", words.Count("count", worst), words.Count("present", present))
	if worst == present {
		share = words.New("finding.share_all", words.Count("count", worst))
	}
	sentences := []words.Message{words.New("finding.verdict."+string(c.State), words.Part("share", share))}
	// A file that fails the page's own hash is the wrong one, which need not be a matter of time.
	if !slices.ContainsFunc(c.Elements, func(e coherence.Element) bool { return e.State == c.State && e.Rule != "integrity-mismatch" }) {
		sentences[0] = words.New("finding.verdict_integrity", words.Part("share", share))
	}
	for _, e := range c.Elements {
		if e.State == c.State && e.State != coherence.Coherent && worst <= maxNamed {
			id := "finding.concerns"
			if e.Delta() > 0 {
				id = "finding.concerns_later"
			} else if e.Delta() < 0 {
				id = "finding.concerns_earlier"
			}
			sentences = append(sentences, words.New(id, words.Text("url", e.URL), words.Span("span", e.Delta())))
		}
	}
	if len(sentences) == 1 {
		sentences = append(sentences, words.New("finding.verdict_spread", words.Span("spread", c.Spread())))
	}
	return sentences
}

func (p *Page) allInLoad() bool {
	for _, e := range p.Coherence.Elements {
		if e.State != coherence.Missing && (p.Root.Load == "" || e.Capture == nil || e.Capture.Load != p.Root.Load) {
			return false
		}
	}
	return true
}
