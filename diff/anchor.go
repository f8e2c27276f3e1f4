package diff

import (
	"slices"
	"strings"
)

func number[T comparable](item T, numbers map[T]int32) int32 {
	n, ok := numbers[item]
	if !ok {
		n = int32(len(numbers))
		numbers[item] = n
	}
	return n
}

func numbered(text []word, numbers map[string]int32) []int32 {
	out := make([]int32, len(text))
	for i, w := range text {
		out[i] = number(w.text, numbers)
	}
	return out
}

// lines has a number for each line of a text, equal for lines of equal words.
type lines struct {
	numbers []int32
	// starts holds the first word of each line, and then the number of words.
	starts []int
}

func (l lines) words(s span) span { return span{l.starts[s.from], l.starts[s.to]} }

func linesOf(text []word, numbers map[string]int32) lines {
	l := lines{starts: []int{0}}
	var line strings.Builder
	for i, w := range text {
		line.WriteString(w.text)
		line.WriteByte(' ')
		if i+1 == len(text) || text[i+1].gap == '\n' {
			l.numbers, l.starts = append(l.numbers, number(line.String(), numbers)), append(l.starts, i+1)
			line.Reset()
		}
	}
	return l
}

// phrases returns a hash of each run of words of the given length.
func phrases(text []int32, length int) []uint64 {
	hashes := make([]uint64, max(0, len(text)-length+1))
	for i := range hashes {
		for _, n := range text[i : i+length] {
			hashes[i] = (hashes[i] + uint64(n) + 1) * 0x9e3779b97f4a7c15
		}
	}
	return hashes
}

// unique pairs the items that occur exactly once on each side, in the order of a.
func unique[T comparable](a, b []T) []pair {
	const never, often = -1, -2
	places := make(map[T]pair, len(a))
	for i, item := range a {
		if _, seen := places[item]; seen {
			i = often
		}
		places[item] = pair{i, never}
	}
	for i, item := range b {
		if p, seen := places[item]; seen {
			if p.b != never {
				i = often
			}
			places[item] = pair{p.a, i}
		}
	}
	var pairs []pair
	for _, item := range a {
		if p := places[item]; p.a >= 0 && p.b >= 0 {
			pairs = append(pairs, p)
		}
	}
	return pairs
}

// ascending returns the longest selection of pairs that is in order on both sides, by patience sorting.
func ascending(pairs []pair) []pair {
	var tops []int
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		pile, _ := slices.BinarySearchFunc(tops, p.b, func(top, b int) int { return pairs[top].b - b })
		if pile > 0 {
			previous[i] = tops[pile-1]
		}
		if pile == len(tops) {
			tops = append(tops, i)
		}
		tops[pile] = i
	}
	if tops == nil {
		return nil
	}
	kept := make([]pair, len(tops))
	for n, i := len(tops)-1, tops[len(tops)-1]; n >= 0; n, i = n-1, previous[i] {
		kept[n] = pairs[i]
	}
	return kept
}
