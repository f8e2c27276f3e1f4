// Package document describes a report as plain data: what it says and in which order, but not how it is set.
//
// Every string is text, never markup, and may come from anywhere. Whoever sets a document makes it safe.
package document

import (
	"time"

	"github.com/befund/befund/internal/words"
)

// Document is a sequence of blocks and what stands around them on every page.
type Document struct {
	Title   string
	Author  string
	Creator string     // the program and its version
	Lang    words.Lang // English if empty; also the language of "Page 1 of 2" and the like
	Created time.Time
	Paper   Paper

	Header     string // top left of every page but the first
	FileNumber string // top right of every page, with its label
	Footer     string // bottom left of every page, opposite "Page x of y"
	Banner     string // across the top of every page, such as "Draft"

	Properties Properties
	Blocks     []Block
}

// Paper is a page size.
type Paper int

// The page sizes.
const (
	A4 Paper = iota
	Letter
)

// Properties are stored in the file's metadata, where a program can read them back.
type Properties struct {
	ReportID  string
	CaseID    string
	ChainHead string
	Stamped   bool // the file is meant to carry a document timestamp, so one without has lost it
}

// Block is one of [Title], [Heading], [Contents], [Paragraph], [Callout], [Facts], [Table], [List], [Command],
// [Quote], [Picture], [Drawing], [Letterhead], [Signature] and [PageBreak], given by value.
type Block interface{ block() }

// Add appends blocks.
func (d *Document) Add(blocks ...Block) { d.Blocks = append(d.Blocks, blocks...) }
