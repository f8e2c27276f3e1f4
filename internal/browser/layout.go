package browser

import (
	"cmp"
	"image"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/weburl"
)

// The limits of a layout.
const (
	maxPlaces    = 10_000
	maxRuns      = 100_000
	maxRunsBytes = 8_000_000
)

// layout says where the files and the words of all documents lie in the main one.
func (t flatTree) layout(window image.Point) *visit.Layout {
	out := &layoutWriter{Layout: &visit.Layout{}}
	page := image.Rect(0, 0, far, far)
	t.survey(out, t.Documents[0], placement{shown: page, reach: page, window: window, ground: "rgb(255, 255, 255)"})
	return out.Layout
}

// placement is how a document lies in the page.
type placement struct {
	// offset turns its coordinates into the page's. Shown and reach are in its own.
	offset, window image.Point
	shown, reach   image.Rectangle
	conceal        visit.Conceal
	ground, url    string
}

// surveyor goes through one document.
type surveyor struct {
	tree flatTree
	d    document
	out  *layoutWriter
	at   placement
	// number is the document's index in the layout.
	number   int
	base     weburl.Base
	children [][]int
	// boxes has each node's entries in the layout tree, and lines each entry's text boxes.
	boxes, lines    map[int][]int
	fields, sources map[int]string
	pseudo          map[int]bool
	frames          map[int]document
	painted, covers []painted
}

func (t flatTree) survey(out *layoutWriter, d document, at placement) {
	if t.isErrorPage(d) || len(d.Nodes.ParentIndex) == 0 {
		return
	}
	if url, _, _ := strings.Cut(t.str(d.DocumentURL), "#"); weburl.IsWeb(url) {
		at.url = url
	}
	w := &surveyor{
		tree: t, d: d, out: out, at: at, number: len(out.Documents), base: weburl.NewBase(t.str(d.BaseURL)), children: t.children(d),
		boxes: map[int][]int{}, lines: map[int][]int{}, fields: t.fieldTexts(d), sources: map[int]string{}, pseudo: map[int]bool{}, frames: map[int]document{},
	}
	out.Documents = append(out.Documents, at.url)
	w.index()
	all := aperture{at.shown, at.reach}
	start := surroundings{flow: all, absolute: all, fixed: all, opacity: 1, conceal: at.conceal, ground: at.ground}
	w.findPainted(0, start)
	out.separate(newLine, true)
	w.walk(0, start, false)
	out.separate(newLine, true)
}

func (w *surveyor) index() {
	nodes := w.d.Nodes
	for i, node := range w.d.Layout.NodeIndex {
		w.boxes[int(node)] = append(w.boxes[int(node)], i)
	}
	for i, entry := range w.d.TextBoxes.LayoutIndex {
		w.lines[int(entry)] = append(w.lines[int(entry)], i)
	}
	for i, node := range nodes.CurrentSourceURL.Index {
		w.sources[int(node)] = w.tree.str(nodes.CurrentSourceURL.Value[i])
	}
	for _, node := range nodes.PseudoType.Index {
		w.pseudo[int(node)] = true
	}
	for i, node := range nodes.ContentDocumentIndex.Index {
		w.frames[int(node)] = w.tree.Documents[nodes.ContentDocumentIndex.Value[i]]
	}
}

func (w *surveyor) name(node int) string {
	return strings.ToLower(w.tree.str(w.d.Nodes.NodeName[node]))
}

// box returns an element's own box.
func (w *surveyor) box(node int) (laid, bool) {
	if len(w.boxes[node]) == 0 || w.d.Nodes.NodeType[node] != elementNode {
		return laid{}, false
	}
	return w.tree.laid(w.d, w.boxes[node][0]), true
}

func (w *surveyor) isPage(node int) bool { return w.name(node) == "html" || w.name(node) == "body" }

var (
	pictorial = strings.Fields("img video canvas svg iframe frame object embed")
	// unspoken elements hold no text of the body.
	unspoken = strings.Fields("head script style noscript noframes iframe template title textarea")
	phrasing = strings.Fields("a abbr b bdi bdo big cite code del em font i ins kbd label mark q s small span strong sub sup time u wbr")
)

