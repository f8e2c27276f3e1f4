// Package pdftext reads the text and the metadata of a PDF file with PDFium, the reader in Chromium.
//
// PDFium runs as WebAssembly inside the process, with no files, no network and a fixed amount of memory. It is loaded
// when the first file is read.
package pdftext

import (
	"context"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// The limits of what is read.
const (
	// MaxSize is the size in bytes of the largest file.
	MaxSize = 128_000_000
	// MaxPages and MaxText, in bytes, bound the part of a file that is read.
	MaxPages = 5_000
	MaxText  = 32_000_000
)

// Outcome says how much of a file's text could be read.
type Outcome string

// The outcomes. Only with Whole does the lack of a word in the text show that the file lacks it.
const (
	Whole Outcome = "whole"
	// Partial means that some pages have text and others show something that is not text.
	Partial Outcome = "partial"
	// Scanned means that no page has readable text.
	Scanned Outcome = "scanned"
	// Encrypted means that the file needs a password to open. One that merely forbids copying is read.
	Encrypted Outcome = "encrypted"
	// Broken means that the file, or a page of it, is damaged or cut off. What could be read is given.
	Broken Outcome = "broken"
	// OverLimit means that the file is beyond a limit. What was read until then is given.
	OverLimit Outcome = "over-limit"
)

// Document is what a PDF file holds.
type Document struct {
	Outcome Outcome
	// Fault is a sentence that explains any outcome but Whole.
	Fault words.Message
	// Pages has the text of each page in the order in which it is drawn, with a line for each printed line. A word
	// that is divided at the end of a line keeps its hyphen.
	Pages []string
	// Textless numbers the pages, from 1, that show something but have little or no readable text.
	Textless []int
	Info     Info
	// XMP is the document's metadata packet, as written.
	XMP []byte
}

// Info is the document information dictionary. The dates are as written, such as "D:20190314093000+01'00'".
type Info struct {
	Title, Author, Subject, Keywords, Creator, Producer string
	CreationDate, ModDate                               string
}

// Text returns the text of all pages, with a line break between them.
func (d *Document) Text() string { return strings.Join(d.Pages, "\n") }

// PageAt returns the number, from 1, of the page that holds the given byte of [Document.Text].
func (d *Document) PageAt(offset int) int {
	for i, page := range d.Pages {
		if offset -= len(page) + 1; offset < 0 {
			return i + 1
		}
	}
	return len(d.Pages)
}

// IsPDF reports whether data starts as a PDF file does.
func IsPDF(data []byte) bool { return syntax.IsPDF(data) }

// Read reads a file. What is wrong with the file is told by the outcome; an error means that ctx has ended or that
// PDFium could not be loaded. It may be called from several goroutines.
func Read(ctx context.Context, data []byte) (*Document, error) {
	switch {
	case len(data) > MaxSize:
		return &Document{Outcome: OverLimit, Fault: words.New("pdftext.too_large", words.Bytes("limit", MaxSize))}, nil
	case !IsPDF(data):
		return &Document{Outcome: Broken, Fault: words.New("pdftext.broken")}, nil
	}
	d, err := shared.read(ctx, data)
	if err != nil {
		return nil, err
	}
	d.XMP = metadata(data)
	return d, nil
}

func metadata(data []byte) []byte {
	file, err := syntax.Open(data)
	if err != nil || file.Trailer["Encrypt"] != nil {
		return nil
	}
	stream, ok := file.Resolve(file.Dict(file.Trailer["Root"])["Metadata"]).(syntax.Stream)
	if !ok {
		return nil
	}
	packet, _ := file.Decode(stream)
	return packet
}

func (d *Document) fail(outcome Outcome, fault words.Message) {
	if d.Outcome == "" {
		d.Outcome, d.Fault = outcome, fault
	}
}

// conclude sets the outcome of a file that had no fault.
func (d *Document) conclude() {
	switch n := len(d.Textless); {
	case n == 0:
		d.fail(Whole, words.Message{})
	case n == len(d.Pages) || strings.TrimSpace(d.Text()) == "":
		d.fail(Scanned, words.New("pdftext.scanned"))
	default:
		var numbers []string
		for _, page := range d.Textless[:min(n, 12)] {
			numbers = append(numbers, strconv.Itoa(page))
		}
		if n > len(numbers) {
			numbers = append(numbers, "…")
		}
		d.fail(Partial, words.New("pdftext.partial", words.Count("count", n), words.Text("pages", strings.Join(numbers, ", "))))
	}
}
