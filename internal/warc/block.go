package warc

import (
	"bytes"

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
	if f.work.err != nil {
		return
	}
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
	if end.length != declared || !end.closed {
		f.trust.searched(end.sure)
	}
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
		return !f.meter.endsEarly()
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
	// ARC writers differ on whether a length includes the line end between records.
	if !closed && f.syntax != arcSyntax {
		e.fault(words.New("warc.not_closed"))
	}
}
