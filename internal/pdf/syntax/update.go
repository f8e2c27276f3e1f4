package syntax

import (
	"bytes"
	"maps"
	"slices"

	"github.com/befund/befund/internal/words"
)

// Revision is the file as it stood after an incremental update.
type Revision struct {
	*File
	// Written holds the numbers of the objects that the update defines anew or frees, without those that only carry
	// its cross-references and packed objects.
	Written []int
}

// Following returns the revision of whole that comes after f, which is a beginning of it. It is far stricter than
// [Open]: every byte of the update must belong to an object that it lists, so that a reader which repairs files, or
// resolves a doubt another way, cannot see another document than we do.
func (f *File) Following(whole *File) (*Revision, error) {
	from := len(f.Data)
	later := slices.DeleteFunc(slices.Clone(whole.sections), func(at int) bool { return at < from })
	if len(later) == 0 {
		return nil, words.Error("pades.update_stray")
	}
	start := slices.Min(later)
	own, trailer, end, err := whole.section(start)
	if err != nil {
		return nil, err
	}
	next, err := Open(whole.Data[:end])
	if err != nil {
		return nil, err
	}
	if next.xref != start || small(trailer["Prev"]) != f.xref || trailer["XRefStm"] != nil || own.repeated || small(trailer["Size"]) < next.Size || next.Size < f.Size {
		return nil, words.Error("pades.update_tangled")
	}
	maps.DeleteFunc(own.entries, func(number int, e entry) bool { return number == 0 || e == f.entries[number] })
	if err := next.accountFor(own.entries, from); err != nil {
		return nil, err
	}
	r := &Revision{File: next}
	for _, number := range slices.Sorted(maps.Keys(own.entries)) {
		e := own.entries[number]
		_, carrier := next.packs[number]
		if old := f.entries[number]; old.offset+old.pack > 0 || !carrier && e.offset != start {
			r.Written = append(r.Written, number)
		}
	}
	return r, nil
}

// section reads one cross-reference section by itself, and finds the end of its revision.
func (f *File) section(start int) (own *File, trailer Dict, end int, err error) {
	own = &File{entries: map[int]entry{}}
	p := parser{data: f.Data, at: start, strict: true}
	if trailer, err = own.readSection(&p); err != nil {
		return nil, nil, 0, err
	}
	if trailer["Type"] == Name("XRef") && !p.endObject(trailer["Length"]) {
		return nil, nil, 0, damaged(p.at)
	}
	hasKeyword := p.take("startxref")
	stated, _ := p.count()
	rest, hasMark := bytes.CutPrefix(bytes.TrimLeft(p.data[p.at:], " \r\n"), []byte("%%EOF"))
	if !hasKeyword || stated != start || !hasMark || p.suspect {
		return nil, nil, 0, damaged(p.at)
	}
	rest = bytes.TrimPrefix(bytes.TrimPrefix(rest, []byte("\r")), []byte("\n"))
	return own, trailer, len(f.Data) - len(rest), nil
}

// endObject passes over the rest of an object that has been read: its stream, if it has a length, and "endobj".
func (p *parser) endObject(length Object) bool {
	if length != nil {
		rest := bytes.TrimPrefix(bytes.TrimPrefix(p.data[p.at:], []byte("\r")), []byte("\n"))
		s, ok := Stream{Data: rest}.cut(length)
		if p.at = len(p.data) - len(rest) + len(s.Data); !ok || !p.take("endstream") {
			return false
		}
	}
	return p.take("endobj")
}

// accountFor requires that the objects of an update fill the bytes between from and its cross-references.
func (f *File) accountFor(entries map[int]entry, from int) error {
	numbers, packed := map[int]int{}, map[int]int{}
	for number, e := range entries {
		switch {
		case e.pack > 0:
			if _, ok := f.packs[e.pack]; !ok {
				f.packs[e.pack] = f.unpack(e.pack)
			}
			members := f.packs[e.pack].members
			if entries[e.pack].offset == 0 || e.extra >= len(members) || members[e.extra] != number {
				return words.Error("pades.update_tangled")
			}
			packed[e.pack]++
		case e.offset == 0:
		case e.extra != 0 || e.offset < from || numbers[e.offset] != 0:
			return words.Error("pades.update_tangled")
		case e.offset != f.xref:
			numbers[e.offset] = number
		}
	}
	for number, count := range packed {
		if !f.packs[number].holds(count) {
			return words.Error("pades.update_tangled")
		}
	}
	p := parser{data: f.Data[:f.xref], at: from, strict: true}
	for p.skipSpace(); p.at < f.xref; p.skipSpace() {
		at := p.at
		number, o, err := p.indirect()
		var length Object
		if s, ok := o.(Stream); ok {
			length = f.Resolve(s.Dict["Length"])
		}
		if err != nil || number == 0 || numbers[at] != number || !p.endObject(length) {
			return words.Error("pades.update_stray")
		}
		delete(numbers, at)
	}
	if len(numbers) > 0 || p.suspect {
		return words.Error("pades.update_tangled")
	}
	return nil
}

// holds reports whether the pack has just so many members, each of which can be read in only one way.
func (pk pack) holds(count int) bool {
	p := parser{data: pk.data, strict: true}
	for _, member := range pk.members {
		if pk.starts[member] < p.at {
			return false
		}
		p.at = pk.starts[member]
		if _, err := p.object(0); err != nil {
			return false
		}
	}
	return len(pk.members) == count && !p.suspect
}

// References counts how often each object is referred to, by the trailer and by all that can be reached from it.
func (f *File) References() map[int]int {
	counts := map[int]int{}
	for queue := []Object{f.Trailer}; len(queue) > 0; {
		o := queue[len(queue)-1]
		queue = queue[:len(queue)-1]
		switch o := o.(type) {
		case Ref:
			if counts[o.Number]++; counts[o.Number] == 1 {
				queue = append(queue, f.Resolve(o))
			}
		case Array:
			queue = append(queue, o...)
		case Dict:
			queue = slices.AppendSeq(queue, maps.Values(o))
		case Stream:
			queue = append(queue, o.Dict)
		}
	}
	return counts
}
