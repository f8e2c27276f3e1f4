package evidence

import (
	"context"
	"iter"
	"strings"

	"github.com/befund/befund/internal/weburl"
)

// Within yields the captures in a scope, by URL key and under each key oldest first. A scope without a URL is the
// whole case, and a prefix includes the page that it names. Source, if set, is as in [Filter].
func (v *View) Within(ctx context.Context, scope Scope, source string) iter.Seq2[Capture, error] {
	where, args := scope.condition()
	if source != "" {
		where += ` AND source IN (SELECT source FROM files WHERE ? IN (source, acquisition))`
		args = append(args, source)
	}
	own := weburl.Key(scope.URL)
	return func(yield func(Capture, error) bool) {
		originals := originals{view: v}
		key, inside := "", true
		for r, err := range v.rows(ctx, where+` ORDER BY urlkey, captured, entry, number`, args...) {
			if err != nil {
				yield(Capture{}, err)
				return
			}
			if scope.Match == MatchPrefix && r.urlkey != key {
				key, inside = r.urlkey, r.urlkey == own || !strings.HasSuffix(scope.URL, "/") || strings.HasPrefix(r.urlkey, strings.TrimSuffix(own, "/")+"/")
			}
			if !inside || source != "" && source != r.in.source && source != r.in.acquisition {
				continue
			}
			if c, err := originals.resolve(ctx, r); !yield(c, err) || err != nil {
				return
			}
		}
	}
}

// condition selects the scope as one range of the index. For a folder, that includes names which only begin like it.
func (s Scope) condition() (where string, args []any) {
	key := weburl.Key(s.URL)
	switch {
	case s.URL == "":
	case s.Match == MatchPrefix:
		where, args = ` AND urlkey >= ? AND urlkey < ?`, []any{key, key + "\xff"}
	case s.Match == MatchDomain:
		host, _, _ := strings.Cut(key, ")")
		where, args = ` AND urlkey >= ? AND urlkey < ?`, []any{host + ")", host + "-"}
	default:
		where, args = ` AND urlkey = ?`, []any{key}
	}
	if !s.From.IsZero() {
		where, args = where+` AND captured >= ?`, append(args, s.From.UnixMicro())
	}
	if !s.To.IsZero() {
		// A bound in whole seconds includes its fractions.
		where, args = where+` AND captured < ?`, append(args, (s.To.Unix()+1)*1e6)
	}
	return where, args
}
