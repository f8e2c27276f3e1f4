package pdftext

import (
	"bytes"
	"errors"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"github.com/befund/befund/internal/words"
)

// reader is one open file.
type reader struct {
	pdfium.Pdfium
	file references.FPDF_DOCUMENT
}

func extract(instance pdfium.Pdfium, data []byte) *Document {
	d := &Document{}
	opened, err := instance.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		d.fail(Encrypted, words.New("pdftext.encrypted"))
		return d
	} else if err != nil {
		d.fail(Broken, words.New("pdftext.broken"))
		return d
	}
	r := reader{instance, opened.Document}
	d.Info = Info{
		Title: r.info("Title"), Author: r.info("Author"), Subject: r.info("Subject"), Keywords: r.info("Keywords"),
		Creator: r.info("Creator"), Producer: r.info("Producer"), CreationDate: r.info("CreationDate"), ModDate: r.info("ModDate"),
	}
	// PDFium makes the best of a file without an end, and does not tell.
	if !bytes.Contains(data[max(0, len(data)-2048):], []byte("%%EOF")) {
		d.fail(Broken, words.New("pdftext.cut_off"))
	}
	r.pages(d)
	d.conclude()
	return d
}

func (r reader) info(tag string) string {
	value, err := r.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: r.file, Tag: tag})
	if err != nil {
		return ""
	}
	return strings.TrimSpace(value.Value)
}

func (r reader) pages(d *Document) {
	count, err := r.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: r.file})
	if err != nil || count.PageCount <= 0 {
		d.fail(Broken, words.New("pdftext.broken"))
		return
	}
	size := 0
	for i := range count.PageCount {
		if i == MaxPages || size > MaxText {
			d.fail(OverLimit, words.New("pdftext.too_long", words.Count("read", i), words.Count("total", count.PageCount)))
			return
		}
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: r.file, Index: i}}
		raw, err := r.text(page)
		text, letters, garbled := tidy(raw)
		d.Pages, size = append(d.Pages, text), size+len(text)
		switch {
		case err == nil:
			if garbled || letters < fewLetters && r.showsMore(page, letters) {
				d.Textless = append(d.Textless, i+1)
			}
		case errors.Is(err, pdferrors.ErrPage):
			d.fail(Broken, words.New("pdftext.page_broken", words.Count("page", i+1)))
		default:
			// PDFium has stopped, most likely for want of memory, and cannot be trusted with further pages.
			d.fail(OverLimit, words.New("pdftext.too_complex", words.Count("page", i+1)))
			return
		}
	}
}

func (r reader) text(page requests.Page) (string, error) {
	loaded, err := r.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	defer func() { _, _ = r.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) }()
	chars, err := r.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil || chars.Count <= 0 {
		return "", err
	}
	text, err := r.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	return text.Text, nil
}

// fewLetters is about as much as a download notice or a page number that is stamped on a scan.
const fewLetters = 200

// showsMore reports whether a page with few letters is taken up by a picture, or by text drawn as outlines.
func (r reader) showsMore(page requests.Page, letters int) bool {
	const manyObjects = 200
	objects, err := r.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	if err != nil || objects.Count == 0 {
		return err != nil
	}
	size, err := r.GetPageSize(&requests.GetPageSize{Page: page})
	if err != nil || letters == 0 || objects.Count > manyObjects+2*letters {
		return true
	}
	var covered float64
	for i := range objects.Count {
		covered += r.pictureArea(page, i)
	}
	return covered > size.Width*size.Height/2
}

func (r reader) pictureArea(page requests.Page, index int) float64 {
	object, err := r.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: index})
	if err != nil {
		return 0
	}
	kind, err := r.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
	if err != nil || kind.Type != enums.FPDF_PAGEOBJ_IMAGE && kind.Type != enums.FPDF_PAGEOBJ_FORM {
		return 0
	}
	box, err := r.FPDFPageObj_GetBounds(&requests.FPDFPageObj_GetBounds{PageObject: object.PageObject})
	if err != nil {
		return 0
	}
	return float64(box.Right-box.Left) * float64(box.Top-box.Bottom)
}

// PDFium puts one of two marks in the place of a hyphen at the end of a line, and drops the line break.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x02", "-\n", "\ufffe", "-\n")

// tidy returns a page's text. It is garbled if its fonts do not say which characters their glyphs stand for.
func tidy(raw string) (text string, letters int, garbled bool) {
	unknown := 0
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '\n':
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Co, r) || r == unicode.ReplacementChar:
			unknown++
			return unicode.ReplacementChar
		case unicode.IsLetter(r) || unicode.IsDigit(r):
			letters++
		}
		return r
	}, lineEnds.Replace(raw))
	return strings.TrimSpace(text), letters, unknown*4 > letters
}
