// Package pdf sets a document as a PDF/A-2b file.
//
// The blocks are first laid out as pages of drawing steps, so that page counts and the table of contents are known.
// fpdf then draws the pages and embeds the fonts, and a last pass adds what PDF/A asks for and fpdf lacks.
package pdf

import (
	"fmt"

	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/words"
)

// Options are the choices that are no part of a document.
type Options struct {
	// Fonts are TrueType files (.ttf, or the first font of a .ttc) for characters that DejaVu lacks, tried in order.
	Fonts []string
	// NoSystemFonts keeps the machine's CJK fonts out, so that the bytes do not depend on what is installed.
	NoSystemFonts bool
	// Warn, if set, is told what could not be set as given. The pages concerned say so in any case.
	Warn func(words.Message)
}

// Render returns the document as a PDF file. The same document and fonts always give the same bytes.
func Render(doc *document.Document, opts Options) ([]byte, error) {
	fonts, err := loadFonts(opts)
	if err != nil {
		return nil, err
	}
	l := newLayout(doc, fonts)
	for _, block := range doc.Blocks {
		if err := l.block(block); err != nil {
			return nil, err
		}
	}
	l.close()
	drawn, err := l.draw()
	if err != nil {
		return nil, words.Error("pdf.failed", words.Cause(err))
	}
	file, err := l.finish(drawn)
	if err != nil {
		return nil, words.Error("pdf.failed", words.Cause(err))
	}
	if opts.Warn != nil {
		for _, m := range l.warnings {
			opts.Warn(m)
		}
	}
	return file, nil
}

func (l *layout) block(block document.Block) error {
	switch b := block.(type) {
	case document.Title:
		l.title(b)
	case document.Heading:
		l.heading()
	case document.Contents:
		l.contents(b)
	case document.Paragraph:
		l.paragraph(b)
	case document.Callout:
		l.callout(b)
	case document.Facts:
		l.facts(b)
	case document.Table:
		return l.table(b)
	case document.List:
		l.list(b)
	case document.Command:
		l.command(b)
	case document.Quote:
		l.quote(b)
	case document.Picture:
		l.picture(b)
	case document.Letterhead:
		l.letterhead(b)
	case document.Drawing:
		l.drawing(b)
	case document.Signature:
		l.signature(b)
	case document.PageBreak:
		l.pageBreak()
	default:
		return fmt.Errorf("pdf: cannot set a block of type %T", block)
	}
	return nil
}
