package diff

import (
	"bytes"
	"cmp"
	"context"
	"hash/fnv"
	"image"
	"slices"

	"github.com/befund/befund/internal/visual"
	"github.com/befund/befund/internal/words"
)

// Visual says where two screenshots differ. What merely stands higher or lower does not count.
type Visual struct {
	// From and To are the regions, in pixels and from top to bottom, that only that screenshot has.
	From []image.Rectangle `json:"from"`
	To   []image.Rectangle `json:"to"`
}

// The screenshots are cut into upright strips, and each strip is compared like a text whose words are its lines of
// print and its pictures. So one column may shift while its neighbour stays.
const (
	stripWidth = 32
	// evenRows is how many equal rows make a gap even where a border or a pattern runs through them.
	evenRows = 4
	// maxRegions keeps the marks legible. Beyond it, regions are joined over greater distances.
	maxRegions = 60
)

// row is one line of pixels in a strip. It is flat if it has a single colour.
type row struct {
	hash uint64
	flat bool
}

// band is a run of rows: a gap, whose height does not count, or what stands between two gaps.
type band struct {
	span
	hash uint64
	gap  bool
}

func compareScreenshots(ctx context.Context, from, to [][]byte) (*Visual, error) {
	a, widthA, err := stripsOf(from)
	if err != nil {
		return nil, err
	}
	b, widthB, err := stripsOf(to)
	if err != nil {
		return nil, err
	}
	var onlyA, onlyB []image.Rectangle
	for i := 0; i < max(len(a), len(b)) && ctx.Err() == nil; i++ {
		var rowsA, rowsB []row
		if i < len(a) {
			rowsA = a[i]
		}
		if i < len(b) {
			rowsB = b[i]
		}
		x, y := compareStrip(rowsA, rowsB)
		onlyA, onlyB = appendBoxes(onlyA, x, i, widthA), appendBoxes(onlyB, y, i, widthB)
	}
	return &Visual{From: regions(onlyA), To: regions(onlyB)}, nil
}

func appendBoxes(boxes []image.Rectangle, rows []span, strip, width int) []image.Rectangle {
	for _, s := range rows {
		boxes = append(boxes, image.Rect(strip*stripWidth, s.from, min(width, (strip+1)*stripWidth), s.to))
	}
	return boxes
}

func stripsOf(tiles [][]byte) (strips [][]row, width int, err error) {
	if len(tiles) == 0 {
		return nil, 0, words.Error("diff.no_screenshot")
	}
	hash := fnv.New64a()
	for _, tile := range tiles {
		picture, err := visual.Decode(tile)
		if err != nil {
			return nil, 0, err
		}
		if strips == nil {
			width = picture.Rect.Dx()
			strips = make([][]row, (width+stripWidth-1)/stripWidth)
		} else if picture.Rect.Dx() != width {
			return nil, 0, words.Error("diff.no_screenshot")
		}
		for y := range picture.Rect.Dy() {
			line := picture.Pix[y*picture.Stride:][:4*width]
			for i := range strips {
				pixels := line[4*i*stripWidth : 4*min(width, (i+1)*stripWidth)]
				flat := bytes.Equal(pixels[4:], pixels[:len(pixels)-4])
				if flat {
					pixels = pixels[:4]
				}
				hash.Reset()
				hash.Write(pixels)
				strips[i] = append(strips[i], row{hash.Sum64(), flat})
			}
		}
	}
	return strips, width, nil
}

func bandsOf(rows []row) (bands []band) {
	for from, to := 0, 0; from < len(rows); from = to {
		for to < len(rows) && rows[to] == rows[from] {
			to++
		}
		if rows[from].flat || to-from >= evenRows {
			bands = append(bands, band{span{from, to}, rows[from].hash, true})
			continue
		}
		if bands == nil || bands[len(bands)-1].gap {
			bands = append(bands, band{span: span{from, to}})
		}
		last := &bands[len(bands)-1]
		last.to, last.hash = to, (last.hash+rows[from].hash+uint64(to-from))*0x9e3779b97f4a7c15
	}
	return bands
}

