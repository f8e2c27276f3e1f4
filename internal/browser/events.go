package browser

import (
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// Event is something that happened in a tab.
type Event struct {
	Kind EventKind
	// URL is the address concerned, and Text the dialog's, signal's or message's content.
	URL, Text string
	// Binary is true for a WebSocket message whose Text is base64.
	Binary bool
}

// EventKind says what happened.
type EventKind int

// The kinds of event.
const (
	// Navigated: a window shows another address.
	Navigated EventKind = iota + 1
	// Dialog: the page raised an alert or a question. Without a visible window it has been dismissed.
	Dialog
	// Popup: the page tried to open a window.
	Popup
	// LocalFile: the page tried to reach a file on this machine, which the browser refused.
	LocalFile
	// Crashed: the process behind a window died.
	Crashed
	// Closed: the last window is gone.
	Closed
	// Signal: a script in befund's world called befundSignal. Its window is now in front.
	Signal
	// Sent and Received are WebSocket messages.
	Sent
	Received
)

// scheduledNavigation announces a meta refresh. The protocol calls it deprecated but offers nothing in its place.
var scheduledNavigation = cdp.Event[navigationPlan]{Method: "Page.frameScheduledNavigation"}

type navigationPlan struct {
	FrameID cdp.FrameID `json:"frameId"`
	Delay   float64     `json:"delay"`
}

// onEvent handles an event of one session. The window is nil for frames and workers.
func (t *Tab) onEvent(s session, w *window, e event) {
	on(e, target.AttachedToTarget, t.attach)
	on(e, target.DetachedFromTarget, func(d target.EventDetachedFromTarget) { s.child(d.SessionID).end() })

	var events []Event
	tell := func(e Event) { events = append(events, e) }
	t.mu.Lock()
	t.trackWorlds(s, w, e)
	t.traffic.track(e, w, tell)
	if w != nil {
		t.trackWindow(w, e, tell)
	}
	t.mu.Unlock()

	on(e, page.JavascriptDialogOpening, func(d page.EventJavascriptDialogOpening) {
		tell(Event{Kind: Dialog, URL: d.URL, Text: d.Message})
		if !t.browser.visible {
			post(s, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: d.Type == "beforeunload"})
		}
	})
	on(e, page.WindowOpen, func(o page.EventWindowOpen) { tell(Event{Kind: Popup, URL: o.URL}) })
	on(e, log.EntryAdded, func(l log.EventEntryAdded) {
		if url, ok := strings.CutPrefix(l.Entry.Text, "Not allowed to load local resource: "); ok {
			tell(Event{Kind: LocalFile, URL: url})
		}
	})
	for _, e := range events {
		t.opts.Notify(e)
	}
}

func (t *Tab) trackWindow(w *window, e event, tell func(Event)) {
	on(e, page.FrameStartedLoading, func(f page.EventFrameStartedLoading) { w.loading = w.loading || f.FrameID == w.frame })
	on(e, page.FrameStoppedLoading, func(f page.EventFrameStoppedLoading) { w.loading = w.loading && f.FrameID != w.frame })
	on(e, scheduledNavigation, func(n navigationPlan) {
		if delay := time.Duration(n.Delay * float64(time.Second)); n.FrameID == w.frame && delay <= shortTimer {
			w.refresh = time.Now().Add(delay + quiet)
		}
	})
	on(e, page.FrameNavigated, func(n page.EventFrameNavigated) {
		if f := n.Frame; f.ParentID == "" && (f.URL != "about:blank" || w.location.URL != "") {
			w.frame, w.refresh = f.ID, time.Time{}
			w.location = Location{URL: f.URL + f.URLFragment, RootURL: f.URL, MIME: f.MimeType}
			if f.UnreachableURL != "" {
				w.location = Location{URL: f.UnreachableURL, RootURL: f.UnreachableURL, Failed: true}
			}
			tell(Event{Kind: Navigated, URL: w.location.URL})
		}
	})
	on(e, page.NavigatedWithinDocument, func(n page.EventNavigatedWithinDocument) {
		if n.FrameID == w.frame && n.URL != w.location.URL {
			w.location.URL = n.URL
			tell(Event{Kind: Navigated, URL: n.URL})
		}
	})
	on(e, runtime.BindingCalled, func(b runtime.EventBindingCalled) {
		t.front = w
		tell(Event{Kind: Signal, URL: w.location.URL, Text: b.Payload})
	})
	if string(e.Method) == inspector.TargetCrashed.Method {
		tell(Event{Kind: Crashed, URL: w.location.URL})
	}
	if e.Method == detached {
		t.windows = slices.DeleteFunc(t.windows, func(o *window) bool { return o == w })
		if len(t.windows) == 0 {
			tell(Event{Kind: Closed})
		} else if t.front == w {
			t.front = t.windows[len(t.windows)-1]
		}
	}
}
