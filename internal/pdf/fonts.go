package pdf

import (
	"math"
	"unicode"

	"codeberg.org/go-fonts/dejavu/dejavusanscondensed"
	"codeberg.org/go-fonts/dejavu/dejavusanscondensedbold"
	"codeberg.org/go-fonts/dejavu/dejavusanscondensedboldoblique"
	"codeberg.org/go-fonts/dejavu/dejavusanscondensedoblique"
	"codeberg.org/go-fonts/dejavu/dejavusansmono"
	"codeberg.org/go-fonts/dejavu/dejavusansmonobold"
	"codeberg.org/go-fonts/dejavu/dejavuserifcondensed"
	"codeberg.org/go-fonts/dejavu/dejavuserifcondensedbold"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"github.com/befund/befund/internal/document"
)

// face is one font file with the widths looked up so far.
type face struct {
	name   string
	data   []byte
	font   *sfnt.Font
	buffer sfnt.Buffer
	widths map[rune]float32
}

func newFace(name string, data []byte) (*face, error) {
	f, err := sfnt.Parse(data)
	return &face{name: name, data: data, font: f, widths: map[rune]float32{}}, err
}

// width returns a character's width at a size of one point, or 0 if the face cannot show it.
func (f *face) width(r rune) float32 {
	w, ok := f.widths[r]
	if !ok {
		if printable(r) {
			w = f.measure(r)
		}
		f.widths[r] = w
	}
	return w
}

func (f *face) measure(r rune) float32 {
	index, err := f.font.GlyphIndex(&f.buffer, r)
	if err != nil || index == 0 {
		return 0
	}
	em := fixed.Int26_6(f.font.UnitsPerEm())
	// A glyph without ink would make its character vanish.
	outline, err := f.font.LoadGlyph(&f.buffer, index, em, nil)
	if err != nil || len(outline) == 0 && !unicode.Is(unicode.Zs, r) {
		return 0
	}
	advance, err := f.font.GlyphAdvance(&f.buffer, index, em, font.HintingNone)
	if err != nil {
		return 0
	}
	// The file states widths in thousandths.
	return float32(math.Round(1000*float64(advance)/float64(em)) / 1000)
}

// fontSet is the faces of one run.
type fontSet struct {
	sans, bold, italic, boldItalic, mono, monoBold, serif, serifBold *face

	fallbacks []*face
	untried   []string // system fonts, read only when a character needs them
}

func loadFonts(opts Options) (*fontSet, error) {
	builtIn := func(name string, data []byte) *face {
		f, err := newFace(name, data)
		if err != nil {
			panic(err) // the files are embedded
		}
		return f
	}
	s := &fontSet{
		sans:       builtIn("DejaVuSansCondensed", dejavusanscondensed.TTF),
		bold:       builtIn("DejaVuSansCondensed-Bold", dejavusanscondensedbold.TTF),
		italic:     builtIn("DejaVuSansCondensed-Oblique", dejavusanscondensedoblique.TTF),
		boldItalic: builtIn("DejaVuSansCondensed-BoldOblique", dejavusanscondensedboldoblique.TTF),
		mono:       builtIn("DejaVuSansMono", dejavusansmono.TTF),
		monoBold:   builtIn("DejaVuSansMono-Bold", dejavusansmonobold.TTF),
		serif:      builtIn("DejaVuSerifCondensed", dejavuserifcondensed.TTF),
		serifBold:  builtIn("DejaVuSerifCondensed-Bold", dejavuserifcondensedbold.TTF),
	}
	for _, path := range opts.Fonts {
		if err := s.addFallback(path); err != nil {
			return nil, err
		}
	}
	if !opts.NoSystemFonts {
		s.untried = systemFonts()
	}
	return s, nil
}

func (s *fontSet) faceFor(style document.Style, serif bool) *face {
	bold, italic, mono := style&document.StyleBold != 0, style&document.StyleItalic != 0, style&document.StyleMono != 0
	switch {
	case mono && bold:
		return s.monoBold
	case mono:
		return s.mono
	case italic && bold:
		return s.boldItalic
	case italic:
		return s.italic
	case serif && bold:
		return s.serifBold
	case serif:
		return s.serif
	case bold:
		return s.bold
	}
	return s.sans
}

// find returns the face that shows a character, the preferred one if it can, or nil.
func (s *fontSet) find(preferred *face, r rune) *face {
	switch {
	case preferred.width(r) > 0:
		return preferred
	case !printable(r):
		return nil
	case s.sans.width(r) > 0:
		return s.sans
	}
	for i := 0; ; i++ {
		for i == len(s.fallbacks) && len(s.untried) > 0 {
			_ = s.addFallback(s.untried[0]) // most of these are absent on any one machine
			s.untried = s.untried[1:]
		}
		if i == len(s.fallbacks) {
			return nil
		}
		if s.fallbacks[i].width(r) > 0 {
			return s.fallbacks[i]
		}
	}
}
