package diff

import (
	"slices"

	"github.com/sergi/go-diff/diffmatchpatch"
)

// The exact comparison of n words takes up to n² steps, so its use is bounded by size. A clock would make the result
// depend on the machine.
const (
	// maxExact is the largest region that is compared exactly. It also keeps word numbers below the surrogates,
	// which go-diff corrupts.
	maxExact = 6000
	// exactBudget bounds the sum of n² over all regions. Those up to alwaysExact words do not count.
	exactBudget = 100_000_000
	alwaysExact = 128
	// maxSplits is how often a large region is split again at words that are unique in it.
	maxSplits = 6
	// solidRun is the number of words in a row that are unlikely to agree by chance.
	solidRun = 5
)

// span is a range of words, or of lines.
type span struct{ from, to int }

func (s span) len() int { return s.to - s.from }

// pair says that a word of the first text and one of the second are the same word.
type pair struct{ a, b int }

// aligner finds the words that two texts share, in order.
type aligner struct {
	// a and b hold a number for each word, equal for equal words.
	a, b   []int32
	budget int
	// second has a budget of its own for second opinions, so that they never leave a region uncompared.
	second *aligner
	// coarse is true once a region was too large to be compared.
	coarse bool
}

// align first pairs whole lines, which keeps a removed paragraph from being matched word by word with its neighbours.
func align(before, after []word) (pairs []pair, coarse bool) {
	numbers := map[string]int32{}
	al := &aligner{a: numbered(before, numbers), b: numbered(after, numbers), budget: exactBudget}
	if slices.Equal(al.a, al.b) {
		return run(nil, 0, 0, len(al.a)), false
	}
	al.second = &aligner{budget: exactBudget / 4}
	clear(numbers)
	a, b := linesOf(before, numbers), linesOf(after, numbers)
	anchors := slices.DeleteFunc(unique(a.numbers, b.numbers), func(p pair) bool { return a.words(span{p.a, p.a + 1}).len() < solidRun })
	between(ascending(anchors), span{0, len(a.numbers)}, span{0, len(b.numbers)}, func(x, y span) {
		pairs = append(pairs, al.lines(a, b, x, y)...)
	}, func(p pair) {
		pairs = run(pairs, a.starts[p.a], b.starts[p.b], a.starts[p.a+1]-a.starts[p.a])
	})
	return pairs, al.coarse
}

// lines aligns the words of some lines.
func (al *aligner) lines(a, b lines, x, y span) []pair {
	wordsA, wordsB := a.words(x), b.words(y)
	same, _ := al.common(a.numbers, b.numbers, x, y)
	if len(same) == 0 {
		return al.words(nil, wordsA, wordsB, 0)
	}
	var pairs []pair
	between(same, x, y, func(x, y span) {
		pairs = al.words(pairs, a.words(x), b.words(y), 0)
	}, func(p pair) {
		pairs = run(pairs, a.starts[p.a], b.starts[p.b], a.starts[p.a+1]-a.starts[p.a])
	})
	// Where text was wrapped in other blocks, short lines agree by chance and mislead.
	total := wordsA.len() + wordsB.len()
	if changed := total - 2*len(pairs); changed > 0 {
		if direct, ok := al.second.common(al.a, al.b, wordsA, wordsB); ok && 3*(total-2*len(direct)) <= 2*changed {
			return direct
		}
	}
	return pairs
}

// words appends the pairs of a region.
func (al *aligner) words(pairs []pair, x, y span, splits int) []pair {
	found, ok := al.common(al.a, al.b, x, y)
	if ok {
		return append(pairs, found...)
	}
	var anchors []pair
	if splits < maxSplits {
		anchors = al.anchors(x, y)
	}
	if len(anchors) == 0 {
		al.coarse = true
		return append(pairs, found...)
	}
	between(anchors, x, y, func(x, y span) { pairs = al.words(pairs, x, y, splits+1) }, func(p pair) { pairs = append(pairs, p) })
	return pairs
}

// anchors returns the starts of phrases, or else the words, that occur once on either side.
func (al *aligner) anchors(x, y span) []pair {
	a, b := al.a[x.from:x.to], al.b[y.from:y.to]
	for _, length := range []int{solidRun, 1, 32} {
		found := slices.DeleteFunc(unique(phrases(a, length), phrases(b, length)), func(p pair) bool { return a[p.a] != b[p.b] })
		if len(found) > 0 {
			for i := range found {
				found[i] = pair{found[i].a + x.from, found[i].b + y.from}
			}
			return ascending(found)
		}
	}
	return nil
}

// common returns a longest common subsequence. If that is too costly, it returns only the common start and end.
func (al *aligner) common(a, b []int32, x, y span) (pairs []pair, ok bool) {
	for ; x.len() > 0 && y.len() > 0 && a[x.from] == b[y.from]; x.from, y.from = x.from+1, y.from+1 {
		pairs = append(pairs, pair{x.from, y.from})
	}
	end := 0
	for ; x.len() > 0 && y.len() > 0 && a[x.to-1] == b[y.to-1]; x.to, y.to = x.to-1, y.to-1 {
		end++
	}
	if ok = x.len() == 0 || y.len() == 0; !ok {
		var middle []pair
		middle, ok = al.exact(a[x.from:x.to], b[y.from:y.to])
		for _, p := range middle {
			pairs = append(pairs, pair{p.a + x.from, p.b + y.from})
		}
	}
	return run(pairs, x.to, y.to, end), ok
}

func (al *aligner) exact(a, b []int32) ([]pair, bool) {
	runesA, atA, runesB, atB := shared(a, b)
	n := len(runesA) + len(runesB)
	if n > alwaysExact {
		if n > maxExact || n*n > al.budget {
			return nil, false
		}
		al.budget -= n * n
	}
	differ := diffmatchpatch.New()
	differ.DiffTimeout = 0
	var pairs []pair
	for _, d := range differ.DiffMainRunes(runesA, runesB, false) {
		for range d.Text {
			if d.Type == diffmatchpatch.DiffEqual {
				pairs = append(pairs, pair{atA[0], atB[0]})
			}
			if d.Type != diffmatchpatch.DiffInsert {
				atA = atA[1:]
			}
			if d.Type != diffmatchpatch.DiffDelete {
				atB = atB[1:]
			}
		}
	}
	return pairs, true
}

// shared returns, as runes, the items that occur on both sides, and where they stand. No other can be paired.
func shared(a, b []int32) (runesA []rune, atA []int, runesB []rune, atB []int) {
	runes := map[int32]rune{}
	for _, n := range a {
		runes[n] = 0
	}
	var last rune
	for i, n := range b {
		r, ok := runes[n]
		if !ok {
			continue
		}
		if r == 0 {
			last++
			r, runes[n] = last, last
		}
		runesB, atB = append(runesB, r), append(atB, i)
	}
	for i, n := range a {
		if r := runes[n]; r != 0 {
			runesA, atA = append(runesA, r), append(atA, i)
		}
	}
	return runesA, atA, runesB, atB
}

// run appends n pairs in a row.
func run(pairs []pair, a, b, n int) []pair {
	for i := range n {
		pairs = append(pairs, pair{a + i, b + i})
	}
	return pairs
}

// between visits, in order, the pairs and the regions that they leave out of x and y.
func between(pairs []pair, x, y span, region func(x, y span), same func(pair)) {
	for _, p := range pairs {
		if p.a > x.from || p.b > y.from {
			region(span{x.from, p.a}, span{y.from, p.b})
		}
		same(p)
		x.from, y.from = p.a+1, p.b+1
	}
	if x.len() > 0 || y.len() > 0 {
		region(x, y)
	}
}
