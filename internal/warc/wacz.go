package warc

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/befund/befund/internal/words"
)

const maxManifest = 16 << 20

// listing is a manifest's entry for one file.
type listing struct {
	Path  string `json:"path"`
	Hash  string `json:"hash"`
	Bytes *int64 `json:"bytes"`
	// Early packages give hash and size here.
	Stats struct {
		Hash  string `json:"hash"`
		Bytes *int64 `json:"bytes"`
	} `json:"stats"`

	present, failed bool
}

// packageScan checks a WACZ against its manifest and reads its archives.
type packageScan struct {
	*scan
	r        io.ReaderAt
	size     int64
	files    []packed
	result   *Package
	listings []*listing
	byPath   map[string][]*listing
	// hasManifest is true if the manifest could be read.
	hasManifest bool
}

func (s *scan) scanPackage(r io.ReaderAt, size int64) {
	files, err := openPackage(r, size)
	if err != nil {
		s.work.fail(err)
		return
	}
	p := &packageScan{scan: s, r: r, size: size, result: &Package{}, byPath: map[string][]*listing{}}
	s.summary.Package = p.result
	p.admit(files)
	p.readManifest()
	archives := 0
	for _, f := range p.files {
		s.last = Place{Member: f.member}
		p.check(f)
		if p.readArchive(f) {
			archives++
		}
	}
	for _, l := range p.listings {
		if !l.present {
			p.report(excerpt(l.Path), words.New("warc.listed_absent"))
		} else if !l.failed && s.work.err == nil {
			p.result.Matched++
		}
	}
	if archives == 0 {
		p.report("", words.New("warc.no_archives"))
	}
}

func (p *packageScan) report(member string, m words.Message) { p.fault(member, 0, m) }

// admit keeps the files that can be unpacked, in stored order. Files that share their bytes are the mark of a ZIP bomb.
func (p *packageScan) admit(files []packed) {
	type extent struct {
		packed
		offset, length int64
	}
	var extents []extent
	for _, f := range files {
		offset, length, err := f.extent(p.size)
		if err != nil {
			p.report(f.member, words.New("warc.member_unreadable", words.Cause(err)))
			continue
		}
		extents = append(extents, extent{f, offset, length})
	}
	slices.SortStableFunc(extents, func(a, b extent) int { return cmp.Compare(a.offset, b.offset) })
	end := int64(0)
	for _, f := range extents {
		switch {
		case f.offset < end:
			p.report(f.member, words.New("warc.member_overlaps"))
			continue
		case f.UncompressedSize64 > uint64(freeWork+maxExpansion*f.length):
			p.report(f.member, words.New("warc.member_bomb", words.Bytes("size", int64(f.UncompressedSize64))))
			continue
		case !isPlainPath(f.Name):
			p.report(f.member, words.New("warc.member_path"))
		case f.member != f.Name:
			p.report(f.member, words.New("warc.member_twice"))
		}
		p.files, end = append(p.files, f.packed), f.offset+f.length
	}
}

