package warc

import (
	"bytes"
	"errors"
	"io"
	"math"

	"github.com/befund/befund/internal/words"
)

// trust tracks whether records are reached by the file's own framing. After a search, the record found may be content
// of a damaged one, and so may all that follow it, until something shows the way back to the outer level.
type trust struct {
	// next doubts one record, and rest all further ones.
	next, rest bool
	// before doubts the records of gzip members that are stored before this offset.
	before int64
	// info is the warcinfo ID that undoubted records bear. Content from elsewhere cannot know it.
	info string
	// alone counts records that began a gzip member, and crowded is true once one did not.
	alone   int
	crowded bool
}

func (t *trust) searched(sure bool) { t.next, t.rest = true, t.rest || !sure }

// boxed reports whether the file has shown that it keeps each record in a gzip member of its own.
func (t *trust) boxed() bool { return t.alone > 2 && !t.crowded }

// doubts is called for each record in turn.
func (t *trust) doubts(h *header, p Place, gzipped bool) bool {
	info := h.info
	if h.kind == "warcinfo" {
		info = h.id
	}
	opensMember := gzipped && p.Skip == 0
	if opensMember || info != "" && info == t.info {
		t.next, t.rest = t.next && !opensMember, false
	}
	doubted := t.next || t.rest || p.Offset < t.before
	t.next = false
	if !doubted && info != "" {
		t.info = info
	}
	if opensMember {
		t.alone++
	} else {
		t.crowded = true
	}
	return doubted
}

// search moves on by at least one byte, to the next header or else to limit or the run's end. The bytes passed go to sink.
func (f *fileScan) search(sink io.Writer, limit int64) bool {
	for f.in.pos() < limit {
		b := f.in.peek(2 * slip)
		if len(b) == 0 {
			break
		}
		ends := len(b) < 2*slip
		b = b[:min(int64(len(b)-slip), limit-f.in.pos())+slip]
		switch at := f.syntax.index(b); {
		case at > 0:
			f.in.pass(int64(at), sink)
			if f.readHeader(&f.probe) && f.syntax.convincing(&f.probe) {
				return true
			}
		case ends:
			f.in.pass(int64(len(b)), sink)
		default:
			f.in.pass(int64(len(b)-slip), sink) // a signature may straddle the end of b
		}
	}
	return false
}

// skipJunk passes bytes that stand where a record should.
func (f *fileScan) skipJunk() {
	start, opens := f.in.pos(), f.syntax.opens(f.in.peek(slip))
	found := f.search(io.Discard, math.MaxInt64)
	for found && f.trust.boxed() && !f.in.atMember() && f.in.pos()-start > slip {
		found = f.search(io.Discard, math.MaxInt64)
	}
	size := f.in.pos() - start
	f.trust.searched(size <= 2*slip)
	if opens {
		f.fault(f.name, f.last.Offset, words.New("warc.bad_header", words.Count("count", size)))
	} else {
		f.fault(f.name, f.last.Offset, words.New("warc.junk", words.Count("count", size)))
	}
}

// maxStoredBlock bounds how much of a member's content deflate can keep verbatim in one piece, and so how far the
// members of an archived .gz file can pass for the file's own.
const maxStoredBlock = 1<<16 - 1

// resume reports why a run ended, and returns where the next begins.
func (f *fileScan) resume() (offset int64, more bool) {
	stop := f.in.stop
	if stop.kind == atEnd || f.work.err != nil {
		return 0, false
	}
	offset, searched := f.nextRun(stop)
	size := offset - stop.member
	if searched {
		f.trust.before = offset + maxStoredBlock
		if stop.kind == notGzip && size <= 2*slip {
			f.trust.before = offset + 1
		}
	}
	var m words.Message
	switch {
	case stop.kind == notGzip:
		m = words.New("warc.junk", words.Count("count", size))
	case stop.kind == memberCut && offset == f.in.size:
		m = words.New("warc.gzip_cut")
	case stop.kind == memberChecksum && !searched:
		m = words.New("warc.gzip_checksum")
	default:
		m = words.New("warc.gzip_corrupt", words.Count("count", size))
	}
	fault := Fault{Member: f.name, Offset: stop.member, Message: m}
	broken := f.in.members[len(f.in.members)-1]
	if e := f.previous; e != nil && stop.kind != notGzip && broken.at < f.previousEnd && m.ID != "warc.gzip_cut" {
		e.Damaged, fault.Record = true, e.Number // still in the queue
	}
	f.deliver(&entry{faults: []Fault{fault}})
	return offset, offset < f.in.size
}

func (f *fileScan) nextRun(stop stop) (offset int64, searched bool) {
	if stop.kind == memberChecksum {
		if next := f.readStored(stop.at, make([]byte, len(gzipMagic))); len(next) == 0 || bytes.Equal(next, gzipMagic) {
			return stop.at, false
		}
	}
	// Corrupt data may have been read past its member's end. But where a member has yielded several records, what
	// was read lies in those, and must not be searched.
	from := stop.member + 1
	if f.inMember > 1 && f.previous.Offset == stop.member {
		from = stop.at
	}
	for offset = f.findMember(from); stop.kind == memberCut && offset < f.in.size; offset = f.findMember(from) {
		// In a file that is merely cut, members inside the last one would break off with it.
		end := f.runEnd(offset)
		if end.kind == atEnd {
			break
		}
		from = max(offset, end.member) + 1
	}
	return offset, true
}

func (f *fileScan) readStored(offset int64, buffer []byte) []byte {
	file := stored{r: f.in.r, at: offset, size: f.in.size}
	n, _ := file.Read(buffer)
	f.work.fail(file.err)
	f.work.spend(int64(n))
	return buffer[:n]
}

// findMember returns the offset of the next gzip member that has a header near its start, or the file's size.
func (f *fileScan) findMember(from int64) int64 {
	buffer := make([]byte, 16<<10)
	for f.work.err == nil {
		b := f.readStored(from, buffer)
		for at := 0; ; at++ {
			next := bytes.Index(b[at:], gzipMagic)
			if next < 0 || f.work.err != nil {
				break
			}
			at += next
			start, err := inflateStart(f.in.r, from+int64(at), f.in.size)
			f.work.fail(err)
			if f.work.spend(sniffLen); f.syntax.within(start) {
				return from + int64(at)
			}
		}
		if len(b) < len(buffer) {
			break
		}
		from += int64(len(b) - len(gzipMagic) + 1)
	}
	return f.in.size
}

func (f *fileScan) runEnd(offset int64) stop {
	run := newInflater(f.in.r, offset, f.in.size)
	defer run.release()
	for f.work.err == nil && run.stop.kind == running {
		n, err := io.CopyN(io.Discard, run, pieceSize)
		if f.work.spend(n); !errors.Is(err, io.EOF) {
			f.work.fail(err)
		}
	}
	return run.stop
}
