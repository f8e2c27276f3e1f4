package wayback

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/warc"
	"github.com/befund/befund/internal/words"
)

// retrieval is one playback query under way.
type retrieval struct {
	*client
	Request
	q evidence.Query
}

func (c *client) Get(ctx context.Context, request Request) (evidence.Query, error) {
	g := &retrieval{client: c, Request: request, q: c.newQuery(evidence.QueryPlayback, evidence.Scope{URL: request.URL})}
	g.URL, g.q.At = g.q.URL, request.At.UTC().Truncate(time.Second)
	var err error
	switch c.dialect {
	case archive.Memento:
		err = g.fromMemento(ctx)
	case archive.CommonCrawl:
		err = g.fromCrawl(ctx)
	default:
		stamp := archive.Stamp(request.At)
		if request.Listed != nil {
			stamp = cmp.Or(request.Listed.Timestamp, stamp)
		}
		_, err = g.play(ctx, archive.Playback{Prefix: c.playback, Stamp: stamp, Flag: archive.Raw, URL: g.URL}.String(), nil, true)
	}
	// What was interrupted before an answer counts as never asked.
	if err != nil || ctx.Err() != nil && !g.q.Finished {
		return g.q, cmp.Or(err, context.Cause(ctx))
	}
	return g.q, c.conclude(g.q)
}

func (g *retrieval) have(url string, captured time.Time) bool {
	return g.Have != nil && g.Have(url, captured)
}

// play asks for an address and gives the query its outcome. With raw, a capture that the archive names by timestamp
// and URL is asked for unaltered. It returns the last address asked.
func (g *retrieval) play(ctx context.Context, address string, header http.Header, raw bool) (string, error) {
	g.q.Outcome, g.q.Reason, g.q.Finished = "", words.Message{}, false
	var better string
	k := call{address: address, purpose: archive.ForPlayback, header: header, fields: []warc.Field{urlField(g.URL)}}
	k.skip = func(_ int, h http.Header) bool {
		served, ok := archive.ReadServed(g.dialect, address, g.URL, h)
		// A TimeGate may serve the capture itself, rewritten.
		if p, shaped := archive.SplitPlayback(served.Address); ok && shaped && raw && served.AsShown {
			p.Flag = archive.Raw
			better, _ = g.within(p.String())
		}
		return ok && (better != "" || g.have(served.URL, served.Time))
	}
	r, err := g.follow(ctx, k, func(target string) string {
		p, shaped := archive.SplitPlayback(target)
		t, precision, _ := archive.ParseStamp(p.Stamp)
		if shaped && precision == "" && g.have(p.URL, t) {
			g.answered(t)
			return ""
		}
		if address = target; shaped && raw {
			p.Flag = archive.Raw
			address = p.String()
		}
		return address
	})
	if err != nil {
		return "", err
	}
	defer r.close()
	if better != "" {
		return g.play(ctx, better, nil, false)
	}
	g.judge(r)
	return r.address, nil
}

func (g *retrieval) answered(served time.Time) {
	g.q.Outcome, g.q.Served, g.q.Finished = evidence.Answered, served, true
}

func (g *retrieval) judge(r *reply) {
	switch r.verdict {
	case archive.Jump: // to a capture at hand
	case archive.Absent:
		g.q.Outcome, g.q.Finished = evidence.NoCaptures, true
	case archive.Capture:
		served, ok := archive.ReadServed(g.dialect, r.address, g.URL, r.message.Header)
		switch {
		case !ok:
			g.q.Outcome, g.q.Reason = evidence.Failed, words.New("archive.undated")
		case served.Stamp != "":
			g.q.Outcome, g.q.Reason, g.q.Finished = evidence.Failed, words.New("archive.invalid_date", words.Text("timestamp", served.Stamp)), true
		case r.fault != nil:
			g.q.Outcome, g.q.Reason, g.q.Served = evidence.Incomplete, r.trouble(), served.Time
		default:
			g.answered(served.Time)
		}
	case archive.Content:
		g.q.Outcome, g.q.Reason = evidence.Failed, words.New("archive.own_page")
	default:
		failed(&g.q, r)
	}
}

// nearestRow asks the index, where playback cannot find a capture by its time. If there is none, the query has its outcome.
func (g *retrieval) nearestRow(ctx context.Context, scope evidence.Scope) (*archive.Row, error) {
	var best *archive.Row
	listed, err := g.list(ctx, scope, "", func(row archive.Row) {
		if row.Precision == "" && (!row.Revisit || g.dialect != archive.CommonCrawl) &&
			(best == nil || row.Time.Sub(g.At).Abs() < best.Time.Sub(g.At).Abs()) {
			best = &row
		}
	})
	switch {
	case err != nil, best != nil && !g.have(best.URL, best.Time):
		return best, err
	case best != nil:
		g.answered(best.Time)
	case listed.Outcome == evidence.Answered:
		g.q.Outcome, g.q.Reason, g.q.Finished = evidence.Failed, words.New("archive.no_usable_row"), true
	case listed.Outcome == evidence.Incomplete:
		g.q.Outcome, g.q.Reason = evidence.Failed, listed.Reason
	default:
		g.q.Outcome, g.q.Reason, g.q.Finished = listed.Outcome, listed.Reason, listed.Finished
	}
	return nil, nil
}
