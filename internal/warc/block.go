package warc

import (
	"bytes"
	"math"

	"github.com/befund/befund/internal/httpmsg"
	"github.com/befund/befund/internal/words"
)

// readBlock reads a record's block and leaves the stream before the next record. A declared length is believed
// unless what follows the block, or its content, speaks against it: only then is the block searched for records.
func (f *fileScan) readBlock(e *entry) {
	start, declared := f.in.pos(), f.header.length
	if declared >= 0 && f.measure(declared) && f.lengthStands(e) {
		f.describeBlock(e)
		return
	}
	end := f.findEnd(start)
	length := end.length
	switch {
	case declared < 0:
		e.damage(words.New("warc.no_length", words.Count("found", length)))
	case end.cut:
		e.Short = true
		e.damage(words.New("warc.record_cut", words.Count("declared", declared), words.Count("found", length)))
	case length < declared:
		e.damage(words.New("warc.too_long", words.Count("declared", declared), words.Count("found", length)))
		e.Short = !end.closed
	case length > declared:
		// What the record does not claim is not made part of it.
		e.damage(words.New("warc.too_short", words.Count("declared", declared), words.Count("count", length-declared)))
		e.Short, length = true, declared
	default:
		f.checkClosing(e, end.closed)
	}
	if end.hides {
		e.fault(words.New("warc.records_inside"))
	}
	f.in.seek(start)
	f.measure(length)
	f.describeBlock(e)
	f.in.seek(end.next)
	f.trust.searched(end.sure)
}

// measure feeds the next bytes to the meter as a block, and reports whether they were all there.
func (f *fileScan) measure(length int64) bool {
	f.resetMeter(length)
	return f.in.pass(length, &f.meter) == length
}

func (f *fileScan) resetMeter(length int64) {
	n := int(min(length, httpmsg.Lookahead))
	start := f.in.peek(n)
	f.meter.reset(&f.header, start[:min(n, len(start))])
}

// lengthStands judges a declared length by what follows the measured block.
func (f *fileScan) lengthStands(e *entry) bool {
	ahead := f.in.peek(2 * slip)
	ahead = ahead[:min(len(ahead), 2*slip)]
	blank := 0
	for blank < len(ahead) && isBlank(ahead[blank]) {
		blank++
	}
	closed := bytes.HasPrefix(ahead, []byte(f.syntax.closing)) || bytes.HasPrefix(ahead, []byte(f.header.closing))
	followed := blank == len(ahead) || f.syntax.opens(ahead[blank:])
	if closed && followed {
		return true
	}
	// A writer may leave out whole blank lines, but half a line end is left only by a wrong length.
	wholeLines := blank == 0 || ahead[0] == f.header.closing[0]
	if v := f.meter.verdict(); v == confirmed || v == unknown && (closed || followed && wholeLines) {
		f.checkClosing(e, closed)
		return true
	}
	return false
}

func (f *fileScan) checkClosing(e *entry, closed bool) {
	// ARC writers differ on whether the first record's length includes its last line end.
	if !closed && e.Type != "filedesc" {
		e.fault(words.New("warc.not_closed"))
	}
}

const (
	// slip is how far a length may be off and still show which record comes next: no header fits in so few bytes.
	slip = 32
	// reach is how far past its declared end a block's true end is sought by its digest.
	reach = 1 << 20
)

// ending is a place where a damaged record may end.
type ending struct {
	// next is the position of the following record, or of the run's end.
	next int64
	// length is the block's, if it ends here, and closed is true if the closing lines are there.
	length int64
	closed bool
	// sure is true if the place cannot lie inside the damaged record.
	sure bool
	// cut is true if the run ends within the block, and hides if what is left of it holds record headers.
	cut, hides bool
}

// findEnd reads a damaged record's block again, and weighs each header in and after it as the next record.
func (f *fileScan) findEnd(start int64) ending {
	declared, limit := f.header.length, int64(math.MaxInt64)
	if declared >= 0 {
		limit = start + declared + reach
	}
	f.in.seek(start)
	f.resetMeter(math.MaxInt64)
	tail := &holdback{sink: &f.meter, closing: f.header.closing}
	var first, near, after *ending
	for after == nil || f.in.pos() < limit {
		found := f.search(tail, limitOnce(after != nil, limit))
		if !found && len(f.in.peek(1)) > 0 {
			break
		}
		end := ending{next: f.in.pos(), length: f.in.pos() - start, closed: tail.closes()}
		proved := end.closed && f.meter.verdict() == confirmed
		if end.cut = !found && !proved && end.length < declared; end.closed && !end.cut {
			end.length -= int64(len(tail.closing))
		}
		switch {
		case proved, f.trust.boxed() && (!found || f.in.atMember()):
			end.sure = true
			return end
		case f.trust.boxed():
			continue
		case end.cut && near == nil:
			return f.cutOrTooLong(first, end)
		case near == nil && max(end.length-declared, declared-end.length) <= slip && declared >= 0:
			end.sure, near = true, &end
		case first == nil && end.length < declared:
			first = &end
		}
		if after == nil && end.length >= declared {
			after = &end
		}
		if declared < 0 && limit == math.MaxInt64 {
			limit = end.next + reach
		}
		if !found {
			break
		}
	}
	return f.likeliest(first, near, after)
}

func limitOnce(applies bool, limit int64) int64 {
	if applies {
		return limit
	}
	return math.MaxInt64
}

// likeliest chooses among endings of which none is proved: the first inside the declared block, one near its end,
// and the first after it.
func (f *fileScan) likeliest(first, near, after *ending) ending {
	head := f.meter.head
	bodyGoesOn := head.HasLength && int64(head.Len)+head.Length > f.header.length
	switch {
	case near != nil:
		return *near
	case first != nil && (!bodyGoesOn || after == nil):
		return *first
	case after != nil:
		return *after
	}
	return ending{next: f.in.pos()} // the scan has been ended
}

// cutOrTooLong decides on a block that would outlast its run. Headers inside it count as records only if nothing
// backs the declared length and they lead from one to the next up to the run's very end.
func (f *fileScan) cutOrTooLong(first *ending, cut ending) ending {
	if first == nil {
		return cut
	}
	head := f.meter.head
	backed := head.HasLength && int64(head.Len)+head.Length == f.header.length
	if !backed && f.leadsToEnd(first.next) {
		return *first
	}
	cut.hides = true
	return cut
}

func (f *fileScan) leadsToEnd(pos int64) bool {
	for f.in.seek(pos); f.readHeader(&f.probe) && f.probe.length >= 0; {
		end := f.in.pos() + int64(f.probe.size) + f.probe.length
		if f.in.seek(end); !bytes.HasPrefix(f.in.peek(slip), []byte(f.probe.closing)) {
			return false
		}
		f.skipBlank()
	}
	return len(f.in.peek(1)) == 0
}

// holdback passes on all but the last bytes, which may turn out to be a record's closing lines.
type holdback struct {
	sink    *meter
	closing string
	held    []byte
}

func (h *holdback) Write(p []byte) (int, error) {
	keep := min(len(p), len(h.closing))
	free := max(0, len(h.held)+keep-len(h.closing))
	_, _ = h.sink.Write(h.held[:free])
	_, _ = h.sink.Write(p[:len(p)-keep])
	h.held = append(h.held[:copy(h.held, h.held[free:])], p[len(p)-keep:]...)
	return len(p), nil
}

func (h *holdback) closes() bool { return string(h.held) == h.closing }
