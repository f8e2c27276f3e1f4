// Package capture records a live page: the browser visits it behind the recorder.
package capture

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"runtime/debug"
	"slices"
	"time"

	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/recorder"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/tour"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// The budgets of one page where none are set.
const (
	DefaultTimeout  = tour.DefaultTimeout
	DefaultMaxBytes = 500_000_000
)

type (
	// Network is the way out: resolver, dialler, trusted roots and upstream proxy.
	Network = recorder.Network
	// Step is one line of a steps file; see [ReadSteps].
	Step = tour.Step
	// Interactive hands the window to the examiner.
	Interactive = tour.Interactive
)

// Options says how to capture a page. The zero value runs every behaviour and leaves a consent dialog alone.
type Options struct {
	// Load is written into each record's field Befund-Load.
	Load string
	// Software names the program and its version in the WARC file.
	Software string
	Timeout  time.Duration
	MaxBytes int64

	Visitor browser.Visitor
	Network Network

	Consent visit.Consent
	// Behaviours are those to run: all if nil, none if empty.
	Behaviours []visit.Behaviour
	// Cookies are stored before the page is opened; see [ReadCookies].
	Cookies []*http.Cookie
	// Steps are followed once the page has loaded, before the behaviours.
	Steps []Step
	// Interactive needs a browser that was started as visible.
	Interactive *Interactive
	// Progress, if set, is told of each action, perhaps from several goroutines.
	Progress func(visit.Action)
}

