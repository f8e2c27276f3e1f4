package document

import "math"

// Drawing is a vector picture. Its unit is the point, with the origin at the top left. On a page it is scaled down
// where it would not fit; the text of an A4 page is about 460 points wide.
type Drawing struct {
	Width, Height float64
	Title         string // what it shows, for those who cannot see it
	Caption       Text
	Shapes        []Shape
}

// Shape is one of [Rect], [Circle], [Line], [Path], [Sector] and [Label], given by value.
type Shape interface{ shape() }

// Colour is an sRGB colour. The zero value is no colour at all.
type Colour struct {
	R, G, B uint8
	Set     bool
}

// RGB returns the colour written as 0xRRGGBB.
func RGB(hex uint32) Colour { return Colour{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), true} }

// Paint says how a shape is filled and outlined.
type Paint struct {
	Fill, Stroke Colour
	Width        float64 // of the outline; 0.5 if 0
	Dashed       bool
}

// StrokeWidth returns the width of the outline.
func (p Paint) StrokeWidth() float64 {
	if p.Width > 0 {
		return p.Width
	}
	return 0.5
}

// Point is a place in a drawing.
type Point struct{ X, Y float64 }

// Rect is a rectangle, given by its top left corner.
type Rect struct {
	X, Y, Width, Height float64
	Paint               Paint
	Tip                 string // shown on hovering, in SVG
}

// Circle is a circle, given by its centre.
type Circle struct {
	X, Y, Radius float64
	Paint        Paint
	Tip          string
}

// Line is a straight line.
type Line struct {
	From, To Point
	Paint    Paint
}

// Path is straight lines from point to point.
type Path struct {
	Points []Point
	Closed bool
	Paint  Paint
	Tip    string
}

// Sector is a part of a ring around X, Y. Angles are degrees, clockwise from twelve o'clock.
type Sector struct {
	X, Y         float64
	Inner, Outer float64
	From, To     float64
	Paint        Paint
	Tip          string
}

// Label is one line of text whose baseline passes through X, Y.
type Label struct {
	X, Y   float64
	Text   string
	Size   float64 // 8 if 0
	Bold   bool
	Align  Align
	Colour Colour  // black if not set
	Angle  float64 // degrees, clockwise around X, Y
}

// FontSize returns the size of the text.
func (l Label) FontSize() float64 {
	if l.Size > 0 {
		return l.Size
	}
	return 8
}

func (Rect) shape()   {}
func (Circle) shape() {}
func (Line) shape()   {}
func (Path) shape()   {}
func (Sector) shape() {}
func (Label) shape()  {}

// Op is a step of an outline.
type Op byte

// The steps, named by their letters in SVG.
const (
	MoveTo  Op = 'M'
	LineTo  Op = 'L'
	CurveTo Op = 'C' // a cubic Bézier curve: two control points, then the end
	Close   Op = 'Z'
)

// Step is a step of an outline with its points.
type Step struct {
	Op     Op
	Points []Point
}

// Figure is a shape reduced to its outline, so that every medium draws the same geometry.
type Figure struct {
	Steps []Step
	Paint Paint
	Tip   string
}

// FigureOf returns the outline of a shape. A label has none.
func FigureOf(shape Shape) Figure {
	switch s := shape.(type) {
	case Rect:
		corners := []Point{{s.X, s.Y}, {s.X + s.Width, s.Y}, {s.X + s.Width, s.Y + s.Height}, {s.X, s.Y + s.Height}}
		return Figure{polyline(corners, true), s.Paint, s.Tip}
	case Circle:
		return Figure{Sector{X: s.X, Y: s.Y, Outer: s.Radius, To: 360}.steps(), s.Paint, s.Tip}
	case Line:
		return Figure{Steps: polyline([]Point{s.From, s.To}, false), Paint: s.Paint}
	case Path:
		return Figure{polyline(s.Points, s.Closed), s.Paint, s.Tip}
	case Sector:
		return Figure{s.steps(), s.Paint, s.Tip}
	}
	return Figure{}
}

func polyline(points []Point, closed bool) []Step {
	if len(points) == 0 {
		return nil
	}
	steps := []Step{{MoveTo, points[:1]}}
	for i := 1; i < len(points); i++ {
		steps = append(steps, Step{LineTo, points[i : i+1]})
	}
	if closed {
		steps = append(steps, Step{Op: Close})
	}
	return steps
}

func (s Sector) steps() []Step {
	from, sweep := min(s.From, s.To), min(math.Abs(s.To-s.From), 360)
	if math.IsNaN(sweep) || sweep == 0 {
		return nil
	}
	steps := s.arc(MoveTo, s.Outer, from, sweep)
	switch {
	case sweep < 360:
		steps = append(steps, s.arc(LineTo, s.Inner, from+sweep, -sweep)...)
	case s.Inner > 0: // a whole ring has no seam
		steps = append(append(steps, Step{Op: Close}), s.arc(MoveTo, s.Inner, from+sweep, -sweep)...)
	}
	return append(steps, Step{Op: Close})
}

// arc goes to the start of an arc and follows it, in curves of at most a quarter turn.
func (s Sector) arc(start Op, radius, from, sweep float64) []Step {
	at := func(angle, along float64) Point {
		sin, cos := math.Sincos(angle)
		return Point{s.X + radius*(sin+along*cos), s.Y - radius*(cos-along*sin)}
	}
	parts := int(math.Ceil(math.Abs(sweep) / 90))
	angle, turn := from*math.Pi/180, sweep*math.Pi/180/float64(parts)
	reach := 4.0 / 3 * math.Tan(turn/4)
	steps := []Step{{start, []Point{at(angle, 0)}}}
	for range parts {
		steps = append(steps, Step{CurveTo, []Point{at(angle, reach), at(angle+turn, -reach), at(angle+turn, 0)}})
		angle += turn
	}
	return steps
}

// Bounded returns a number that any medium can draw: zero for one that is none, and at most 30,000 either way.
func Bounded(x float64) float64 {
	if math.IsNaN(x) {
		return 0
	}
	return min(max(x, -30000), 30000)
}
