package syntax

import (
	"bytes"
	"compress/zlib"
	"io"

	"github.com/befund/befund/internal/words"
)

// maxUnpacked limits what is unpacked from one file, in all.
const maxUnpacked = 64 << 20

// cut ends a stream's data at its length.
func (s Stream) cut(length Object) (Stream, bool) {
	n, ok := length.(Int)
	if !ok || n < 0 || int64(n) > int64(len(s.Data)) {
		return Stream{}, false
	}
	return Stream{s.Dict, s.Data[:n]}, true
}

// Decode returns the data of a stream that is plain or deflated, as a file's structure and metadata are.
func (f *File) Decode(s Stream) ([]byte, error) {
	filter := only(s.Dict["Filter"])
	if filter == nil {
		return s.Data, nil
	}
	if filter != Name("FlateDecode") {
		return nil, words.Error("pdf.bad_stream")
	}
	r, err := zlib.NewReader(bytes.NewReader(s.Data))
	if err != nil {
		return nil, words.Error("pdf.bad_stream")
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(maxUnpacked-f.unpacked)+1))
	if f.unpacked += len(data); f.unpacked > maxUnpacked {
		return nil, words.Error("pdf.too_complex")
	}
	if err != nil {
		return nil, words.Error("pdf.bad_stream")
	}
	parameters, _ := only(s.Dict["DecodeParms"]).(Dict)
	if small(parameters["Predictor"]) < 10 {
		return data, nil
	}
	return unpredict(data, max(small(parameters["Columns"]), 1))
}

// only unwraps an array of one.
func only(o Object) Object {
	if a, ok := o.(Array); ok && len(a) == 1 {
		return a[0]
	}
	return o
}

// unpredict undoes PNG's row filters for samples of one byte.
func unpredict(data []byte, columns int) ([]byte, error) {
	if columns >= len(data) || len(data)%(columns+1) != 0 {
		return nil, words.Error("pdf.bad_stream")
	}
	out, above := make([]byte, 0, len(data)), make([]byte, columns)
	for ; len(data) > 0; data = data[columns+1:] {
		var left, corner int
		for i, c := range data[1 : columns+1] {
			up := int(above[i])
			c += byte(predict(data[0], left, up, corner))
			out = append(out, c)
			left, corner = int(c), up
		}
		above = out[len(out)-columns:]
	}
	return out, nil
}

func predict(filter byte, left, up, corner int) int {
	switch filter {
	case 1:
		return left
	case 2:
		return up
	case 3:
		return (left + up) / 2
	case 4:
		distance := func(x int) int { d := left + up - corner - x; return max(d, -d) }
		best := left
		for _, x := range []int{up, corner} {
			if distance(x) < distance(best) {
				best = x
			}
		}
		return best
	}
	return 0
}

// pack is an unpacked object stream.
type pack struct {
	data    []byte
	starts  map[int]int
	members []int
}

func (f *File) packed(packNumber, number int) Object {
	pk, ok := f.packs[packNumber]
	if !ok {
		pk = f.unpack(packNumber)
		f.packs[packNumber] = pk
	}
	start, ok := pk.starts[number]
	if !ok {
		return nil
	}
	p := parser{data: pk.data, at: start}
	o, _ := p.object(0)
	f.parsed += int64(p.at - start)
	return o
}

func (f *File) unpack(number int) pack {
	s, _ := f.plain(number).(Stream)
	data, err := f.Decode(s)
	if err != nil {
		return pack{}
	}
	pk, p, first := pack{data: data, starts: map[int]int{}}, parser{data: data}, small(s.Dict["First"])
	for range min(small(s.Dict["N"]), maxEntries) {
		member, hasNumber := p.count()
		offset, hasOffset := p.count()
		if !hasNumber || !hasOffset || offset >= len(data)-first {
			break
		}
		pk.starts[member], pk.members = first+offset, append(pk.members, member)
	}
	return pk
}
