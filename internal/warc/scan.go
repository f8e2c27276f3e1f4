package warc

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/befund/befund/internal/words"
)

// Scan reads every record of a file in one pass, in memory that grows with neither the file nor a record. Damage goes
// to the handler as a [Fault], and all that can still be read is delivered. An error means that the file is no archive,
// could not be read, or that ctx or the handler ended the scan.
func Scan(ctx context.Context, r io.ReaderAt, size int64, h Handler) (Summary, error) {
	return scanWithin(newWork(ctx, freeWork+maxExpansion*size), r, size, h)
}

func scanWithin(w *work, r io.ReaderAt, size int64, h Handler) (Summary, error) {
	format, err := Detect(r, size)
	if err != nil {
		return Summary{}, err
	}
	s := &scan{work: w, summary: Summary{Format: format, ByType: map[string]int64{}}, progress: h.Progress}
	s.queue = newQueue(h, w)
	if format == WACZ {
		s.scanPackage(r, size)
	} else {
		s.scanFile(r, size, format, "", s.advance)
	}
	if errors.Is(w.err, errTooMuchWork) {
		w.err = nil
		s.fault(s.last.Member, s.last.Offset, words.New("warc.too_much_work",
			words.Bytes("free", freeWork), words.Count("factor", maxExpansion)))
	}
	s.queue.flush()
	if w.fail(w.ctx.Err()); w.err != nil {
		return s.summary, w.err
	}
	s.advance(size)
	s.addNotes()
	return s.summary, nil
}

// scan is the state that the files of a WACZ share.
type scan struct {
	work     *work
	queue    *queue
	summary  Summary
	progress func(int64)
	done     int64
	padded   bool
	// last is the place most recently begun.
	last Place
}

func (s *scan) advance(done int64) {
	if done > s.done && s.progress != nil {
		s.done = done
		s.progress(done)
	}
}

// fault reports damage that lies in no record.
func (s *scan) fault(member string, offset int64, m words.Message) {
	s.deliver(&entry{faults: []Fault{{Member: member, Offset: offset, Message: m}}})
}

func (s *scan) deliver(e *entry) {
	if s.work.err != nil {
		return
	}
	if e.Number > 0 {
		s.summary.Records++
		s.countType(e.Type)
	}
	s.summary.Faults += int64(len(e.faults))
	s.queue.push(e)
}

// countType pools what a hostile file makes up, so that the tally stays small.
func (s *scan) countType(kind string) {
	const maxTypes, maxName = 32, 64
	if _, seen := s.summary.ByType[kind]; !seen {
		if kind == "" || len(s.summary.ByType) >= maxTypes || len(kind) > maxName {
			kind = "other"
		}
	}
	s.summary.ByType[kind]++
}

func (s *scan) addNotes() {
	note := func(m words.Message) { s.summary.Notes = append(s.summary.Notes, m) }
	if n := s.summary.Digests.PayloadFramed; n > 0 {
		note(words.New("warc.framed_digests", words.Count("count", n)))
	}
	if s.padded {
		note(words.New("warc.padding"))
	}
	if p := s.summary.Package; p != nil && p.Signed {
		note(words.New("warc.signature_unchecked"))
	}
}

// fileScan reads one WARC or ARC file.
type fileScan struct {
	*scan
	name   string
	syntax *syntax
	in     stream
	// header is the current record's, and probe is for looking ahead.
	header, probe header
	meter         meter
	trust         trust
	// previous is the run's latest record, and previousEnd the position at which its block ends.
	previous    *entry
	previousEnd int64
	// inMember counts the records begun in the same gzip member as previous.
	inMember int64
}

func (s *scan) scanFile(r io.ReaderAt, size int64, format Format, name string, progress func(int64)) {
	f := &fileScan{scan: s, name: name, syntax: format.syntax()}
	f.in = stream{r: r, size: size, gzipped: format.gzipped(), work: s.work, progress: progress}
	defer f.in.close()
	s.last = Place{Member: name}
	for offset, more := int64(0), true; more; {
		f.in.begin(offset)
		f.scanRun()
		f.in.halt()
		offset, more = f.resume()
	}
	s.padded = s.padded || f.in.padded
}

func (f *fileScan) scanRun() {
	f.previous, f.inMember = nil, 0
	for f.skipBlank(); len(f.in.peek(1)) > 0 && f.work.err == nil; f.skipBlank() {
		f.in.pin()
		f.last.Offset, f.last.Skip = f.in.place()
		if f.readHeader(&f.header) {
			f.readRecord()
		} else {
			f.skipJunk()
		}
	}
}

// skipBlank passes the line ends and zero padding between records.
func (f *fileScan) skipBlank() {
	for {
		b := f.in.peek(1)
		n := 0
		for ; n < len(b) && isBlank(b[n]); n++ {
			f.padded = f.padded || b[n] == 0
		}
		if f.in.next += n; n == 0 {
			return
		}
	}
}

func isBlank(c byte) bool { return c == '\r' || c == '\n' || c == 0 }

// readHeader reads the header ahead, if there is one, without moving on.
func (f *fileScan) readHeader(h *header) bool {
	b := f.in.peek(maxARCLine)
	ok := f.syntax.parse(b, h) || h.size == len(b) && f.syntax.parse(f.in.peek(maxHeader), h)
	f.work.spend(int64(h.size)) // headers sought after damage may overlap
	return ok
}

func (f *fileScan) readRecord() {
	e := &entry{Record: Record{Place: f.last, Number: f.summary.Records + 1}}
	e.Resynced = f.trust.doubts(&f.header, f.last, f.in.gzipped)
	f.describe(e)
	f.in.next += f.header.size
	start := f.in.pos()
	f.readBlock(e)
	if f.work.err != nil {
		return
	}
	if f.summary.Records == 0 {
		f.summary.Version = strings.Clone(f.header.version)
	}
	if f.previous == nil || f.previous.Offset != e.Offset {
		f.inMember = 0
	}
	f.previous, f.previousEnd, f.inMember = e, start+e.Length, f.inMember+1
	f.deliver(e)
}
