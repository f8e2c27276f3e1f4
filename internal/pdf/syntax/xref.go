package syntax

import (
	"slices"

	"github.com/befund/befund/internal/words"
)

const (
	maxSections = 1000
	maxEntries  = 2_000_000
)

// readSections follows the cross-reference sections from the newest to the oldest.
func (f *File) readSections() error {
	seen, read := map[int]bool{}, 0
	for queue := []int{f.xref}; len(queue) > 0; queue = queue[1:] {
		if seen[queue[0]] {
			continue
		}
		if queue[0] >= len(f.Data) {
			return damaged(len(f.Data))
		}
		seen[queue[0]], f.sections = true, append(f.sections, queue[0])
		p := parser{data: f.Data, at: queue[0]}
		trailer, err := f.readSection(&p)
		if err != nil {
			return err
		}
		// Sections that add up to more than the file lie inside each other.
		if read += p.at - queue[0]; len(seen) > maxSections || read > len(f.Data) {
			return words.Error("pdf.too_complex")
		}
		if f.Trailer == nil {
			f.Trailer, f.xrefStream = trailer, trailer["Type"] == Name("XRef")
		}
		for _, key := range []Name{"XRefStm", "Prev"} {
			if offset := small(trailer[key]); offset > 0 {
				queue = append(queue, offset)
			}
		}
	}
	f.Size = max(f.Size, small(f.Trailer["Size"]), 1)
	slices.Sort(f.offsets)
	f.offsets = slices.Compact(f.offsets)
	return nil
}

// small returns an object that should be a count or an offset, and 0 for anything else.
func small(o Object) int {
	if n, ok := o.(Int); ok && n > 0 && n < 1<<31 {
		return int(n)
	}
	return 0
}

func (f *File) readSection(p *parser) (Dict, error) {
	if p.take("xref") {
		return f.readTable(p)
	}
	start := p.at
	_, o, err := p.indirect()
	if err != nil {
		return nil, err
	}
	s, _ := o.(Stream)
	s, ok := s.cut(s.Dict["Length"])
	if !ok || s.Dict["Type"] != Name("XRef") {
		return nil, damaged(start)
	}
	return s.Dict, f.readStream(s, start)
}

func (f *File) readTable(p *parser) (Dict, error) {
	// A hybrid file lists as free what its stream, which is read next, lists as packed.
	var free []int
	for !p.take("trailer") {
		first, hasFirst := p.count()
		n, hasCount := p.count()
		if !hasFirst || !hasCount {
			return nil, damaged(p.at)
		}
		for i := range n {
			offset, hasOffset := p.count()
			generation, hasGeneration := p.count()
			switch kind := p.word(); {
			case !hasOffset || !hasGeneration || kind != "n" && kind != "f":
				return nil, damaged(p.at)
			case kind == "f":
				free = append(free, first+i)
			case !f.note(first+i, entry{offset: offset, extra: generation}):
				return nil, words.Error("pdf.too_complex")
			}
		}
	}
	o, err := p.object(0)
	if err != nil {
		return nil, err
	}
	trailer, ok := o.(Dict)
	if !ok {
		return nil, damaged(p.at)
	}
	if trailer["XRefStm"] == nil {
		for _, number := range free {
			f.note(number, entry{})
		}
	}
	return trailer, nil
}

func (f *File) readStream(s Stream, start int) error {
	data, err := f.Decode(s)
	if err != nil {
		return err
	}
	w, _ := s.Dict["W"].(Array)
	if len(w) != 3 || small(w[0]) > 8 || small(w[1]) > 8 || small(w[1]) == 0 || small(w[2]) > 8 {
		return damaged(start)
	}
	kindEnd := small(w[0])
	placeEnd := kindEnd + small(w[1])
	size := placeEnd + small(w[2])
	index, ok := s.Dict["Index"].(Array)
	if !ok {
		index = Array{Int(0), s.Dict["Size"]}
	}
	for ; len(index) >= 2; index = index[2:] {
		for i := range small(index[1]) {
			if len(data) < size {
				return damaged(start)
			}
			var e entry
			switch kind, place := bigEndian(data[:kindEnd]), bigEndian(data[kindEnd:placeEnd]); {
			case kindEnd == 0 || kind == 1:
				e.offset, e.extra = place, bigEndian(data[placeEnd:size])
			case kind == 2:
				e.pack, e.extra = place, bigEndian(data[placeEnd:size])
			}
			if !f.note(small(index[0])+i, e) {
				return words.Error("pdf.too_complex")
			}
			data = data[size:]
		}
	}
	return nil
}

func bigEndian(b []byte) int {
	var n uint64
	for _, c := range b {
		n = n<<8 | uint64(c)
	}
	return small(Int(n))
}

// note records an entry, unless a newer section has one for the object. It reports whether there was room.
func (f *File) note(number int, e entry) bool {
	if len(f.entries) >= maxEntries || len(f.offsets) >= maxEntries {
		return false
	}
	if _, ok := f.entries[number]; !ok {
		f.entries[number] = e
		f.Size = max(f.Size, number+1)
	} else {
		f.repeated = true
	}
	if e.offset > 0 {
		f.offsets = append(f.offsets, e.offset)
	}
	return true
}
