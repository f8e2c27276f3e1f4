package pdftext

import (
	"bytes"
	"context"
	"errors"
	"image"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"codeberg.org/go-pdf/fpdf"

	"github.com/befund/befund/internal/pdf/pdftest"
	"github.com/befund/befund/internal/samples"
)

func build(t testing.TB, pages ...func(*fpdf.Fpdf)) []byte {
	t.Helper()
	f := fpdf.New("P", "mm", "A4", "")
	f.SetFont("Helvetica", "", 11)
	for _, draw := range pages {
		f.AddPage()
		draw(f)
	}
	var out bytes.Buffer
	if err := f.Output(&out); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func column(x float64, lines ...string) func(*fpdf.Fpdf) {
	return func(f *fpdf.Fpdf) {
		for i, line := range lines {
			f.Text(x, 20+5*float64(i), line)
		}
	}
}

func scan(f *fpdf.Fpdf) {
	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8)))
	f.RegisterImageOptionsReader("scan", fpdf.ImageOptions{ImageType: "png"}, &picture)
	f.ImageOptions("scan", 0, 0, 210, 290, false, fpdf.ImageOptions{}, 0, "")
}

func read(t *testing.T, data []byte) *Document {
	t.Helper()
	d, err := Read(t.Context(), data)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestColumnsHyphensAndMetadata(t *testing.T) {
	d := read(t, build(t, func(f *fpdf.Fpdf) {
		f.SetTitle("Größen", true)
		f.SetCreationDate(time.Date(2014, 5, 6, 7, 8, 9, 0, time.UTC))
		f.SetXmpMetadata([]byte("<x:xmpmeta/>"))
		column(20, "The rotor rests on a mag-", "netic bearing that")(f)
		column(120, "needs no oil", "at all.")(f)
	}, column(20, "Second page")))
	if want := "The rotor rests on a mag-\nnetic bearing that\nneeds no oil\nat all.\nSecond page"; d.Text() != want || d.Outcome != Whole {
		t.Errorf("%s: %q", d.Outcome, d.Text())
	}
	if at := strings.Index(d.Text(), "Second"); d.PageAt(at) != 2 || d.PageAt(at-2) != 1 {
		t.Error("wrong page numbers")
	}
	if d.Info.Title != "Größen" || !strings.HasPrefix(d.Info.CreationDate, "D:20140506070809") || string(d.XMP) != "<x:xmpmeta/>" {
		t.Errorf("%+v, XMP %q", d.Info, d.XMP)
	}
}

func TestOutcomes(t *testing.T) {
	text := column(20, "Some text")
	protected := func(password string) []byte {
		return build(t, func(f *fpdf.Fpdf) { f.SetProtection(0, password, "owner"); text(f) })
	}
	whole := build(t, text)
	for name, c := range map[string]struct {
		data     []byte
		want     Outcome
		textless []int
	}{
		"blank page":        {build(t, text, func(*fpdf.Fpdf) {}), Whole, nil},
		"scan":              {build(t, scan), Scanned, []int{1}},
		"scan with a stamp": {build(t, func(f *fpdf.Fpdf) { scan(f); text(f) }), Scanned, []int{1}},
		"one page scanned":  {build(t, text, scan), Partial, []int{2}},
		"password":          {protected("secret"), Encrypted, nil},
		"copying forbidden": {protected(""), Whole, nil},
		"cut off":           {whole[:len(whole)-30], Broken, nil},
		"only a header":     {[]byte("%PDF-1.4\n"), Broken, nil},
		"no PDF":            {[]byte("<html>"), Broken, nil},
	} {
		d := read(t, c.data)
		if d.Outcome != c.want || !slices.Equal(d.Textless, c.textless) || d.Fault.IsZero() != (c.want == Whole) {
			t.Errorf("%s: %s, pages %v, %v", name, d.Outcome, d.Textless, d.Fault)
		}
	}
}

func TestGarbledTextIsNoText(t *testing.T) {
	if _, _, garbled := tidy("\x01\x03\x04 a\x05\x06\ue001"); !garbled {
		t.Error("glyph numbers passed for text")
	}
}

func TestRunningOutOfTimeAndCancelling(t *testing.T) {
	m, err := shared.interpreted()
	if err != nil {
		t.Fatal(err)
	}
	data := build(t, slices.Repeat([]func(*fpdf.Fpdf){column(20, "text")}, 500)...)
	if d, err := m.read(t.Context(), data, time.Millisecond); d != nil || err != nil {
		t.Errorf("got %v, %v", d, err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, data); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

// BEFUND_TEST_PDFS names further files to compare.
func TestAgreesWithPdftotext(t *testing.T) {
	for _, path := range append(strings.Fields(os.Getenv("BEFUND_TEST_PDFS")), samples.Path(t, "tsa/document-timestamp.pdf")) {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		d := read(t, data)
		ours := strings.Join(strings.Fields(strings.ReplaceAll(d.Text(), "-\n", "")), " ")
		theirs := strings.Fields(strings.Join(pdftest.Pages(t, data), "\n"))
		found := 0
		for _, word := range theirs {
			if strings.Contains(ours, word) {
				found++
			}
		}
		t.Logf("%s: %s, %d of %d words", path, d.Outcome, found, len(theirs))
		if found == 0 || found*100 < len(theirs)*97 {
			t.Errorf("%s: only %d of %d words", path, found, len(theirs))
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(build(f, column(20, "text")))
	f.Fuzz(func(t *testing.T, data []byte) {
		if d := read(t, data); d.Fault.IsZero() != (d.Outcome == Whole) {
			t.Errorf("%s with fault %v", d.Outcome, d.Fault)
		}
	})
}
