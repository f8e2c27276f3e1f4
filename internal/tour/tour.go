// Package tour is the course of a visit, the same live and in replay: open the page, look at it, answer a consent
// dialog, follow steps, run the behaviours, and look again. It logs every action.
package tour

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// DefaultTimeout is the time for one page where none is set.
const DefaultTimeout = 90 * time.Second

var (
	//go:embed js/dom.js
	domScript string
	//go:embed js/behaviours.js
	behavioursScript string
	//go:embed js/candidates.js
	candidatesScript string
	//go:embed js/consent.js
	consentScript string
	//go:embed js/steps.js
	stepsScript string
	//go:embed js/dialogs.js
	dialogsScript string
	//go:embed js/watch.js
	watchScript string
)

// Plan says what to do on a visit.
type Plan struct {
	URL string
	// Proxy is the host and port of the proxy, and Log its log.
	Proxy      string
	Log        *proxy.Log
	Visitor    browser.Visitor
	PageScript string
	Conduct    visit.Conduct
	// Timeout is DefaultTimeout if zero; an interactive visit then has no limit.
	Timeout     time.Duration
	Cookies     []*http.Cookie
	Steps       []Step
	Interactive *Interactive
	// Progress, if set, is told of each action.
	Progress func(visit.Action)
}

// Tour is a visit under way.
type Tour struct {
	Tab *browser.Tab

	plan   Plan
	budget *Budget
	marks  chan string
	closed chan struct{}
	// Only the goroutine that runs the tour uses these.
	arrival     browser.Arrival
	seen        sight
	restless    bool
	marked      int
	consentSeen bool

	mu       sync.Mutex
	visit    *visit.Visit
	counts   map[browser.EventKind]int
	messages []message
	// examiner is true while the examiner has the window.
	examiner bool
}

// Open opens a fresh tab and starts the clock. The caller calls Close.
func Open(b *browser.Browser, budget *Budget, plan Plan) (*Tour, error) {
	if err := checkConduct(plan.Conduct); err != nil {
		return nil, err
	}
	plan.Conduct.Consent = cmp.Or(plan.Conduct.Consent, visit.Leave)
	t := &Tour{
		plan: plan, budget: budget, counts: map[browser.EventKind]int{}, marks: make(chan string, 16), closed: make(chan struct{}),
		seen:  sight{icons: map[string]bool{}},
		visit: &visit.Visit{URL: plan.URL, Started: time.Now().UTC(), Conduct: plan.Conduct},
	}
	tools := domScript + behavioursScript + candidatesScript + consentScript + stepsScript
	if plan.Interactive != nil {
		tools += watchScript
	} else {
		plan.PageScript += fmt.Sprintf("(%s)(%d);", dialogsScript, maxDialogs)
	}
	ctx, cancel := context.WithTimeoutCause(budget.Work, time.Minute, words.Error("browser.unresponsive"))
	defer cancel()
	var err error
	t.Tab, err = b.Open(ctx, browser.TabOptions{
		Proxy: plan.Proxy, Visitor: plan.Visitor, PageScript: plan.PageScript, Tools: tools, Notify: t.onEvent,
	})
	if err != nil {
		return nil, err
	}
	t.visit.Environment = t.Tab.Environment()
	if plan.Interactive == nil || plan.Timeout != 0 {
		budget.limit(cmp.Or(plan.Timeout, DefaultTimeout))
	}
	return t, nil
}

func checkConduct(c visit.Conduct) error {
	if !slices.Contains([]visit.Consent{"", visit.Leave, visit.Reject, visit.Accept}, c.Consent) {
		return words.Error("browser.bad_consent", words.Text("text", string(c.Consent)))
	}
	for _, b := range c.Behaviours {
		if !slices.Contains(visit.AllBehaviours(), b) {
			return words.Error("browser.bad_behaviour", words.Text("text", string(b)))
		}
	}
	return nil
}

// Run carries out the plan as far as the budget allows. What goes wrong ends up in the visit.
func (t *Tour) Run() {
	halt := sync.OnceFunc(t.Tab.Halt)
	defer context.AfterFunc(t.budget.Work, halt)()
	if err := t.course(t.budget.Work); err != nil {
		t.budget.Stop(err)
		halt()
	}
	if t.shown() && (t.plan.Interactive == nil || len(t.visit.Views) == 0) {
		t.lookIfChanged(visit.Final)
	}
}

