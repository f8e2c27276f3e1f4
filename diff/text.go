package diff

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/words"
)

// Text compares two plain texts. A byte that is not valid UTF-8 is read as the Latin-1 character of that number.
func Text(before, after string) *Result {
	a, b := splitBoth(markup.PlainText(validUTF8(before)), markup.PlainText(validUTF8(after)))
	r := compare(side{words: a}, side{words: b})
	r.SameBytes = before == after
	return r
}

// validUTF8 keeps invalid bytes apart, which a single replacement character would make equal.
func validUTF8(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for i, r := range text {
		if r == '\uFFFD' && !strings.HasPrefix(text[i:], "\uFFFD") {
			r = rune(text[i])
		}
		out.WriteRune(r)
	}
	return out.String()
}

// side is one version's text.
type side struct {
	words []word
	// cut is true if the text lacks its end.
	cut bool
}

func compare(before, after side) *Result {
	pairs, coarse := align(before.words, after.words)
	if before.cut || after.cut {
		pairs = withoutStrayEnd(pairs)
	}
	var moves []string
	if !before.cut && !after.cut {
		pairs, moves = findMoves(pairs, before.words, after.words)
	}
	pairs = keepNumbersWhole(withoutIslands(pairs, before.words, after.words), before.words, after.words)
	line := redline{before: before, after: after}
	between(pairs, span{0, len(before.words)}, span{0, len(after.words)}, line.change, line.same)
	line.flush()

	r := &Result{Rules: Rules, Added: []string{}, Removed: []string{}, Pieces: append([]Piece{}, line.pieces...), Notes: []evidence.Message{}}
	r.Moves = moves
	onlyNoise := true
	for _, p := range r.Pieces {
		onlyNoise = onlyNoise && (p.Op == Same || p.Noise != "")
		switch p.Op {
		case Added:
			r.Added = append(r.Added, strings.TrimPrefix(p.Text, " "))
		case Removed:
			r.Removed = append(r.Removed, strings.TrimPrefix(p.Text, " "))
		}
	}
	r.Changed = len(r.Added)+len(r.Removed) > 0
	r.OnlyNoise = r.Changed && onlyNoise
	if coarse && r.Changed {
		r.qualify(words.New("diff.coarse"))
	}
	return r
}

func (r *Result) qualify(note evidence.Message) { r.Qualified, r.Notes = true, append(r.Notes, note) }

// withoutStrayEnd drops the pairs after the last solid run. The last words of a cut text may agree by chance with
// words far down in the other, and all in between would then pass for removed.
func withoutStrayEnd(pairs []pair) []pair {
	end, length := 0, 0
	for i, p := range pairs {
		if length++; i > 0 && p != (pair{pairs[i-1].a + 1, pairs[i-1].b + 1}) {
			length = 1
		}
		if length >= solidRun || p == (pair{i, i}) {
			end = i + 1
		}
	}
	return pairs[:end]
}

// withoutIslands unpairs a word or two amid long changes, unless they make a line. A rewritten passage shares "the"
// and "and" with the old one by chance, and would be torn to shreds by them.
func withoutIslands(pairs []pair, before, after []word) []pair {
	const longestIsland, longChange = 2, 6
	startsLine := func(p pair) bool {
		return (p.a == len(before) || before[p.a].gap == '\n') && (p.b == len(after) || after[p.b].gap == '\n')
	}
	kept, lastEnd := pairs[:0], pair{}
	for from, to := 0, 0; from < len(pairs); from = to {
		first := pairs[from]
		for to < len(pairs) && pairs[to] == (pair{first.a + to - from, first.b + to - from}) {
			to++
		}
		end, next := pair{first.a + to - from, first.b + to - from}, pair{len(before), len(after)}
		if to < len(pairs) {
			next = pairs[to]
		}
		changed := min(first.a-lastEnd.a+first.b-lastEnd.b, next.a-end.a+next.b-end.b)
		if to-from > longestIsland || changed < longChange || startsLine(first) && startsLine(end) {
			kept = append(kept, pairs[from:to]...)
		}
		lastEnd = end
	}
	return kept
}

// keepNumbersWhole unpairs the parts of a number of which another part changed.
func keepNumbersWhole(pairs []pair, before, after []word) []pair {
	dropped := make([]bool, len(pairs))
	// torn reports whether a pair is in one number with the word on one side of it, and that word has no partner.
	torn := func(i, step int) bool {
		p, next := pairs[i], pair{-1, -1}
		if j := i + step; j >= 0 && j < len(pairs) && !dropped[j] {
			next = pairs[j]
		}
		return next.a != p.a+step && inOneNumber(before, p.a, p.a+step) || next.b != p.b+step && inOneNumber(after, p.b, p.b+step)
	}
	for i := range pairs {
		dropped[i] = torn(i, -1)
	}
	for i := range slices.Backward(pairs) {
		dropped[i] = dropped[i] || torn(i, +1)
	}
	kept := pairs[:0]
	for i, p := range pairs {
		if !dropped[i] {
			kept = append(kept, p)
		}
	}
	return kept
}

func inOneNumber(text []word, i, j int) bool {
	return min(i, j) >= 0 && max(i, j) < len(text) && oneNumber(text[min(i, j)], text[max(i, j)])
}

// redline sets the words of both versions in pieces. Unchanged words keep the lines of the later version.
type redline struct {
	before, after side
	pieces        []Piece
	// open is the piece being written, and text its text.
	open Piece
	text strings.Builder
	// lineRemoved is true if the last words written were only removed, and began a line.
	lineRemoved bool
}

func (r *redline) same(p pair) {
	w := r.after.words[p.b]
	if gap := r.before.words[p.a].gap; r.lineRemoved || r.open.Op == Removed && w.gap == 0 {
		w.gap = gap
	}
	r.lineRemoved, w.noise = false, noNoise
	r.write(Same, w)
}

func (r *redline) change(x, y span) {
	removed, added := Removed, Added
	// What follows the end of a cut version cannot be told from what it had there.
	if atEnd := x.to == len(r.before.words) && y.to == len(r.after.words); atEnd && (r.before.cut || r.after.cut) {
		removed, added = Uncompared, Uncompared
	}
	if removed == Uncompared {
		clearNoise(r.before.words[x.from:x.to])
		clearNoise(r.after.words[y.from:y.to])
	}
	confirmNoise(r.before.words[x.from:x.to], r.after.words[y.from:y.to])
	for _, w := range r.before.words[x.from:x.to] {
		r.write(removed, w)
	}
	r.lineRemoved = y.len() == 0 && r.before.words[x.from].gap == '\n'
	lineGoesOn := x.len() > 0 && x.to < len(r.before.words) && r.before.words[x.to].gap != '\n'
	for i, w := range r.after.words[y.from:y.to] {
		if i == 0 && (lineGoesOn || x.len() > 0 && w.gap == 0) {
			w.gap = ' '
		}
		r.write(added, w)
	}
}

func (r *redline) write(op Op, w word) {
	if noise, move := noises[w.noise], int(w.move); op != r.open.Op || w.gap == '\n' || noise != r.open.Noise || move != r.open.Move {
		r.flush()
		r.open = Piece{Op: op, NewLine: w.gap == '\n', Noise: noise, Move: move}
	}
	if w.gap == ' ' {
		r.text.WriteByte(' ')
	}
	r.text.WriteString(w.text)
}

func (r *redline) flush() {
	if r.open.Text = r.text.String(); r.open.Text != "" {
		r.pieces = append(r.pieces, r.open)
	}
	r.text.Reset()
}
