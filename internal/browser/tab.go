package browser

import (
	"context"
	_ "embed"
	"slices"
	"sync"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"

	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

//go:embed timers.js
var timersScript string

const (
	// world is the name of the JavaScript world that shares the page's DOM but is out of its scripts' reach.
	world = "befund"
	// signalBinding is the function by which scripts in that world raise a [Signal].
	signalBinding = "befundSignal"
)

// TabOptions says how to set up a tab.
type TabOptions struct {
	// Proxy is the host and port through which every request goes.
	Proxy   string
	Visitor Visitor
	// PageScript runs in every document and worker before the page's own scripts, and in their world.
	PageScript string
	// Tools runs in every document, in the world that [Frame.Call] uses.
	Tools string
	// Notify is told of events, in order. It must return quickly and not wait for the browser.
	Notify func(Event)
}

// Tab is a fresh browser context with no cookies, cache or storage, and the windows and workers in it. Its methods
// act on the window in front.
type Tab struct {
	browser *Browser
	context cdp.BrowserContextID
	opts    TabOptions
	env     visit.Environment
	opened  chan []pending

	mu      sync.Mutex
	windows []*window
	front   *window
	worlds  []Frame
	traffic traffic
}

// window is one top-level page. The tab's lock guards its fields.
type window struct {
	session
	frame    cdp.FrameID
	loading  bool
	refresh  time.Time
	location Location
}

// Location is where a window is.
type Location struct {
	// URL is what the address bar shows, and RootURL the address that the document came from.
	URL, RootURL string
	MIME         string
	// Failed is true while the window shows the browser's own error page.
	Failed bool
}

// Open opens a tab. The caller closes it.
func (b *Browser) Open(ctx context.Context, opts TabOptions) (_ *Tab, err error) {
	if opts.Visitor, err = opts.Visitor.complete(b.userAgent); err != nil {
		return nil, err
	}
	if opts.Notify == nil {
		opts.Notify = func(Event) {}
	}
	created, err := call(ctx, b.root, target.CreateBrowserContext,
		target.CreateBrowserContextParams{ProxyServer: opts.Proxy, ProxyBypassList: noBypass})
	if err != nil {
		return nil, err
	}
	t := &Tab{browser: b, context: created.BrowserContextID, opts: opts, opened: make(chan []pending, 1), traffic: newTraffic()}
	b.mu.Lock()
	b.contexts[t.context] = t
	b.mu.Unlock()
	if err := t.openWindow(ctx); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Tab) openWindow(ctx context.Context) error {
	root, size := t.browser.root, t.opts.Visitor.Viewport
	// The proxy keeps a download's bytes; the browser needs no copy.
	post(root, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: t.context})
	const toolbars = 140
	err := do(ctx, root, target.CreateTarget, target.CreateTargetParams{
		URL: "about:blank", BrowserContextID: t.context, NewWindow: new(true),
		Width: int64(size.Width), Height: int64(size.Height + toolbars),
	})
	if err != nil {
		return err
	}
	select {
	case steps := <-t.opened:
		for _, wait := range steps {
			if err := wait(ctx, nil); err != nil {
				return err
			}
		}
		return t.readEnvironment(ctx)
	case <-root.conn.lost.Done():
		return errGone
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// readEnvironment asks the browser what it will tell pages, rather than assume it.
func (t *Tab) readEnvironment(ctx context.Context) error {
	var told [2]string
	const ask = `[navigator.language, Intl.DateTimeFormat().resolvedOptions().timeZone]`
	if err := (Frame{session: t.window().session}).evaluate(ctx, ask, &told); err != nil {
		return err
	}
	v := t.opts.Visitor
	t.env = visit.Environment{
		OS: operatingSystem(), Browser: t.browser.version, UserAgent: v.UserAgent, Device: v.Device, Viewport: v.Viewport,
		Language: told[0], TimeZone: told[1], EmptyProfile: true, Visible: t.browser.visible, Sandbox: sandboxed(),
	}
	return nil
}

// Environment returns what pages see of the tab.
func (t *Tab) Environment() visit.Environment { return t.env }

// Close closes the tab's windows and forgets all that they stored.
func (t *Tab) Close() {
	b := t.browser
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	_ = do(ctx, b.root, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: t.context})
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.contexts, t.context)
}

