package chart

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
	"github.com/befund/befund/wayback"
)

const (
	centre, hub, rim = 122, 22, 104
	// maxBranches is how many get a number and a line in the key, and minAngle the narrowest sector.
	maxBranches = 18
	minAngle    = 0.4
)

var tints = []document.Colour{pale, document.RGB(0xfbd9a8), document.RGB(0xbfe3c4), document.RGB(0xe6cdea), document.RGB(0xf6c6c2), document.RGB(0xeee9b0)}

// Sitemap returns a radial tree for each year. Each ring is a level of the path, and an angle is a share of the URLs.
func Sitemap(l words.Lang, sitemap *wayback.Sitemap) []document.Drawing {
	root, path := sitemap.Root, ""
	// With one host or one folder, the inner rings would say nothing.
	for len(root.Children) == 1 && (root == sitemap.Root || root.Children[0].URLs == root.URLs && root.Children[0].Children != nil) {
		root = root.Children[0]
		path += root.Name + "/"
	}
	var drawings []document.Drawing
	for _, year := range root.Years {
		title := l.Say("views.chart.site_year", words.Text("year", yearName(year.Year)), words.Count("count", year.URLs), words.Text("path", cmp.Or(path, "*")))
		w := wheel{canvas: newCanvas(title, 2*centre+12), lang: l, year: year.Year, perURL: 360 / float64(year.URLs)}
		w.ring = float64(rim-hub) / float64(max(2, levels(root)))
		w.heading(title)
		w.draw(root, path)
		drawings = append(drawings, w.Drawing)
	}
	return drawings
}

func levels(n *wayback.Node) (most int) {
	for _, c := range n.Children {
		most = max(most, 1+levels(c))
	}
	return most
}

type wheel struct {
	*canvas
	lang         words.Lang
	year         int
	perURL, ring float64
}

// children returns those that have URLs in the year, the largest first.
func (w wheel) children(n *wayback.Node) []*wayback.Node {
	children := slices.DeleteFunc(slices.Clone(n.Children), func(c *wayback.Node) bool { return c.In(w.year).URLs == 0 })
	slices.SortStableFunc(children, func(a, b *wayback.Node) int { return cmp.Compare(b.In(w.year).URLs, a.In(w.year).URLs) })
	return children
}

func (w wheel) draw(root *wayback.Node, path string) {
	const keyLeft, middle = 2*centre + 16, centre + 12
	rest, angle, y := root.In(w.year).URLs, 0.0, 30.0
	w.add(document.Circle{X: centre, Y: middle, Radius: hub, Paint: document.Paint{Fill: paper, Stroke: black}, Tip: path})
	w.text(centre, middle+2.5, document.Centre, w.lang.Count(int64(rest)))
	for i, branch := range w.children(root) {
		urls, tint := branch.In(w.year).URLs, tints[i%len(tints)]
		sweep := w.perURL * float64(urls)
		if number := strconv.Itoa(i + 1); i < maxBranches {
			if sin, cos := math.Sincos((angle + sweep/2) * math.Pi / 180); sweep >= 4.5 {
				w.rule(centre+hub*sin, middle-hub*cos, centre+(rim+4)*sin, middle-(rim+4)*cos, faint)
				w.text(centre+(rim+10)*sin, middle-(rim+10)*cos+2.5, document.Centre, number)
			}
			w.add(document.Rect{X: keyLeft + 4, Y: y - 6, Width: 7, Height: 7, Paint: document.Paint{Fill: tint, Stroke: black, Width: .3}})
			w.text(keyLeft, y, document.Right, number)
			w.text(keyLeft+15, y, document.Left, fit(branch.Name, 135, textSize))
			w.text(pageWidth, y, document.Right, w.lang.Count(int64(urls)))
			rest, y = rest-urls, y+11
		}
		w.sector(branch, path, 0, angle, tint)
		angle += sweep
	}
	if rest > 0 {
		w.text(keyLeft+15, y, document.Left, w.lang.Say("views.chart.rest"))
		w.text(pageWidth, y, document.Right, w.lang.Count(int64(rest)))
	}
}

func (w wheel) sector(n *wayback.Node, path string, level int, from float64, tint document.Colour) {
	urls := n.In(w.year).URLs
	sweep, inner := w.perURL*float64(urls), hub+float64(level)*w.ring
	if path += n.Name; sweep < minAngle {
		return
	}
	w.add(document.Sector{X: centre, Y: centre + 12, Inner: inner, Outer: inner + w.ring, From: from, To: from + sweep,
		Paint: document.Paint{Fill: tint, Stroke: black, Width: .3}, Tip: path + ": " + w.lang.Count(int64(urls))})
	// A name runs along the radius, where the sector is wide enough, and is never upside down.
	if radius, angle := inner+w.ring/2, from+sweep/2; radius*sweep*math.Pi/180 > 7 && w.ring > 18 {
		sin, cos := math.Sincos(angle * math.Pi / 180)
		turn := math.Mod(angle, 180) - 90
		dx, dy := math.Sincos(turn * math.Pi / 180)
		w.add(document.Label{X: centre + radius*sin - 1.8*dx, Y: centre + 12 - radius*cos + 1.8*dy, Text: fit(n.Name, w.ring-5, 5.5), Size: 5.5,
			Align: document.Centre, Colour: black, Angle: turn})
	}
	for _, c := range w.children(n) {
		w.sector(c, path+"/", level+1, from, tint)
		from += w.perURL * float64(c.In(w.year).URLs)
	}
}
