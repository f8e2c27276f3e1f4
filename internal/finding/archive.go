package finding

import (
	"context"
	"iter"
	"slices"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// archiveReader is a reader that also knows what web archives were asked. An [evidence.View] is one.
type archiveReader interface {
	evidence.Reader
	List(context.Context, evidence.Filter) iter.Seq2[evidence.Capture, error]
	Queries(ctx context.Context, url string) ([]evidence.Query, error)
	Listings(context.Context, evidence.Scope) ([]evidence.Query, error)
}

// Archives is what web archives say of a page.
type Archives struct {
	// Queries are the index queries that the choice of the capture rests on, and requests to capture the page.
	Queries []evidence.Query `json:"queries,omitempty"`
	// Witnesses are the other archives' captures of the page.
	Witnesses []Witness `json:"witnesses,omitempty"`
	// Relied are the archived captures that the finding rests on, the root's first.
	Relied []evidence.Capture `json:"relied,omitempty"`

	cautions, gaps []words.Message
}

// Qualify returns what must be said of a chosen capture because of its custody, and of what archives did or did not answer.
func Qualify(ctx context.Context, r evidence.Reader, want pick.Want, choice pick.Choice) ([]words.Message, error) {
	found, err := doubts(ctx, r, want, choice)
	if err != nil {
		return nil, err
	}
	a, err := archivesOn(ctx, r, want, choice)
	if a == nil {
		return found, err
	}
	return slices.Concat(found, a.cautions, a.gaps), err
}

// archivesOn returns nil if no archive has a part in the matter.
func archivesOn(ctx context.Context, reader evidence.Reader, want pick.Want, choice pick.Choice) (*Archives, error) {
	r, ok := reader.(archiveReader)
	if !ok {
		return nil, nil
	}
	a := &Archives{}
	for _, url := range slices.Compact([]string{weburl.Normal(want.URL), weburl.Normal(choice.Root.URL)}) {
		if err := a.weighQueries(ctx, r, want, choice, url); err != nil {
			return nil, err
		}
	}
	if choice.Root.Archived == nil && len(a.Queries) == 0 {
		return nil, nil
	}
	a.weighRoot(choice.Root)
	if err := a.weighListed(ctx, r, want, choice); err != nil {
		return nil, err
	}
	return a, a.hearWitnesses(ctx, r, choice.Root)
}

func (a *Archives) weighQueries(ctx context.Context, r archiveReader, want pick.Want, choice pick.Choice, url string) error {
	listings, err := r.Listings(ctx, evidence.Scope{URL: url})
	if err != nil {
		return err
	}
	for _, q := range listings {
		if a.has(q) {
			continue
		}
		switch a.Queries = append(a.Queries, q); q.Outcome {
		case evidence.Answered:
		case evidence.NoCaptures:
			a.gaps = append(a.gaps, q.Message())
		default:
			a.cautions = append(a.cautions, q.Message())
		}
	}
	queries, err := r.Queries(ctx, url)
	if err != nil {
		return err
	}
	captures, err := r.Captures(ctx, url)
	for i, q := range queries {
		again := slices.ContainsFunc(queries[i+1:], func(o evidence.Query) bool { return o.Kind == q.Kind && o.Archive == q.Archive && o.At.Equal(q.At) })
		switch {
		case q.Kind == evidence.QuerySave && !a.has(q):
			a.Queries = append(a.Queries, q)
		case q.Kind == evidence.QueryPlayback && !again && choice.Basis != pick.Named:
			a.weighPlayback(q, captures, want, choice)
		}
	}
	return err
}

func (a *Archives) has(q evidence.Query) bool {
	return slices.ContainsFunc(a.Queries, func(o evidence.Query) bool {
		return o.Kind == q.Kind && o.Archive == q.Archive && o.URL == q.URL && o.Asked.Equal(q.Asked)
	})
}

// weighPlayback names a listed capture that would have been chosen, had the archive served it.
func (a *Archives) weighPlayback(q evidence.Query, captures []evidence.Capture, want pick.Want, choice pick.Choice) {
	i := slices.IndexFunc(captures, func(c evidence.Capture) bool {
		return !c.Held && c.Source == q.Archive && c.Captured.Equal(q.At) && weburl.Compare(c.URL, q.URL) == weburl.Exact
	})
	if i < 0 || want.Source != "" && want.Source != q.Archive {
		return
	}
	if best, _ := want.Best([]evidence.Capture{captures[i], choice.First()}, func(evidence.Capture) bool { return true }); best.ID != captures[i].ID {
		return
	}
	archive, listed := words.Text("archive", q.Archive), words.Time("listed", q.At)
	switch q.Outcome {
	case evidence.Answered:
		a.cautions = append(a.cautions, words.New("fetch.served_another", archive, listed, words.Time("served", q.Served), words.Span("gap", q.Served.Sub(q.At))))
	case evidence.NoCaptures:
		a.cautions = append(a.cautions, words.New("fetch.served_none", archive, listed, words.Time("asked", q.Asked)))
	default:
		a.cautions = append(a.cautions, words.New("fetch.not_served", archive, listed, words.Part("why", q.Message())))
	}
}

func (a *Archives) weighRoot(root evidence.Capture) {
	if root.Archived == nil {
		return
	}
	switch archive := words.Text("archive", root.Source); root.Archived.DigestCheck {
	case evidence.DigestMismatch:
		a.cautions = append(a.cautions, mismatch(root))
	case evidence.DigestNotCompared:
		a.gaps = append(a.gaps, words.New("fetch.root_not_compared", archive))
	}
	if root.Archived.AsShown {
		a.cautions = append(a.cautions, words.New("fetch.as_shown", words.Text("archive", root.Source)))
	}
	if root.Archived.Precision != "" {
		a.gaps = append(a.gaps, words.New("fetch.to_the_minute", words.Text("timestamp", root.Archived.Timestamp)))
	}
	if root.Truncated {
		a.gaps = append(a.gaps, arrivedInPart(root))
	}
}

func mismatch(c evidence.Capture) words.Message {
	return words.New("fetch.mismatch", words.Text("url", c.URL), words.Time("captured", c.Captured), words.Text("archive", c.Source), words.Text("digest", c.Digest))
}

func arrivedInPart(c evidence.Capture) words.Message {
	return words.New("fetch.arrived_in_part", words.Text("url", c.URL), words.Text("archive", c.Source))
}

// weighListed names the listed captures that could not be considered, and those of the period that may show
// another version.
func (a *Archives) weighListed(ctx context.Context, r archiveReader, want pick.Want, choice pick.Choice) error {
	undated, others, example, used := 0, 0, "", choice.First()
	for c, err := range r.List(ctx, evidence.Filter{URL: want.URL, Source: want.Source}) {
		switch {
		case err != nil:
			return err
		case !c.Dated():
			undated, example = undated+1, c.Archived.Timestamp
		case c.Held || pick.IsRedirect(c) || !want.At.Contains(c.Captured) || weburl.Compare(used.URL, c.URL) > weburl.Variant:
		case c.Digest == "" || c.Digest != used.Digest:
			others++
		}
	}
	if others > 0 {
		a.cautions = append(a.cautions, words.New("fetch.other_versions", words.Count("count", others), words.Text("period", want.At.String())))
	}
	if undated > 0 {
		a.gaps = append(a.gaps, words.New("fetch.undated_captures", words.Count("count", undated), words.Text("timestamp", example)))
	}
	return nil
}

// LastWords returns what each archive last said of a URL of which the case holds nothing.
func LastWords(ctx context.Context, r archiveReader, url string) ([]evidence.Query, error) {
	last, err := r.Listings(ctx, evidence.Scope{URL: url})
	if err != nil {
		return nil, err
	}
	queries, err := r.Queries(ctx, url)
	for _, q := range slices.Backward(queries) {
		told := slices.ContainsFunc(last, func(o evidence.Query) bool {
			return o.Archive == q.Archive && (o.Kind == q.Kind || o.Outcome == q.Outcome)
		})
		if q.Kind == evidence.QueryPlayback && !told {
			last = append(last, q)
		}
	}
	// A listing with rows explains nothing: those captures only need fetching.
	return slices.DeleteFunc(last, func(q evidence.Query) bool { return q.Outcome == evidence.Answered }), err
}

// Archived returns the archived captures that the findings rest on, each once.
func (f *Findings) Archived() []evidence.Capture {
	var all []evidence.Capture
	if f.Dating != nil {
		all = f.Dating.Relied()
	}
	for _, p := range f.Pages() {
		if p.Archives != nil {
			all = append(all, p.Archives.Relied...)
		}
	}
	return distinct(all)
}

func distinct(captures []evidence.Capture) []evidence.Capture {
	seen := map[string]bool{}
	return slices.DeleteFunc(captures, func(c evidence.Capture) bool {
		again := seen[c.ID]
		seen[c.ID] = true
		return again || c.Archived == nil
	})
}