// compareStrip returns the rows that only one side has.
func compareStrip(a, b []row) (onlyA, onlyB []span) {
	if slices.Equal(a, b) {
		return nil, nil
	}
	bandsA, bandsB := bandsOf(a), bandsOf(b)
	numbers := map[uint64]int32{}
	al := &aligner{a: bandNumbers(bandsA, numbers), b: bandNumbers(bandsB, numbers), budget: exactBudget / 20}
	x, y := span{0, len(bandsA)}, span{0, len(bandsB)}
	// Gaps are alike everywhere, so the bands that occur once are paired first.
	var pairs []pair
	between(ascending(unique(al.a, al.b)), x, y, func(x, y span) { pairs = al.words(pairs, x, y, 0) }, func(p pair) { pairs = append(pairs, p) })
	between(pairs, x, y, func(x, y span) {
		rowsA, rowsB := rowsOf(bandsA, x), rowsOf(bandsB, y)
		// A small change in a photograph is not a change of all of it.
		if x.len() == 1 && y.len() == 1 {
			for rowsA.len() > 1 && rowsB.len() > 1 && a[rowsA.from] == b[rowsB.from] {
				rowsA.from, rowsB.from = rowsA.from+1, rowsB.from+1
			}
			for rowsA.len() > 1 && rowsB.len() > 1 && a[rowsA.to-1] == b[rowsB.to-1] {
				rowsA.to, rowsB.to = rowsA.to-1, rowsB.to-1
			}
		}
		onlyA = appendVisible(onlyA, bandsA, x, rowsA, around(bandsB, y))
		onlyB = appendVisible(onlyB, bandsB, y, rowsB, around(bandsA, x))
	}, func(pair) {})
	return onlyA, onlyB
}

func bandNumbers(bands []band, numbers map[uint64]int32) []int32 {
	out := make([]int32, len(bands))
	for i, b := range bands {
		out[i] = number(b.hash, numbers)
	}
	return out
}

func rowsOf(bands []band, s span) span {
	if s.len() == 0 {
		return span{}
	}
	return span{bands[s.from].from, bands[s.to-1].to}
}

// around returns the gaps in and beside some bands: the backgrounds of that place.
func around(bands []band, s span) map[uint64]bool {
	gaps := map[uint64]bool{}
	for _, b := range bands[max(0, s.from-1):min(len(bands), s.to+1)] {
		gaps[b.hash] = b.gap
	}
	return gaps
}

// appendVisible appends the unpaired bands, except for more of a background that the other side has there too.
func appendVisible(found []span, bands []band, s, rows span, background map[uint64]bool) []span {
	for _, b := range bands[s.from:s.to] {
		if !b.gap || !background[b.hash] && len(background) > 0 {
			found = append(found, span{max(b.from, rows.from), min(b.to, rows.to)})
		}
	}
	return found
}

// regions joins the boxes that lie close together.
func regions(boxes []image.Rectangle) []image.Rectangle {
	reach := image.Pt(stripWidth+1, 14)
	for {
		slices.SortFunc(boxes, func(a, b image.Rectangle) int { return cmp.Or(a.Min.Y-b.Min.Y, a.Min.X-b.Min.X) })
		joined := []image.Rectangle{}
		// Boxes before first end too far above to reach any that is still to come.
		first := 0
		for _, box := range boxes {
			near := image.Rectangle{box.Min.Sub(reach), box.Max.Add(reach)}
			for first < len(joined) && joined[first].Max.Y <= near.Min.Y {
				first++
			}
			if i := slices.IndexFunc(joined[first:], near.Overlaps); i >= 0 {
				joined[first+i] = joined[first+i].Union(box)
			} else {
				joined = append(joined, box)
			}
		}
		if len(joined) == len(boxes) {
			if len(joined) <= maxRegions {
				return joined
			}
			reach = reach.Mul(2)
		}
		boxes = joined
	}
}
