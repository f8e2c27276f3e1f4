package finding

import (
	"context"
	"net/http"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/fidelity"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// joinLoad takes the live visit as the rendering if it showed this very page.
func (p *Page) joinLoad(ctx context.Context, r evidence.Reader, renderings Renderings) error {
	if p.Root.Load == "" {
		return nil
	}
	load, err := renderings.Load(ctx, p.Root)
	if err != nil || load.Visit == nil {
		return err
	}
	whole := load.Visit
	if err := p.arrive(ctx, r, whole); err != nil {
		return err
	}
	if !slices.ContainsFunc(whole.Views, func(view visit.View) bool { return sameURL(view.RootURL, p.Root.URL) }) {
		// It was only a part of that visit, whose troubles concern it all the same.
		if whole.Partial || whole.NeedsMask() || sameURL(whole.RootURL, p.Root.URL) {
			p.Notes = append(p.Notes, whole.Warnings...)
		}
		return nil
	}
	load.Visit = Narrow(whole, p.Root.URL)
	if err := restoreBodies(ctx, r, p.Root, load.Visit); err != nil {
		return err
	}
	p.Rendering = load
	trial, err := renderings.Trial(ctx, p.Root)
	if err != nil || trial.Visit == nil {
		return err
	}
	result, err := fidelity.Compare(whole, trial.Visit)
	p.Fidelity, p.Replayed = &result, trial.ID
	return err
}

// arrive moves the root to where a script, a refresh or a steps file took the browser. An examiner's visit has many
// pages of equal rank, so there each stands for itself.
func (p *Page) arrive(ctx context.Context, r evidence.Reader, v *visit.Visit) error {
	if v.RootURL == "" || sameURL(v.RootURL, p.Root.URL) || p.Basis == pick.Named || !sameURL(v.URL, p.First().URL) || acted(v, visit.ByExaminer) {
		return nil
	}
	arrived, ok, err := Arrived(ctx, r, v)
	if err != nil || !ok {
		return err
	}
	from, to := words.Text("url", p.Root.URL), words.Text("target", arrived.URL)
	if acted(v, visit.BySteps) {
		p.Notes, p.Redirects = append(p.Notes, words.New("finding.steps_led_on", from, to)), nil
	} else {
		p.Notes, p.Redirects = append(p.Notes, words.New("finding.sent_on", from, to)), append(p.Redirects, p.Root)
	}
	p.Root, p.Previous, p.Next = arrived, nil, nil
	return nil
}

// Arrived returns the capture of the page at which a live visit ended.
func Arrived(ctx context.Context, r evidence.Reader, v *visit.Visit) (evidence.Capture, bool, error) {
	captures, err := r.Captures(ctx, v.RootURL)
	for _, c := range slices.Backward(captures) {
		if c.Load == v.Load && c.Status == v.Status && sameURL(c.URL, v.RootURL) {
			return c, true, err
		}
	}
	return evidence.Capture{}, false, err
}

func acted(v *visit.Visit, by visit.Actor) bool {
	return slices.ContainsFunc(v.Actions, func(a visit.Action) bool { return a.By == by })
}

func sameURL(a, b string) bool { return weburl.Compare(a, b) == weburl.Exact }

// Narrow returns a live visit as far as it concerns one of its pages: the views and actions that led there, and that
// page's own requests.
func Narrow(v *visit.Visit, root string) *visit.Visit {
	if v == nil || v.Replay != nil {
		return v
	}
	narrow := *v
	for len(narrow.Views) > 0 && !sameURL(narrow.Last().RootURL, root) {
		narrow.Views = narrow.Views[:len(narrow.Views)-1]
	}
	last := narrow.Last()
	if len(narrow.Views) < len(v.Views) {
		narrow.RootURL, narrow.Title, narrow.Actions = last.RootURL, last.Title, v.Actions[:min(last.After, len(v.Actions))]
	}
	from, to := 0, len(v.Requests)
	for i, req := range v.Requests {
		if req.Kind != "document" {
			continue
		}
		if req.Time.After(last.Time) {
			to = i
			break
		}
		if sameURL(req.URL, root) {
			from = i
		}
	}
	narrow.Requests = slices.Clone(v.Requests[from:to])
	return &narrow
}

// restoreBodies gives a request whose body held a secret, and whose hash the visit therefore lacks, that of its masked record.
func restoreBodies(ctx context.Context, r evidence.Reader, root evidence.Capture, v *visit.Visit) error {
	if !v.NeedsMask() {
		return nil
	}
	for i, req := range v.Requests {
		if req.Method == http.MethodGet || req.Outcome != visit.Recorded {
			continue
		}
		captures, err := r.Captures(ctx, req.URL)
		if err != nil {
			return err
		}
		captures = slices.DeleteFunc(captures, func(c evidence.Capture) bool {
			return c.Load != root.Load || c.Method != req.Method || !sameURL(c.URL, req.URL)
		})
		if len(captures) > 0 && !slices.ContainsFunc(captures, func(c evidence.Capture) bool { return c.RequestSHA256 == req.BodySHA256 }) {
			v.Requests[i].BodySHA256 = captures[0].RequestSHA256
		}
	}
	return nil
}
