// Package passage finds a quoted passage in a text.
//
// A match ignores letter case, the amount of space, soft hyphens, ligatures, the style of quotation marks and dashes,
// and hyphenation at the end of a line. It never begins or ends inside a longer word or number: "100 euros" is not in
// "1.100 euros", nor "magnetic" in "non-magnetic". What is merely similar is a near match, and never a match.
package passage

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/befund/befund/internal/words"
)

const (
	// MaxLength is the length in characters of the longest passage.
	MaxLength = 5_000
	// MaxMatches is the most that [Passage.Find] returns.
	MaxMatches = 1_000
)

// Passage is a text to look for. It may be used from several goroutines.
type Passage struct {
	text   string
	tokens []token
}

// New prepares a passage. It refuses one that is too long or has neither letters nor digits.
func New(text string) (*Passage, error) {
	switch {
	case utf8.RuneCountInString(text) > MaxLength:
		return nil, words.Error("date.passage_too_long", words.Count("limit", MaxLength))
	case !utf8.ValidString(text):
		return nil, words.Error("date.passage_not_utf8")
	case !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }):
		return nil, words.Error("date.passage_empty")
	}
	return &Passage{text, tokenise(text)}, nil
}

// String returns the passage as it was given.
func (p *Passage) String() string { return p.text }

// Match is where a passage stands in a text, in bytes. End is exclusive.
type Match struct {
	Start int `json:"start"`
	End   int `json:"end"`
}

// In reports whether text holds the passage.
func (p *Passage) In(text string) bool { return len(p.find(text, 1)) > 0 }

// Find returns the places where text holds the passage, in order and without overlaps.
func (p *Passage) Find(text string) []Match { return p.find(text, MaxMatches) }

func (p *Passage) find(text string, limit int) []Match {
	var matches []Match
	tokens := tokenise(text)
	for i := 0; i+len(p.tokens) <= len(tokens) && len(matches) < limit; i++ {
		end := i + len(p.tokens)
		if p.equals(tokens[i:end]) && runsBack(tokens, i) == 0 && runsOn(tokens, end-1) == 0 {
			matches, i = append(matches, Match{tokens[i].start, tokens[end-1].end}), end-1
		}
	}
	return matches
}

func (p *Passage) equals(tokens []token) bool {
	for i := range tokens {
		if !p.tokens[i].same(&tokens[i]) {
			return false
		}
		// "10²" is not "10 2", although "m²" is "m2".
		if i > 0 && tokens[i].class != p.tokens[i].class && tokens[i-1].class == number {
			return false
		}
	}
	return true
}

// runsBack returns how many tokens before the one at i belong to the same word or number.
func runsBack(tokens []token, i int) int {
	switch {
	case i > 0 && joined(&tokens[i-1], &tokens[i]):
		return 1
	case i > 1 && bridged(tokens[i-2:i+1]):
		return 2
	// A minus sign or a bare decimal point.
	case i > 0 && tokens[i].class == number && tokens[i].glued && slices.Contains([]string{"-", "."}, tokens[i-1].key) &&
		(i == 1 || !tokens[i-1].glued || tokens[i-2].class == sign && tokens[i-2].key != "."):
		return 1
	}
	return 0
}

// runsOn returns how many tokens after the one at i belong to the same word or number.
func runsOn(tokens []token, i int) int {
	switch {
	case i+1 < len(tokens) && joined(&tokens[i], &tokens[i+1]):
		return 1
	case i+2 < len(tokens) && bridged(tokens[i:i+3]) && tokens[i+2].key != "s":
		return 2
	}
	return 0
}

// joined reports whether two neighbours are one word or number, as in "A100", "10²" and "1 100".
func joined(a, b *token) bool {
	switch {
	case a.class == sign || b.class == sign:
		return false
	case b.class == raised:
		// After a word that is too long for a unit, it marks a footnote.
		return b.glued && (a.class != word || len(a.key) <= 2)
	case b.glued:
		return a.class != raised
	}
	digits := func(s string) int { return len(s) - len(strings.TrimLeft(s, "0123456789")) }
	return !b.newLine && a.class == number && b.class == number && len(a.key) <= 3 && digits(a.key) == len(a.key) && digits(b.key) == 3
}

// bridged reports whether a hyphen or an apostrophe makes one word of three tokens, as in "COVID-19" and "can't".
func bridged(t []token) bool {
	if t[0].class == sign || t[2].class == sign || !t[1].glued || !t[2].glued {
		return false
	}
	// Between two words, the mark is a dash: a hyphen would be part of their token.
	bothWords := t[0].class == word && t[2].class == word
	return t[1].key == "-" && !bothWords || t[1].key == "'" && bothWords
}

// Excerpt is a place in a text with what surrounds it, each on one line.
type Excerpt struct {
	Before string `json:"before"`
	Text   string `json:"text"`
	After  string `json:"after"`
}

// Excerpt returns the match with about reach bytes of whole words on either side. An ellipsis stands for the rest.
func (m Match) Excerpt(text string, reach int) Excerpt {
	before, after := text[:m.Start], text[m.End:]
	if len(before) > reach {
		before = before[len(before)-reach:]
		before = "…" + strings.ToValidUTF8(before[max(0, strings.IndexAny(before, " \n")):], "")
	}
	if len(after) > reach {
		if after = after[:reach]; strings.ContainsAny(after, " \n") {
			after = after[:strings.LastIndexAny(after, " \n")+1]
		}
		after = strings.ToValidUTF8(after, "") + "…"
	}
	return Excerpt{oneLine(before), oneLine(text[m.Start:m.End]), oneLine(after)}
}

func oneLine(text string) string {
	return strings.NewReplacer("\r\n", " ", "\n", " ", "\t", " ").Replace(text)
}
