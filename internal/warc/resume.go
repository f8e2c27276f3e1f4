package warc

import (
	"bytes"
	"errors"
	"io"

	"github.com/befund/befund/internal/words"
)

// maxStoredBlock bounds how much of a member's content deflate can keep verbatim in one piece, and so how far the
// members of an archived .gz file can pass for the file's own.
const maxStoredBlock = 1<<16 - 1

// trailerLen is the length of a gzip member's checksum and size.
const trailerLen = 8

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
	cut := stop.kind == memberCut && !searched
	var m words.Message
	switch {
	case stop.kind == notGzip:
		m = words.New("warc.junk", words.Count("count", size))
	case cut:
		m = words.New("warc.gzip_cut")
	case stop.kind == memberChecksum && !searched:
		m = words.New("warc.gzip_checksum")
	default:
		m = words.New("warc.gzip_corrupt", words.Count("count", size))
	}
	fault := Fault{Member: f.name, Offset: stop.member, Message: m}
	broken := f.in.members[len(f.in.members)-1]
	if e := f.previous; e != nil && stop.kind != notGzip && broken.at < f.previousEnd && !cut {
		e.Damaged, fault.Record = true, e.Number // still in the queue
	}
	f.deliver(&entry{faults: []Fault{fault}})
	return offset, offset < f.in.size
}

func (f *fileScan) nextRun(broken stop) (offset int64, searched bool) {
	// Corrupt data may have been read past its member's end. But where a member has yielded several records, what
	// was read lies in those, and must not be searched.
	from := broken.member + 1
	if f.inMember > 1 && f.previous.Offset == broken.member {
		from = broken.at
	}
	if broken.kind != memberCut && broken.kind != memberChecksum {
		return f.findMember(from, f.in.size), true
	}
	// The member was read to an end. Members that it ran over share that end, whereas those of an archived .gz file
	// inside it break off sooner.
	for offset = f.findMember(from, broken.at); offset < broken.at; {
		end := f.runEnd(offset, broken.at)
		if end.kind == atEnd {
			return offset, true
		}
		offset = f.findMember(max(offset, end.member)+1, broken.at)
	}
	if next := f.readStored(broken.at, make([]byte, len(gzipMagic))); len(next) == 0 || bytes.Equal(next, gzipMagic) {
		return broken.at, false
	}
	return f.findMember(max(broken.member+1, min(from, broken.at-trailerLen)), f.in.size), true
}

func (f *fileScan) readStored(offset int64, buffer []byte) []byte {
	file := stored{r: f.in.r, at: offset, size: f.in.size}
	n, _ := file.Read(buffer)
	f.work.fail(file.err)
	f.work.spend(int64(n))
	return buffer[:n]
}

// findMember returns the offset of the next gzip member that has a header near its start, or else limit.
func (f *fileScan) findMember(from, limit int64) int64 {
	buffer := make([]byte, 16<<10)
	for f.work.err == nil && from < limit {
		b := f.readStored(from, buffer)
		for at := 0; ; at++ {
			next := bytes.Index(b[at:], gzipMagic)
			if next < 0 || from+int64(at+next) >= limit || f.work.err != nil {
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
	return limit
}

func (f *fileScan) runEnd(offset, limit int64) stop {
	run := newInflater(f.in.r, offset, limit)
	defer run.release()
	for f.work.err == nil && run.stop.kind == running {
		n, err := io.CopyN(io.Discard, run, pieceSize)
		if f.work.spend(n); !errors.Is(err, io.EOF) {
			f.work.fail(err)
		}
	}
	return run.stop
}
