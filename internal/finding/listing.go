package finding

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

// Lister is what a view knows of a case. An [evidence.View] is one.
type Lister interface {
	evidence.Reader
	Within(ctx context.Context, scope evidence.Scope, source string) iter.Seq2[evidence.Capture, error]
	Listings(ctx context.Context, scope evidence.Scope) ([]evidence.Query, error)
	Chain() evidence.Chain
}

// Listing says which captures a view is of, and what may be lacking among them.
type Listing struct {
	Scope  evidence.Scope `json:"scope"`
	Source string         `json:"source,omitempty"`
	// Basis tells of the archives' whole answers for the scope.
	Basis []words.Message `json:"basis,omitempty"`
	// Gaps are the reasons why a source may have captures that the view lacks.
	Gaps []words.Message `json:"gaps,omitempty"`
}

// maxSentences bounds Basis and Gaps, since a fetch may ask an index about hundreds of elements.
const maxSentences = 12

// ListingOf finds what a view of a scope rests on.
func ListingOf(ctx context.Context, c Lister, scope evidence.Scope, source string) (Listing, error) {
	l := Listing{Scope: scope, Source: source}
	queries, err := c.Listings(ctx, scope)
	if err != nil {
		return l, err
	}
	var archives []string
	for _, e := range c.Chain() {
		switch {
		case source != "" && source != e.Source && source != e.ID:
		case e.Action == evidence.ActionFetch && !slices.Contains(archives, e.Source):
			archives = append(archives, e.Source)
		case e.Action == evidence.ActionImport && e.Contents != nil && e.Contents.Faults > 0:
			l.Gaps = append(l.Gaps, words.New("views.gap.faults", words.Text("file", e.Source), words.Count("count", e.Contents.Faults)))
		}
	}
	for _, archive := range archives {
		if err := l.addArchive(ctx, c, archive, queries); err != nil {
			return l, err
		}
	}
	l.Basis, l.Gaps = shorten(l.Basis), shorten(l.Gaps)
	return l, nil
}

func (l *Listing) addArchive(ctx context.Context, c Lister, archive string, queries []evidence.Query) error {
	covered := false
	for _, q := range queries {
		if q.Archive != archive {
			continue
		}
		covers := l.Scope.URL != "" && q.Covers(l.Scope)
		if covered = covered || covers; q.Outcome != evidence.Answered && q.Outcome != evidence.NoCaptures {
			l.Gaps = append(l.Gaps, q.Message())
		} else if covers {
			l.Basis = append(l.Basis, q.Message())
		}
	}
	// A view of the whole case does not claim to show what an archive has.
	if covered || l.Scope.URL == "" {
		return nil
	}
	anyTime := evidence.Scope{URL: l.Scope.URL, Match: l.Scope.Match}
	for _, err := range c.Within(ctx, anyTime, archive) {
		l.Gaps = append(l.Gaps, words.New("views.gap.unasked", words.Text("archive", archive), words.Text("url", pattern(l.Scope))))
		return err
	}
	return nil
}

func shorten(sentences []words.Message) []words.Message {
	if more := len(sentences) - maxSentences; more > 1 {
		return append(sentences[:maxSentences], words.New("views.more", words.Count("count", more)))
	}
	return sentences
}

// Complete reports whether the view has all that its sources gave or could have given for the scope.
func (l Listing) Complete() bool { return len(l.Gaps) == 0 }

// Subject names the captures in a few words.
func (l Listing) Subject() words.Message {
	m := words.New("views.subject.case")
	if l.Scope.URL != "" {
		m = words.Verbatim(pattern(l.Scope))
	}
	if !l.Scope.From.IsZero() {
		m = words.New("views.subject.from", words.Part("subject", m), words.Time("from", l.Scope.From))
	}
	if !l.Scope.To.IsZero() {
		m = words.New("views.subject.to", words.Part("subject", m), words.Time("to", l.Scope.To))
	}
	if l.Source != "" {
		m = words.New("views.subject.source", words.Part("subject", m), words.Text("source", l.Source))
	}
	return m
}

// pattern writes a scope as a user would type it. It has no scheme, since a scope includes both.
func pattern(s evidence.Scope) string {
	_, rest, _ := strings.Cut(s.URL, "://")
	switch s.Match {
	case evidence.MatchPrefix:
		return rest + "*"
	case evidence.MatchDomain:
		host, _, _ := strings.Cut(rest, "/")
		return "*." + host
	}
	return rest
}

// Captures yields the listing's captures.
func (l Listing) Captures(ctx context.Context, c Lister) wayback.Captures {
	return c.Within(ctx, l.Scope, l.Source)
}

// Calendar computes the calendar of captures, and reads the bodies where they seem to differ.
func Calendar(ctx context.Context, r evidence.Reader, captures wayback.Captures) (*wayback.Calendar, error) {
	calendar, err := wayback.CalendarOf(captures)
	if err == nil && calendar.Content != nil {
		err = calendar.Content.Examine(ctx, r)
	}
	return calendar, err
}

// Summary computes the listing's summary. It also reads what is older than the period, to tell which URLs are new.
func (l Listing) Summary(ctx context.Context, c Lister) (*wayback.Summary, error) {
	from := l.Scope.From
	l.Scope.From = time.Time{}
	return wayback.SummaryOf(l.Captures(ctx, c), from)
}
