package pdf

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"math"
	"math/rand"
	"regexp"
	"slices"
	"strings"
	"testing"

	d "github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/words"
)

func render(t testing.TB, doc *d.Document) (file []byte, warnings []string) {
	t.Helper()
	file, err := Render(doc, Options{NoSystemFonts: true, Warn: func(m words.Message) { warnings = append(warnings, m.ID) }})
	if err != nil {
		t.Fatal(err)
	}
	return file, warnings
}

func pagesOf(t *testing.T, blocks ...d.Block) []string {
	t.Helper()
	file, _ := render(t, &d.Document{Blocks: blocks})
	return pdftest.Pages(t, file, "-raw")
}

func lay(t testing.TB, blocks ...d.Block) *layout {
	t.Helper()
	fonts, _ := loadFonts(Options{NoSystemFonts: true})
	l := newLayout(&d.Document{Blocks: blocks}, fonts)
	for _, b := range blocks {
		if err := l.block(b); err != nil {
			t.Fatal(err)
		}
		if l.y > l.bottom+slack {
			t.Fatalf("a %T ends %.1f points below the text area", b, l.y-l.bottom)
		}
	}
	l.close()
	return l
}

// everywhere returns a document with the same string in every place that takes one.
func everywhere(s string) *d.Document {
	text := d.Join(d.Plain(s), d.Mono(s), d.Added(s), d.Text{{Text: s, Style: 0xFF}})
	return &d.Document{
		Title: s, Author: s, Creator: s, Header: s, FileNumber: s, Footer: s, Banner: s, Lang: words.Lang(s),
		Properties: d.Properties{ReportID: s, CaseID: s, ChainHead: s},
		Blocks: []d.Block{
			d.Title{Kicker: s, Text: s, Subtitle: text}, d.Contents{Title: s}, d.Heading{Level: 3, Text: s, Numbered: true},
			d.Paragraph{Text: text}, d.Callout{Tone: d.Warning, Title: s, Paragraphs: []d.Text{text}},
			d.Facts{{Label: s, Value: text, Note: text, Mark: d.MarkBad}},
			d.Table{Columns: []d.Column{{Head: s}, {Head: s, Width: 1}}, Rows: [][]d.Cell{{{Text: text}, {Note: text}, {Text: text}}, {}}},
			d.List{Items: []d.Text{text}}, d.Command{Text: s}, d.Quote{Source: s, Paragraphs: []d.Text{text}},
			d.Picture{Name: s, Tiles: [][]byte{[]byte(s)}, Caption: text}, d.Signature{Labels: []string{s}},
			d.Drawing{Width: 9, Height: 9, Caption: text, Shapes: []d.Shape{d.Label{Text: s, Angle: 10}}},
			d.Heading{Text: s},
		},
	}
}

const hostile = "a\x00\x1b[2J\r\xff\xc3 \u202e) Tj \\ <&]]> {nb} %s 🙂\uFFFF\uFEFF مرحبا e\u0301\u0301 \u0301\t'\"\n"

func TestFilesArePDFA(t *testing.T) {
	nan, inf := math.NaN(), math.Inf(1)
	odd := &d.Document{Paper: d.Letter, Lang: words.German, Blocks: []d.Block{
		d.Table{}, d.Facts{}, d.List{}, d.Command{}, d.Quote{}, d.Picture{}, d.Drawing{}, d.Title{}, d.Heading{}, d.Callout{},
		d.Table{Columns: []d.Column{{Width: nan}, {Width: inf}, {Width: -1}, {Width: 1e-9}}, Rows: [][]d.Cell{{{Mark: 99}}}},
		d.Drawing{Width: inf, Height: nan, Shapes: []d.Shape{
			nil, d.Path{}, d.Circle{X: nan, Radius: inf, Paint: d.Paint{Stroke: ink, Width: inf, Dashed: true}},
			d.Sector{To: inf, Outer: 5, Paint: d.Paint{Fill: ink}}, d.Label{X: inf, Size: inf, Angle: nan, Text: "x"},
		}},
	}}
	for _, data := range imageKinds(t) {
		odd.Add(d.Picture{Tiles: [][]byte{data}})
	}
	withFallbacks, err := Render(sample(t), Options{})
	if err != nil {
		t.Fatal(err)
	}
	files := [][]byte{withFallbacks}
	characters, _ := repertoire()
	for _, doc := range []*d.Document{{}, odd, characters, everywhere(hostile), everywhere(strings.Repeat("ü", 17000))} {
		file, _ := render(t, doc)
		files = append(files, file)
	}
	pdftest.Conform(t, files...)
}

