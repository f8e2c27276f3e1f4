package pades

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"math/rand"
	"slices"
	"testing"
	"time"

	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/pdf"
	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/samples"
)

// tiny returns a file of one empty page and the given objects.
func tiny(objects ...syntax.Object) []byte {
	w := syntax.NewWriter([]byte("%PDF-1.7\n"), 1)
	root := w.Add(syntax.Dict{"Type": syntax.Name("Catalog"), "Pages": syntax.Ref{Number: 2}})
	w.Add(syntax.Dict{"Type": syntax.Name("Pages"), "Kids": syntax.Array{syntax.Ref{Number: 3}}})
	w.Add(syntax.Dict{"Type": syntax.Name("Page")})
	for _, o := range objects {
		w.Add(o)
	}
	return w.Finish(syntax.Dict{"Root": root})
}

func TestRealDocumentTimestamp(t *testing.T) {
	file := samples.Read(t, "tsa/document-timestamp.pdf")
	f := must(Read(file))
	if len(f.Stamps) != 1 || len(f.Signatures) != 0 || f.Trailing != 0 {
		t.Fatalf("%d stamps, %d signatures, %d bytes trailing", len(f.Stamps), len(f.Signatures), f.Trailing)
	}
	s := f.Stamps[0]
	if len(s.Faults) > 0 || !slices.Equal(s.Ranges, []Range{{0, 12156}, {31102, 772}}) {
		t.Errorf("faults %v, ranges %v", s.Faults, s.Ranges)
	}
	if sum := fmt.Sprintf("%x", sha256.Sum256(must(io.ReadAll(s.Covered())))); sum != "fe7eefb04845823c96ec44d8b29022f30a19d7f978cbc65816b90d0873f6d9da" {
		t.Errorf("the covered bytes hash to %s", sum)
	}
	result := must(stamp.Verify(s.Token, s.Covered(), must(stamp.LoadTrust()), time.Now()))
	if result.Verdict != stamp.Untrusted || !result.Time.Truncate(time.Second).Equal(time.Date(2020, 11, 25, 14, 37, 21, 0, time.UTC)) {
		t.Errorf("%s at %v", result.Verdict, result.Time)
	}
	copy(file[12156:], bytes.ToLower(file[12156:13000]))
	if faults := faultsOf(file); faults != "[]" {
		t.Errorf("another maker's letter case gives %s", faults)
	}
}

func TestEveryDamageIsNoticed(t *testing.T) {
	a, random := startAuthority(t), rand.New(rand.NewSource(1))
	file := must(Stamp(tiny(), a.token)) // a report would only add to the bytes that the hash covers
	if !a.intact(file) {
		t.Fatal("the undamaged file is not intact")
	}
	s := must(Read(file)).Stamps[0]
	tokenStart, gapEnd := int(s.Ranges[0].Length), int(s.Ranges[1].Offset)
	tokenEnd := tokenStart + 1 + 2*len(s.Token)
	for i, original := range file {
		// Every byte is tried, but of the padding only the ends and a sample.
		if i > tokenEnd+20 && i < gapEnd-20 && random.Intn(150) > 0 {
			continue
		}
		// The other letter case, another digit, a space, and anything.
		values := []byte{original ^ 0x20, "0123456789abcdef"[random.Intn(16)], ' ', byte(random.Intn(256))}
		if i > tokenStart+20 && i < tokenEnd-20 {
			values = values[:2]
		}
		for _, value := range values {
			if file[i] = value; value != original && a.intact(file) {
				t.Fatalf("byte %d changed from %q to %q is not noticed", i, original, value)
			}
		}
		if file[i] = original; a.intact(file[:i]) {
			t.Fatalf("cutting at %d is not noticed", i)
		}
	}
	for value := range 256 {
		if f := must(Read(append(slices.Clip(file), byte(value)))); f.Trailing != 1 {
			t.Fatalf("appending %#x gives %d trailing bytes", value, f.Trailing)
		}
	}
}

