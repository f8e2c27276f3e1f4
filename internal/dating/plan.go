package dating

import (
	"context"
	"slices"

	"github.com/befund/befund/evidence"
)

// Plan chooses what to fetch from archives for a question: one capture of each version, as far as a budget goes, and
// then the captures that the answer cites. It has no part in the finding.
type Plan struct {
	dater    *dater
	archives []string
	budget   int
	tried    map[string]bool
	// tries counts the attempts at each content.
	tries map[string]int
}

// maxTries is how many captures of one version are asked for in vain, and maxExtra how many are fetched beyond the budget.
const maxTries, maxExtra = 3, 30

// NewPlan returns a plan that fetches at most budget versions, from the named archives.
func NewPlan(q Question, archives []string, budget int) (*Plan, error) {
	d, err := newDater(q)
	return &Plan{dater: d, archives: archives, budget: budget, tried: map[string]bool{}, tries: map[string]int{}}, err
}

// Step is what to ask for next. It is empty when nothing is left.
type Step struct {
	// Targets are URLs that redirects lead to, and that are to be listed.
	Targets  []string
	Captures []evidence.Capture
}

// Next looks at the case as it stands now. It never returns a URL or a capture twice.
func (p *Plan) Next(ctx context.Context, r evidence.Reader) (step Step, err error) {
	lines, err := p.dater.timelines(ctx, r)
	if err != nil {
		return step, err
	}
	for _, t := range lines {
		for _, to := range t.followed {
			if !p.tried[to.target] {
				p.tried[to.target], step.Targets = true, append(step.Targets, to.target)
			}
		}
		step.Captures = append(step.Captures, p.extra(t.leads)...)
	}
	if len(step.Targets)+len(step.Captures) > 0 {
		return step, nil
	}
	all := merged(lines)
	if step.Captures = p.versions(all); len(step.Captures) > 0 {
		return step, nil
	}
	if p.dater.Searches() {
		all = (&Finding{}).rank(lines)
	}
	absent, first, last := all.bounds()
	for _, i := range []int{absent, first, last} {
		if i >= 0 {
			step.Captures = append(step.Captures, p.extra([]evidence.Capture{all.entries[i].Capture})...)
		}
	}
	return step, nil
}

func (p *Plan) open(c evidence.Capture) bool {
	return !c.Held && !p.tried[c.ID] && slices.Contains(p.archives, c.Source)
}

func (p *Plan) extra(captures []evidence.Capture) (chosen []evidence.Capture) {
	for _, c := range captures {
		if p.open(c) && p.tries[""] < maxExtra {
			p.tried[c.ID], chosen = true, append(chosen, c)
			p.tries[""]++
		}
	}
	return chosen
}

// versions takes all unread versions if the budget allows. Otherwise it spends a third of what is left at a time, on
// the stretch where an earlier date is likeliest.
func (p *Plan) versions(t *timeline) []evidence.Capture {
	// A search for a file needs only the digests in the index.
	if p.budget == 0 || p.dater.Searches() && p.dater.File != nil {
		return nil
	}
	chosen := p.unread(t.entries)
	if len(chosen) > p.budget {
		absent, first, _ := t.bounds()
		for _, stretch := range [][]entry{t.entries[absent+1 : max(first, 0)], t.entries[:max(first, 0)]} {
			if narrower := p.unread(stretch); len(narrower) > 0 {
				chosen = narrower
				break
			}
		}
		chosen = spread(chosen, min(p.budget, max(2, p.budget/3)))
	}
	for _, c := range chosen {
		p.tried[c.ID] = true
		p.tries[contentOf(c)]++
	}
	p.budget -= len(chosen)
	return chosen
}

// unread returns the first capture of each version that is still worth asking for.
func (p *Plan) unread(entries []entry) (captures []evidence.Capture) {
	seen := map[string]bool{}
	for _, e := range entries {
		content := contentOf(e.Capture)
		if (e.reading == notFetched || e.reading == unplayable) && p.open(e.Capture) && !seen[content] && p.tries[content] < maxTries {
			seen[content], captures = true, append(captures, e.Capture)
		}
	}
	return captures
}

// spread returns n of the captures at even steps, the first and the last among them.
func spread(captures []evidence.Capture, n int) []evidence.Capture {
	if len(captures) <= n {
		return captures
	}
	chosen := make([]evidence.Capture, n)
	for i := range chosen {
		chosen[i] = captures[i*(len(captures)-1)/max(n-1, 1)]
	}
	return chosen
}
