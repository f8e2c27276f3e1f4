package tour

import (
	"context"
	"strconv"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// findLimit is how long a step waits for its element to appear.
const findLimit = 8 * time.Second

// Step is one line of a steps file.
type Step struct {
	Line int
	// Verb is open, click, hover, type, secret, select, press, scroll, wait, consent or mark.
	Verb string
	// Target is a URL, key, answer or label, or an element's text or CSS selector.
	Target string
	// Value is what to type or select.
	Value string
	Pause time.Duration
}

// field describes the element that a step found.
type field struct {
	Label  string
	Secret bool
}

// followSteps stops at the first step that fails, since the later ones would act on the wrong page.
func (t *Tour) followSteps(ctx context.Context) error {
	for _, s := range t.plan.Steps {
		if s.Verb == "secret" {
			t.keepSecret(s.Value)
		}
	}
	for _, s := range t.plan.Steps {
		if err := t.step(ctx, s); err != nil {
			return words.Error("capture.step_failed", words.Count("line", s.Line), words.Cause(err))
		}
	}
	return nil
}

func (t *Tour) step(ctx context.Context, s Step) (err error) {
	switch s.Verb {
	case "open":
		url, ok := weburl.Resolve(t.Tab.Location().URL, s.Target)
		if !ok || !weburl.IsWeb(url) {
			return words.Error("capture.not_web", words.Text("url", s.Target))
		}
		return t.open(ctx, visit.BySteps, withFragment(url, s.Target))
	case "mark":
		return t.mark(ctx, visit.BySteps, s.Target)
	case "scroll":
		return t.scroll(ctx)
	case "consent":
		return t.consentStep(ctx, visit.Consent(s.Target))
	case "wait":
		err = t.wait(ctx, s)
	case "press":
		t.Act("press", visit.BySteps, words.New("capture.act.press", words.Text("key", s.Target)))
		err = t.Tab.Press(ctx, s.Target)
	default:
		err = t.use(ctx, s)
	}
	if err == nil {
		err = t.settle(ctx, afterAction)
	}
	if err == nil && t.Tab.FollowPopup() {
		err = t.settle(ctx, afterLoad)
	}
	return err
}

func (t *Tour) wait(ctx context.Context, s Step) error {
	if s.Target != "" {
		_, _, err := t.find(ctx, s)
		return err
	}
	t.Act("wait", visit.BySteps, words.New("capture.act.wait", words.Span("span", s.Pause)))
	select {
	case <-time.After(s.Pause):
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// use carries out a step on an element.
func (t *Tour) use(ctx context.Context, s Step) error {
	frame, found, err := t.find(ctx, s)
	if err != nil {
		return err
	}
	label := words.Text("label", found.Label)
	switch s.Verb {
	case "select":
		t.Act("select", visit.BySteps, words.New("capture.act.select", label, words.Text("text", s.Value)))
		if !ask[bool](ctx, frame, "befund.choose", s.Value) {
			return words.Error("capture.step_no_element", words.Text("target", s.Value))
		}
		return nil
	case "type", "secret":
		if s.Verb == "secret" || found.Secret {
			t.keepSecret(s.Value)
			t.Act("type", visit.BySteps, words.New("capture.act.type_secret", label))
		} else {
			t.Act("type", visit.BySteps, words.New("capture.act.type", label, words.Text("text", s.Value)))
		}
		// Without the focus a secret could land in whatever field has it.
		if !ask[bool](ctx, frame, "befund.focusFound") {
			return words.Error("capture.step_no_element", words.Text("target", s.Target))
		}
		return t.Tab.Type(ctx, s.Value)
	}
	point, ok, err := frame.Locate(ctx, "befund.foundElement")
	if err != nil || !ok {
		return words.Error("capture.step_no_element", words.Text("target", s.Target))
	}
	if s.Verb == "hover" {
		t.Act("hover", visit.BySteps, words.New("capture.act.hover", label))
		return t.Tab.Hover(ctx, point)
	}
	// The click would go to what lies on top, and the log would name the wrong thing.
	if cover := ask[*control](ctx, frame, "befund.coverOfFound"); cover != nil {
		return words.Error("capture.step_covered", words.Text("target", s.Target), words.Text("label", cover.Label))
	}
	t.Act("click", visit.BySteps, words.New("capture.act.click", label))
	return t.Tab.Click(ctx, point)
}

func (t *Tour) find(ctx context.Context, s Step) (browser.Frame, *field, error) {
	wantsField := s.Verb == "type" || s.Verb == "secret" || s.Verb == "select"
	for began := time.Now(); ctx.Err() == nil; time.Sleep(100 * time.Millisecond) {
		for _, f := range t.Tab.Frames() {
			if found := ask[*field](ctx, f, "befund.find", s.Target, wantsField); found != nil {
				return f, found, nil
			}
		}
		if time.Since(began) > findLimit {
			return browser.Frame{}, nil, words.Error("capture.step_no_element", words.Text("target", s.Target))
		}
		_ = t.Tab.RevealShadows(ctx, "befund.addRoot")
	}
	return browser.Frame{}, nil, context.Cause(ctx)
}

// mark takes a view of the page, scrolled through first so that its picture has no holes.
func (t *Tour) mark(ctx context.Context, by visit.Actor, label string) error {
	if err := t.settle(ctx, afterAction); err != nil {
		return err
	}
	if t.Does(visit.Scroll) {
		if err := t.scroll(ctx); err != nil {
			return err
		}
		t.eachFrame(ctx, "befund.rewind")
	}
	t.marked++
	t.Act("mark", by, words.New("capture.act.mark", words.Count("number", t.marked)))
	t.look(numbered("mark", t.marked), label)
	return nil
}

func numbered(stage string, n int) string { return stage + "-" + strconv.Itoa(n) }

// withFragment gives a resolved URL its reference's fragment back, by which a page may route.
func withFragment(url, reference string) string {
	for i, c := range reference {
		if c == '#' {
			return url + reference[i:]
		}
	}
	return url
}