func TestDamageToAReportIsNoticed(t *testing.T) {
	a, random := startAuthority(t), rand.New(rand.NewSource(1))
	file := must(Stamp(report(), a.token))
	for range 400 {
		changed, i := bytes.Clone(file), random.Intn(len(file))
		changed[i] ^= byte(1 + random.Intn(255))
		if a.intact(changed) || a.intact(file[:i]) || !pdf.IsOurs(changed) {
			t.Fatalf("damage at byte %d is not noticed", i)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	file := must(Stamp(tiny(), startAuthority(t).token))
	s := must(Read(file)).Stamps[0]
	start, end, rest := s.Ranges[0].Length, s.Ranges[1].Offset, s.Ranges[1].Length
	patched := func(at int64, text string) []byte {
		changed := bytes.Clone(file)
		copy(changed[at:], text)
		return changed
	}
	ranged := func(numbers ...int64) []byte {
		return patched(int64(bytes.Index(file, []byte("/ByteRange"))), fmt.Sprintf("/ByteRange %-*s", len(noRange), fmt.Sprint(numbers)))
	}
	for _, c := range []struct {
		want string
		file []byte
	}{
		{"[pades.range_form]", ranged(0, start, end)},
		{"[pades.range_form]", ranged(0, start, end, -1)},
		{"[pades.range_form]", ranged(0, start, end, 1, end+1, rest-1)},
		{"[pades.range_beyond]", ranged(0, start, end, rest+1)},
		{"[pades.range_beyond]", ranged(0, start, end, 1<<63-1)},
		{"[pades.range_start]", ranged(1, start-1, end, rest)},
		{"[pades.range_gap]", ranged(0, start-1, end, rest)},
		{"[pades.range_gap]", ranged(0, start, end+1, rest-1)},
		{"[pades.range_end]", ranged(0, start, end, rest-9)},
		{"[pades.not_hex]", patched(end-2, "g")},
		{"[pades.padding]", patched(end-2, "1")},
		{"[pades.no_token]", patched(start+1, "3084")},
		{"[pades.respelt]", patched(end-3, "  ")},
		{"[pades.respelt]", patched(start, string(bytes.ToUpper(file[start:end])))},
	} {
		if got := faultsOf(c.file); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestSealsInsideContentAreNone(t *testing.T) {
	a := startAuthority(t)
	stamped := must(Stamp(tiny(), a.token))
	file := tiny(syntax.Stream{Data: stamped}, syntax.Dict{"Title": syntax.Word("(<< /Type /DocTimeStamp /ByteRange [0 1 2 3] >>)")})
	if f := must(Read(file)); len(f.Stamps)+len(f.Signatures) > 0 {
		t.Errorf("found %d stamps and %d signatures", len(f.Stamps), len(f.Signatures))
	}
	if file = must(Stamp(file, a.token)); !a.intact(file) || len(must(Read(file)).Stamps) != 1 {
		t.Error("the real stamp is not the only one found")
	}
}

func TestLaterRevisionCannotHideAStamp(t *testing.T) {
	stamped := must(Stamp(tiny(), startAuthority(t).token))
	doc := must(syntax.Open(stamped))
	w := doc.Update(0)
	for number := 1; number < doc.Size; number++ {
		w.Put(syntax.Ref{Number: number}, syntax.Dict{})
	}
	file := w.Finish(nextTrailer(doc))
	if f := must(Read(file)); len(f.Stamps) != 1 || f.Trailing != int64(len(file)-len(stamped)) {
		t.Errorf("%d stamps, %d bytes trailing", len(f.Stamps), f.Trailing)
	}
}

func TestSignatureOfIndefiniteLength(t *testing.T) {
	token, fault := readContents([]byte("<3080 A080 040100 0000 0000 0000>"), false)
	if len(token) != 11 || !fault.IsZero() {
		t.Errorf("got %x, %v", token, fault)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(tiny(syntax.Word("<</Type/DocTimeStamp/ByteRange[0 200 220 40]/Contents<3080040100000000>>>")))
	f.Add(tiny(syntax.Word("<</V<</ByteRange[0 1 2 3]/Contents<308200010000>>>>>")))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = Stamp(data, func([32]byte) ([]byte, error) { return nil, io.EOF })
		file, err := Read(data)
		if err != nil {
			return
		}
		for _, s := range append(file.Stamps, file.Signatures...) {
			if n := must(io.Copy(io.Discard, s.Covered())); len(s.Faults) == 0 && (n == 0 || len(s.Token) == 0) {
				t.Error("a seal without a fault covers or holds nothing")
			}
		}
	})
}
