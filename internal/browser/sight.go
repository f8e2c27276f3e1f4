package browser

import (
	"cmp"
	"image"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/chromedp/cdproto/domsnapshot"

	"github.com/befund/befund/internal/visit"
)

// sightStyles are the computed styles that decide what can be seen. A snapshot brings them after textStyles.
var sightStyles = []string{
	"opacity", "position", "overflow-x", "overflow-y", "clip", "clip-path", "font-size", "-webkit-text-fill-color", "-webkit-text-stroke-width",
	"text-shadow", "background-color", "background-image", "background-clip", "mask-image", "content",
	"border-left-width", "border-top-width", "padding-left", "padding-top",
}

var snapshotStyles = append(append([]string{}, textStyles...), sightStyles...)

var styleIndex = func() map[string]int {
	index := map[string]int{}
	for i, name := range snapshotStyles {
		index[name] = i
	}
	return index
}()

const far = 1 << 28

// laid is one box of a document's layout tree.
type laid struct {
	tree   flatTree
	styles domsnapshot.ArrayOfStrings
	bounds image.Rectangle
	order  int64
}

func (t flatTree) laid(d document, i int) laid {
	l := laid{tree: t, styles: d.Layout.Styles[i], bounds: rectangle(d.Layout.Bounds[i])}
	if i < len(d.Layout.PaintOrders) {
		l.order = d.Layout.PaintOrders[i]
	}
	return l
}

func rectangle(r domsnapshot.Rectangle) image.Rectangle {
	if len(r) != 4 {
		return image.Rectangle{}
	}
	pixel := func(x float64) int { return int(math.Round(min(max(x, -far), far))) }
	return image.Rect(pixel(r[0]), pixel(r[1]), pixel(r[0]+r[2]), pixel(r[1]+r[3]))
}

func (l laid) style(name string) string {
	if i := styleIndex[name]; i < len(l.styles) {
		return l.tree.str(domsnapshot.StringIndex(l.styles[i]))
	}
	return ""
}

// number returns a length in pixels or a plain number, or otherwise the fallback.
func (l laid) number(name string, fallback float64) float64 {
	if x, err := strconv.ParseFloat(strings.TrimSuffix(l.style(name), "px"), 64); err == nil {
		return x
	}
	return fallback
}

// alpha returns the opacity of a computed colour.
func alpha(colour string) float64 {
	cut := strings.LastIndex(colour, "/")
	if strings.HasPrefix(colour, "rgba(") {
		cut = strings.LastIndex(colour, ",")
	}
	if a, err := strconv.ParseFloat(strings.Trim(colour[cut+1:], " )"), 64); cut >= 0 && err == nil {
		return a
	}
	return 1
}

// aperture is what the boxes around a node leave of it.
type aperture struct {
	// shown is the part in the picture, and reach the part that scrolling can bring into it.
	shown, reach image.Rectangle
}

func (a aperture) within(r image.Rectangle) aperture {
	return aperture{a.shown.Intersect(r), a.reach.Intersect(r)}
}

// surroundings is what a node inherits from those above it.
type surroundings struct {
	// A positioned box escapes the overflow of static ancestors, and a fixed one that of all.
	flow, absolute, fixed aperture
	opacity               float64
	conceal               visit.Conceal
	// ground is the plain colour behind the node, or "" if that is not known. GroundOrder is when it is painted.
	ground      string
	groundOrder int64
	// stencil is true where a background is painted through the letters.
	stencil bool
}

// faint is the opacity below which nothing can be made out.
const faint = 0.02

// enter returns the surroundings of an element's own box, and those of its content.
func (s surroundings) enter(l laid, isPage bool) (own, content surroundings) {
	position := l.style("position")
	switch position {
	case "absolute":
		s.flow = s.absolute
	case "fixed":
		s.flow = s.fixed
	}
	if s.opacity *= l.number("opacity", 1); s.opacity < faint {
		s.conceal = cmp.Or(s.conceal, visit.Transparent)
	}
	if l.clipsAll() {
		s.conceal = cmp.Or(s.conceal, visit.Clipped)
	}
	s.stencil = s.stencil || strings.Contains(l.style("background-clip"), "text")
	switch colour := l.style("background-color"); {
	case l.style("background-image") != "none":
		s.ground = ""
	case alpha(colour) == 1:
		s.ground, s.groundOrder = colour, l.order
	case alpha(colour) > 0:
		s.ground = ""
	}
	content = s
	// The overflow of html and body is the window's, and an inline box has none.
	if !isPage && l.style("display") != "inline" {
		content.flow = s.flow.through(l)
	}
	if position != "static" {
		content.absolute = content.flow
	}
	if l.style("content-visibility") == "hidden" {
		content.conceal = cmp.Or(s.conceal, visit.NotDisplayed)
	}
	return s, content
}

