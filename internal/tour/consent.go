package tour

import (
	"context"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// dialog is a consent dialog with the labels of its buttons, each empty if there is none.
type dialog struct{ Accept, Reject string }

func (t *Tour) findConsent(ctx context.Context) (browser.Frame, *dialog) {
	for _, f := range t.Tab.Frames() {
		if d := ask[*dialog](ctx, f, "befund.findConsent"); d != nil {
			return f, d
		}
	}
	return browser.Frame{}, nil
}

// treatConsent deals with the first consent dialog of a visit as planned, and reports whether it answered one just now.
func (t *Tour) treatConsent(ctx context.Context) (bool, error) {
	if t.consentSeen {
		return false, nil
	}
	frame, d := t.findConsent(ctx)
	switch {
	case d == nil:
		return false, nil
	case t.plan.Conduct.Consent == visit.Leave:
		t.consentSeen = true
		t.Note(words.New("browser.consent_left"))
		return false, nil
	}
	return true, t.answerConsent(ctx, frame, d, visit.ByBefund, t.plan.Conduct.Consent)
}

func (t *Tour) consentStep(ctx context.Context, answer visit.Consent) error {
	frame, d := t.findConsent(ctx)
	if d == nil {
		t.Note(words.New("browser.consent_none"))
		return nil
	}
	return t.answerConsent(ctx, frame, d, visit.BySteps, answer)
}

// answerConsent gives the answer asked for or none: it never accepts because it could not reject.
func (t *Tour) answerConsent(ctx context.Context, frame browser.Frame, d *dialog, by visit.Actor, answer visit.Consent) error {
	t.consentSeen = true
	label, detail := d.Accept, words.New("capture.act.accept", words.Text("label", d.Accept))
	if answer == visit.Reject {
		label, detail = d.Reject, words.New("capture.act.reject", words.Text("label", d.Reject))
	}
	if label == "" {
		t.warn(words.New("browser.consent_no_button"))
		return nil
	}
	t.lookIfChanged(t.freeStage(visit.BeforeConsent))
	t.Act("consent", by, detail)
	ask[struct{}](ctx, frame, "befund.answerConsent", answer)
	if err := t.settle(ctx, afterLoad); err != nil {
		return err
	}
	t.look(t.freeStage(visit.AfterConsent), "")
	if _, still := t.findConsent(ctx); still != nil {
		t.warn(words.New("browser.consent_stayed"))
	}
	return nil
}

// freeStage makes a stage's name unique, for steps that answer several dialogs.
func (t *Tour) freeStage(stage string) string {
	name := stage
	for n := 2; len(t.visit.Of(name, visit.Text)) > 0; n++ {
		name = numbered(stage, n)
	}
	return name
}

// checkBlocked keeps a visit from counting as complete while an overlay holds the page still.
func (t *Tour) checkBlocked(ctx context.Context) {
	if frames := t.Tab.Frames(); len(frames) > 0 && ask[bool](ctx, frames[0], "befund.blocked") {
		t.Lacks(words.New("browser.blocked"))
	}
}
