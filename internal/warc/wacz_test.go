package warc

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/internal/warc/warctest"
)

type packFile struct {
	name    string
	data    []byte
	deflate bool
}

type pack []packFile

func soundPackage() pack {
	return pack{
		{name: "archive/a.warc.gz", data: warctest.Gzip(page("a"))},
		{name: "archive/b.warc", data: warctest.Plain(page("b"), page("c")), deflate: true},
	}.listed()
}

// listed adds a manifest and its digest.
func (p pack) listed() pack {
	var resources []string
	for _, f := range p {
		resources = append(resources, fmt.Sprintf(`{"path":%q,"hash":%q,"bytes":%d}`, f.name, warctest.Digest(string(f.data)), len(f.data)))
	}
	manifest := `{"resources":[` + strings.Join(resources, ",") + `]}`
	return p.and(packFile{name: manifestName, data: []byte(manifest)},
		packFile{name: digestName, data: fmt.Appendf(nil, `{"hash":%q}`, warctest.Digest(manifest))})
}

func (p pack) and(more ...packFile) pack { return slices.Concat(p, more) }

func (p pack) with(i int, data []byte) pack {
	p = slices.Clone(p)
	p[i].data = data
	return p
}

func (p pack) bytes() []byte {
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for _, f := range p {
		header := &zip.FileHeader{Name: f.name}
		if f.deflate {
			header.Method = zip.Deflate
		}
		w, _ := z.CreateHeader(header)
		_, _ = w.Write(f.data)
	}
	_ = z.Close()
	return out.Bytes()
}

// patched sets a field of the second file's entry in the ZIP's directory.
func (p pack) patched(field int, value uint32) []byte {
	file := p.bytes()
	entry := bytes.LastIndex(file[:bytes.LastIndex(file, []byte(p[1].name))], []byte("PK\x01\x02"))
	binary.LittleEndian.PutUint32(file[entry+field:], value)
	return file
}

func TestPackages(t *testing.T) {
	const method, checksum, size, offset = 10, 16, 24, 42
	sound, extra := soundPackage(), page("x").Bytes()
	for _, test := range []struct {
		name            string
		file            []byte
		records, faults string
		matched         int
	}{
		{"sound", sound.bytes(), "a b c", "", 2},
		{"changed", sound.with(1, warctest.Plain(page("b"), page("x"))).bytes(), "a b x", "listed_hash", 1},
		{"shortened", sound.with(1, page("b").Bytes()).bytes(), "a b", "listed_size", 1},
		{"absent", sound[1:].bytes(), "b c", "listed_absent", 1},
		{"not listed", sound.and(packFile{name: "archive/x.warc", data: extra}).bytes(), "a b c x", "not_listed", 2},
		{"twice", sound.and(packFile{name: sound[0].name, data: extra}).bytes(), "a b c x", "member_twice listed_size", 1},
		{"odd path", pack{{name: "archive/../../x.warc", data: extra}}.listed().bytes(), "x", "member_path", 1},
		{"attachment", sound[:1].and(packFile{name: "raw/x.warc", data: extra}).listed().bytes(), "a", "archive_outside", 2},
		{"no archive", pack{{name: "archive/x.warc", data: []byte("hello")}}.listed().bytes(), "", "member_foreign no_archives", 1},
		{"no manifest", sound[:2].bytes(), "a b c", "no_manifest", 0},
		{"bad manifest", sound.with(2, []byte(`{"resources":3}`)).bytes(), "a b c", "bad_manifest manifest_digest", 0},
		{"changed manifest", sound.with(2, join(sound[2].data, []byte(" "))).bytes(), "a b c", "manifest_digest", 2},
		{"wrong checksum", sound.patched(checksum, 1), "a b c", "member_checksum", 2},
		{"unknown method", sound.patched(method, 99), "a", "member_unreadable listed_absent", 1},
		{"bomb", sound.patched(size, 3<<30), "a", "member_bomb listed_absent", 1},
		{"overlapping", sound.patched(offset, 0), "a", "member_overlaps listed_absent", 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := scanBytes(t, test.file)
			if s.expect(t, test.records, test.faults); s.Format != WACZ || s.Package.Matched != test.matched {
				t.Errorf("%s: %+v", s.Format, s.Package)
			}
		})
	}
}

func TestDamageInsideADeflatedFile(t *testing.T) {
	large := pageWith("b", strings.Repeat("0123456789", windowSize/8))
	file := pack{{name: "archive/a.warc", data: join(page("a").Bytes(), offBy(large, 9), page("c").Bytes()), deflate: true}}
	s := scanBytes(t, file.listed().bytes())
	if s.expect(t, "a b! c?", "too_long"); s.faults[0].Member != "archive/a.warc" {
		t.Errorf("fault %+v", s.faults[0])
	}
}

func TestSignatureIsOnlyNoted(t *testing.T) {
	p := soundPackage()
	s := scanBytes(t, p.with(3, replace(p[3].data, "{", `{"signedData":{"signature":"x"},`)).bytes())
	if !s.Package.Signed || !s.Package.DigestOK || len(s.Notes) != 1 || s.Notes[0].ID != "warc.signature_unchecked" {
		t.Errorf("%+v, notes %v", s.Package, s.Notes)
	}
}

func TestEndlessDirectoryIsRefused(t *testing.T) {
	file := slices.Repeat(pack{{name: archiveDir + strings.Repeat("x", 60_000)}}, maxDirectory/60_000+1).bytes()
	if _, err := tryScan(ample(), file); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("got %v", err)
	}
}