// through narrows an aperture by a box's overflow.
func (a aperture) through(l laid) aperture {
	reachable := !slim(a.reach.Intersect(l.bounds))
	axis := func(overflow string, band image.Rectangle, reachMin, reachMax *int) {
		switch overflow {
		case "visible", "":
		case "auto", "scroll":
			if a = a.within(band); reachable {
				*reachMin, *reachMax = -far, far
			}
		default:
			a = a.within(band)
		}
	}
	b := l.bounds
	axis(l.style("overflow-x"), image.Rect(b.Min.X, -far, b.Max.X, far), &a.reach.Min.X, &a.reach.Max.X)
	axis(l.style("overflow-y"), image.Rect(-far, b.Min.Y, far, b.Max.Y), &a.reach.Min.Y, &a.reach.Max.Y)
	// Nobody scrolls to what was pushed thousands of pixels to the left.
	const pushedAway = 4000
	a.reach.Min.X = max(a.reach.Min.X, min(b.Min.X, 0)-pushedAway)
	return a
}

func slim(r image.Rectangle) bool { return r.Dx() < 2 || r.Dy() < 2 }

var (
	clipRect  = regexp.MustCompile(`^rect\((-?[\d.]+)px, (-?[\d.]+)px, (-?[\d.]+)px, (-?[\d.]+)px\)$`)
	emptyPath = regexp.MustCompile(`^(inset\(([5-9]\d|100)%\)|circle\(0(px|%)[ )])`)
)

// clipsAll knows the usual ways to keep text for screen readers only.
func (l laid) clipsAll() bool {
	if emptyPath.MatchString(l.style("clip-path")) {
		return true
	}
	m := clipRect.FindStringSubmatch(l.style("clip"))
	if position := l.style("position"); m == nil || position != "absolute" && position != "fixed" {
		return false
	}
	edge := func(i int) float64 {
		x, _ := strconv.ParseFloat(m[i], 64)
		return x
	}
	return edge(3)-edge(1) < 2 || edge(2)-edge(4) < 2
}

// concealBox says why a box cannot be seen, if so.
func (s surroundings) concealBox(l laid, bounds image.Rectangle) visit.Conceal {
	switch {
	case s.conceal != "":
		return s.conceal
	case l.style("visibility") != "visible":
		return visit.Invisible
	case slim(bounds):
		return visit.Tiny
	case slim(s.flow.reach.Intersect(bounds)):
		return visit.Clipped
	}
	return ""
}

// painted is a box that puts something on the page.
type painted struct {
	bounds image.Rectangle
	order  int64
	// plain is its colour, if it is no more than that.
	plain string
}

// maxPainted bounds the boxes that each piece of text is held against.
const maxPainted = 2000

// concealText says why a line of text cannot be seen, if so.
func (w *surveyor) concealText(s surroundings, l laid, bounds image.Rectangle) visit.Conceal {
	// A narrow letter or a space is no sign of hiding.
	wide := bounds
	wide.Max.X = max(wide.Max.X, wide.Min.X+2)
	if conceal := s.concealBox(l, wide); conceal != "" {
		return conceal
	}
	colour := l.style("-webkit-text-fill-color")
	plain := !s.stencil && l.style("text-shadow") == "none" && l.number("-webkit-text-stroke-width", 0) == 0
	switch {
	case l.number("font-size", 16) < 3:
		return visit.Tiny
	case plain && alpha(colour)*s.opacity < faint:
		return visit.Transparent
	case !bounds.Overlaps(s.flow.shown):
		return "" // what lies under or over it is known only once it has been scrolled to
	case plain && colour == s.ground && !w.onOtherGround(bounds, s):
		return visit.SameColour
	}
	for _, c := range w.covers {
		if c.order > l.order && bounds.In(c.bounds) {
			return visit.Covered
		}
	}
	return ""
}

// onOtherGround reports whether anything but the ancestors' plain colour may lie behind a piece of text.
func (w *surveyor) onOtherGround(bounds image.Rectangle, s surroundings) bool {
	if len(w.painted) > maxPainted {
		return true
	}
	for _, p := range w.painted {
		// A plain box that is painted before the ground lies behind it.
		if behind := p.plain != "" && p.order < s.groundOrder; p.plain != s.ground && !behind && p.bounds.Overlaps(bounds) {
			return true
		}
	}
	return false
}
