package warc

import (
	"bytes"
	"math"
)

const (
	// slip is how far a length may be off and still show which record comes next: no header fits in so few bytes.
	slip = 32
	// A block's true end is sought by its digest up to farReach past its declared end, but only up to nearReach where
	// there is a header within slip. Some writers get every length slightly wrong.
	farReach  = 1 << 20
	nearReach = 32 << 10
)

// ending is a place where a damaged record may end.
type ending struct {
	// next is the position of the following record, or of the run's end if last is true.
	next int64
	last bool
	// length is the block's, if it ends here, and closed is true if the closing lines are there.
	length int64
	closed bool
	// sure is true if the place cannot lie inside the damaged record.
	sure bool
	// cut is true if the run ends within the block, and hides if what is left of it holds record headers.
	cut, hides bool
}

// guesses are endings that nothing proves: the first inside the declared block, one near its end, and the first after.
type guesses struct {
	declared            int64
	inside, near, after *ending
}

func (g *guesses) add(end ending) {
	switch {
	case g.near == nil && g.declared >= 0 && max(end.length-g.declared, g.declared-end.length) <= slip:
		g.near = &end
	case g.inside == nil && end.length < g.declared:
		g.inside = &end
	}
	if g.after == nil && end.length >= g.declared {
		g.after = &end
	}
}

// limit is the position up to which a proved ending is sought.
func (g *guesses) limit() int64 {
	switch {
	case g.near != nil:
		return g.near.next + nearReach
	case g.after != nil:
		return g.after.next + farReach
	}
	return math.MaxInt64
}

// findEnd reads a damaged record's block again, and weighs each header in and after it as the next record.
func (f *fileScan) findEnd(start int64) ending {
	f.in.seek(start)
	f.resetMeter(math.MaxInt64)
	tail := &holdback{sink: &f.meter, closing: f.header.closing}
	g := guesses{declared: f.header.length}
	for {
		found := f.search(tail, g.limit())
		if !found && len(f.in.peek(1)) > 0 || f.work.err != nil {
			return f.likeliest(g)
		}
		end := f.endingHere(start, tail, !found)
		switch {
		case end.sure:
			return end
		case f.trust.boxed():
			continue
		case end.cut && g.near == nil:
			return f.cutOrTooLong(g.inside, end)
		}
		if g.add(end); end.last {
			return f.likeliest(g)
		}
	}
}

func (f *fileScan) endingHere(start int64, tail *holdback, last bool) ending {
	end := ending{next: f.in.pos(), last: last, length: f.in.pos() - start, closed: tail.closes()}
	proved := end.closed && f.meter.verdict() == confirmed
	end.cut = last && !proved && end.length < f.header.length
	end.sure = proved || f.trust.boxed() && (last || f.in.atMember())
	if end.closed && !end.cut {
		end.length -= int64(len(tail.closing))
	}
	return end
}

// lengthByHTTP is the block's length according to its HTTP head, or -1.
func (f *fileScan) lengthByHTTP() int64 {
	if head := f.meter.head; head.HasLength {
		return int64(head.Len) + head.Length
	}
	return -1
}

func (f *fileScan) likeliest(g guesses) ending {
	goesOn := f.lengthByHTTP() > g.declared+slip
	switch {
	case g.near != nil:
		g.near.sure = !goesOn
		return *g.near
	case g.inside != nil && (!goesOn || g.after == nil):
		return *g.inside
	case g.after != nil:
		return *g.after
	}
	return ending{} // the scan has been ended
}

// cutOrTooLong decides on a block that would outlast its run. Headers inside it count as records only if nothing
// backs the declared length and they lead from one to the next up to the run's very end.
func (f *fileScan) cutOrTooLong(inside *ending, cut ending) ending {
	if inside == nil {
		return cut
	}
	if f.lengthByHTTP() != f.header.length && f.leadsToEnd(inside.next) {
		return *inside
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