func TestSameDocumentSameBytes(t *testing.T) {
	doc := sample(t)
	first, _ := render(t, doc)
	for range 4 {
		if again, _ := render(t, doc); !bytes.Equal(first, again) {
			t.Fatal("the bytes differ")
		}
	}
}

func TestSampleReadsBack(t *testing.T) {
	file, warnings := render(t, sample(t))
	if want := []string{"pdf.picture_lacking", "pdf.spelt"}; !slices.Equal(warnings, want) {
		t.Errorf("warnings are %v, want %v", warnings, want)
	}
	for _, mode := range []string{"-raw", "-layout", "-q"} {
		pages := pdftest.Pages(t, file, mode)
		all := strings.Join(pages, "")
		for _, want := range []string{hashOf(1), hashOf(2), hashOf(3), "Ελληνικά, кириллица, Größe – 5 € „neu“", "“logo.png” cannot be shown"} {
			if !strings.Contains(all, want) {
				t.Errorf("pdftotext %s lacks %q", mode, want)
			}
		}
		if n := strings.Count(all, longURL); n != 5 {
			t.Errorf("pdftotext %s has the long URL whole %d times, want 5", mode, n)
		}
		for i, page := range pages {
			for _, want := range []string{fmt.Sprintf("Page %d of %d", i+1, len(pages)), "File 12 Cg 34/26x", "Demonstration"} {
				if !strings.Contains(page, want) {
					t.Errorf("page %d lacks %q", i+1, want)
				}
			}
			if strings.Contains(page, "[U+1F642]") != strings.Contains(page, "Framed codes") {
				t.Errorf("page %d has a code point without its footnote, or the reverse", i+1)
			}
		}
	}
}

func TestContentsAndBookmarksNameTheRightPages(t *testing.T) {
	blocks := []d.Block{d.Contents{}, d.PageBreak{}}
	for i := range 70 {
		blocks = append(blocks, d.Heading{Level: 1 + min(i%3, 1), Text: fmt.Sprintf("Übersicht%dx", i), Numbered: true},
			d.Paragraph{Text: d.Plain(strings.Repeat(prose, i%4))})
	}
	file, _ := render(t, &d.Document{Blocks: blocks})
	pages := pdftest.Pages(t, file, "-layout")
	entries := regexp.MustCompile(`([\d.]+) +(Übersicht\d+x) +(\d+)`).FindAllStringSubmatch(pages[0]+pages[1], -1)
	if len(entries) != 70 || entries[68][1] != "23.2" {
		t.Fatalf("entries are %q", entries)
	}
	type bookmark struct {
		Title string
		Page  int `json:"destpageposfrom1"`
		Kids  []bookmark
	}
	var tree struct{ Outlines []bookmark }
	if err := json.Unmarshal([]byte(pdftest.Run(t, "qpdf", "--json", "--json-key=outlines", pdftest.Write(t, "f.pdf", file))), &tree); err != nil {
		t.Fatal(err)
	}
	for i, e := range entries {
		page := slices.IndexFunc(pages[2:], func(p string) bool { return strings.Contains(p, e[2]) }) + 3
		mark := tree.Outlines[i/3]
		if i%3 > 0 {
			mark = mark.Kids[i%3-1]
		}
		if fmt.Sprint(page) != e[3] || mark.Page != page || mark.Title != e[1]+" "+e[2] {
			t.Errorf("%s is on page %d; the contents say %s, and the bookmark %+v", e[2], page, e[3], mark)
		}
	}
}

// The helper lay fails where a block ends below the text area.
func TestRandomDocumentsStayOnTheirPages(t *testing.T) {
	random := rand.New(rand.NewSource(1))
	var pictures [][]byte
	for _, height := range []int{1, 100, 500, 880, 2000} {
		img := image.NewGray(image.Rect(0, 0, 8, height))
		pictures = append(pictures, asPNG(t, img), asJPEG(t, img))
	}
	for range 150 {
		var blocks []d.Block
		for range 15 {
			s := strings.Repeat("word\n", []int{0, 1, 2, 4, 20, 45, 70}[random.Intn(7)])
			choices := append(everywhere(s).Blocks, d.PageBreak{}, d.Paragraph{Text: d.Plain("Thus:")},
				d.Drawing{Width: 400, Height: 1500 * random.Float64(), Caption: d.Plain(s)})
			for n := range 4 {
				from := random.Intn(len(pictures) - 1)
				choices = append(choices, d.Picture{Tiles: pictures[from : from+1+n%2], Thumbnail: n > 1, Caption: d.Plain(s)})
			}
			blocks = append(blocks, choices[random.Intn(len(choices))])
		}
		l := lay(t, blocks...)
		if slices.ContainsFunc(l.sections, func(s *section) bool { return s.page == 0 }) {
			t.Fatal("a heading is on no page")
		}
	}
}

