package coherence

import (
	"context"
	"net/http"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// verdict is the outcome of one rule.
type verdict struct {
	state  State
	rule   string
	reason evidence.Message
}

// ruling holds a verdict with and without the allowances.
type ruling struct{ allowed, strict verdict }

func (e *element) decide(r ruling) {
	e.State, e.Rule, e.Reason = r.allowed.state, r.allowed.rule, r.allowed.reason
	e.Strict, e.StrictRule = r.strict.state, r.strict.rule
}

func (j *judge) judgeElement(ctx context.Context, e *element) error {
	if e.route == nil {
		route, err := pick.Follow(ctx, j.served, j.root, e.request)
		if err != nil {
			return err
		}
		e.route = &route
	}
	e.Capture, e.Redirects = e.route.Capture, e.route.Redirects
	var r *reply
	if e.Capture != nil && pick.Readable(*e.Capture) {
		var err error
		if r, err = j.reply(ctx, *e.Capture); err != nil {
			return err
		}
	}
	e.noteSpelling()
	if rule, reason := j.absence(e, r); rule != "" {
		v := verdict{Missing, rule, reason}
		e.decide(ruling{v, v})
		e.otherURL = false
		return nil
	}
	e.Captured, e.DeltaSeconds = new(r.capture.Captured), new(seconds(j.root.Captured, r.capture.Captured))
	e.LastModified, e.ServerDate, e.Partial = r.modified, r.date, r.partial()
	history, err := j.history(ctx, r.capture)
	if err != nil {
		return err
	}
	ruling, err := j.rule(ctx, e, r, history)
	if err != nil {
		return err
	}
	e.decide(ruling)
	j.qualify(e, r, history)
	return nil
}

// absence returns the rule under which an element is missing, or "". The reply is nil if there is none to read.
func (j *judge) absence(e *element, r *reply) (rule string, reason evidence.Message) {
	c := e.Capture
	switch {
	case e.route.Loop:
		return "redirect-loop", words.New("coherence.redirect_loop")
	case c == nil && len(e.Redirects) > 0:
		return "no-capture", words.New("coherence.no_target", words.Text("url", e.route.URL))
	case c == nil:
		return "no-capture", words.New("coherence.no_capture")
	}
	captured, status := words.Time("captured", c.Captured), words.Count("status", c.Status)
	switch {
	case !c.Held:
		return "not-held", words.New("coherence.not_held", captured)
	case c.Unresolved:
		return "unresolved", words.New("coherence.unresolved", captured)
	case c.Status >= http.StatusBadRequest && j.ownLoad(*c):
		return "error-status", words.New("coherence.error_in_load", status)
	case c.Status >= http.StatusMultipleChoices:
		return "error-status", words.New("coherence.error_status", captured, status)
	case wrongType(markup.Kind(e.Kind), r):
		return "wrong-type", words.New("coherence.wrong_type", captured)
	}
	return "", reason
}

// wrongType finds error pages that were served as a success. Browsers go by the content of an image or font, and
// run a script that is merely labelled as HTML.
func wrongType(kind markup.Kind, r *reply) bool {
	switch kind {
	case markup.Image, markup.Icon, markup.Font, markup.Media:
		return r.looksHTML || r.format.IsHTML() && !r.looksPicture && r.capture.Status != http.StatusNoContent
	case markup.Script, markup.Stylesheet:
		return r.looksHTML || r.format.IsHTML() && !r.looksCode
	case markup.Track:
		return r.looksHTML
	}
	return false
}

var ownLoadVerdict = verdict{Coherent, "own-load", words.New("coherence.own_load")}

func (j *judge) ownLoad(c evidence.Capture) bool { return j.root.Load != "" && c.Load == j.root.Load }

// rule applies the rules in their order of precedence.
func (j *judge) rule(ctx context.Context, e *element, r *reply, h history) (ruling, error) {
	inLoad := j.ownLoad(r.capture) && !e.otherURL && !slices.ContainsFunc(e.Redirects, func(c evidence.Capture) bool { return !j.ownLoad(c) })
	v, err := j.byIntegrity(ctx, e, r)
	switch {
	case err != nil:
		return ruling{}, err
	case v.state != "" && inLoad:
		if v.state == Violative {
			e.note(v.reason)
		}
		return ruling{ownLoadVerdict, v}, nil
	case v.state != "":
		return ruling{v, v}, nil
	}
	if v, err = j.byTime(ctx, r, h); err != nil {
		return ruling{}, err
	}
	result, err := j.throughRedirects(ctx, e, j.allow(v, r.capture))
	if e.otherURL {
		result = ruling{forOtherURL(result.allowed), forOtherURL(result.strict)}
	}
	if result.allowed.rule == v.rule {
		j.qualifyDates(e, r, v.rule)
	}
	return result, err
}

// allow applies the allowances to the strict verdict on one capture.
func (j *judge) allow(v verdict, c evidence.Capture) ruling {
	gap := c.Captured.Sub(j.root.Captured)
	switch {
	case j.ownLoad(c):
		return ruling{ownLoadVerdict, v}
	case gap.Abs() <= pick.Visit && v.state != Coherent && v.state != Violative:
		return ruling{verdict{SameVisit, "same-visit", words.New("coherence.same_visit", words.Part("strict", v.reason))}, v}
	}
	return ruling{v, v}
}

// throughRedirects lowers a verdict to that of the weakest redirect: the target belongs to the page only if the
// redirect led there at the root's time. One that changes nothing but the spelling of a URL does not count.
func (j *judge) throughRedirects(ctx context.Context, e *element, result ruling) (ruling, error) {
	for i, c := range e.Redirects {
		target := e.route.URL
		if i+1 < len(e.Redirects) {
			target = e.Redirects[i+1].URL
		}
		if weburl.Compare(c.URL, target) <= weburl.Variant || weburl.Compare(e.URL, e.route.URL) <= weburl.Variant {
			continue
		}
		v, err := j.byRedirect(ctx, c, target)
		if err != nil {
			return result, err
		}
		step := j.allow(v, c)
		if step.allowed.state.worseThan(result.allowed.state) {
			result.allowed = step.allowed
		}
		if step.strict.state.worseThan(result.strict.state) {
			result.strict = step.strict
		}
	}
	return result, nil
}

// forOtherURL weakens a verdict on a capture that may be of another file.
func forOtherURL(v verdict) verdict {
	switch v.state {
	case Coherent, SameVisit:
		v.state = PossiblyCoherent
	case Violative:
		v.state = ProbablyViolative
	default:
		return v
	}
	return verdict{v.state, "other-url", words.New("coherence.other_url", words.Part("reason", v.reason))}
}

// noteSpelling says where the first or the last request was answered by a capture of another URL.
func (e *element) noteSpelling() {
	note := func(asked string, c evidence.Capture) {
		switch url := words.Text("url", c.URL); weburl.Compare(asked, c.URL) {
		case weburl.Exact:
		case weburl.Variant:
			e.note(words.New("coherence.variant", url))
		default:
			e.otherURL = true
			e.note(words.New("coherence.same_key", url))
		}
	}
	last := e.URL
	if len(e.Redirects) > 0 {
		note(e.URL, e.Redirects[0])
		last = e.route.URL
	}
	if e.Capture != nil {
		note(last, *e.Capture)
	}
}

// qualifyDates adds the doubts about a verdict that rests on Last-Modified.
func (j *judge) qualifyDates(e *element, r *reply, rule string) {
	if rule != "bracket" && rule != "newer" && rule != "earlier" {
		return
	}
	j.checkClock(e, r)
	if rule != "bracket" {
		return
	}
	if sameSecond(r.modified, j.root.Captured) {
		e.note(words.New("coherence.modified_same_second"))
	}
	if r.age > generatedWithin && r.capture.Captured.Add(-r.age).Before(j.root.Captured) {
		e.note(words.New("coherence.cached", words.Span("age", r.age)))
	}
}

// qualify adds what a reader must know of a present element, whatever its state.
func (j *judge) qualify(e *element, r *reply, h history) {
	c := r.capture
	if r.cut {
		e.note(words.New("coherence.truncated"))
	}
	if c.Damaged {
		e.note(words.New("coherence.damaged"))
	}
	if r.offset.Abs() > pick.Visit && !e.clockDecides {
		e.note(words.New("coherence.clock_differs", words.Time("date", r.date), words.Span("gap", r.offset)))
	}
	if c.Revisit && !c.OriginalCaptured.IsZero() {
		e.note(words.New("coherence.revisit", words.Time("original", c.OriginalCaptured)))
	}
	if e.parent != nil && e.parent.State.worseThan(SameVisit) {
		e.note(words.New("coherence.doubtful_parent"))
	}
	j.flagCode(e, c, h)
}
