package syntax

import (
	"bytes"
	"iter"
	"slices"

	"github.com/befund/befund/internal/words"
)

// File is a PDF file with all its revisions.
type File struct {
	Data    []byte
	Trailer Dict // of the newest revision
	Size    int  // above every object number in use

	xref       int  // where the newest cross-reference section starts
	xrefStream bool // whether that is a stream
	entries    map[int]entry
	offsets    []int // of the plain objects of every revision, ascending
	sections   []int // where each cross-reference section starts
	repeated   bool  // whether an object is listed more than once
	packs      map[int]pack
	unpacked   int   // bytes, against maxUnpacked
	parsed     int64 // bytes, for Overworked
}

// entry says where the newest version of an object is. The zero value is a free object.
type entry struct {
	offset int // in the file
	pack   int // the object stream that holds it instead
	extra  int // its generation, or its place in that stream
}

// maxEnds is how many of a file's last "startxref" lines are tried, since anything may have been appended to it.
const maxEnds = 8

// IsPDF reports whether data starts as a PDF file does. Readers accept a little in front of the header.
func IsPDF(data []byte) bool { return bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) }

// Open reads the cross-references of a file.
func Open(data []byte) (*File, error) {
	if !IsPDF(data) {
		return nil, words.Error("pdf.not_pdf")
	}
	var failure error
	for end, tries := len(data), 0; tries < maxEnds; tries++ {
		if end = bytes.LastIndex(data[:end], []byte("startxref")); end < 0 {
			break
		}
		p := parser{data: data, at: end + len("startxref")}
		// A linearised file has a dummy of zero near its start.
		if start, ok := p.count(); ok && start > 0 {
			f := &File{Data: data, xref: start, entries: map[int]entry{}, packs: map[int]pack{}}
			err := f.readSections()
			if err == nil {
				return f, nil
			}
			if failure == nil {
				failure = err
			}
		}
	}
	if failure == nil {
		failure = words.Error("pdf.no_end")
	}
	return nil, failure
}

// Plain yields every object of every revision that stands in the file uncompressed, in the file's order. An object
// that cannot be read yields an error.
func (f *File) Plain() iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		for _, offset := range f.offsets {
			if _, o, err := f.at(offset); !yield(o, err) {
				return
			}
		}
	}
}

// at reads the object at an offset. It may not reach into the next, so no byte is read for two objects.
func (f *File) at(offset int) (int, Object, error) {
	end := len(f.Data)
	if i, _ := slices.BinarySearch(f.offsets, offset+1); i < len(f.offsets) {
		end = min(end, f.offsets[i])
	}
	if offset >= end {
		return 0, nil, damaged(len(f.Data))
	}
	p := parser{data: f.Data[:end], at: offset}
	defer func() { f.parsed += int64(p.at - offset) }()
	return p.indirect()
}

// Overworked reports whether the file's objects have been read so many times over that it must be made to cost time.
// From then on, [File.Resolve] finds nothing.
func (f *File) Overworked() bool { return f.parsed > 32*int64(len(f.Data)+f.unpacked+1<<20) }

// Resolve follows a reference to the newest version of its object, and returns any other object as it is. What is
// absent or unreadable is null.
func (f *File) Resolve(o Object) Object {
	ref, ok := o.(Ref)
	if !ok {
		return o
	}
	if f.Overworked() {
		return nil
	}
	if e := f.entries[ref.Number]; e.pack > 0 {
		return f.packed(e.pack, ref.Number)
	}
	return f.plain(ref.Number)
}

func (f *File) plain(number int) Object {
	o := f.unsized(number)
	s, ok := o.(Stream)
	if !ok {
		return o
	}
	length := s.Dict["Length"]
	if ref, ok := length.(Ref); ok {
		length = f.unsized(ref.Number)
	}
	if s, ok = s.cut(length); !ok {
		return nil
	}
	return s
}

func (f *File) unsized(number int) Object {
	offset := f.entries[number].offset
	if offset == 0 {
		return nil
	}
	if found, o, err := f.at(offset); err == nil && found == number {
		return o
	}
	return nil
}

// Dict resolves an object that should be a dictionary. It returns nil for anything else.
func (f *File) Dict(o Object) Dict {
	d, _ := f.Resolve(o).(Dict)
	return d
}

// Array resolves an object that should be an array. It returns nil for anything else.
func (f *File) Array(o Object) Array {
	a, _ := f.Resolve(o).(Array)
	return a
}