func (w *surveyor) findPainted(node int, s surroundings) {
	if l, ok := w.box(node); ok {
		var own surroundings
		own, s = s.enter(l, w.isPage(node))
		colour := l.style("background-color")
		p := painted{bounds: l.bounds.Intersect(own.flow.shown), order: l.order, plain: colour}
		if l.style("background-image") != "none" || slices.Contains(pictorial, w.name(node)) {
			p.plain = ""
		}
		if own.concealBox(l, l.bounds) == "" && (p.plain == "" || alpha(colour) > 0) {
			w.painted = append(w.painted, p)
			// What lies under a fixed bar comes out by scrolling.
			position, whole := l.style("position"), l.bounds.Dx() >= w.at.window.X-20 && l.bounds.Dy() >= w.at.window.Y-20
			solid := alpha(colour) == 1 && own.opacity == 1 && l.style("clip-path") == "none" && l.style("mask-image") == "none" && !own.stencil
			if solid && (position == "absolute" || position == "fixed" && whole) && len(w.covers) < maxPainted {
				w.covers = append(w.covers, p)
			}
		}
	}
	for _, child := range w.children[node] {
		w.findPainted(child, s)
	}
}

const textNode = 3

func (w *surveyor) walk(node int, s surroundings, mute bool) {
	if w.d.Nodes.NodeType[node] == textNode {
		if !mute {
			w.text(node, s)
		}
		return
	}
	name, own := w.name(node), s
	l, laidOut := w.box(node)
	gap := noGap
	switch {
	case laidOut:
		own, s = s.enter(l, w.isPage(node))
		if gap = (box{display: l.style("display")}).gap(elementNode); name == "br" {
			gap = newLine
		}
	case w.d.Nodes.NodeType[node] == elementNode && !slices.Contains(phrasing, name):
		gap = newLine
	}
	w.out.separate(gap, laidOut)
	w.element(node, own, l, laidOut)
	if w.pseudo[node] {
		w.text(node, s)
	}
	mute = mute || slices.Contains(unspoken, name)
	folded := name == "details" && !w.has(node, "open")
	for _, child := range w.children[node] {
		inner := s
		if folded && !w.isSummary(child) {
			inner.conceal = cmp.Or(s.conceal, visit.Folded)
		}
		w.walk(child, inner, mute)
	}
	w.out.separate(gap, laidOut)
}

// isSummary also looks into the slot by which the browser places a summary.
func (w *surveyor) isSummary(node int) bool {
	return w.name(node) == "summary" || w.name(node) == "slot" && slices.ContainsFunc(w.children[node], w.isSummary)
}

func (w *surveyor) has(node int, name string) bool {
	_, ok := w.tree.lookUp(w.d, node, name)
	return ok
}

// element adds the places of an element's files, and what it shows of its own.
func (w *surveyor) element(node int, s surroundings, l laid, laidOut bool) {
	conceal := cmp.Or(s.conceal, visit.NotDisplayed)
	if laidOut {
		conceal = s.concealBox(l, l.bounds)
	}
	box := w.onPage(l.bounds, s, conceal)
	for _, url := range w.files(node, l) {
		w.out.place(visit.Place{URL: url, Box: box, Conceal: conceal})
	}
	if field := w.fields[node]; field != "" {
		w.out.write(" "+field+" ", "", visit.Run{Document: w.number, Box: box, Conceal: conceal})
	}
	frame := w.frames[node]
	if frame == nil {
		return
	}
	edge := func(side string) int { return int(l.number("border-"+side+"-width", 0) + l.number("padding-"+side, 0)) }
	// The far edges are taken to be as wide as the near ones, which spares four styles for every box of the page.
	inset := image.Pt(edge("left"), edge("top"))
	window := image.Rectangle{l.bounds.Min.Add(inset), l.bounds.Max.Sub(inset)}
	offset := window.Min.Sub(image.Pt(int(frame.ScrollOffsetX), int(frame.ScrollOffsetY)))
	at := placement{
		offset: w.at.offset.Add(offset), window: window.Size(), conceal: conceal, url: w.at.url,
		shown: window.Intersect(s.flow.shown).Sub(offset), reach: image.Rect(0, 0, far, far),
	}
	if strings.EqualFold(w.tree.attribute(w.d, node, "scrolling"), "no") {
		at.reach = window.Sub(offset)
	}
	w.tree.survey(w.out, frame, at)
}