func (t *Tour) course(ctx context.Context) error {
	t.loadCookies(ctx)
	if err := t.open(ctx, visit.ByBefund, t.plan.URL); err != nil {
		return err
	}
	if t.shown() {
		t.look(visit.First, "")
		if _, err := t.treatConsent(ctx); err != nil {
			return err
		}
	}
	if err := t.followSteps(ctx); err != nil {
		return err
	}
	if t.plan.Interactive != nil {
		return t.interact(ctx)
	}
	if !t.shown() {
		return nil
	}
	if err := t.behave(ctx); err != nil {
		return err
	}
	// Some dialogs come up only after a while, or on scrolling.
	answered, err := t.treatConsent(ctx)
	if answered && err == nil {
		err = t.behave(ctx)
	}
	if !t.consentSeen && t.plan.Conduct.Consent != visit.Leave {
		t.Note(words.New("browser.consent_none"))
	}
	t.checkBlocked(ctx)
	return err
}

func (t *Tour) loadCookies(ctx context.Context) {
	loaded := 0
	for _, c := range t.plan.Cookies {
		if err := t.Tab.SetCookie(ctx, c); err != nil {
			t.warn(words.New("capture.cookie_refused", words.Text("name", c.Name), words.Text("host", c.Domain)))
			continue
		}
		loaded++
	}
	if loaded > 0 {
		t.Act("cookies", visit.ByBefund, words.New("capture.act.cookies", words.Count("count", loaded)))
		t.edit(func(v *visit.Visit) { v.Credentials = true })
	}
}

func (t *Tour) open(ctx context.Context, by visit.Actor, url string) (err error) {
	t.Act("open", by, words.New("capture.act.open", words.Text("url", url)))
	if t.arrival, err = t.Tab.Navigate(ctx, url); err != nil || t.arrival.Download {
		return err
	}
	return t.settle(ctx, afterLoad)
}

// shown reports whether the window has a document from the web.
func (t *Tour) shown() bool {
	at := t.Tab.Location()
	return at.URL != "" && at.URL != "about:blank" && !at.Failed
}

// How long to wait after a load, after an action, and on a page that is known never to rest.
var (
	afterLoad   = browser.Patience{Load: 30 * time.Second, Network: 12 * time.Second, Timers: 3 * time.Second}
	afterAction = browser.Patience{Load: 30 * time.Second, Network: 10 * time.Second, Timers: 2200 * time.Millisecond}
	briefly     = browser.Patience{Load: 2 * time.Second, Network: 2 * time.Second, Timers: 500 * time.Millisecond}
)

func (t *Tour) settle(ctx context.Context, patience browser.Patience) error {
	if t.restless && patience != afterLoad {
		patience = briefly
	}
	rested, err := t.Tab.Settle(ctx, t.plan.Log, patience)
	if err == nil && !rested {
		t.restless = true
		t.Note(words.New("browser.restless"))
	}
	return err
}

// Act logs an action that is about to be taken.
func (t *Tour) Act(kind string, by visit.Actor, detail words.Message) {
	t.actAt(time.Now(), t.Tab.Location().URL, kind, by, detail)
}

func (t *Tour) actAt(at time.Time, url, kind string, by visit.Actor, detail words.Message) {
	if url == "about:blank" {
		url = ""
	}
	action := visit.Action{Time: at.UTC(), Kind: kind, By: by, URL: url, Detail: detail}
	var secrets []string
	t.edit(func(v *visit.Visit) {
		secrets = slices.Clone(v.Secrets)
		// A behaviour may learn only afterwards that it did something.
		i := len(v.Actions)
		for i > 0 && v.Actions[i-1].Time.After(at) {
			i--
		}
		v.Actions = slices.Insert(v.Actions, i, action)
	})
	if t.plan.Progress != nil {
		t.plan.Progress(secret.NewSet(secrets).Action(action))
	}
}

func (t *Tour) edit(change func(*visit.Visit)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change(t.visit)
}

// Note adds a note to the visit.
func (t *Tour) Note(m words.Message) { t.edit(func(v *visit.Visit) { v.Note(m) }) }

func (t *Tour) warn(m words.Message) { t.edit(func(v *visit.Visit) { v.Warn(m) }) }

// Lacks marks the visit as partial.
func (t *Tour) Lacks(m words.Message) { t.edit(func(v *visit.Visit) { v.Lacks(m) }) }

func (t *Tour) keepSecret(value string) {
	t.edit(func(v *visit.Visit) {
		if value != "" && !slices.Contains(v.Secrets, value) {
			v.Secrets, v.Credentials = append(v.Secrets, value), true
		}
	})
}
