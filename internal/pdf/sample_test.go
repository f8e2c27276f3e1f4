package pdf

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"strings"
	"testing"
	"time"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"

	d "github.com/befund/befund/internal/document"
)

const (
	longURL = "https://www.example.org/shop/outdoor-and-garden/magnetic-bearings/series-7/data-sheet.html" +
		"?utm_source=newsletter&utm_campaign=spring-offer-2019&session=8f14e45fceea167a&lang=de-AT#technical-details"
	prose = "The archive holds a capture of this page dated 14 March 2019. That date binds only the page itself: its " +
		"pictures, style sheets and scripts were captured separately, and each has a capture time of its own. "
)

func hashOf(n int) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, n))) }

// screenshot returns rows from..to of an endless page of numbered lines.
func screenshot(width, from, to int) *image.RGBA {
	img := image.NewRGBA(image.Rect(0, from, width, to))
	draw.Draw(img, img.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(img, image.Rect(0, 0, width, 70), image.NewUniform(color.RGBA{40, 110, 90, 255}), image.Point{}, draw.Src)
	pen := font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13}
	for y := max(100, from/24*24+4); y < to+24; y += 24 {
		pen.Dot = fixed.P(30, y)
		pen.DrawString(fmt.Sprintf("%05d %s", y, prose[y%40:][:90]))
	}
	return img
}

func asPNG(t testing.TB, img image.Image) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&b, img); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func asJPEG(t testing.TB, img image.Image) []byte {
	t.Helper()
	var b bytes.Buffer
	if err := jpeg.Encode(&b, img, nil); err != nil {
		t.Fatal(err)
	}
	return b.Bytes()
}

func elementTable(rows int) d.Table {
	states := []string{"coherent", "same visit", "possibly coherent", "probably violative", "violative", "missing"}
	table := d.Table{Columns: []d.Column{
		{Head: "No.", Align: d.Right}, {Head: "Element", Width: 1}, {Head: "Offset", Align: d.Right}, {Head: "State"},
	}}
	for i := range rows {
		url := fmt.Sprintf("https://static.example.org/assets/picture-%d.png", i)
		if i%9 == 4 {
			url = longURL
		}
		table.Rows = append(table.Rows, []d.Cell{
			{Text: d.Plain(fmt.Sprint(i + 1))},
			{Text: d.Mono(url), Note: d.Plain("Last changed before the page was captured, and captured after it.")},
			{Text: d.Plain(fmt.Sprintf("+%d days 4 h", i*7))},
			{Mark: d.Mark(1 + i%6), Text: d.Plain(states[i%6])},
		})
	}
	return table
}

func siteMap() d.Drawing {
	drawing := d.Drawing{Width: 460, Height: 200, Caption: d.Plain("Figure 3: captures by month, and the site's folders.")}
	for i := range 12 {
		x, height := 10+float64(i)*19, float64(20+i*37%130)
		drawing.Shapes = append(drawing.Shapes,
			d.Rect{X: x, Y: 170 - height, Width: 14, Height: height, Paint: d.Paint{Fill: accent}},
			d.Label{X: x + 10, Y: 176, Text: time.Month(i + 1).String()[:3], Align: d.Right, Angle: -60},
			d.Sector{X: 360, Y: 100, Inner: 40, Outer: 60 + height/5, From: float64(30 * i), To: float64(30*i + 30),
				Paint: d.Paint{Fill: d.RGB(0x4F7AB0 + 0x080604*uint32(i)), Stroke: white}})
	}
	drawing.Shapes = append(drawing.Shapes,
		d.Line{From: d.Point{X: 5, Y: 170}, To: d.Point{X: 240, Y: 170}, Paint: d.Paint{Stroke: ink}},
		d.Sector{X: 360, Y: 100, Inner: 33, Outer: 37, To: 360, Paint: d.Paint{Fill: ruleInk}},
		d.Label{X: 360, Y: 103, Text: "example.org", Align: d.Centre, Bold: true})
	return drawing
}

