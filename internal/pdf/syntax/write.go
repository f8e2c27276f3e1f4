package syntax

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
)

// Writer writes one revision: a whole file, or an update at the end of one.
type Writer struct {
	Data []byte // the file so far

	base    *File // what is being updated, or nil
	size    int
	written map[int]written
}

type written struct{ offset, generation int }

// NewWriter starts a file with its header. Object numbers below size are the caller's to give.
func NewWriter(header []byte, size int) *Writer {
	return &Writer{Data: header, size: size, written: map[int]written{0: {0, 65535}}}
}

// Update starts an incremental update, which leaves every byte of the file as it is.
func (f *File) Update(room int) *Writer {
	data := append(make([]byte, 0, len(f.Data)+room), f.Data...)
	if last := data[len(data)-1]; last != '\n' && last != '\r' {
		data = append(data, '\n')
	}
	return &Writer{Data: data, base: f, size: f.Size, written: map[int]written{}}
}

// Reserve returns the reference of a new object.
func (w *Writer) Reserve() Ref {
	w.size++
	return Ref{Number: w.size - 1}
}

// Add writes a new object.
func (w *Writer) Add(o Object) Ref {
	ref := w.Reserve()
	w.Put(ref, o)
	return ref
}

// Put writes an object under the given reference.
func (w *Writer) Put(ref Ref, o Object) {
	w.written[ref.Number] = written{len(w.Data), ref.Generation}
	w.Data = fmt.Appendf(w.Data, "%d %d obj\n", ref.Number, ref.Generation)
	w.Data = append(Append(w.Data, o), "\nendobj\n"...)
}

// Finish writes the cross-references and returns the file. An update keeps to the form of the section before it.
func (w *Writer) Finish(trailer Dict) []byte {
	start := len(w.Data)
	if w.base != nil {
		trailer["Prev"] = Int(w.base.xref)
	}
	if w.base != nil && w.base.xrefStream {
		w.stream(trailer)
	} else {
		w.table(trailer)
	}
	return fmt.Appendf(w.Data, "startxref\n%d\n%%%%EOF\n", start)
}

func (w *Writer) table(trailer Dict) {
	w.Data = append(w.Data, "xref\n"...)
	for numbers := slices.Sorted(maps.Keys(w.written)); len(numbers) > 0; {
		n := 1
		for n < len(numbers) && numbers[n] == numbers[0]+n {
			n++
		}
		w.Data = fmt.Appendf(w.Data, "%d %d\n", numbers[0], n)
		for _, number := range numbers[:n] {
			e, kind := w.written[number], 'n'
			if number == 0 {
				kind = 'f'
			}
			w.Data = fmt.Appendf(w.Data, "%010d %05d %c \n", e.offset, e.generation, kind)
		}
		numbers = numbers[n:]
	}
	trailer["Size"] = Int(w.size)
	w.Data = append(Append(append(w.Data, "trailer\n"...), trailer), '\n')
}

func (w *Writer) stream(trailer Dict) {
	self := w.Reserve()
	w.written[self.Number] = written{offset: len(w.Data)}
	var index Array
	var data []byte
	for _, number := range slices.Sorted(maps.Keys(w.written)) {
		index = append(index, Int(number), Int(1))
		data = binary.BigEndian.AppendUint32(append(data, 1), uint32(w.written[number].offset))
		data = binary.BigEndian.AppendUint16(data, uint16(w.written[number].generation))
	}
	maps.Copy(trailer, Dict{"Type": Name("XRef"), "Size": Int(w.size), "Index": index, "W": Array{Int(1), Int(4), Int(2)}})
	w.Put(self, Stream{trailer, data})
}
