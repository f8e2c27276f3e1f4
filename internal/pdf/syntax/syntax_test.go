package syntax

import (
	"bytes"
	"compress/zlib"
	"fmt"
	"strings"
	"testing"

	"github.com/befund/befund/internal/words"
)

func fileOf(objects ...Object) []byte {
	w := NewWriter([]byte("%PDF-1.7\n"), 1)
	for _, o := range objects {
		w.Add(o)
	}
	return w.Finish(Dict{"Root": Ref{Number: 1}})
}

func TestObjectsReadAndWrite(t *testing.T) {
	for in, want := range map[string]string{
		"<</B[1 2 R 3 -4 .5]/A#20b(x\\)(y))%c\n/C<4 1>/D null/E true>>": `<< /A#20b (x\)(y)) /B [1 2 R 3 -4 .5] /C <4 1> /D null /E true >>`,
		"[/Byte#52ange/ 1 0]": "[/ByteRange / 1 0]",
		"[1 2":                "", "<</A>>": "", "(open": "", "<41": "", "word": "",
		strings.Repeat("[", 200) + strings.Repeat("]", 200): "",
	} {
		p := parser{data: []byte(in)}
		o, err := p.object(0)
		if got := string(Append(nil, o)); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q gives %s, %v", in, got, err)
		}
	}
}

func TestUpdateReplacesAnObjectAndKeepsTheOld(t *testing.T) {
	for _, stream := range []bool{false, true} {
		f, err := Open(fileOf(Name("old"), Stream{Data: []byte("endstream endobj")}))
		if err != nil {
			t.Fatal(err)
		}
		f.xrefStream = stream
		w := f.Update(0)
		w.Put(Ref{Number: 1}, Name("new"))
		if f, err = Open(append(w.Finish(Dict{}), "startxref 3 and other rubbish"...)); err != nil {
			t.Fatal(err)
		}
		s, _ := f.Resolve(Ref{Number: 2}).(Stream)
		if f.Resolve(Ref{Number: 1}) != Name("new") || string(s.Data) != "endstream endobj" || f.xrefStream != stream {
			t.Errorf("the objects are %v and %q", f.Resolve(Ref{Number: 1}), s.Data)
		}
		for o, err := range f.Plain() {
			if err != nil || o != Name("old") {
				t.Errorf("the first object is %v", o)
			}
			break
		}
	}
}

func TestRowFilters(t *testing.T) {
	got, err := unpredict([]byte{1, 10, 5, 2, 1, 1, 3, 1, 1, 4, 1, 1, 0, 9, 9}, 2)
	if want := []byte{10, 15, 11, 16, 6, 12, 7, 13, 9, 9}; err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestBadFilesAreRefused(t *testing.T) {
	var bomb bytes.Buffer
	z, _ := zlib.NewWriterLevel(&bomb, zlib.BestSpeed)
	_, _ = z.Write(make([]byte, maxUnpacked+1))
	_ = z.Close()
	xref := Stream{Dict{"Type": Name("XRef"), "Filter": Name("FlateDecode")}, bomb.Bytes()}
	for want, file := range map[string][]byte{
		"pdf.not_pdf":     []byte("<html>"),
		"pdf.no_end":      fileOf(Int(1))[:40],
		"pdf.damaged":     []byte("%PDF-1.7\nxref\n0 2000000000\nstartxref\n9\n%%EOF"),
		"pdf.too_complex": fmt.Appendf(nil, "%%PDF-1.7\n1 0 obj %s\nstartxref 9", Append(nil, xref)),
	} {
		if _, err := Open(file); err == nil || words.Of(err).ID != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := Open([]byte("%PDF-1.7\nxref trailer <</Prev 9>> startxref 9")); err != nil {
		t.Errorf("a section that names itself: %v", err)
	}
}

func FuzzOpen(f *testing.F) {
	file := fileOf(Dict{"A": Array{Ref{Number: 2}, Text("ü")}}, Stream{Data: []byte("x")})
	f.Add(file)
	doc, _ := Open(file)
	doc.xrefStream = true
	f.Add(doc.Update(0).Finish(Dict{}))
	f.Add([]byte("%PDF-1.7\n1 0 obj<</N 1/First 4/Length 6>>stream\n2 0 /A\n" +
		"3 0 obj<</Type/XRef/W[1 1 0]/Index[1 2]/Length 4>>stream\n\x01\x09\x02\x01\nstartxref 55"))
	f.Fuzz(func(_ *testing.T, data []byte) {
		doc, err := Open(data)
		if err != nil {
			return
		}
		for o, err := range doc.Plain() {
			if err == nil {
				Append(nil, o)
			}
		}
		for number := range doc.entries {
			if s, ok := doc.Resolve(Ref{Number: number}).(Stream); ok {
				_, _ = doc.Decode(s)
			}
		}
	})
}
