package finding

import (
	"context"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/origin"
	"github.com/befund/befund/internal/passage"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Affected says whether the doubts about a page touch one passage or one file.
type Affected struct {
	// Text or URL is what was asked about.
	Text string `json:"text,omitempty"`
	URL  string `json:"url,omitempty"`
	origin.Trace
	// Without and Best are the same question put to those variants, where they were made.
	Without *Countercheck `json:"without_doubtful,omitempty"`
	Best    *Countercheck `json:"best_supported,omitempty"`
	Outcome Outcome       `json:"outcome"`
	// Conclusion is the one sentence that the rest supports.
	Conclusion words.Message `json:"conclusion"`
}

// Countercheck is what a variant of the page shows of a passage or a file.
type Countercheck struct {
	Presence origin.Presence `json:"presence"`
	Conceal  visit.Conceal   `json:"hidden_by,omitempty"`
	// Sound is true if none of its sources there is in doubt.
	Sound bool   `json:"sound"`
	Near  string `json:"near,omitempty"`
}

func (c *Countercheck) shows() bool { return c != nil && c.Presence == origin.Shown }

// Outcome is the short answer to whether something is affected.
type Outcome string

// The outcomes.
const (
	// Unaffected means that it comes from files that are not in doubt, and that no element in doubt changes whether it is seen.
	Unaffected Outcome = "unaffected"
	IsAffected Outcome = "affected"
	// Undecided means that its source or its visibility could not be established.
	Undecided Outcome = "undecided"
	NotFound  Outcome = "not-found"
)

// Check refuses a passage that cannot be searched for.
func (q Question) Check() error {
	if q.Text == "" {
		return nil
	}
	_, err := passage.New(q.Text)
	return err
}

// Examine is [About] with the question's passage and file traced.
func Examine(ctx context.Context, r evidence.Reader, renderings Renderings, q Question) (*Page, error) {
	p, err := About(ctx, r, renderings, q.Want)
	if err != nil || q.Text == "" && q.Element == "" {
		return p, err
	}
	return p, p.examine(ctx, r, renderings, q)
}

// examine makes the variants that the question needs, and traces its subjects through them.
func (p *Page) examine(ctx context.Context, r evidence.Reader, renderings Renderings, q Question) error {
	if err := p.showBest(ctx, r, renderings); err != nil || q.Text == "" && q.Element == "" {
		return err
	}
	err := p.omit(ctx, r, renderings)
	if err != nil {
		return err
	}
	tracer := origin.NewTracer(r)
	if q.Text != "" {
		quoted, err := passage.New(q.Text)
		if err != nil {
			return err
		}
		p.Passage = &Affected{Text: q.Text}
		if err := p.trace(p.Passage, func(s *origin.Scene) (*origin.Trace, error) { return tracer.Text(ctx, s, quoted) }); err != nil {
			return err
		}
	}
	if q.Element != "" {
		p.File = &Affected{URL: q.Element}
		err = p.trace(p.File, func(s *origin.Scene) (*origin.Trace, error) {
			return tracer.Element(ctx, s, strings.TrimSpace(q.Element))
		})
	}
	return err
}

func (p *Page) trace(a *Affected, in func(*origin.Scene) (*origin.Trace, error)) error {
	trace, err := in(origin.NewScene(p.Coherence, p.Rendering.Visit))
	if err != nil {
		return err
	}
	a.Trace = *trace
	check := func(scene *origin.Scene) (*Countercheck, error) {
		t, err := in(scene)
		if err != nil {
			return nil, err
		}
		return &Countercheck{t.Presence, t.Conceal, t.Sound(), t.Near}, nil
	}
	if o := p.Without; o != nil && o.Rendering.whole() {
		if a.Without, err = check(origin.NewScene(o.page, o.Rendering.Visit)); err != nil {
			return err
		}
	}
	// With the same content, the replay at hand is that of the reconstruction too.
	switch b := p.Best; {
	case b == nil:
	case !b.Differs() || p.Rendering.Visit == nil:
		a.Best, err = check(origin.NewScene(b.page, p.Rendering.Visit))
	case b.Rendering.whole():
		a.Best, err = check(origin.NewScene(b.page, b.Rendering.Visit))
	}
	p.conclude(a)
	return err
}

func (r Rendering) whole() bool { return r.Visit != nil && !r.Visit.Partial }

// Subjects returns the findings on the passage and the file that were asked about.
func (p *Page) Subjects() (all []*Affected) {
	for _, a := range []*Affected{p.Passage, p.File} {
		if a != nil {
			all = append(all, a)
		}
	}
	return all
}

// Conclusions returns the closing sentence on each subject.
func (p *Page) Conclusions() (sentences []words.Message) {
	for _, a := range p.Subjects() {
		sentences = append(sentences, a.Conclusion)
	}
	return sentences
}
