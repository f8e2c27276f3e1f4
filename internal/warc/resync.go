package warc

import (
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
	for f.in.pos() < limit && f.work.err == nil {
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
