package fulltext

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/befund/befund/internal/words"
)

// MaxQuery is the length in characters of the longest query.
const MaxQuery = 1000

// Query is words and phrases, all of which a text must have. It has no operators and no wildcards.
type Query struct {
	terms []*folded
	whole bool
}

// Parse reads a query, in which quotation marks make a phrase. With wholeWords, a word is not found inside another.
func Parse(text string, wholeWords bool) (*Query, error) {
	if utf8.RuneCountInString(text) > MaxQuery {
		return nil, words.Error("views.search.too_long", words.Count("limit", MaxQuery))
	}
	q := &Query{whole: wholeWords}
	marks := strings.NewReplacer("“", `"`, "”", `"`, "„", `"`, "«", `"`, "»", `"`)
	for i, part := range strings.Split(marks.Replace(text), `"`) {
		terms := []string{part}
		if i%2 == 0 {
			terms = strings.Fields(part)
		}
		for _, term := range terms {
			// A hyphen at either end would not match one inside a compound.
			if f := fold(strings.TrimFunc(term, func(r rune) bool { return r == '-' || unicode.IsSpace(r) })); len(f.runes) > 0 {
				q.terms = append(q.terms, f)
			}
		}
	}
	if len(q.terms) == 0 {
		return nil, words.Error("views.search.empty")
	}
	return q, nil
}

// maxTokens narrow the candidates enough.
const maxTokens = 40

// Expression is an SQLite full-text query over [Tokens] that every matching text meets. It is empty if all may match.
func (q *Query) Expression() string {
	var tokens []string
	for _, term := range q.terms {
		bones := term.skeleton()
		if n := len(bones); n == 1 || n == 2 {
			tokens = append(tokens, string(appendToken(nil, bones))+"*")
		}
		for i := 0; i+3 <= len(bones); i++ {
			tokens = append(tokens, string(appendToken(nil, bones[i:i+3])))
		}
	}
	return strings.Join(tokens[:min(len(tokens), maxTokens)], " ")
}

// Snippet is a place in a text, as the text spells it.
type Snippet struct {
	Before, Match, After string
}

const (
	maxSnippets = 3
	// around is how many characters a snippet has on each side.
	around = 60
)

type place struct{ from, to int }

// Find returns how often the terms occur in a text, which is 0 unless all do, and shows up to three of the places.
func (q *Query) Find(text string) (count int, snippets []Snippet) {
	f := fold(text)
	// The first place of every term goes before the second of any.
	var ranked [maxSnippets][]place
	for _, term := range q.terms {
		found := 0
		for at := 0; at < len(f.runes); at++ {
			end := f.match(at, term.runes)
			if end < 0 || q.whole && !f.wordAt(text, at, end) {
				continue
			}
			if found < maxSnippets {
				ranked[found] = append(ranked[found], place{int(f.from[at]), int(f.to[end-1])})
			}
			found, at = found+1, end-1
		}
		if found == 0 {
			return 0, nil
		}
		count += found
	}
	var shown []place
	for _, p := range slices.Concat(ranked[:]...) {
		near := func(s place) bool { return p.from > s.from-around/2 && p.to < s.to+around/2 }
		if len(shown) < maxSnippets && !slices.ContainsFunc(shown, near) {
			shown = append(shown, p)
		}
	}
	slices.SortFunc(shown, func(a, b place) int { return cmp.Compare(a.from, b.from) })
	for _, p := range shown {
		snippets = append(snippets, snippet(text, p))
	}
	return count, snippets
}

// match returns where a term that starts at a place ends, or -1. "ü" and "ue" match each other, and "u" matches "ü".
// But "ü" does not match "u": whoever types "Bär" does not mean "Bar".
func (f *folded) match(at int, term []rune) int {
	text := f.runes
	for i := 0; i < len(term); i, at = i+1, at+1 {
		switch {
		case at == len(text):
			return -1
		case text[at] == term[i]:
		case text[at] >= 'ä' && umlautBase[text[at]] == term[i] && term[i] != 0:
			// In "Säen", the e that follows is the text's own.
			if i+1 < len(term) && term[i+1] == 'e' && leadingEs(term[i+1:]) > leadingEs(text[at+1:]) {
				i++
			}
		case term[i] >= 'ä' && umlautBase[term[i]] == text[at] && text[at] != 0 && at+1 < len(text) && text[at+1] == 'e':
			at++
		default:
			return -1
		}
	}
	return at
}

func leadingEs(runes []rune) (n int) {
	for n < min(len(runes), 3) && runes[n] == 'e' {
		n++
	}
	return n
}

// wordAt reports whether a match neither begins nor ends inside a word of the text.
func (f *folded) wordAt(text string, at, end int) bool {
	joins := func(r rune) bool { return (unicode.IsLetter(r) || unicode.IsDigit(r)) && !unspaced(r) }
	before, _ := utf8.DecodeLastRuneInString(text[:f.from[at]])
	after, _ := utf8.DecodeRuneInString(text[f.to[end-1]:])
	return (!joins(before) || !joins(f.runes[at])) && (!joins(after) || !joins(f.runes[end-1]))
}

func snippet(text string, p place) Snippet {
	from, to := p.from, p.to
	for range around {
		_, back := utf8.DecodeLastRuneInString(text[:from])
		_, forth := utf8.DecodeRuneInString(text[to:])
		from, to = from-back, to+forth
	}
	// The mark keeps the ends of two blocks from reading as one sentence.
	line := func(part string) string { return strings.Clone(strings.ReplaceAll(part, "\n", " ¶ ")) }
	s := Snippet{line(text[from:p.from]), line(text[p.from:p.to]), line(text[p.to:to])}
	if from > 0 {
		if space := strings.IndexByte(s.Before, ' '); space >= 0 && space < around/3 {
			s.Before = s.Before[space:]
		}
		s.Before = "…" + s.Before
	}
	if to < len(text) {
		if space := strings.LastIndexByte(s.After, ' '); space >= 0 && len(s.After)-space < around/3 {
			s.After = s.After[:space+1]
		}
		s.After += "…"
	}
	return s
}
