// Package redact removes passages and regions from a filing copy. Where it is in doubt, it removes.
package redact

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/befund/befund/internal/document"
)

// folded is a text's letters and digits in lower case, without accents, and the way back to the text. So a name is
// found in "jane.roe@", "Jane%20Roe" and across a line break alike.
type folded struct {
	letters string
	// For each byte of letters: where its character lies in the text, and whether a word begins with it.
	from, to []int
	begins   []bool
}

var (
	escapes = regexp.MustCompile(`^(%[0-9A-Fa-f]{2}){1,4}`)
	hash    = regexp.MustCompile(`\b[0-9a-f]{32,}\b`)
	// German is also typed without its own letters.
	digraphs = strings.NewReplacer("ß", "ss", "ä", "ae", "ö", "oe", "ü", "ue", "Ä", "Ae", "Ö", "Oe", "Ü", "Ue")
)

func fold(text string) folded {
	var f folded
	var letters []byte
	previous := ' '
	for i := 0; i < len(text); {
		r, size := next(text[i:])
		begins := !isWordly(previous) || unicode.IsUpper(r) && !unicode.IsUpper(previous) ||
			unicode.IsDigit(r) != unicode.IsDigit(previous) || r > unicode.MaxLatin1 && !unicode.IsLower(r)
		for _, plain := range norm.NFKD.String(string(r)) {
			if !unicode.IsLetter(plain) && !unicode.IsDigit(plain) {
				continue
			}
			for letters = utf8.AppendRune(letters, unicode.ToLower(plain)); len(f.from) < len(letters); begins = false {
				f.from, f.to, f.begins = append(f.from, i), append(f.to, i+size), append(f.begins, begins)
			}
		}
		previous, i = r, i+size
	}
	f.letters = string(letters)
	return f
}

func isWordly(r rune) bool { return unicode.In(r, unicode.L, unicode.Nd, unicode.M) }

// next reads one character, which may be percent-encoded.
func next(text string) (rune, int) {
	if text[0] == '%' {
		if decoded, _ := url.PathUnescape(escapes.FindString(text)); decoded != "" {
			r, size := utf8.DecodeRuneInString(decoded)
			return r, 3 * size
		}
	}
	return utf8.DecodeRuneInString(text)
}

// span is a part of a text, in bytes.
type span struct{ from, to int }

// passage is something to remove, in each of its spellings.
type passage struct {
	spellings []string
	found     bool
}

func newPassage(text string) *passage {
	text = norm.NFC.String(text)
	return &passage{spellings: slices.Compact([]string{fold(text).letters, fold(digraphs.Replace(text)).letters})}
}

// find returns where the passages stand. A match begins with a word but may end inside one, as a name does before an
// ending. Hashes are left alone: they show nothing, and the report is checked by them.
func find(text string, passages []*passage) []span {
	f, hashes := fold(text), hash.FindAllStringIndex(text, -1)
	var found []span
	for _, p := range passages {
		for _, s := range p.spellings {
			found = append(found, f.stumps(text, s)...)
			for at := 0; s != ""; at++ {
				i := strings.Index(f.letters[at:], s)
				if i < 0 {
					break
				}
				at += i
				m := span{f.from[at], f.to[at+len(s)-1]}
				inHash := func(h []int) bool { return h[0] <= m.from && m.to <= h[1] && m.to-m.from < h[1]-h[0] }
				if f.begins[at] && !slices.ContainsFunc(hashes, inHash) {
					found, p.found = append(found, m), true
				}
			}
		}
	}
	return found
}

// stumps returns what is left of a passage where an excerpt cuts through it, on either side of an ellipsis.
func (f folded) stumps(text, spelling string) (found []span) {
	for at, r := range text {
		if r != '…' {
			continue
		}
		cut, _ := slices.BinarySearch(f.from, at)
		for n := len(spelling) - 1; n >= minLetters; n-- {
			if n <= cut && f.begins[cut-n] && f.letters[cut-n:cut] == spelling[:n] {
				found = append(found, span{f.from[cut-n], f.to[cut-1]})
			}
			if strings.HasPrefix(f.letters[cut:], spelling[len(spelling)-n:]) {
				found = append(found, span{f.from[cut], f.to[cut+n-1]})
			}
		}
	}
	return found
}

// text also reads a redline as each of its two versions, in which a passage is broken up by the other's words.
func (r *Redactor) text(t document.Text) document.Text {
	gone := make([][]bool, len(t))
	hit := false
	for _, without := range []document.Style{0, document.StyleAdded, document.StyleRemoved} {
		if without != 0 && !slices.ContainsFunc(t, func(s document.Span) bool { return s.Style&without != 0 }) {
			continue
		}
		var joined strings.Builder
		starts := make([]int, len(t))
		for i, s := range t {
			if starts[i] = joined.Len(); s.Style&without == 0 {
				joined.WriteString(s.Text)
			}
		}
		for _, m := range find(joined.String(), r.passages) {
			for i, s := range t {
				for k := max(m.from, starts[i]); s.Style&without == 0 && k < min(m.to, starts[i]+len(s.Text)); k++ {
					if gone[i] == nil {
						gone[i] = make([]bool, len(s.Text))
					}
					gone[i][k-starts[i]], hit = true, true
				}
			}
		}
	}
	if !hit {
		return t
	}
	out := slices.Clone(t)
	for i, s := range t {
		if gone[i] != nil {
			out[i].Text = r.blank(s.Text, gone[i])
		}
	}
	return out
}

// blank puts one mark for each run, so that not even its length shows.
func (r *Redactor) blank(text string, gone []bool) string {
	var b strings.Builder
	for i := range len(text) {
		if !gone[i] {
			b.WriteByte(text[i])
		} else if i == 0 || !gone[i-1] {
			b.WriteString(r.mark)
		}
	}
	return b.String()
}

func (r *Redactor) plain(s string) string { return r.text(document.Plain(s)).String() }

// paragraphs also finds a passage that runs from one paragraph into the next.
func (r *Redactor) paragraphs(texts []document.Text) []document.Text {
	var all document.Text
	for _, t := range texts {
		all = append(append(all, t...), document.Span{Text: "\n"})
	}
	all = r.text(all)
	out := make([]document.Text, len(texts))
	for i, t := range texts {
		out[i], all = all[:len(t)], all[len(t)+1:]
	}
	return out
}
