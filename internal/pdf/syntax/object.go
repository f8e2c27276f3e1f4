// Package syntax reads and writes the objects and cross-references of a PDF file (ISO 32000, section 7).
//
// It tells where in the file each string lies, which checking a signature needs, and it never guesses: only what a
// cross-reference section lists is an object.
package syntax

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf16"
)

// Object is a value of a PDF file. The null object is nil.
type Object interface{ appendTo(b []byte) []byte }

// The kinds of object.
type (
	// Int is an integer.
	Int int64
	// Word is a real number or a boolean, as written.
	Word string
	// Name is a name, without its slash.
	Name string
	// Array is a list of objects.
	Array []Object
	// Dict is a dictionary.
	Dict map[Name]Object
	// Ref points to an indirect object.
	Ref struct{ Number, Generation int }
	// String is a string as written, with its delimiters, and where it starts in the file.
	String struct {
		Raw    []byte
		Offset int
	}
	// Stream is a dictionary and its data, still encoded.
	Stream struct {
		Dict Dict
		Data []byte
	}
)

// Real returns a number with two decimals.
func Real(x float64) Word { return Word(strconv.FormatFloat(x, 'f', 2, 64)) }

// Bytes returns a string of the given bytes.
func Bytes(b []byte) String { return String{Raw: fmt.Appendf(nil, "<%X>", b)} }

// Text returns a string that readers show as s.
func Text(s string) String {
	plain := !slices.ContainsFunc([]byte(s), func(c byte) bool {
		return c < ' ' || c > '~' || c == '(' || c == ')' || c == '\\'
	})
	if plain {
		return String{Raw: []byte("(" + s + ")")}
	}
	b := []byte{0xFE, 0xFF}
	for _, unit := range utf16.Encode([]rune(s)) {
		b = append(b, byte(unit>>8), byte(unit))
	}
	return Bytes(b)
}

// Append writes an object. Keys are sorted, so equal objects give equal bytes.
func Append(b []byte, o Object) []byte {
	if o == nil {
		return append(b, "null"...)
	}
	return o.appendTo(b)
}

func (i Int) appendTo(b []byte) []byte    { return strconv.AppendInt(b, int64(i), 10) }
func (w Word) appendTo(b []byte) []byte   { return append(b, w...) }
func (s String) appendTo(b []byte) []byte { return append(b, s.Raw...) }
func (r Ref) appendTo(b []byte) []byte    { return fmt.Appendf(b, "%d %d R", r.Number, r.Generation) }

func (n Name) appendTo(b []byte) []byte {
	b = append(b, '/')
	for _, c := range []byte(n) {
		if c <= ' ' || c > '~' || c == '#' || isDelimiter(c) {
			b = fmt.Appendf(b, "#%02X", c)
		} else {
			b = append(b, c)
		}
	}
	return b
}

func (a Array) appendTo(b []byte) []byte {
	b = append(b, '[')
	for i, o := range a {
		if i > 0 {
			b = append(b, ' ')
		}
		b = Append(b, o)
	}
	return append(b, ']')
}

func (d Dict) appendTo(b []byte) []byte {
	b = append(b, "<<"...)
	for _, key := range slices.Sorted(maps.Keys(d)) {
		b = key.appendTo(append(b, ' '))
		b = Append(append(b, ' '), d[key])
	}
	return append(b, " >>"...)
}

func (s Stream) appendTo(b []byte) []byte {
	d := Dict{}
	maps.Copy(d, s.Dict)
	d["Length"] = Int(len(s.Data))
	b = append(d.appendTo(b), "\nstream\n"...)
	return append(append(b, s.Data...), "\nendstream"...)
}
