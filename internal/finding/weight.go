package finding

import (
	"cmp"
	"image"
	"math"
	"slices"

	"github.com/befund/befund/coherence"
	"github.com/befund/befund/internal/origin"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

// Weights says how much of the rendered page its elements cover.
type Weights struct {
	// Stage is the view that was measured.
	Stage string `json:"stage"`
	// Elements has those with a place on the screenshot, in the order of their numbers.
	Elements []Weight `json:"elements"`
	// Missing, Violative and Doubtful are each what all such elements cover together. Doubtful has the other elements in doubt.
	Missing   Cover `json:"missing"`
	Violative Cover `json:"violative"`
	Doubtful  Cover `json:"doubtful"`
	// Cut is true if the page has more places than its layout keeps.
	Cut bool `json:"cut,omitempty"`
}

// Cover is a share, from 0 to 1, of the whole page and of the part that the window shows before any scrolling.
type Cover struct {
	Page        float64 `json:"page"`
	FirstScreen float64 `json:"first_screen"`
}

// Weight is the share and place of one element.
type Weight struct {
	// Element is its number, from 1.
	Element int `json:"element"`
	Cover
	// Row is top, middle or bottom of the page, and Column left, centre or right. Both are those of its largest box.
	Row    string      `json:"row"`
	Column string      `json:"column"`
	Boxes  []visit.Box `json:"boxes"`
}

// Of returns the weight of the element with the given number, or nil.
func (w *Weights) Of(number int) *Weight {
	if w == nil {
		return nil
	}
	if i, ok := slices.BinarySearchFunc(w.Elements, number, func(w Weight, n int) int { return w.Element - n }); ok {
		return &w.Elements[i]
	}
	return nil
}

// weightsOf returns nil if there is no layout of this page.
func weightsOf(page *coherence.Page, v *visit.Visit) *Weights {
	scene := origin.NewScene(page, v)
	view, ok := scene.View()
	if !ok || view.Width <= 0 || view.Height <= 0 || !page.HTML {
		return nil
	}
	whole, window := image.Rect(0, 0, view.Width, view.Height), v.Environment.Viewport
	first := image.Rect(0, 0, window.Width, window.Height)
	if window.Mobile && window.Width > 0 { // a phone shrinks a wide page to fit
		first.Max = image.Pt(view.Width, window.Height*view.Width/window.Width)
	}
	cover := func(boxes []visit.Box) Cover { return Cover{share(boxes, whole), share(boxes, first.Intersect(whole))} }
	places := make([][]visit.Box, len(page.Elements)+1)
	for _, p := range view.Layout.Places {
		if box := (visit.Box{Rectangle: p.Box.Intersect(whole)}); !box.Empty() {
			number := scene.Number(p.URL)
			places[number] = append(places[number], box)
		}
	}
	w := &Weights{Stage: view.Stage, Elements: []Weight{}, Cut: view.Layout.Cut}
	var missing, violative, doubtful []visit.Box
	for i, e := range page.Elements {
		boxes := places[i+1]
		// A spare source of a player has its place but no part in the page.
		if len(boxes) == 0 || !e.Asked && e.Kind != "frame" && e.Kind != "image" {
			continue
		}
		largest := slices.MaxFunc(boxes, func(a, b visit.Box) int { return cmp.Compare(a.Dx()*a.Dy(), b.Dx()*b.Dy()) })
		middle := largest.Min.Add(largest.Max).Div(2)
		w.Elements = append(w.Elements, Weight{
			Element: i + 1, Cover: cover(boxes), Boxes: boxes,
			Row: []string{"top", "middle", "bottom"}[3*middle.Y/view.Height], Column: []string{"left", "centre", "right"}[3*middle.X/view.Width],
		})
		switch {
		case e.State == coherence.Missing:
			missing = append(missing, boxes...)
		case e.State == coherence.Violative:
			violative = append(violative, boxes...)
		case e.InDoubt():
			doubtful = append(doubtful, boxes...)
		}
	}
	w.Missing, w.Violative, w.Doubtful = cover(missing), cover(violative), cover(doubtful)
	return w
}

// share returns how much of an area the boxes cover. Overlaps count once.
func share(boxes []visit.Box, of image.Rectangle) float64 {
	var inside []image.Rectangle
	var edges []int
	for _, b := range boxes {
		if r := b.Intersect(of); !r.Empty() {
			inside, edges = append(inside, r), append(edges, r.Min.Y, r.Max.Y)
		}
	}
	if len(inside) == 0 {
		return 0
	}
	slices.Sort(edges)
	edges = slices.Compact(edges)
	slices.SortFunc(inside, func(a, b image.Rectangle) int { return a.Min.Y - b.Min.Y })
	var open []image.Rectangle // those that cross the current band, from left to right
	area := 0.0
	for i, top := range edges[:len(edges)-1] {
		open = slices.DeleteFunc(open, func(r image.Rectangle) bool { return r.Max.Y <= top })
		for ; len(inside) > 0 && inside[0].Min.Y == top; inside = inside[1:] {
			at, _ := slices.BinarySearchFunc(open, inside[0].Min.X, func(r image.Rectangle, x int) int { return r.Min.X - x })
			open = slices.Insert(open, at, inside[0])
		}
		width, right := 0, of.Min.X
		for _, r := range open {
			width, right = width+max(0, r.Max.X-max(right, r.Min.X)), max(right, r.Max.X)
		}
		area += float64(width) * float64(edges[i+1]-top)
	}
	// Rounded up, so that nothing on the page has a share of none.
	return math.Ceil(area*1e6/(float64(of.Dx())*float64(of.Dy()))) / 1e6
}

// Percent is a share as readers see it. Only the whole is 100%, and only nothing is 0%.
func Percent(share float64) words.Message {
	switch percent := int(math.Round(share * 100)); {
	case share > 0 && share < 0.01:
		return words.New("affected.weight.under_one")
	case share < 1:
		return words.New("affected.weight.percent", words.Count("number", min(percent, 99)))
	}
	return words.New("affected.weight.percent", words.Count("number", 100))
}

// Sentence says where the element lies and what it covers.
func (w Weight) Sentence() words.Message {
	return words.New("affected.weight.single", words.Part("cover", w.phrase()), words.Part("place", w.Place()))
}

// Place names the part of the page in which the element lies.
func (w Weight) Place() words.Message {
	return words.New("affected.weight.place", words.Part("row", words.New("affected.row."+w.Row)), words.Part("column", words.New("affected.column."+w.Column)))
}

func (c Cover) phrase() words.Message {
	page := words.Part("page", Percent(c.Page))
	if c.FirstScreen == 0 {
		return words.New("affected.weight.below", page)
	}
	return words.New("affected.weight.cover", page, words.Part("first", Percent(c.FirstScreen)))
}

// pervasive reports whether an element has no place of its own, but can alter any part of the page.
func pervasive(e coherence.Element) bool {
	return slices.Contains([]string{"stylesheet", "script", "font", "fetch"}, e.Kind)
}

// unsettled reports whether an element is missing or in doubt, and the page may have used it.
func (p *Page) unsettled(e coherence.Element) bool {
	if p.Rendering.Live() && e.Capture != nil && e.Capture.Load == p.Root.Load {
		return false // it was as the visitor got it, be that an error
	}
	return (e.State == coherence.Missing || e.InDoubt()) && (e.Asked || !p.Coherence.Observed)
}

// Heaviest returns the weights of the elements that are missing or in doubt, the most conspicuous first.
func (p *Page) Heaviest() []Weight {
	if p.Weights == nil {
		return nil
	}
	heavy := slices.DeleteFunc(slices.Clone(p.Weights.Elements), func(w Weight) bool {
		e := p.Coherence.Elements[w.Element-1]
		return e.State != coherence.Missing && !e.InDoubt()
	})
	slices.SortStableFunc(heavy, func(a, b Weight) int { return cmp.Compare(b.Page+b.FirstScreen, a.Page+a.FirstScreen) })
	return heavy
}

// Weighed says how much of the page the elements that are missing or in doubt cover, and which cannot be weighed so.
func (p *Page) Weighed() (sentences []words.Message) {
	var code, others []int
	for i, e := range p.Coherence.Elements {
		switch {
		case !p.unsettled(e):
		case pervasive(e):
			code = append(code, i+1)
		case p.Weights.Of(i+1) == nil:
			others = append(others, i+1)
		}
	}
	if w := p.Weights; w != nil {
		for i, cover := range []Cover{w.Missing, w.Violative, w.Doubtful} {
			if id := []string{"affected.weight.missing", "affected.weight.violative", "affected.weight.doubtful"}[i]; cover.Page > 0 {
				sentences = append(sentences, words.New(id, words.Part("cover", cover.phrase())))
			}
		}
		if w.Cut {
			sentences = append(sentences, words.New("affected.layout_cut"))
		}
	}
	switch {
	case len(others) == 0:
	case p.Weights == nil:
		sentences = append(sentences, words.New("affected.weight.unknown"))
	default:
		sentences = append(sentences, words.New("affected.weight.placeless", words.Count("count", len(others)), words.Text("numbers", numberList(others))))
	}
	if len(code) > 0 {
		sentences = append(sentences, words.New("affected.weight.pervasive", words.Count("count", len(code)), words.Text("numbers", numberList(code))))
	}
	return sentences
}
