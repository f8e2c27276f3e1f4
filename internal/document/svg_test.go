package document

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"
)

func TestHostileTextStaysTextInSVG(t *testing.T) {
	const hostile = `</text><script>alert("&")</script>]]>` + "\x00\xff\u202e\uFFFF שלום"
	const shown = `</text><script>alert("&")</script>]]>[U+0000][0xFF][U+202E][U+FFFF] שלום`
	file := Drawing{Width: math.NaN(), Height: math.Inf(1), Title: hostile, Shapes: []Shape{
		nil, Label{Text: hostile, Align: Centre, Angle: 30}, Rect{Width: 2, Height: 1, Paint: Paint{Fill: RGB(0x0a0B0c)}, Tip: hostile},
	}}.SVG()
	var svg struct {
		ViewBox string `xml:"viewBox,attr"`
		Title   string `xml:"title"`
		Text    string `xml:"text"`
		Path    struct {
			D     string `xml:"d,attr"`
			Fill  string `xml:"fill,attr"`
			Title string `xml:"title"`
		} `xml:"path"`
	}
	if err := xml.Unmarshal(file, &svg); err != nil {
		t.Fatal(err)
	}
	if svg.Title != shown || svg.Text != shown || svg.Path.Title != shown || strings.Contains(string(file), "<script") {
		t.Errorf("the text is not kept as text:\n%s", file)
	}
	if svg.ViewBox != "0 0 0 30000" || svg.Path.D != "M0 0 L2 0 L2 1 L0 1 Z" || svg.Path.Fill != "#0a0b0c" {
		t.Errorf("got %+v", svg)
	}
}

func TestSectorRunsClockwiseFromTheTop(t *testing.T) {
	steps := FigureOf(Sector{X: 100, Y: 100, Inner: 10, Outer: 50, To: 90}).Steps
	for i, want := range []Point{{100, 50}, {150, 100}, {110, 100}, {100, 90}} {
		if got := steps[i].Points[len(steps[i].Points)-1]; math.Hypot(got.X-want.X, got.Y-want.Y) > 1e-9 {
			t.Errorf("step %d ends at %v, want %v", i, got, want)
		}
	}
	start, c := steps[0].Points[0], steps[1].Points
	x, y := (start.X+3*c[0].X+3*c[1].X+c[2].X)/8, (start.Y+3*c[0].Y+3*c[1].Y+c[2].Y)/8
	if radius := math.Hypot(x-100, y-100); math.Abs(radius-50) > 0.01 {
		t.Errorf("the middle of the arc is at a radius of %v", radius)
	}
}
