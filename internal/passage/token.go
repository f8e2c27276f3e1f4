package passage

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

type class uint8

const (
	word class = iota
	number
	// raised is a superscript or subscript digit, which must not run together with the number before it.
	raised
	// sign is one mark of punctuation, or one character of a script that is written without spaces.
	sign
)

// token is the unit of matching. Space between tokens does not count.
type token struct {
	key        string
	start, end int
	// hyphens has a bit for each byte of key that follows a hyphen, and breaks for each that follows one at a line's end.
	hyphens, breaks uint64
	class           class
	// glued is true if no space stands before the token, and newLine if a line break does.
	glued, newLine bool
	// sharpS and doubleS tell "Maße" from "Masse", while both match "MASSE".
	sharpS, doubleS bool
}

func (t *token) same(o *token) bool {
	return t.key == o.key && t.hyphens&^(o.hyphens|o.breaks) == 0 && o.hyphens&^(t.hyphens|t.breaks) == 0 &&
		(t.sharpS == o.sharpS || t.doubleS == o.doubleS)
}

const softHyphen = '\u00ad'

func ignored(r rune) bool {
	return r >= softHyphen && (unicode.Is(unicode.Cf, r) || unicode.Is(unicode.Variation_Selector, r) || r == '\u034f')
}

func isHyphen(r rune) bool { return r == '-' || r == '\u2010' || r == '\u2011' }

func isLetter(r rune) bool {
	return unicode.IsLetter(r) && (r < 0xe00 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

type scanner struct {
	text string
	at   int
	fold cases.Caser
}

func (s *scanner) peek(at int) (rune, int) {
	if at >= len(s.text) {
		return 0, 0
	}
	return utf8.DecodeRuneInString(s.text[at:])
}

func tokenise(text string) []token {
	s := scanner{text: text, fold: cases.Fold()}
	tokens := make([]token, 0, len(text)/6)
	glued, newLine := false, true
	for s.at < len(text) {
		r, size := s.peek(s.at)
		t := token{start: s.at, glued: glued, newLine: newLine}
		switch {
		case unicode.IsSpace(r):
			s.at, glued, newLine = s.at+size, false, newLine || r == '\n'
			continue
		case ignored(r):
			s.at += size
			continue
		case isLetter(r):
			s.word(&t)
		case unicode.IsDigit(r):
			s.number(&t)
		default:
			s.sign(&t, r, size)
		}
		t.end, glued, newLine = s.at, true, false
		if t.key == "…" {
			t.key = "."
			tokens = append(tokens, t, t)
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// word reads letters, together with the hyphens between them.
func (s *scanner) word(t *token) {
	for {
		start := s.at
		for r, size := s.peek(s.at); isLetter(r) || unicode.IsMark(r) || ignored(r); r, size = s.peek(s.at) {
			s.at += size
		}
		part := s.text[start:s.at]
		t.key += s.folded(part)
		t.sharpS, t.doubleS = t.sharpS || strings.Contains(part, "ß"), t.doubleS || strings.Contains(part, "ss")
		next, hard := s.continuation(part)
		// The bits say nothing of a longer word, whose further hyphens are therefore tokens of their own.
		if next == 0 || len(t.key) >= 64 {
			return
		}
		if s.at = next; hard {
			t.hyphens |= 1 << len(t.key)
		} else {
			t.breaks |= 1 << len(t.key)
		}
	}
}

// continuation returns where the word goes on after a hyphen, or 0. A hyphen before a space may be the printer's.
func (s *scanner) continuation(part string) (next int, hard bool) {
	r, size := s.peek(s.at)
	switch {
	case isHyphen(r):
		next = s.at + size
	case (r == '\n' || r == '\r') && strings.HasSuffix(part, string(softHyphen)):
		next = s.at
	default:
		return 0, false
	}
	rest := strings.TrimLeftFunc(s.text[next:], unicode.IsSpace)
	gap := s.text[next : len(s.text)-len(rest)]
	if first, _ := utf8.DecodeRuneInString(rest); !isLetter(first) || gap != "" && conjunction(rest, strings.Contains(gap, "\n")) {
		return 0, false
	}
	return next + len(gap), gap == ""
}

// conjunction recognises the second word of "Ein- und Ausgang". After a line break, "or" and "to" may be syllables.
func conjunction(text string, newLine bool) bool {
	if end := strings.IndexFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }); end >= 0 {
		text = text[:end]
	}
	switch strings.ToLower(text) {
	case "und", "oder", "bzw", "sowie", "and":
		return true
	case "or", "to", "bis", "als", "noch":
		return !newLine
	}
	return false
}

func (s *scanner) folded(text string) string {
	if strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) < 0 {
		return strings.ToLower(text)
	}
	text = strings.Map(func(r rune) rune {
		if ignored(r) {
			return -1
		}
		return r
	}, text)
	return ligatures.Replace(norm.NFKC.String(s.fold.String(norm.NFKC.String(text))))
}

var (
	ligatures   = strings.NewReplacer("œ", "oe")
	apostrophes = strings.NewReplacer("’", "'")
)

// number reads digits, together with the marks between them, so that "1.100" and "1/2" are one token each.
func (s *scanner) number(t *token) {
	for {
		r, size := s.peek(s.at)
		if next, _ := s.peek(s.at + size); !unicode.IsDigit(r) && !ignored(r) && (!strings.ContainsRune(".,'’:/", r) || !unicode.IsDigit(next)) {
			break
		}
		s.at += size
	}
	t.class, t.key = number, apostrophes.Replace(s.folded(s.text[t.start:s.at]))
}

func (s *scanner) sign(t *token, r rune, size int) {
	s.at += size
	for mark, size := s.peek(s.at); unicode.IsMark(mark); mark, size = s.peek(s.at) {
		s.at += size
	}
	t.class = sign
	switch {
	case unicode.Is(unicode.Pd, r) || r == '−':
		t.key = "-"
	case strings.ContainsRune("\"“”„‟«»″", r):
		t.key = `"`
	case strings.ContainsRune("'‘’‚‛‹›′´`", r):
		t.key = "'"
	case r == '…':
		t.key = "…"
	default:
		if t.key = strings.ReplaceAll(s.folded(s.text[t.start:s.at]), "⁄", "/"); unicode.Is(unicode.No, r) {
			t.class = raised
		}
	}
}
