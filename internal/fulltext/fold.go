package fulltext

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// folded is text without the differences that a search passes over. It keeps ä, ö and ü, which have two spellings.
type folded struct {
	runes []rune
	// from and to are where in the text each rune came from.
	from, to []int32
}

func fold(text string) *folded {
	f := &folded{runes: make([]rune, 0, len(text)), from: make([]int32, 0, len(text)), to: make([]int32, 0, len(text))}
	for at := 0; at < len(text); {
		size := 1
		if text[at] < utf8.RuneSelf && (at+1 == len(text) || text[at+1] < utf8.RuneSelf) {
			f.add(unicode.ToLower(rune(text[at])), at, at+1)
		} else {
			size = max(1, norm.NFKC.NextBoundaryInString(text[at:], true))
			for _, r := range norm.NFKC.String(text[at : at+size]) {
				for _, plain := range plainLetters(unicode.ToLower(r)) {
					f.add(plain, at, at+size)
				}
			}
		}
		at += size
	}
	return f
}

var respelt = map[rune]string{
	'ä': "ä", 'ö': "ö", 'ü': "ü", 'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ı': "i", 'ς': "σ", 'й': "й",
	'‘': "'", '’': "'", '‚': "'", '“': `"`, '”': `"`, '„': `"`, '«': `"`, '»': `"`, '‐': "-", '–': "-", '—': "-", '−': "-",
}

func plainLetters(r rune) string {
	if s, ok := respelt[r]; ok {
		return s
	}
	if unicode.Is(unicode.Cf, r) {
		return ""
	}
	if !unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic) && !isAccent(r) {
		return string(r)
	}
	return strings.TrimRightFunc(norm.NFD.String(string(r)), isAccent)
}

func isAccent(r rune) bool { return r >= 0x300 && r <= 0x36f }

// add joins what a hyphen or a line break has divided: "Magnet-Lager", "Magnet-⏎lager", and Chinese or Japanese text.
func (f *folded) add(r rune, from, to int) {
	back := func(n int) rune {
		if n > len(f.runes) {
			return 0
		}
		return f.runes[len(f.runes)-n]
	}
	keep := len(f.runes)
	switch {
	case r == '\n' && back(1) == '-' && unicode.IsLetter(back(2)), unicode.IsSpace(r) && back(1) == ' ':
		return
	case unicode.IsSpace(r):
		r = ' '
	case back(1) == '-' && unicode.IsLetter(r) && unicode.IsLetter(back(2)), back(1) == ' ' && unspaced(r) && unspaced(back(2)):
		keep--
	}
	f.runes, f.from, f.to = append(f.runes[:keep], r), append(f.from[:keep], int32(from)), append(f.to[:keep], int32(to))
}

// unspaced reports whether a character is of a script that puts no spaces between its words.
func unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || r == '、' || r == '。' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

var umlautBase = map[rune]rune{'ä': 'a', 'ö': 'o', 'ü': 'u'}

// skeleton is the same for all spellings that match each other. Dropping every e makes "ü", "ue" and "u" one.
func (f *folded) skeleton() []rune {
	bones := make([]rune, 0, len(f.runes)+2)
	for _, r := range f.runes {
		if r >= 'ä' && r <= 'ü' && umlautBase[r] != 0 {
			r = umlautBase[r]
		}
		if r != 'e' && r != ' ' {
			bones = append(bones, r)
		}
	}
	return bones
}

// Tokens returns what an index keeps of a text: each run of three characters, once. Words would not do, since they
// hide the parts of a compound, and some scripts have no spaces.
func Tokens(text string) string {
	bones := append(fold(text).skeleton(), ' ', ' ')
	seen := map[[3]rune]bool{}
	var tokens []byte
	for i := 0; i+3 <= len(bones); i++ {
		if gram := [3]rune(bones[i:]); !seen[gram] {
			seen[gram] = true
			tokens = append(appendToken(tokens, gram[:]), ' ')
		}
	}
	return string(tokens)
}

// appendToken spells characters so that SQLite takes them for one word, and none of them for syntax.
func appendToken(token []byte, gram []rune) []byte {
	for _, r := range gram {
		switch {
		case r >= 'a' && r <= 'z', r >= '0' && r <= '9', r >= utf8.RuneSelf:
		default:
			r += 0xe000 // private use
		}
		token = utf8.AppendRune(token, r)
	}
	return token
}
