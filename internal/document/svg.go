package document

import (
	"fmt"
	"html"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SVG returns the drawing as a file of its own, which can also stand inside an HTML page. It has no caption.
func (d Drawing) SVG() []byte {
	var b strings.Builder
	fmt.Fprintf(&b, `<svg xmlns="http://www.w3.org/2000/svg" role="img" width="%[1]spt" height="%[2]spt" `+
		`viewBox="0 0 %[1]s %[2]s" font-family="DejaVu Sans Condensed, DejaVu Sans, sans-serif">%[3]s`+"\n",
		svgNumber(max(d.Width, 0)), svgNumber(max(d.Height, 0)), svgTitle(d.Title))
	for _, shape := range d.Shapes {
		if label, ok := shape.(Label); ok {
			writeLabel(&b, label)
		} else if figure := FigureOf(shape); len(figure.Steps) > 0 {
			writeFigure(&b, figure)
		}
	}
	b.WriteString("</svg>\n")
	return []byte(b.String())
}

func writeFigure(b *strings.Builder, f Figure) {
	b.WriteString(`<path d="`)
	for _, step := range f.Steps {
		b.WriteByte(byte(step.Op))
		for _, p := range step.Points {
			fmt.Fprintf(b, "%s %s ", svgNumber(p.X), svgNumber(p.Y))
		}
	}
	fmt.Fprintf(b, `" fill="%s"`, svgColour(f.Paint.Fill, "none"))
	if f.Paint.Stroke.Set {
		width := f.Paint.StrokeWidth()
		fmt.Fprintf(b, ` stroke="%s" stroke-width="%s"`, svgColour(f.Paint.Stroke, ""), svgNumber(width))
		if f.Paint.Dashed {
			fmt.Fprintf(b, ` stroke-dasharray="%s %s"`, svgNumber(3*width), svgNumber(2*width))
		}
	}
	fmt.Fprintf(b, ">%s</path>\n", svgTitle(f.Tip))
}

func writeLabel(b *strings.Builder, l Label) {
	x, y := svgNumber(l.X), svgNumber(l.Y)
	fmt.Fprintf(b, `<text x="%s" y="%s" font-size="%s" fill="%s"`, x, y, svgNumber(l.FontSize()), svgColour(l.Colour, "#000000"))
	switch l.Align {
	case Right:
		b.WriteString(` text-anchor="end"`)
	case Centre:
		b.WriteString(` text-anchor="middle"`)
	}
	if l.Bold {
		b.WriteString(` font-weight="bold"`)
	}
	if l.Angle != 0 {
		fmt.Fprintf(b, ` transform="rotate(%s %s %s)"`, svgNumber(l.Angle), x, y)
	}
	fmt.Fprintf(b, ">%s</text>\n", XMLText(l.Text))
}

func svgTitle(text string) string {
	if text == "" {
		return ""
	}
	return "<title>" + XMLText(text) + "</title>"
}

func svgNumber(x float64) string {
	return strconv.FormatFloat(math.Round(Bounded(x)*100)/100, 'f', -1, 64)
}

func svgColour(c Colour, otherwise string) string {
	if !c.Set {
		return otherwise
	}
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}

// XMLText returns any string as the text of an XML element or attribute. What XML forbids, and what would be
// invisible or reorder its neighbours, is spelt out.
func XMLText(s string) string { return html.EscapeString(Spell(s, Visible)) }

// Visible reports whether a character shows as itself, given a font that has it.
func Visible(r rune) bool { return unicode.IsGraphic(r) }

// Spell returns s with every character that keep refuses as its code point, like [U+1F642], and every byte that is
// no UTF-8 as its value, like [0xFF].
func Spell(s string, keep func(rune) bool) string {
	var b strings.Builder
	done := 0
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, "%s[0x%02X]", s[done:i], s[i])
			done = i + size
		case !keep(r):
			fmt.Fprintf(&b, "%s[U+%04X]", s[done:i], r)
			done = i + size
		}
		i += size
	}
	if done == 0 {
		return s
	}
	b.WriteString(s[done:])
	return b.String()
}
