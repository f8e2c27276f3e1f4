package finding

import (
	"context"
	"slices"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// consultArchives adds what archives said of the page and its elements.
func (p *Page) consultArchives(ctx context.Context, reader evidence.Reader, want pick.Want) error {
	r, ok := reader.(archiveReader)
	if !ok {
		return nil
	}
	a, err := archivesOn(ctx, r, want, p.Choice)
	if err != nil {
		return err
	} else if a == nil {
		a = &Archives{}
	}
	a.Relied = append([]evidence.Capture{p.Root}, p.Redirects...)
	for i := range p.Coherence.Elements {
		if err := a.element(ctx, r, p.Root, &p.Coherence.Elements[i]); err != nil {
			return err
		}
	}
	for _, w := range a.Witnesses {
		a.Relied = append(a.Relied, w.Capture)
	}
	a.Relied = distinct(a.Relied)
	a.weighElements(p)
	if len(a.Relied) > 0 || len(a.Queries) > 0 {
		p.Archives = a
	}
	p.Cautions, p.Gaps = words.AppendNew(p.Cautions, a.cautions...), words.AppendNew(p.Gaps, a.gaps...)
	return nil
}

func (a *Archives) element(ctx context.Context, r archiveReader, root evidence.Capture, e *coherence.Element) error {
	a.Relied = append(a.Relied, e.Redirects...)
	if e.Capture == nil || !e.Capture.Held {
		return explainMissing(ctx, r, root, e)
	}
	c := *e.Capture
	if a.Relied = append(a.Relied, c); c.Archived == nil || e.State == coherence.Missing {
		return nil
	}
	if c.Archived.DigestCheck == evidence.DigestMismatch {
		e.Notes = append(e.Notes, words.New("fetch.element_mismatch"))
	}
	if e.StrictRule == "equal-around" || e.StrictRule == "superseded" {
		captures, err := r.Captures(ctx, c.URL)
		a.Relied = append(a.Relied, around(captures, c, root)...)
		return err
	}
	if e.State == coherence.Coherent {
		return nil
	}
	queries, err := r.Queries(ctx, c.URL)
	for _, q := range slices.Backward(queries) {
		if q.Kind == evidence.QueryIndex && q.Archive == c.Source {
			if q.Outcome != evidence.Answered && q.Outcome != evidence.NoCaptures {
				e.Notes = append(e.Notes, words.New("fetch.neighbours_unknown", words.Part("why", q.Message())))
			}
			break
		}
	}
	return err
}

// around returns the captures of an element next to the root on either side.
func around(captures []evidence.Capture, c, root evidence.Capture) []evidence.Capture {
	captures = slices.DeleteFunc(captures, func(o evidence.Capture) bool {
		likeness := weburl.Compare(c.URL, o.URL)
		return likeness > weburl.Variant || likeness == weburl.Variant && pick.IsRedirect(o)
	})
	i := slices.IndexFunc(captures, func(o evidence.Capture) bool { return !o.Captured.Before(root.Captured) })
	if i < 1 {
		return nil
	}
	return captures[i-1 : i+1]
}

// missingRules are the codes for why an archive gave no element, the most telling first.
var missingRules = []struct {
	outcome evidence.Outcome
	rule    string
}{{evidence.Failed, "archive-error"}, {evidence.Excluded, "excluded"}, {evidence.NoCaptures, "not-archived"}}

// explainMissing says which it is: not archived, excluded, the archive's own error, or never asked.
func explainMissing(ctx context.Context, r archiveReader, root evidence.Capture, e *coherence.Element) error {
	if e.Rule != "no-capture" && e.Rule != "not-held" {
		return nil
	}
	if e.Method != "" {
		if root.Archived != nil {
			e.Rule, e.Reason = "never-asked", words.New("fetch.not_get", words.Text("method", e.Method))
			e.StrictRule = e.Rule
		}
		return nil
	}
	route, err := pick.Follow(ctx, r, root, pick.Request{URL: e.URL})
	if err != nil {
		return err
	}
	queries, err := r.Queries(ctx, route.URL)
	var last []evidence.Query
	for _, q := range slices.Backward(queries) {
		if q.Kind == evidence.QueryPlayback && !slices.ContainsFunc(last, func(o evidence.Query) bool { return o.Archive == q.Archive }) {
			last = append(last, q)
		}
	}
	var said []words.Message
	for _, m := range slices.Backward(missingRules) {
		for _, q := range slices.Backward(last) {
			if q.Outcome == m.outcome {
				e.Rule, said = m.rule, slices.Insert(said, 0, q.Message())
			}
		}
	}
	switch {
	case len(last) == 0 && root.Archived != nil:
		e.Rule, e.Notes = "never-asked", slices.Insert(e.Notes, 0, words.New("fetch.never_asked", words.Text("archive", root.Source)))
	case len(said) == 0:
		for _, q := range last {
			e.Notes = append(e.Notes, q.Message())
		}
	case len(e.Redirects) > 0 || e.Capture != nil:
		e.Notes = append(said, e.Notes...)
	default:
		e.Reason, e.Notes = said[0], append(said[1:], e.Notes...)
	}
	e.StrictRule = e.Rule
	return err
}

func (a *Archives) weighElements(p *Page) {
	uncompared, rules := 0, map[string]int{}
	for _, c := range a.Relied {
		if c.ID != p.Root.ID && c.Archived.DigestCheck == evidence.DigestMismatch {
			a.gaps = append(a.gaps, mismatch(c))
		}
	}
	for _, e := range p.Coherence.Elements {
		rules[e.Rule]++
		if c := e.Capture; e.State != coherence.Missing && c.Archived != nil {
			if c.Archived.DigestCheck == evidence.DigestNotCompared {
				uncompared++
			}
			if c.Truncated {
				a.gaps = append(a.gaps, arrivedInPart(*c))
			}
		}
	}
	if uncompared > 0 {
		a.gaps = append(a.gaps, words.New("fetch.elements_not_compared", words.Count("count", uncompared)))
	}
	if n := rules["archive-error"]; n > 0 {
		a.cautions = append(a.cautions, words.New("fetch.elements_failed", words.Count("count", n)))
	}
	if n := rules["excluded"]; n > 0 {
		a.gaps = append(a.gaps, words.New("fetch.elements_excluded", words.Count("count", n)))
	}
	if n := rules["never-asked"]; n > 0 {
		a.gaps = append(a.gaps, words.New("fetch.elements_unasked", words.Count("count", n)))
	}
}
