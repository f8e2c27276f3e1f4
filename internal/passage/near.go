package passage

import (
	"slices"
	"sort"
	"strings"
)

// Near is a place in a text that resembles a passage, but does not match it.
type Near struct {
	Match
	// Distance is the number of characters that would have to change.
	Distance int `json:"distance"`
	// Parts spell out the place and the passage together, in order.
	Parts []Part `json:"parts"`
}

// Part is a run of words. It includes the space before it.
type Part struct {
	Side Side   `json:"side"`
	Text string `json:"text"`
}

// Side says where the words of a part stand.
type Side string

// The sides.
const (
	Both        Side = "both"
	OnlyPassage Side = "passage"
	OnlyText    Side = "text"
)

// Nearest returns the place that most resembles the passage, if no more than a quarter of the characters differ. It
// returns nil if there is none, and for a text that holds the passage itself.
func (p *Passage) Nearest(text string) *Near {
	if p.In(text) {
		return nil
	}
	tokens := tokenise(text)
	want, _ := spell(p.tokens)
	have, starts := spell(tokens)
	from, to, distance := 0, 0, len(want)/4+1
	for _, at := range candidates(want, have) {
		low, high := max(0, at-len(want)/2), min(len(have), at+len(want)*3/2)
		if start, end, d := align(want, have[low:high]); d < distance {
			from, to, distance = low+start, low+end, d
		}
	}
	if from >= to {
		return nil
	}
	first, last := widen(tokens, sort.SearchInts(starts, from+1)-1, sort.SearchInts(starts, to)-1)
	place := tokens[first : last+1]
	spelt, _ := spell(place)
	return &Near{Match{place[0].start, place[len(place)-1].end}, max(1, distance, len(spelt)-len(want)), p.parts(text, place)}
}

// widen takes in the rest of the words or numbers at both ends, as far as a reader needs it.
func widen(tokens []token, first, last int) (int, int) {
	for range 8 {
		first, last = first-runsBack(tokens, first), last+runsOn(tokens, last)
	}
	return first, last
}

// spell joins the tokens' keys, and returns where each begins.
func spell(tokens []token) (runes []rune, starts []int) {
	starts = make([]int, len(tokens))
	for i := range tokens {
		starts[i] = len(runes)
		for _, r := range tokens[i].key {
			runes = append(runes, r)
		}
	}
	return runes, starts
}

// candidates returns the few places in have that share most runs of three characters with want. Only those are
// aligned, which keeps the work linear in the text.
func candidates(want, have []rune) []int {
	n := min(3, len(want))
	gram := func(r []rune) (g [3]rune) { copy(g[:], r[:n]); return g }
	wanted := map[[3]rune]bool{}
	for i := 0; i+n <= len(want); i++ {
		wanted[gram(want[i:])] = true
	}
	sums := make([]int32, len(have)+1)
	for i := range have {
		if sums[i+1] = sums[i]; i+n <= len(have) && wanted[gram(have[i:])] {
			sums[i+1]++
		}
	}
	var places []int
	for range min(8, 1+2000/len(want)) {
		best, most := -1, int32(0)
		for at := range have {
			shared := sums[min(len(have), at+len(want))] - sums[at]
			if shared > most && !slices.ContainsFunc(places, func(p int) bool { return max(at-p, p-at) <= len(want)/2 }) {
				best, most = at, shared
			}
		}
		if best < 0 {
			break
		}
		places = append(places, best)
	}
	return places
}

// align returns the part of have with the least edit distance to want.
func align(want, have []rune) (start, end, distance int) {
	type cell struct{ cost, start int }
	column := make([]cell, len(want)+1)
	for i := range column {
		column[i].cost = i
	}
	distance = len(want)
	for j, r := range have {
		diagonal := column[0]
		column[0] = cell{0, j + 1}
		for i, w := range want {
			best := diagonal
			if w != r {
				best.cost++
			}
			for _, c := range [2]cell{column[i], column[i+1]} {
				if c.cost+1 < best.cost {
					best = cell{c.cost + 1, c.start}
				}
			}
			diagonal, column[i+1] = column[i+1], best
		}
		if c := column[len(want)]; c.cost < distance || c.cost == distance && c.start == start {
			start, end, distance = c.start, j+1, c.cost
		}
	}
	return start, end, distance
}

// parts compares the passage with a place, token by token.
func (p *Passage) parts(text string, place []token) []Part {
	common := make([][]uint16, len(p.tokens)+1)
	for i := len(p.tokens); i >= 0; i-- {
		common[i] = make([]uint16, len(place)+1)
		for j := len(place) - 1; j >= 0 && i < len(p.tokens); j-- {
			if common[i][j] = max(common[i+1][j], common[i][j+1]); p.tokens[i].same(&place[j]) {
				common[i][j] = common[i+1][j+1] + 1
			}
		}
	}
	var parts []Part
	add := func(side Side, source string, tokens []token, i int) {
		t := tokens[i]
		if i > 0 && tokens[i-1].start == t.start {
			return // the further dots of an ellipsis
		}
		piece := strings.Join(strings.Fields(source[t.start:t.end]), " ")
		if len(parts) > 0 && (!t.glued || i == 0) {
			piece = " " + piece
		}
		if n := len(parts); n > 0 && parts[n-1].Side == side {
			parts[n-1].Text += piece
		} else {
			parts = append(parts, Part{side, piece})
		}
	}
	for i, j := 0, 0; i < len(p.tokens) || j < len(place); {
		switch {
		case i < len(p.tokens) && j < len(place) && p.tokens[i].same(&place[j]):
			add(Both, text, place, j)
			i, j = i+1, j+1
		case j == len(place) || i < len(p.tokens) && common[i+1][j] >= common[i][j+1]:
			add(OnlyPassage, p.text, p.tokens, i)
			i++
		default:
			add(OnlyText, text, place, j)
			j++
		}
	}
	return parts
}

// String writes the differences as git does: [-only in the passage-] and {+only in the text+}.
func (n *Near) String() string {
	var b strings.Builder
	for _, part := range n.Parts {
		marks := map[Side][2]string{OnlyPassage: {"[-", "-]"}, OnlyText: {"{+", "+}"}}[part.Side]
		text := strings.TrimPrefix(part.Text, " ")
		b.WriteString(part.Text[:len(part.Text)-len(text)] + marks[0] + text + marks[1])
	}
	return b.String()
}
