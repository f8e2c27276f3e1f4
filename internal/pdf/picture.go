package pdf

import (
	"cmp"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

const (
	pointsPerPixel   = 0.75 // as on a screen; a picture is never enlarged beyond it
	shortestPart     = 110  // of a picture that continues on the next page
	thumbnailWidth   = 340
	thumbnailHeight  = 213
	letterheadHeight = 80
)

// sheet lays out the tiles of one width, which continue each other, as one image on each page.
type sheet struct {
	*layout
	strip
	scale   float64 // points per pixel
	pending int     // rows that are not yet on a page
	below   float64 // room to keep for the caption
	cropped bool    // only the first page's part is shown
	bare    bool    // a letterhead
	parts   int
	photo   int // the number of the image that holds the whole picture, if it is a JPEG file
	shown   int // rows of it
}

func (l *layout) picture(p document.Picture) {
	tiles := make([]tile, max(len(p.Tiles), 1))
	tiles[0] = readTile(nil)
	for i, data := range p.Tiles {
		tiles[i] = readTile(data)
	}
	caption := l.caption(p.Caption)
	for len(tiles) > 0 {
		n := 1
		for n < len(tiles) && tiles[n].Width == tiles[0].Width && tiles[n].err == nil {
			n++
		}
		s := sheet{layout: l, strip: strip{width: tiles[0].Width}, below: min(caption.height(), l.pageHeight()/4)}
		done, err := s.set(tiles[:n], p.Thumbnail)
		if err != nil {
			l.placeholder(p, len(p.Tiles)-len(tiles)+done, err)
			done++
		}
		if tiles = tiles[done:]; p.Thumbnail {
			break
		}
	}
	l.pour(caption)
}

func (l *layout) letterhead(h document.Letterhead) {
	t := readTile(h.Image)
	s := sheet{layout: l, strip: strip{width: t.Width}, bare: true}
	if _, err := s.set([]tile{t}, false); err != nil {
		l.placeholder(document.Picture{}, 0, err)
	}
}

// set places tiles up to the first that cannot be shown, and returns how many that were.
func (s *sheet) set(tiles []tile, thumbnail bool) (int, error) {
	for _, t := range tiles {
		s.pending += t.Height
	}
	for i, t := range tiles {
		img, err := t.decode()
		if err != nil {
			s.pending = s.rows()
			s.drain()
			return i, err
		}
		if i == 0 {
			s.begin(thumbnail)
		}
		if stream, ok := t.asIs(); ok && len(tiles) == 1 {
			s.images = append(s.images, stream)
			s.photo = len(s.images)
			break
		}
		for y := 0; y < t.Height && s.rows() < s.pending; y++ {
			if s.add(img, y); s.rows() > s.fitting() {
				s.put()
			}
		}
		if s.rows() == s.pending {
			break
		}
	}
	s.drain()
	return len(tiles), nil
}

// begin chooses the scale and the place of the first part.
func (s *sheet) begin(thumbnail bool) {
	s.scale = min(pointsPerPixel, s.layout.width/float64(s.strip.width))
	if thumbnail {
		s.scale = min(s.scale, thumbnailWidth/float64(s.strip.width))
	}
	switch height := s.scale * float64(s.pending); {
	case s.bare:
		s.scale = min(s.layout.width/float64(s.strip.width), letterheadHeight/float64(s.pending))
	case thumbnail:
		s.start(blockGap, min(height, shortestPart)+s.below)
		room := max(min(thumbnailHeight, s.bottom-s.y-s.below), shortestPart)
		rows := max(int(room/s.scale), 1)
		s.cropped, s.pending = rows < s.pending, min(rows, s.pending)
	case height+s.below <= s.pageHeight()*0.6:
		s.scale *= s.reserve(height, s.below)
	default:
		s.start(blockGap, 2*shortestPart)
		if room := s.bottom - s.y - s.below; room < height && room > 0.85*height {
			s.scale *= room / height
		}
	}
	if s.bottom-s.y < min(s.scale*float64(s.pending), shortestPart) {
		s.newPage()
	}
}

// fitting returns how many of the pending rows go on this page. The caption is never left alone on the next.
func (s *sheet) fitting() int {
	room, height := s.bottom-s.y, s.scale*float64(s.pending)
	if height+s.below <= room+slack || s.cropped {
		return s.pending
	}
	room = min(room-noteText.leading-3, height-min(height/2, shortestPart/2))
	return min(max(int(room/s.scale), 1), max(maxPixels/s.strip.width, 1))
}

func (s *sheet) drain() {
	for s.pending > 0 {
		s.put()
	}
}

// put places as many rows as this page takes.
func (s *sheet) put() {
	rows := s.fitting()
	if s.photo == 0 && rows < s.pending {
		rows = s.calmCut(rows)
	}
	part := document.Rect{X: s.left, Y: s.y, Width: s.scale * float64(s.strip.width), Height: s.scale * float64(rows)}
	number, place := s.photo, part
	if s.photo > 0 {
		height, _ := s.images[s.photo-1].Dict["Height"].(syntax.Int)
		place.Y, place.Height = part.Y-s.scale*float64(s.shown), s.scale*float64(height)
	} else {
		s.images = append(s.images, s.take(rows))
		number = len(s.images)
	}
	s.page().add(func(p *painter) { p.image(number, place, part) })
	s.pending, s.shown = s.pending-rows, s.shown+rows
	if !s.bare {
		s.frame(part, s.parts > 0, s.pending > 0 || s.cropped)
	}
	s.parts++
	s.advance(part.Height, 0)
	if s.pending > 0 {
		c := s.text(document.Plain(s.lang.Say("pdf.picture_continues")), noteText, 0)
		s.page().write(c, s.y+3)
		s.newPage()
	}
}

// frame runs around a part, clear of its pixels, and is dashed where the picture goes on.
func (l *layout) frame(r document.Rect, openTop, openBottom bool) {
	const off = hairline / 2
	left, top, right, bottom := r.X-off, r.Y-off, r.X+r.Width+off, r.Y+r.Height+off
	edge := func(x0, y0, x1, y1 float64, open bool) {
		l.page().shape(document.Line{
			From: document.Point{X: x0, Y: y0}, To: document.Point{X: x1, Y: y1},
			Paint: document.Paint{Stroke: frameInk, Width: hairline, Dashed: open},
		})
	}
	edge(left, top, right, top, openTop)
	edge(left, bottom, right, bottom, openBottom)
	edge(left, top, left, bottom, false)
	edge(right, top, right, bottom, false)
}

func (l *layout) placeholder(p document.Picture, index int, cause error) {
	name := words.Text("name", cmp.Or(p.Name, p.Caption.String()))
	m := words.New("pdf.picture_lacking", name, words.Cause(cause))
	if len(p.Tiles) > 1 {
		m = words.New("pdf.tile_lacking", name, words.Count("part", index+1), words.Count("parts", len(p.Tiles)),
			words.Cause(cause))
	}
	l.warnings = append(l.warnings, m)
	c := l.text(document.Plain(m.In(l.lang)), smallText, 24)
	c.align = document.Centre
	l.place(band{
		columns: []column{c}, before: gap, padTop: 20, padBottom: 20, together: true,
		decorate: func(top, bottom float64, _ bool) {
			l.page().box(l.left, top, l.width, bottom, document.Paint{Fill: paleGrey, Stroke: frameInk, Dashed: true})
		},
	})
}