// Page visits a URL in a fresh context of the browser, and writes what passed over the wire to out as a gzipped WARC.
//
// A budget that is spent, a hostile page or the end of ctx gives a partial visit and no error. If nothing came for the
// URL, or out failed, there is both a visit and an error. With an error in the options there is no visit.
func Page(ctx context.Context, b *browser.Browser, address string, out io.Writer, opts Options) (*visit.Visit, error) {
	if !weburl.IsWeb(address) {
		return nil, words.Error("capture.not_web", words.Text("url", address))
	}
	if opts.Timeout < 0 || opts.MaxBytes < 0 {
		return nil, words.Error("capture.bad_budget")
	}
	if opts.Interactive != nil && !b.Visible() {
		return nil, errors.New("an interactive capture needs a visible browser")
	}
	if opts.Behaviours == nil {
		opts.Behaviours = visit.AllBehaviours()
	}
	route, err := opts.Network.Route()
	if err != nil {
		return nil, err
	}
	budget := tour.NewBudget(ctx)
	defer budget.Close()
	file := warc.NewWriter(out)
	rec, err := recorder.Start(file, recorder.Options{
		Route: route, Load: opts.Load, MaxBytes: cmp.Or(opts.MaxBytes, DefaultMaxBytes), Stop: budget.Stop,
	})
	if err != nil {
		return nil, err
	}
	defer rec.Close()
	t, err := tour.Open(b, budget, tour.Plan{
		URL: address, Proxy: rec.Addr(), Log: &rec.Log, Visitor: opts.Visitor, Timeout: opts.Timeout,
		Conduct: visit.Conduct{Consent: opts.Consent, Behaviours: opts.Behaviours},
		Cookies: opts.Cookies, Steps: opts.Steps, Interactive: opts.Interactive, Progress: opts.Progress,
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	if err := file.Info(info(opts, t.Tab.Environment())...); err != nil {
		t.Close()
		return nil, err
	}
	writeErr := record(t, rec, budget)

	v := t.Result()
	v.Load, v.Connections, v.Environment.Proxy = opts.Load, rec.Connections(), route.Proxy()
	assess(v)
	hideSecrets(v, &rec.Seen, opts.Cookies)
	if writeErr == nil && v.Status == 0 {
		return v, rootFailure(ctx, v)
	}
	return v, writeErr
}

func record(t *tour.Tour, rec *recorder.Recorder, budget *tour.Budget) error {
	cut := func() {
		if cause := budget.Cause(); errors.Is(cause, tour.ErrTimeSpent) {
			rec.Cut(words.Mark(recorder.ErrTime, cause))
		} else if cause != nil {
			rec.Cut(cause)
		}
	}
	defer context.AfterFunc(budget.Work, cut)()
	t.Run()
	complete(budget.Work, t, rec)
	t.Close()
	rec.Drain(budget.Work)
	cut()
	return rec.Close()
}

func info(opts Options, e visit.Environment) []warc.Field {
	software := "befund"
	if build, ok := debug.ReadBuildInfo(); ok {
		software += " " + build.Main.Version
	}
	return []warc.Field{
		{Name: "software", Value: cmp.Or(opts.Software, software)},
		{Name: "format", Value: "WARC File Format 1.1"},
		{Name: "browser", Value: e.Browser},
		{Name: "http-header-user-agent", Value: e.UserAgent},
	}
}

func rootFailure(ctx context.Context, v *visit.Visit) error {
	reason := words.New("browser.gone")
	if len(v.Warnings) > 0 {
		reason = v.Warnings[0]
	}
	if i := slices.IndexFunc(v.Requests, func(r visit.Request) bool { return r.Outcome == visit.Failed }); i >= 0 {
		reason = v.Requests[i].Reason
	}
	v.Partial = true
	err := words.Error("capture.no_root", words.Text("url", v.URL), words.Part("reason", reason))
	if ctx.Err() != nil {
		return words.Mark(ctx.Err(), err)
	}
	return err
}

// assess turns what happened on the wire into warnings and notes.
func assess(v *visit.Visit) {
	for _, c := range v.Connections {
		if c.TLS != nil && !c.TLS.Valid {
			v.Warn(words.New("capture.bad_certificate", words.Text("host", c.Host), words.Part("problem", c.TLS.Problem)))
		}
	}
	var cut, failed []visit.Request
	for _, r := range v.Requests {
		unanswered := r.Outcome == visit.Failed && r.Reason.ID == "capture.still_open"
		switch {
		case r.By == visit.ByBrowser, r.Kind == "ping":
		case r.Status == http.StatusSwitchingProtocols, r.MIME == "text/event-stream", r.MIME == "multipart/x-mixed-replace":
			v.Note(words.New("capture.stream", words.Text("url", r.URL)))
		case r.Truncated, unanswered:
			cut = append(cut, r)
		case r.Outcome == visit.Failed && r.Kind != "document":
			failed = append(failed, r)
		}
	}
	if len(cut) > 0 {
		v.Lacks(words.New("capture.cut", words.Count("count", len(cut)), words.Text("url", cut[0].URL), words.Part("reason", cut[0].Reason)))
	}
	if len(failed) > 0 {
		v.Warn(words.New("capture.failed", words.Count("count", len(failed)), words.Text("url", failed[0].URL), words.Part("reason", failed[0].Reason)))
	}
	if v.Environment.Proxy != "" {
		v.Note(words.New("capture.proxied", words.Text("proxy", v.Environment.Proxy)))
	}
}

func hideSecrets(v *visit.Visit, seen *recorder.Seen, cookies []*http.Cookie) {
	noteUserinfo(v)
	tokens, authorized := seen.Tokens()
	v.Credentials = v.Credentials || authorized
	if !v.NeedsMask() {
		return
	}
	// A password is short enough to be guessed from the hash of a body that holds it.
	passwords := secret.NewSet(v.Secrets)
	for i := range v.Requests {
		r := &v.Requests[i]
		if body, kept := seen.Sent(r.BodySHA256); !kept || passwords.Text(string(body)) != string(body) {
			r.BodySHA256 = ""
		}
	}
	for _, c := range cookies {
		tokens = append(tokens, c.Value)
	}
	v.Secrets = append(v.Secrets, secret.Tokens(tokens)...)
	secret.Scrub(v)
}

// noteUserinfo counts a user name and password in the address as credentials.
func noteUserinfo(v *visit.Visit) {
	u, err := url.Parse(v.URL)
	if err != nil || u.User == nil {
		return
	}
	if password, ok := u.User.Password(); ok {
		v.Secrets = append(v.Secrets, password)
	}
	v.Credentials = true
}
