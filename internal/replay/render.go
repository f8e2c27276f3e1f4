// Package replay shows stored captures in the browser, behind a proxy that has no code to dial out.
package replay

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/browser"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/secret"
	"github.com/befund/befund/internal/tour"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// Seed starts the random numbers of every replayed document.
const Seed = 1

//go:embed clock.js
var clockScript string

// ClockScript returns the script that gives a page a fixed clock, starting at the given time, and seeded random numbers.
func ClockScript(start time.Time) string {
	return fmt.Sprintf("(%s)(%d, %d);", clockScript, start.UnixMilli(), Seed)
}

// Options says how to render. The zero value shows the page on a desktop in English and UTC, and only scrolls it.
type Options struct {
	Timeout time.Duration
	// Like is the live visit that recorded the page, if there is one. The replay then has its visitor and conduct.
	Like *visit.Visit
	// Visitor and Conduct count where Like is nil. Nil behaviours mean scrolling only, and empty ones nothing.
	Visitor browser.Visitor
	Conduct visit.Conduct
	// Interactive hands the window of a visible browser to the user.
	Interactive *tour.Interactive
}

func (o Options) plan(root evidence.Capture) tour.Plan {
	plan := tour.Plan{
		URL: root.URL, Visitor: o.Visitor, Conduct: o.Conduct, Timeout: o.Timeout, Interactive: o.Interactive,
		PageScript: ClockScript(root.Captured),
	}
	if o.Like != nil {
		plan.Visitor, plan.Conduct = browser.VisitorOf(o.Like.Environment), o.Like.Conduct
		// A page may route by the fragment, which no record holds.
		if url, ok := weburl.Resolve(o.Like.URL, o.Like.URL); ok && weburl.Compare(url, root.URL) == weburl.Exact {
			plan.URL = o.Like.URL
		}
	} else if plan.Conduct.Behaviours == nil {
		plan.Conduct.Behaviours = []visit.Behaviour{visit.Scroll}
	}
	// A rendering must not depend on the machine that makes it.
	plan.Visitor.Language = cmp.Or(plan.Visitor.Language, "en-US")
	plan.Visitor.TimeZone = cmp.Or(plan.Visitor.TimeZone, "UTC")
	return plan
}

// Render shows the page with the given root and returns what was seen, served and missing. A page that runs out of
// time or misbehaves gives a partial visit. If the case cannot be read or ctx ends, there is an error.
func Render(ctx context.Context, b *browser.Browser, r evidence.Reader, root evidence.Capture, opts Options) (*visit.Visit, error) {
	if !pick.Readable(root) || !weburl.IsWeb(root.URL) {
		return nil, words.Error("replay.no_body", words.Text("capture", root.ID))
	}
	budget := tour.NewBudget(ctx)
	defer budget.Close()
	s, err := listen(ctx, NewLookup(r, root), budget.Stop)
	if err != nil {
		return nil, err
	}
	plan := opts.plan(root)
	plan.Proxy, plan.Log = s.proxy.Addr(), &s.log
	t, err := tour.Open(b, budget, plan)
	if err != nil {
		_ = s.close()
		return nil, cmp.Or(ctx.Err(), err)
	}
	s.tab.Store(t.Tab)
	t.Run()
	t.Close()
	if err := cmp.Or(s.close(), ctx.Err()); err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	v := t.Result()
	disclose(v, root)
	if opts.Like == nil && !pick.IsRedirect(root) && len(v.Views) > 0 && weburl.Compare(root.URL, v.RootURL) > weburl.Variant {
		v.Warn(words.New("replay.left_root", words.Text("url", v.RootURL)))
	}
	if opts.Like != nil {
		v.Secrets = opts.Like.Secrets
		secret.Scrub(v)
	}
	return v, nil
}

// disclose notes all that the replay set in place of the real thing.
func disclose(v *visit.Visit, root evidence.Capture) {
	v.Replay = &visit.Replay{Root: root.ID, Clock: root.Captured, Seed: Seed}
	v.Note(words.New("replay.clock", words.Time("time", root.Captured)))
	for _, request := range v.Requests {
		for _, rule := range request.Rules {
			v.Note(words.New("replay.substituted", words.Text("url", request.URL), words.Text("served", request.ServedURL),
				words.Part("rule", words.New("replay.rule."+rule))))
		}
	}
}
