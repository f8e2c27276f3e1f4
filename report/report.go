// Package report lays findings out as a PDF, in English or German.
//
// A [Report] is what a case keeps as JSON beside each PDF that it has issued: the question, the custody entry at which
// it was answered, and the findings. [Read] reads such a file, and [Report.PDF] sets it.
package report

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/pdf"
	"github.com/befund/befund/internal/words"
)

// Format is the version of a report's JSON.
const Format = 1

// Report is one question with its answer. The JSON form of its parts is described in docs/format.md.
type Report struct {
	Format int       `json:"format"`
	ID     string    `json:"id"`
	Issued time.Time `json:"issued"`
	Tool   string    `json:"tool"`
	// Lang is "en" or "de".
	Lang string `json:"lang"`

	// Entry is the number of the custody entry at which the question was answered, and Head is its SHA-256.
	Case  string `json:"case"`
	Entry int    `json:"entry"`
	Head  string `json:"head"`

	Question finding.Question  `json:"question"`
	Findings *finding.Findings `json:"findings"`
	// Stamps are those up to the first that covers Entry, as they were verified when the report was issued.
	Stamps []evidence.Stamp `json:"stamps"`
	// Stamped is true if the PDF is to carry a document timestamp.
	Stamped bool `json:"stamped"`
}

// Read reads a report's JSON.
func Read(data []byte) (*Report, error) {
	var r Report
	if err := json.Unmarshal(data, &r); err != nil || r.Findings == nil || r.Findings.Page == nil {
		return nil, words.Error("report.unreadable")
	}
	if r.Format > Format {
		return nil, words.Error("report.newer_format", words.Count("format", r.Format))
	}
	return &r, nil
}

// JSON returns what [Read] reads.
func (r *Report) JSON() ([]byte, error) {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	err := e.Encode(r)
	return b.Bytes(), err
}

// Files gives a report the case that it was made from. An [evidence.Case] is one.
type Files interface {
	Chain() (evidence.Chain, error)
	ReadFile(evidence.File) ([]byte, error)
}

// Options are the choices that do not change what a report says.
type Options struct {
	// Warn, if set, is told of characters and pictures that could not be set as they are.
	Warn func(evidence.Message)
}

// PDF sets the report as PDF/A-2b, with the screenshots and custody entries of its case. The result is not yet stamped.
func (r *Report) PDF(files Files, options Options) ([]byte, error) {
	doc, err := r.document(files)
	if err != nil {
		return nil, err
	}
	return pdf.Render(doc, pdf.Options{Warn: options.Warn})
}

// Summary is what the first page says.
type Summary struct {
	// Answer holds its paragraphs, in the report's language.
	Answer []string
	// Cautions must be read with the answer.
	Cautions []evidence.Message
}

// Summarise returns what the first page says.
func (r *Report) Summarise(files Files) (Summary, error) {
	w, err := r.writer(files)
	if err != nil {
		return Summary{}, err
	}
	return Summary{Answer: w.answer(), Cautions: w.cautions()}, nil
}

func (r *Report) document(files Files) (*document.Document, error) {
	w, err := r.writer(files)
	if err != nil {
		return nil, err
	}
	details := w.chain.Details()
	w.doc = &document.Document{
		Title: w.say("report.title_of", words.Text("url", r.Question.URL)), Author: details.Examiner, Creator: r.Tool,
		Lang: w.lang, Created: r.Issued, Header: w.say("report.title"), Footer: w.say("report.footer", words.Text("report", r.ID)),
		Properties: document.Properties{ReportID: r.ID, CaseID: r.Case, ChainHead: r.Head, Stamped: r.Stamped},
	}
	if details.FileNumber != "" {
		w.doc.FileNumber = w.say("report.file_number") + " " + details.FileNumber
	}
	if details.Demonstration {
		w.doc.Banner = w.say("report.demonstration")
	}
	for _, section := range []func(){
		w.firstPage, w.capture, w.archives, w.screenshots, w.text, w.elements, w.comparison, w.gaps, w.method, w.integrity, w.checking,
	} {
		section()
	}
	return w.doc, nil
}
