// Package pades adds PAdES signatures and document timestamps (ETSI EN 319 142) to a PDF file, and finds those of
// one. It checks how they sit in the file and what later revisions change; verifying a token is the job of package stamp.
package pades

import (
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// maxSeals bounds the hashing that one file can ask for.
const maxSeals = 100

// File is what a PDF file holds in the way of timestamps and signatures.
//
// It is unchanged since its last stamp only if it has one, no seal has a fault, each token verifies against the
// bytes that it covers, and [File.Since] finds no fault.
type File struct {
	Stamps     []Seal // the document timestamps, oldest first
	Signatures []Seal // oldest first
	// Trailing counts the bytes after the last stamp, later signatures included. Without a stamp it is 0.
	Trailing int64

	doc *syntax.File
}

// Seal is a document timestamp or a signature.
type Seal struct {
	SubFilter string // its kind, such as ETSI.RFC3161
	Token     []byte // the timestamp token or CMS signature, without the padding
	Ranges    []Range
	Following int64 // bytes of the file after the last that it covers
	// Faults says why the seal does not protect the file as it should, whatever its token says.
	Faults []words.Message

	file    []byte
	at      int64 // where its token is stored
	isStamp bool
}

// End returns the length of the file that the seal covers.
func (s Seal) End() int64 { return int64(len(s.file)) - s.Following }

// IsStamp tells a document timestamp from a signature.
func (s Seal) IsStamp() bool { return s.isStamp }

// Range is a part of the file that a seal covers.
type Range struct{ Offset, Length int64 }

// Covered returns the bytes that the token must match.
func (s Seal) Covered() io.Reader {
	var parts []io.Reader
	for _, r := range s.Ranges {
		parts = append(parts, bytes.NewReader(s.file[r.Offset:r.Offset+r.Length]))
	}
	return io.MultiReader(parts...)
}

// Read finds the seals of a file. It looks at the objects of every revision, so a later one cannot hide a seal, and
// never inside a stream or string. The error is for a file that is no PDF, or too damaged to be read.
func Read(pdf []byte) (*File, error) {
	doc, err := syntax.Open(pdf)
	if err != nil {
		return nil, err
	}
	f := &File{doc: doc}
	var unreadable error
	for o, err := range doc.Plain() {
		if err != nil {
			unreadable = err
		}
		d := sealIn(o)
		switch {
		case d == nil:
		case len(f.Stamps)+len(f.Signatures) == maxSeals:
			return nil, words.Error("pades.too_many", words.Count("limit", maxSeals))
		case isStamp(d):
			f.Stamps = append(f.Stamps, readSeal(pdf, d))
		default:
			f.Signatures = append(f.Signatures, readSeal(pdf, d))
		}
	}
	if len(f.Stamps)+len(f.Signatures) == 0 && unreadable != nil {
		return nil, unreadable // it may have been the seal
	}
	for _, seals := range [][]Seal{f.Stamps, f.Signatures} {
		slices.SortStableFunc(seals, func(a, b Seal) int { return cmp.Compare(b.Following, a.Following) })
	}
	if n := len(f.Stamps); n > 0 {
		f.Trailing = f.Stamps[n-1].Following
	}
	return f, nil
}

// sealIn returns the signature dictionary that an object is, or that it holds as a form field's value.
func sealIn(o syntax.Object) syntax.Dict {
	d, _ := o.(syntax.Dict)
	if value, ok := d["V"].(syntax.Dict); ok {
		d = value
	}
	if d["ByteRange"] == nil && d["Type"] != syntax.Name("DocTimeStamp") {
		return nil
	}
	return d
}

func isStamp(d syntax.Dict) bool {
	return d["Type"] == syntax.Name("DocTimeStamp") || d["SubFilter"] == subFilter
}

func readSeal(pdf []byte, d syntax.Dict) Seal {
	kind, _ := d["SubFilter"].(syntax.Name)
	contents, _ := d["Contents"].(syntax.String)
	s := Seal{SubFilter: string(kind), file: pdf, at: int64(contents.Offset), isStamp: isStamp(d)}
	s.readRanges(d["ByteRange"], contents)
	token, fault := readContents(contents.Raw, isOurs(d))
	if s.Token = token; !fault.IsZero() {
		s.Faults = append(s.Faults, fault)
	}
	return s
}

func (s *Seal) readRanges(byteRange syntax.Object, contents syntax.String) {
	size := int64(len(s.file))
	list, _ := byteRange.(syntax.Array)
	var n []int64
	for _, o := range list {
		if i, ok := o.(syntax.Int); ok && i >= 0 {
			n = append(n, int64(i))
		}
	}
	if len(list) != 4 || len(n) != 4 {
		s.Faults = append(s.Faults, words.New("pades.range_form"))
		return
	}
	if n[1] > size-n[0] || n[3] > size-n[2] {
		s.Faults = append(s.Faults, words.New("pades.range_beyond"))
		return
	}
	end := n[2] + n[3]
	s.Ranges, s.Following = []Range{{n[0], n[1]}, {n[2], n[3]}}, size-end
	if n[0] != 0 {
		s.Faults = append(s.Faults, words.New("pades.range_start", words.Count("count", n[0])))
	}
	if n[0]+n[1] != int64(contents.Offset) || n[2] != int64(contents.Offset+len(contents.Raw)) {
		s.Faults = append(s.Faults, words.New("pades.range_gap"))
	}
	if !bytes.HasSuffix(bytes.TrimRight(s.file[:end], "\r\n \x00"), []byte("%%EOF")) {
		s.Faults = append(s.Faults, words.New("pades.range_end"))
	}
}
