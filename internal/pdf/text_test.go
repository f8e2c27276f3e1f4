package pdf

import (
	"encoding/binary"
	"math/rand"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavumathtexgyre"

	d "github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/words"
)

func TestSanitiser(t *testing.T) {
	fonts, _ := loadFonts(Options{NoSystemFonts: true})
	for in, want := range map[string]string{
		"Größe – 5 € „neu“ ẞ Ωж\u00a0\uFFFD": "Größe – 5 € „neu“ ẞ Ωж\u00a0\uFFFD",
		"🙂東":                   "[U+1F642][U+6771]",
		"a\xffb\xe2\x82":       "a[0xFF]b[0xE2][0x82]",
		"\x00\x1b\x7f\r\u0085": "[U+0000][U+001B][U+007F][U+000D][U+0085]",
		"a\r\nb\tc":            "a\nb    c",
		"\u202eab\u2066":       "[U+202E]ab[U+2066]",
		"שم٣":                  "[U+05E9][U+0645][U+0663]",
		"ກ":                    "[U+0E81]",
		"a\u200b\u00ad\ufe0f":  "a[U+200B][U+00AD][U+FE0F]",
		"\u2800\ufffc\ue000":   "[U+2800][U+FFFC][U+E000]",
		"u\u0308 q\u0308":      "ü q[U+0308]",
		"\u212b":               "\u212b",
	} {
		if got := textOf(fonts.glyphs(d.Plain(in), bodyText)); got != want {
			t.Errorf("%+q gives %+q, want %+q", in, got, want)
		}
	}
	if got := textOf(fonts.glyphs(d.Mono("u\u0308\tẞ"), bodyText)); got != "u[U+0308][U+0009]ẞ" {
		t.Errorf("a file name gives %+q", got)
	}
}

func withoutBlanks(s string) string { return strings.NewReplacer(" ", "", "\n", "").Replace(s) }

