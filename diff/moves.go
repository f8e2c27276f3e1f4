package diff

import "slices"

// findMoves finds the runs of whole lines that both texts have, but in another place. It marks their words, and returns
// the pairs without them. A run needs a line that occurs once in each text, and too many words to agree by chance.
func findMoves(pairs []pair, before, after []word) ([]pair, []string) {
	if len(pairs) == len(before) || len(pairs) == len(after) {
		return pairs, nil
	}
	numbers := map[string]int32{}
	a, b := linesOf(before, numbers), linesOf(after, numbers)
	pairedA, pairedB := make([]bool, len(before)), make([]bool, len(after))
	for _, p := range pairs {
		pairedA[p.a], pairedB[p.b] = true, true
	}
	loose := func(l lines, i int, text []word, paired []bool) bool {
		return text[l.starts[i]].move == 0 && slices.Contains(paired[l.starts[i]:l.starts[i+1]], false)
	}
	movable := func(i, j int) bool {
		return min(i, j) >= 0 && i < len(a.numbers) && j < len(b.numbers) && a.numbers[i] == b.numbers[j] &&
			loose(a, i, before, pairedA) && loose(b, j, after, pairedB)
	}
	var moves []string
	for _, seed := range unique(a.numbers, b.numbers) {
		if !movable(seed.a, seed.b) {
			continue
		}
		x, y := span{seed.a, seed.a + 1}, span{seed.b, seed.b + 1}
		for movable(x.from-1, y.from-1) {
			x.from, y.from = x.from-1, y.from-1
		}
		for movable(x.to, y.to) {
			x.to, y.to = x.to+1, y.to+1
		}
		if x, y = a.words(x), b.words(y); x.len() < solidRun || !crosses(pairs, x, y) {
			continue
		}
		moves = append(moves, joined(after[y.from:y.to]))
		for i := range x.len() {
			before[x.from+i].move, after[y.from+i].move = int32(len(moves)), int32(len(moves))
		}
	}
	if moves == nil {
		return pairs, nil
	}
	// Words of a moved block may have taken the partners of others.
	restA, atA := unmoved(before)
	restB, atB := unmoved(after)
	pairs, _ = align(restA, restB)
	for i, p := range pairs {
		pairs[i] = pair{atA[p.a], atB[p.b]}
	}
	return pairs, moves
}

// unmoved returns the words outside moved blocks, and where they stand.
func unmoved(text []word) (rest []word, at []int) {
	for i, w := range text {
		if w.move == 0 {
			rest, at = append(rest, w), append(at, i)
		}
	}
	return rest, at
}

// crosses reports whether a shared word stands before a block in one text and after it in the other.
func crosses(pairs []pair, x, y span) bool {
	firstA := func(at int) int {
		i, _ := slices.BinarySearchFunc(pairs, at, func(p pair, at int) int { return p.a - at })
		return i
	}
	last, next := firstA(x.from)-1, firstA(x.to)
	return last >= 0 && pairs[last].b >= y.to || next < len(pairs) && pairs[next].b < y.from
}