// sample returns a document with every kind of block.
func sample(t testing.TB) *d.Document {
	tiles := [][]byte{asPNG(t, screenshot(900, 0, 1100)), asPNG(t, screenshot(900, 1100, 2100))}
	doc := &d.Document{
		Title: "Größe – 5 € „neu“ 🙂 東京", Author: "The examiner", Creator: "befund 0.1",
		Created: time.Date(2026, 3, 14, 9, 30, 0, 0, time.UTC),
		Header:  "Report on www.example.org", FileNumber: "File 12 Cg 34/26x", Footer: "Report R0001 · befund 0.1",
		Banner:     "Demonstration: the site and its history are made up",
		Properties: d.Properties{ReportID: "R0001", CaseID: "c<&>1", ChainHead: hashOf(0), Stamped: true},
	}
	heading := func(level int, text string) d.Block { return d.Heading{Level: level, Text: text, Numbered: true} }
	doc.Add(
		d.Title{Kicker: "Report on web evidence", Text: "What did the page show in March 2019?", Subtitle: d.Mono("https://www.example.org/offer")},
		d.Callout{Title: "Answer", Paragraphs: []d.Text{d.Plain(prose), d.Join(d.Bold("Two of 31 elements"), d.Plain(" are "), d.Italic("missing"), d.Plain("."))}},
		d.Facts{
			{Label: "Address", Value: d.Mono(longURL)},
			{Label: "Captured", Value: d.Plain("2019-03-14 09:30:00 UTC"), Note: d.Plain("As stated by the archive.")},
			{Label: "Coherence", Value: d.Plain("probably violative"), Mark: d.MarkDoubt},
			{Label: "SHA-256 of the page as received", Value: d.Mono(hashOf(1))},
		},
		d.Picture{Tiles: tiles, Thumbnail: true, Caption: d.Plain("The top of the page. Section 2 shows all of it.")},
		d.PageBreak{}, d.Contents{Title: "Contents"},
		heading(1, "Method"), d.Paragraph{Text: d.Plain(strings.Repeat(prose, 2))},
		d.List{Items: []d.Text{d.Plain(prose), d.Plain("Ελληνικά, кириллица, Größe – 5 € „neu“ 🙂 東京 שלום \xff\u202e")}},
		d.Callout{Tone: d.Warning, Title: "The archive did not answer twice", Paragraphs: []d.Text{d.Plain(prose)}},
		heading(1, "The page as rendered"),
		d.Picture{Tiles: tiles, Caption: d.Join(d.Plain("Figure 1: the whole page. SHA-256 "), d.Mono(hashOf(2)))},
		d.Picture{Tiles: [][]byte{asJPEG(t, screenshot(400, 0, 160))}, Caption: d.Plain("Figure 2: a JPEG file.")},
		d.Picture{Name: "logo.png", Tiles: [][]byte{tiles[0][:400]}},
		heading(1, "Findings"), heading(2, "Elements"), elementTable(24),
		heading(2, "Comparison"),
		d.Quote{Source: "Text of the page, 2019 against 2021", Paragraphs: []d.Text{
			d.Join(d.Plain("The price is "), d.Removed("499 euros, delivery included"), d.Plain(" "), d.Added("549 euros plus delivery"), d.Plain(". "+prose)),
			d.Plain(strings.Repeat(prose, 16)),
		}},
		heading(3, "Overview"), siteMap(),
		heading(1, "How to check this report"),
		d.Table{
			Columns: []d.Column{{Head: "File", Width: 1}, {Head: "SHA-256", Width: 2}},
			Rows:    [][]d.Cell{{{Text: d.Mono("files/A0001.warc.gz")}, {Text: d.Mono(hashOf(3))}}},
		},
		d.List{Numbered: true, Items: []d.Text{d.Plain("Obtain the case folder."), d.Plain("Obtain the authority's root certificate.")}},
		d.Paragraph{Text: d.Plain("Then run:")},
		d.Command{Text: "# The file, then the stamp\necho '" + hashOf(3) + "  files/A0001.warc.gz' | sha256sum -c -\n" +
			"openssl ts -verify -data custody/000001.json -in custody/000001.1.tsr -CAfile root.pem -untrusted chain.pem -attime 1552555800\n" +
			"befund cat '" + longURL + "'"},
		d.Paragraph{Small: true, Text: d.Muted(prose)},
		d.Signature{Labels: []string{"Place and date", "Signature"}},
	)
	return doc
}
