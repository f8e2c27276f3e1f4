package finding

import (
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
		n, of := words.Count("count", c.Counts[c.State]), words.Count("present", present)
		if c.State == coherence.Coherent && p.allInLoad() {
			sentences = append(sentences, words.New("finding.verdict_one_load", n))
		} else {
			sentences = append(sentences, words.New("finding.verdict."+string(c.State), n, of), words.New("finding.verdict_spread", words.Span("spread", c.Spread())))
		}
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

func (p *Page) allInLoad() bool {
	for _, e := range p.Coherence.Elements {
		if e.State != coherence.Missing && (p.Root.Load == "" || e.Capture == nil || e.Capture.Load != p.Root.Load) {
			return false
		}
	}
	return true
}
