package redact

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"strings"
	"testing"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/visit"
	"github.com/befund/befund/internal/words"
)

func redactor(t *testing.T, list ...string) *Redactor {
	t.Helper()
	r, err := New(list, words.English)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAPassageGoesInEverySpelling(t *testing.T) {
	r := redactor(t, "Grüne Straße", "abc")
	const sum = "abc0000000000000000000000000000000000000000000000000000000000000"
	for text, want := range map[string]string{
		"in GRÜNE\nStraße 5":                   "in [redacted] 5",
		"/ort/Gr%C3%BCne%20Stra%C3%9Fe?x":      "/ort/[redacted]?x",
		"gruene.strasse@example, GrüneStraßen": "[redacted]@example, [redacted]n",
		"in der Grüne […] und … Straße 5":      "in der [redacted] […] und … [redacted] 5",
		"Gru\u0308ne Straße":                   "[redacted]",
		"immergrüne Straße " + sum:             "immergrüne Straße " + sum,
	} {
		if got := r.plain(text); got != want {
			t.Errorf("%q gives %q", text, got)
		}
	}
	redline := document.Join(document.Plain("Grüne "), document.Removed("Gasse"), document.Plain(" "), document.Added("Straße"))
	if got := r.text(redline).String(); strings.Contains(got, "Grüne") || strings.Contains(got, "Straße") || !strings.Contains(got, "Gasse") {
		t.Errorf("the redline gives %q", got)
	}
	if got := r.paragraphs([]document.Text{document.Plain("die Grüne"), document.Plain("Straße dort")}); got[0].String()+"|"+got[1].String() != "die [redacted]|[redacted] dort" {
		t.Errorf("two paragraphs give %v", got)
	}
}

func white() []byte {
	canvas := image.NewRGBA(image.Rect(0, 0, 200, 100))
	draw.Draw(canvas, canvas.Bounds(), image.White, image.Point{}, draw.Src)
	var b bytes.Buffer
	_ = png.Encode(&b, canvas)
	return b.Bytes()
}

func TestTextAndPixelsGoTogether(t *testing.T) {
	r := redactor(t, "account 4711", "region:0,0,50,10")
	box := func(y int) visit.Box { return visit.Box{Rectangle: image.Rect(10, y, 40, y+5)} }
	layout := &visit.Layout{Runs: []visit.Run{{Text: "In the region", Box: box(2)}, {Text: " stays", Box: box(30)}, {Text: " Account 4711", Box: box(70)}}}
	r.Show("shot", Shot{Layout: layout, Text: visit.Joined(layout.Runs), Scale: 2})
	r.Show("old", Shot{Text: "Account 4711", Scale: 1})
	doc := &document.Document{}
	doc.Add(document.Paragraph{Text: document.Plain(visit.Joined(layout.Runs))})
	for _, name := range []string{"shot", "old", "derived"} {
		doc.Add(document.Picture{Name: name, Tiles: [][]byte{white(), white()}})
	}
	if err := r.Apply(doc); err != nil {
		t.Fatal(err)
	}
	if got := doc.Blocks[0].(document.Paragraph).Text.String(); got != "[redacted] stays [redacted]" {
		t.Errorf("got %q", got)
	}
	for _, at := range []struct {
		tile, y int
		want    uint8
	}{{0, 10, 0}, {0, 65, 255}, {1, 45, 0}, {1, 10, 255}} {
		tile, _ := png.Decode(bytes.NewReader(doc.Blocks[1].(document.Picture).Tiles[at.tile]))
		if got := color.GrayModel.Convert(tile.At(50, at.y)).(color.Gray).Y; got != at.want {
			t.Errorf("tile %d is %d at %d", at.tile, got, at.y)
		}
	}
	for _, b := range doc.Blocks[2:] {
		if _, shown := b.(document.Picture); shown {
			t.Error("a picture is shown although the places of its words are unknown")
		}
	}
}

func TestMistakesAreRefused(t *testing.T) {
	for _, item := range []string{"region:1,2,3", "region:1,2,0,4", "region:1,2,3,4,5", "a."} {
		if _, err := New([]string{item}, words.English); err == nil {
			t.Errorf("%q was accepted", item)
		}
	}
	if err := redactor(t, "mistyped").Apply(&document.Document{Title: "typed"}); err == nil {
		t.Error("a passage that stands nowhere was accepted")
	}
}
