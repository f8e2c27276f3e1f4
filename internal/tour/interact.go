package tour

import (
	"context"
	"encoding/json"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Interactive hands a visible window to the examiner, who marks a page with F8 and ends by closing the window.
type Interactive struct {
	// Marks, if set, marks the page in front with each label received. Closing it ends the visit.
	Marks <-chan string
	// Viewed, if set, is told of the first view, when the examiner may begin, and of each marked page once it is saved.
	Viewed func(visit.View)
}

func (t *Tour) interact(ctx context.Context) error {
	t.edit(func(*visit.Visit) { t.examiner = true })
	t.Act("hand-over", visit.ByExaminer, words.New("capture.act.hand_over"))
	for {
		if viewed := t.plan.Interactive.Viewed; viewed != nil {
			viewed(t.visit.Last())
		}
		label, more := "", true
		select {
		case label = <-t.marks:
		case label, more = <-t.plan.Interactive.Marks:
		case <-t.closed:
			more = false
		case <-t.Tab.Lost():
			more = false
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		if !more {
			return nil
		}
		if err := t.mark(ctx, visit.ByExaminer, label); err != nil {
			return err
		}
		t.eachFrame(ctx, "befund.confirmMark")
	}
}

// onSignal logs what watch.js saw the examiner do.
func (t *Tour) onSignal(e browser.Event) {
	var s struct{ Kind, Label, Value string }
	if json.Unmarshal([]byte(e.Text), &s) != nil {
		return
	}
	label := words.Text("label", s.Label)
	log := func(kind string, detail words.Message) { t.actAt(time.Now(), e.URL, kind, visit.ByExaminer, detail) }
	switch s.Kind {
	case "click":
		log("click", words.New("capture.act.click", label))
	case "scroll":
		log("scroll", words.New("capture.act.scrolled"))
	case "press":
		log("press", words.New("capture.act.press", words.Text("key", s.Value)))
	case "select":
		log("select", words.New("capture.act.select", label, words.Text("text", s.Value)))
	case "search":
		log("type", words.New("capture.act.type", label, words.Text("text", s.Value)))
	case "type":
		log("type", words.New("capture.act.type_unlogged", label))
	case "secret":
		t.keepSecret(s.Value)
		log("type", words.New("capture.act.type_secret", label))
	case "mark":
		select {
		case t.marks <- "":
		default:
		}
	}
}