func TestWrapLosesNothingAndFits(t *testing.T) {
	fonts, _ := loadFonts(Options{NoSystemFonts: true})
	parts := []string{" ", "   ", "\n", "word", "well-", longURL, hashOf(1), "🙂", "\xff", "(", "sha256:", "W"}
	random := rand.New(rand.NewSource(1))
	for range 2000 {
		var text d.Text
		for range random.Intn(12) {
			text = append(text, d.Span{Text: parts[random.Intn(len(parts))], Style: d.Style(random.Intn(64))})
		}
		width, got := 12+400*random.Float64(), ""
		for _, ln := range fonts.wrap(text, bodyText, width) {
			if ln.width > width+2*slack {
				t.Fatalf("%q: a line of %.2f in %.2f", text, ln.width, width)
			}
			for _, r := range ln.runs {
				got += r.text
			}
		}
		if want := textOf(fonts.glyphs(text, bodyText)); withoutBlanks(got) != withoutBlanks(want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}

func TestHashStaysOnOneLineWhereItCan(t *testing.T) {
	fonts, _ := loadFonts(Options{NoSystemFonts: true})
	for width := 265.0; width < 470; width += 7 {
		for _, s := range []string{hashOf(1), "see sha256:" + hashOf(1) + ". More"} {
			if !slices.ContainsFunc(fonts.wrap(d.Mono(s), factText, width), func(ln line) bool {
				return slices.ContainsFunc(ln.runs, func(r run) bool { return strings.Contains(r.text, hashOf(1)) })
			}) {
				t.Errorf("%q is split at a width of %v", s, width)
			}
		}
	}
}

func TestWrappedURLsCopyWhole(t *testing.T) {
	table := d.Table{Columns: []d.Column{{Width: 1}, {Width: 1}}}
	var urls []string
	for n := 40; n < len(longURL); n++ {
		urls = append(urls, longURL[:n]+"!")
		table.Rows = append(table.Rows, []d.Cell{{Text: d.Plain("See " + urls[len(urls)-1] + " and more")}, {Text: d.Mono(urls[len(urls)-1])}})
	}
	file, _ := render(t, &d.Document{Blocks: []d.Block{table}})
	for _, mode := range []string{"-raw", "-layout", "-q"} {
		text := strings.Join(pdftest.Pages(t, file, mode), "")
		for _, url := range urls {
			if n := strings.Count(text, url); n != 2 {
				t.Errorf("pdftotext %s finds %s %d times", mode, url, n)
			}
		}
	}
}

// repertoire returns a document with every character of the built-in fonts, in every face.
func repertoire() (doc *d.Document, characters string) {
	fonts, _ := loadFonts(Options{NoSystemFonts: true})
	var all []string
	for r := rune('!'); r <= 0xFFFF; r++ {
		if fonts.sans.width(r) > 0 && !unicode.IsSpace(r) {
			all = append(all, string(r))
		}
	}
	characters, doc = strings.Join(all, " "), &d.Document{}
	for _, style := range []d.Style{0, d.StyleBold, d.StyleItalic, d.StyleBold | d.StyleItalic, d.StyleMono, d.StyleMono | d.StyleBold} {
		doc.Add(d.Paragraph{Text: d.Text{{Text: characters, Style: style}}})
	}
	doc.Add(d.Quote{Paragraphs: []d.Text{d.Plain(characters), d.Bold(characters)}})
	return doc, characters
}

func TestEveryPrintableCharacterReadsBack(t *testing.T) {
	doc, characters := repertoire()
	file, warnings := render(t, doc)
	found := map[rune]int{}
	for _, r := range strings.Join(pdftest.Pages(t, file, "-raw"), "") {
		found[r]++
	}
	for _, r := range characters {
		if found[r] < 8 {
			t.Errorf("%U is found in %d faces of 8", r, found[r])
		}
	}
	if len(warnings) > 0 {
		t.Errorf("warnings: %v", warnings)
	}
}

func TestFoldedCommandsMeanTheSame(t *testing.T) {
	arguments := []string{
		"plain", "-option", `'single  quoted \ " # text'`, `"double  'quoted' \" $HOME text"`, `back\ slash\\`, "a#b", "größe",
		`"$(printf %s "in  ner" 'x y')"`, "'" + longURL + "'", hashOf(1), "'two\nlines'", "\\\n  next",
	}
	random := rand.New(rand.NewSource(1))
	var plain, folded strings.Builder
	for range 300 {
		script := `printf '[%s]\n'`
		for range 1 + random.Intn(6) {
			script += " " + arguments[random.Intn(len(arguments))]
		}
		script += []string{"", " | cat", " # it's a remark that goes on for a while"}[random.Intn(3)]
		f := shellFolder{width: float64(10 + random.Intn(60)), measure: func(s string) float64 { return float64(len([]rune(s))) }}
		for text := range strings.SplitSeq(script, "\n") {
			plain.WriteString(text + "\n")
			for _, row := range f.fold(text) {
				if folded.WriteString(row + "\n"); f.measure(row) > f.width {
					t.Errorf("%q is wider than %v", row, f.width)
				}
			}
		}
	}
	if got, want := shell(t, folded.String()), shell(t, plain.String()); got != want {
		t.Errorf("the folded script prints\n%s\nwant\n%s", got, want)
	}
}

func shell(t *testing.T, script string) string {
	t.Helper()
	return pdftest.Run(t, "sh", pdftest.Write(t, "script.sh", []byte(script)))
}

func TestCommandsWorkWhenCopiedFromThePage(t *testing.T) {
	script := "# " + prose + "\necho '" + hashOf(1) + "  file' | cat -\necho '" + longURL + "' " + prose + "\necho done"
	file, _ := render(t, &d.Document{Footer: "END", Blocks: []d.Block{d.Command{Text: script}}})
	for _, mode := range []string{"-raw", "-layout", "-q"} {
		copied, _, _ := strings.Cut(pdftest.Pages(t, file, mode)[0], "END")
		if got, want := shell(t, copied), shell(t, script); got != want {
			t.Errorf("pdftotext %s gives a script that prints\n%s\nwant\n%s", mode, got, want)
		}
	}
}

// collection wraps a font file as a collection of one.
func collection(font []byte) []byte {
	const head = 16
	file := append([]byte("ttcf\x00\x01\x00\x00\x00\x00\x00\x01\x00\x00\x00\x10"), font...)
	for row := directoryHead; row < len(directory(font, 0)); row += directoryRow {
		binary.BigEndian.PutUint32(file[head+row+8:], uint32(number32(font, row+8)+head))
	}
	return file
}

func TestNamedFontFillsGaps(t *testing.T) {
	const text = "⏞" // only the mathematical font has it
	doc := &d.Document{Blocks: []d.Block{d.Paragraph{Text: d.Plain(text)}}}
	if _, warnings := render(t, doc); len(warnings) != 1 {
		t.Fatal("the built-in fonts have the test's characters")
	}
	for _, font := range [][]byte{dejavumathtexgyre.TTF, collection(dejavumathtexgyre.TTF)} {
		file, err := Render(doc, Options{NoSystemFonts: true, Fonts: []string{pdftest.Write(t, "font", font)}})
		if err != nil {
			t.Fatal(err)
		}
		if page := pdftest.Pages(t, file)[0]; !strings.Contains(page, text) {
			t.Errorf("the page reads %q", page)
		}
	}
}

func TestSystemFontSetsJapanese(t *testing.T) {
	if !slices.ContainsFunc(systemFonts(), func(path string) bool { _, err := os.Stat(path); return err == nil }) {
		t.Skip("SKIPPED: this machine has no TrueType font for CJK")
	}
	text := strings.Repeat("東京は日本の首都です。", 12)
	file, err := Render(&d.Document{Blocks: []d.Block{d.Paragraph{Text: d.Plain(text)}}}, Options{})
	if err != nil {
		t.Fatal(err)
	}
	if page := pdftest.Pages(t, file)[0]; !strings.Contains(withoutBlanks(page), text) || strings.Contains(page, "\n。") {
		t.Errorf("the page reads %q", page)
	}
}

func TestUnusableFontIsRefused(t *testing.T) {
	for _, path := range []string{
		"absent.ttf", t.TempDir(), pdftest.Write(t, "text", []byte(prose)), pdftest.Write(t, "cut", dejavumathtexgyre.TTF[:9000]),
	} {
		if _, err := Render(&d.Document{}, Options{Fonts: []string{path}}); err == nil || words.Of(err).ID != "pdf.font_unusable" {
			t.Errorf("%s gives %v", path, err)
		}
	}
}

func FuzzCheckFont(f *testing.F) {
	f.Add(collection(dejavumathtexgyre.TTF)[:400])
	f.Fuzz(func(_ *testing.T, data []byte) { _ = checkFont(firstOfCollection(data)) })
}