func (w *surveyor) onPage(bounds image.Rectangle, s surroundings, conceal visit.Conceal) visit.Box {
	if bounds = bounds.Intersect(s.flow.shown); bounds.Empty() || conceal != "" {
		return visit.Box{}
	}
	return visit.Box{Rectangle: bounds.Add(w.at.offset)}
}

// computedURL matches a URL as the browser writes it in a computed style: resolved and quoted.
var computedURL = regexp.MustCompile(`url\("((?:[^"\\]|\\.)*)"\)`)

// files returns the URLs of what an element displays.
func (w *surveyor) files(node int, l laid) []string {
	attribute := func(name string) string { return w.tree.attribute(w.d, node, name) }
	var refs []string
	switch w.name(node) {
	case "img", "audio", "embed":
		refs = append(refs, cmp.Or(w.sources[node], attribute("src")))
	case "video":
		refs = append(refs, attribute("src"), attribute("poster"))
	case "iframe", "frame", "input":
		refs = append(refs, attribute("src"))
	case "object":
		refs = append(refs, attribute("data"))
	case "image", "use":
		refs = append(refs, cmp.Or(attribute("href"), attribute("xlink:href")))
	}
	for _, child := range w.children[node] {
		if name := w.name(node); (name == "video" || name == "audio") && w.name(child) == "source" {
			refs = append(refs, w.tree.attribute(w.d, child, "src"))
		}
	}
	if frame := w.frames[node]; frame != nil {
		refs = append(refs, w.tree.str(frame.DocumentURL))
	}
	for _, name := range []string{"background-image", "mask-image", "content"} {
		if value := l.style(name); strings.Contains(value, "url(") {
			for _, m := range computedURL.FindAllStringSubmatch(value, -1) {
				refs = append(refs, m[1])
			}
		}
	}
	var urls []string
	for _, ref := range refs {
		if ref == "" || ref[0] == '#' || strings.HasPrefix(ref, "data:") {
			continue
		}
		if url, ok := w.base.Resolve(ref); ok && weburl.IsWeb(url) && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	return urls
}

// text adds a text node, or what CSS generates. A node of which only some lines can be seen becomes several runs.
func (w *surveyor) text(node int, s surroundings) {
	run := visit.Run{Document: w.number, Generated: w.pseudo[node]}
	if len(w.boxes[node]) == 0 && !run.Generated {
		run.Conceal = cmp.Or(s.conceal, visit.NotDisplayed)
		w.out.write(w.tree.str(w.d.Nodes.NodeValue[node]), "", run)
	}
	for _, entry := range w.boxes[node] {
		l, text := w.tree.laid(w.d, entry), w.tree.str(w.d.Layout.Text[entry])
		if text == "" {
			continue
		}
		units, from, whiteSpace := utf16.Encode([]rune(text)), 0, l.style("white-space-collapse")
		run.Conceal, run.Box = w.concealText(s, l, l.bounds), visit.Box{}
		for n, line := range w.lines[entry] {
			bounds := rectangle(w.d.TextBoxes.Bounds[line])
			conceal, start := w.concealText(s, l, bounds), int(w.d.TextBoxes.Start[line])
			if n > 0 && conceal != run.Conceal && start > from && start < len(units) {
				w.out.write(string(utf16.Decode(units[from:start])), whiteSpace, run)
				from, run.Box = start, visit.Box{}
			}
			run.Conceal, run.Box.Rectangle = conceal, run.Box.Union(w.onPage(bounds, s, conceal).Rectangle)
		}
		w.out.write(string(utf16.Decode(units[from:])), whiteSpace, run)
	}
}