func TestNoHeadingIsStranded(t *testing.T) {
	picture := [][]byte{asPNG(t, screenshot(300, 0, 1500))}
	followers := []d.Block{
		d.Paragraph{Text: d.Plain(prose + prose + prose)}, elementTable(2), d.Quote{Paragraphs: []d.Text{d.Plain(prose)}},
		d.Callout{Title: prose}, d.Facts{{Label: prose}}, d.Command{Text: "ls"}, d.List{Items: []d.Text{d.Plain(prose)}},
		siteMap(), d.Picture{Tiles: picture}, d.Picture{Tiles: picture, Thumbnail: true},
	}
	for _, follower := range followers {
		for lines := 28; lines < 50; lines++ {
			l := lay(t, d.Paragraph{Text: d.Plain(strings.Repeat("x\n", lines))}, d.Heading{Text: "A"}, d.Heading{Level: 2, Text: "B"}, follower)
			a, b := l.sections[0], l.sections[1]
			// The follower starts on the headings' page if something is drawn there after them.
			alone := lay(t, d.Paragraph{Text: d.Plain(strings.Repeat("x\n", lines))}, d.Heading{Text: "A"}, d.Heading{Level: 2, Text: "B"})
			if a.page != b.page || a.page == 1 && len(l.pages[0].steps) <= len(alone.pages[0].steps) {
				t.Errorf("a heading is stranded before a %T after %d lines", follower, lines)
			}
		}
	}
}

func TestTallRowAndQuoteContinueUnderTheirHeads(t *testing.T) {
	var text strings.Builder
	for i := range 3000 {
		fmt.Fprintf(&text, "w%dx ", i)
	}
	for head, block := range map[string]d.Block{
		"Element": d.Table{Columns: []d.Column{{Head: "Element", Width: 1}, {Head: "State"}}, Rows: [][]d.Cell{{{Text: d.Plain(text.String())}}}},
		"Source":  d.Quote{Source: "Source", Paragraphs: []d.Text{d.Plain(text.String())}},
	} {
		pages := pagesOf(t, block)
		found := regexp.MustCompile(`w\d+x`).FindAllString(strings.Join(pages, ""), -1)
		if len(pages) < 3 || !slices.Equal(found, strings.Fields(text.String())) {
			t.Errorf("%s: %d words on %d pages", head, len(found), len(pages))
		}
		for i, page := range pages {
			if !strings.HasPrefix(page, head) {
				t.Errorf("page %d does not open with %s", i+1, head)
			}
		}
	}
}

func TestPageBreaksLeaveNoEmptyPage(t *testing.T) {
	p := d.Paragraph{Text: d.Plain("x")}
	if n := len(lay(t, d.PageBreak{}, p, d.PageBreak{}, d.PageBreak{}, p, d.PageBreak{}).pages); n != 2 {
		t.Errorf("%d pages, want 2", n)
	}
}

func TestTooManyColumnsAreRefused(t *testing.T) {
	_, err := Render(&d.Document{Blocks: []d.Block{d.Table{Rows: [][]d.Cell{make([]d.Cell, 17)}}}}, Options{})
	if err == nil || words.Of(err).ID != "pdf.too_many_columns" {
		t.Errorf("got %v", err)
	}
}

func FuzzRender(f *testing.F) {
	f.Add(hostile)
	f.Add(strings.Repeat("\n", 300) + strings.Repeat(" ", 900) + "#")
	f.Fuzz(func(t *testing.T, s string) {
		if file, _ := render(t, everywhere(s)); !IsOurs(file) {
			t.Error("the file is not recognised")
		}
	})
}

func BenchmarkRender(b *testing.B) {
	shot := [][]byte{asPNG(b, screenshot(1280, 0, 8000))}
	for _, size := range []struct{ rows, pictures int }{{500, 0}, {5000, 0}, {50000, 0}, {0, 2}, {5000, 20}} {
		b.Run(fmt.Sprintf("%d rows, %d screenshots", size.rows, size.pictures), func(b *testing.B) {
			doc := &d.Document{Blocks: append(slices.Repeat([]d.Block{d.Picture{Tiles: shot}}, size.pictures), elementTable(size.rows))}
			for b.Loop() {
				file, _ := render(b, doc)
				b.ReportMetric(float64(len(file))/1e6, "MB")
			}
		})
	}
}
