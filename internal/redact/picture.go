package redact

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"math"
	"slices"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/visit"
)

// Shot is what is known of a screenshot.
type Shot struct {
	// Layout is nil if the places of its words were not kept.
	Layout *visit.Layout
	// Text is the rendered text.
	Text string
	// Scale is the picture's pixels for each CSS pixel.
	Scale float64
}

// margin, in CSS pixels, takes in what letters and their shadows put outside their box.
const margin = 3

func (r *Redactor) picture(p document.Picture) document.Block {
	p.Caption = r.text(p.Caption)
	shot, known := r.shots[p.Name]
	boxes, sure := r.boxes(shot)
	if known && sure && len(boxes) == 0 {
		return p
	}
	if tiles, err := cover(p.Tiles, boxes, shot.Scale); known && sure && err == nil {
		p.Tiles, p.Caption = tiles, document.Join(p.Caption, document.Plain(" "+r.lang.Say("layout.picture_redacted")))
		return p
	}
	return document.Paragraph{Text: document.Join(document.Bold(r.lang.Say("layout.picture_withheld")+" "), p.Caption)}
}

// boxes returns what must be covered, and whether that is known to be all.
func (r *Redactor) boxes(shot Shot) (boxes []image.Rectangle, sure bool) {
	boxes = slices.Clone(r.regions)
	named := r.passages[:len(r.named)]
	rendered := len(find(shot.Text, named))
	if shot.Layout == nil || shot.Layout.Cut {
		return boxes, rendered == 0 && len(r.regions) == 0
	}
	matches := find(visit.Joined(shot.Layout.Runs), named)
	at := 0
	for _, run := range shot.Layout.Runs {
		from, to := at, at+len(run.Text)
		if at = to; !run.Box.Empty() && slices.ContainsFunc(matches, func(m span) bool { return m.from < to && from < m.to }) {
			boxes = append(boxes, run.Box.Inset(-margin))
		}
	}
	return boxes, len(matches) >= rendered
}

// cover paints the boxes black in tiles that continue each other.
func cover(tiles [][]byte, boxes []image.Rectangle, scale float64) ([][]byte, error) {
	covered := make([][]byte, len(tiles))
	top := 0
	for i, tile := range tiles {
		source, err := png.Decode(bytes.NewReader(tile))
		if err != nil {
			return nil, err
		}
		canvas := image.NewRGBA(source.Bounds())
		draw.Draw(canvas, canvas.Bounds(), source, source.Bounds().Min, draw.Src)
		for _, b := range boxes {
			down, up := func(n int) int { return int(float64(n) * scale) }, func(n int) int { return int(math.Ceil(float64(n) * scale)) }
			draw.Draw(canvas, image.Rect(down(b.Min.X), down(b.Min.Y)-top, up(b.Max.X), up(b.Max.Y)-top), image.Black, image.Point{}, draw.Src)
		}
		var out bytes.Buffer
		if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, canvas); err != nil {
			return nil, err
		}
		covered[i], top = out.Bytes(), top+canvas.Bounds().Dy()
	}
	return covered, nil
}