func isPlainPath(name string) bool {
	onDrive := strings.IndexByte(name, ':') == 1
	return fs.ValidPath(name) && !onDrive && !strings.Contains(name, `\`) && !strings.ContainsFunc(name, isControl)
}

// unpack gives a file's content to sink, and reports whether it agrees with the ZIP's own size and checksum.
func (p *packageScan) unpack(f packed, sink io.Writer) bool {
	content, size, err := f.content(p.r, p.size, func(int64) {})
	if err != nil {
		return false
	}
	sum := crc32.NewIEEE()
	file := &stored{r: content, size: size + 1} // one more shows content beyond the stated size
	buffer := make([]byte, min(size+1, pieceSize))
	for err == nil && p.work.err == nil {
		var n int
		n, err = file.Read(buffer)
		_, _ = io.MultiWriter(sum, sink).Write(buffer[:n])
		p.work.spend(int64(n))
	}
	p.work.fail(file.err)
	return sum.Sum32() == f.CRC32 && uint64(file.at) == f.UncompressedSize64
}

// readJSON returns fs.ErrNotExist if the package lacks the file.
func (p *packageScan) readJSON(name string, into any) ([]byte, error) {
	at := slices.IndexFunc(p.files, func(f packed) bool { return f.member == name })
	if at < 0 {
		return nil, fs.ErrNotExist
	}
	if f := p.files[at]; max(f.UncompressedSize64, f.CompressedSize64) > maxManifest {
		return nil, words.Error("warc.manifest_too_large", words.Bytes("limit", maxManifest))
	}
	var text bytes.Buffer
	p.unpack(p.files[at], &text) // check reports a wrong checksum
	return text.Bytes(), json.Unmarshal(bytes.TrimPrefix(text.Bytes(), []byte("\uFEFF")), into)
}

func (p *packageScan) readManifest() {
	var manifest struct {
		Resources listings `json:"resources"`
	}
	text, err := p.readJSON(manifestName, &manifest)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		p.report(manifestName, words.New("warc.no_manifest"))
	case err != nil:
		p.report(manifestName, words.New("warc.bad_manifest", words.Cause(err)))
	default:
		p.hasManifest, p.listings, p.result.Listed = true, manifest.Resources, len(manifest.Resources)
		for _, l := range p.listings {
			p.byPath[l.Path] = append(p.byPath[l.Path], l)
		}
	}
	p.checkManifest(text)
}

// listings bounds their number, since each takes far more memory than its shortest spelling.
type listings []*listing

func (all *listings) UnmarshalJSON(text []byte) error {
	const most = 100_000
	d := json.NewDecoder(bytes.NewReader(text))
	if open, err := d.Token(); err != nil || open != json.Delim('[') {
		return json.Unmarshal(text, new([]struct{}))
	}
	for d.More() {
		if len(*all) == most {
			return words.Error("warc.manifest_too_many", words.Count("limit", most))
		}
		l := new(listing)
		if err := d.Decode(l); err != nil {
			return err
		}
		*all = append(*all, l)
	}
	return nil
}

func (p *packageScan) checkManifest(manifest []byte) {
	var stated struct {
		Hash       string    `json:"hash"`
		SignedData *struct{} `json:"signedData"`
		Signature  string    `json:"signature"`
	}
	_, err := p.readJSON(digestName, &stated)
	if errors.Is(err, fs.ErrNotExist) {
		return
	}
	p.result.HasDigest, p.result.Signed = true, stated.SignedData != nil || stated.Signature != ""
	d := parseDigest(stated.Hash)
	if err != nil || d.algorithm == noAlgorithm {
		p.report(digestName, words.New("warc.manifest_digest_unreadable"))
		return
	}
	var sums hashes
	sums.reset(d.algorithm)
	_, _ = sums.Write(manifest)
	if p.result.DigestOK = sums.match(d); !p.result.DigestOK {
		p.report(digestName, words.New("warc.manifest_digest"))
	}
}

// check compares a file with the ZIP's checksum and with what the manifest says of it.
func (p *packageScan) check(f packed) {
	listed := p.byPath[f.Name]
	var wanted []algorithm
	for _, l := range listed {
		l.Hash, l.Bytes = cmp.Or(l.Hash, l.Stats.Hash), cmp.Or(l.Bytes, l.Stats.Bytes)
		wanted = append(wanted, parseDigest(l.Hash).algorithm)
	}
	p.work.spend(int64(len(listed)) << 10) // a name may be both listed and packed very often
	var sums hashes
	sums.reset(wanted...)
	if !p.unpack(f, &sums) {
		p.report(f.member, words.New("warc.member_checksum"))
	}
	if len(listed) == 0 && p.hasManifest && f.Name != manifestName && f.Name != digestName {
		p.report(f.member, words.New("warc.not_listed"))
	}
	for _, l := range listed {
		l.present = true
		if m := l.against(&sums); !m.IsZero() {
			l.failed = true
			p.report(f.member, m)
		}
	}
}

func (l *listing) against(sums *hashes) words.Message {
	switch d := parseDigest(l.Hash); {
	case l.Bytes != nil && *l.Bytes != sums.size:
		return words.New("warc.listed_size", words.Count("declared", *l.Bytes), words.Count("found", sums.size))
	case d.algorithm == noAlgorithm:
		return words.New("warc.listed_no_hash")
	case !sums.match(d):
		return words.New("warc.listed_hash")
	}
	return words.Message{}
}

// readArchive scans a file of the archive folder. An archive elsewhere may be a download that the package keeps as
// an attachment, so it is only pointed out.
func (p *packageScan) readArchive(f packed) bool {
	content, size, err := f.content(p.r, p.size, func(n int64) { p.work.left.Add(-n) })
	if err != nil || p.work.err != nil {
		return false
	}
	start, err := readStart(content, size)
	if p.work.fail(err); err != nil {
		return false
	}
	format, err := detectRecords(content, size, start)
	switch inside := strings.HasPrefix(f.Name, archiveDir); {
	case inside && err == nil:
		offset, length, _ := f.extent(p.size)
		p.scanFile(content, size, format, f.member, func(done int64) {
			p.advance(offset + int64(float64(length)*float64(done)/float64(size)))
		})
		return true
	case inside:
		p.report(f.member, words.New("warc.member_foreign", words.Text("kind", seemsToBe(start))))
	case err == nil || strings.HasSuffix(f.Name, ".wacz"):
		p.report(f.member, words.New("warc.archive_outside"))
	}
	return false
}