// attach prepares a window, frame or worker that waits to start, and lets it go.
func (t *Tab) attach(a target.EventAttachedToTarget) {
	s := t.browser.root.child(a.SessionID)
	defer s.resume()
	switch a.TargetInfo.Type {
	case "page":
		w := &window{session: s, frame: cdp.FrameID(a.TargetInfo.TargetID)}
		t.mu.Lock()
		first := t.front == nil
		t.windows = append(t.windows, w)
		if first {
			t.front = w
		}
		t.mu.Unlock()
		s.listen(func(e event) { t.onEvent(s, w, e) })
		if steps := slices.Concat(t.prepareDocuments(s), t.prepareWindow(s)); first {
			t.opened <- steps
		}
	case "iframe":
		s.listen(func(e event) { t.onEvent(s, nil, e) })
		t.prepareDocuments(s)
	case "worker", "shared_worker", "service_worker":
		s.listen(func(e event) { t.onEvent(s, nil, e) })
		t.prepareRequests(s)
		post(s, runtime.Evaluate, runtime.EvaluateParams{Expression: t.opts.PageScript + ";" + timersScript})
	}
}

func (t *Tab) prepareRequests(s session) []pending {
	none := new(int64(0))
	return []pending{
		post(s, target.SetAutoAttach, attachPaused),
		post(s, runtime.Enable, cdp.Empty{}),
		post(s, network.Enable, network.EnableParams{MaxTotalBufferSize: none, MaxResourceBufferSize: none, MaxPostDataSize: new(int64(1))}),
		post(s, emulation.SetUserAgentOverride, t.browser.agentOverride(t.opts.Visitor)),
	}
}

func (t *Tab) prepareDocuments(s session) []pending {
	return append(t.prepareRequests(s),
		post(s, page.Enable, page.EnableParams{}),
		post(s, log.Enable, cdp.Empty{}),
		post(s, inspector.Enable, cdp.Empty{}),
		post(s, runtime.AddBinding, runtime.AddBindingParams{Name: signalBinding, ExecutionContextName: world}),
		post(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: t.opts.PageScript + ";" + timersScript}),
		post(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: t.opts.Tools + ";", WorldName: world}),
	)
}

func (t *Tab) prepareWindow(s session) []pending {
	v := t.opts.Visitor
	steps := []pending{post(s, emulation.SetDeviceMetricsOverride, metrics(v.Viewport))}
	if v.Viewport.Mobile {
		steps = append(steps, post(s, emulation.SetTouchEmulationEnabled, emulation.SetTouchEmulationEnabledParams{Enabled: true, MaxTouchPoints: 5}))
	}
	if v.Language != "" {
		steps = append(steps, post(s, emulation.SetLocaleOverride, emulation.SetLocaleOverrideParams{Locale: v.Language}))
	}
	if v.TimeZone != "" {
		wait := post(s, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: v.TimeZone})
		steps = append(steps, func(ctx context.Context, _ any) error {
			if err := wait(ctx, nil); err == nil || ctx.Err() != nil {
				return err
			}
			return words.Error("browser.bad_zone", words.Text("text", v.TimeZone))
		})
	}
	return steps
}

func (t *Tab) window() *window {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.front
}

// Location returns where the window in front is.
func (t *Tab) Location() Location {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.front.location
}

// Arrival is how a navigation ended.
type Arrival struct {
	// Download is true if the response is a file that the browser would save, not show.
	Download bool
	// Refusal is the browser's code for why it shows nothing, such as net::ERR_UNSAFE_REDIRECT.
	Refusal string
}

// Navigate opens a URL, and returns once the first bytes of its document are there.
func (t *Tab) Navigate(ctx context.Context, url string) (Arrival, error) {
	result, err := call(ctx, t.window().session, page.Navigate, page.NavigateParams{URL: url})
	return Arrival{Download: result.IsDownload, Refusal: result.ErrorText}, err
}

// FollowPopup brings the newest window to the front, and reports whether that is another than before.
func (t *Tab) FollowPopup() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.windows) == 0 || t.front == t.windows[len(t.windows)-1] {
		return false
	}
	t.front = t.windows[len(t.windows)-1]
	post(t.front.session, page.BringToFront, cdp.Empty{})
	return true
}

// Halt stops the page's scripts and loading for good, so that a page which never rests can still be looked at.
func (t *Tab) Halt() {
	s := t.window().session
	post(s, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	post(s, page.StopLoading, cdp.Empty{})
	// Breaking into a running script can crash the tab, so it is kept for a page that does not answer.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	if do(ctx, s, page.GetFrameTree, cdp.Empty{}) != nil {
		post(s, runtime.TerminateExecution, cdp.Empty{})
	}
}

// Lost is closed when the browser has gone.
func (t *Tab) Lost() <-chan struct{} { return t.browser.root.conn.lost.Done() }
