package warc

import (
	"encoding/hex"

	"github.com/befund/befund/internal/words"
)

// A request is paired with a response that lies within this many records and header bytes of it.
const (
	pairingRecords = 512
	pairingBytes   = 4 << 20
)

// entry is a record with its faults or, where Number is 0, faults alone.
type entry struct {
	Record
	faults     []Fault
	concurrent []string
	// weight is about the memory that the record's strings hold.
	weight          int
	paired          bool
	shortUnlessHEAD bool
}

func (e *entry) fault(m words.Message) {
	e.faults = append(e.faults, Fault{Member: e.Member, Offset: e.Offset, Record: e.Number, Message: m})
}

func (e *entry) damage(m words.Message) {
	e.Damaged = true
	e.fault(m)
}

func (e *entry) describeRequest(method string) {
	e.Method = method
	if e.Size > 0 {
		e.RequestSHA256 = hex.EncodeToString(e.SHA256[:])
	}
}

func (e *entry) asks() bool    { return e.Type == "request" }
func (e *entry) answers() bool { return e.Type == "response" || e.Type == "revisit" }

// pair joins two records if they are a request and a response that lack a partner.
func pair(a, b *entry) bool {
	if a == nil || b == nil || a.paired || b.paired {
		return false
	}
	if a.answers() {
		a, b = b, a
	}
	if !a.asks() || !b.answers() {
		return false
	}
	a.paired, b.paired = true, true
	b.Method, b.RequestSHA256, b.HasSecrets = a.Method, a.RequestSHA256, a.HasSecrets || b.HasSecrets
	return true
}

// queue holds entries back, in order, until a request that follows its response has had the chance to appear.
type queue struct {
	handler Handler
	work    *work
	// waiting has not been handed over yet. Behind it, past is remembered for responses still to come.
	waiting, past fifo
	// byID finds an unpaired record by its own ID, and byNamed by one that it names as concurrent.
	byID, byNamed map[string]*entry
}

func newQueue(h Handler, w *work) *queue {
	return &queue{handler: h, work: w, byID: map[string]*entry{}, byNamed: map[string]*entry{}}
}

func (q *queue) push(e *entry) {
	if e.asks() || e.answers() {
		q.link(e)
	}
	q.waiting.push(e)
	for q.waiting.overfull() {
		q.handOver()
	}
}

func (q *queue) link(e *entry) {
	partner := q.byNamed[e.ID]
	for i := 0; !pair(e, partner); i++ {
		if i == len(e.concurrent) {
			q.remember(e)
			return
		}
		partner = q.byID[e.concurrent[i]]
	}
	q.forget(partner)
}

func (q *queue) remember(e *entry) {
	if e.ID != "" {
		q.byID[e.ID] = e
	}
	for _, id := range e.concurrent {
		if id != "" {
			q.byNamed[id] = e
		}
	}
}

func (q *queue) forget(e *entry) {
	if q.byID[e.ID] == e {
		delete(q.byID, e.ID)
	}
	for _, id := range e.concurrent {
		if q.byNamed[id] == e {
			delete(q.byNamed, id)
		}
	}
}

func (q *queue) handOver() {
	e := q.waiting.pop()
	if e.answers() && !e.paired {
		for _, neighbour := range [...]*entry{q.past.newest(), q.waiting.oldest()} {
			if neighbour != nil && neighbour.URL == e.URL && neighbour.Member == e.Member {
				pair(e, neighbour)
			}
		}
	}
	e.Short = e.Short || e.shortUnlessHEAD && e.Method != "HEAD"
	q.tell(e)
	q.past.push(e)
	for q.past.overfull() {
		q.forget(q.past.pop())
	}
}

func (q *queue) tell(e *entry) {
	if q.work.err != nil {
		return
	}
	for _, fault := range e.faults {
		if q.handler.Fault != nil {
			q.handler.Fault(fault)
		}
	}
	if e.Number > 0 && q.handler.Record != nil {
		q.work.fail(q.handler.Record(&e.Record))
	}
}

func (q *queue) flush() {
	for q.waiting.oldest() != nil {
		q.handOver()
	}
}

type fifo struct {
	entries []*entry
	weight  int
}

func (f *fifo) push(e *entry) { f.entries, f.weight = append(f.entries, e), f.weight+e.weight }

func (f *fifo) pop() *entry {
	e := f.entries[0]
	f.entries[0] = nil
	f.entries, f.weight = f.entries[1:], f.weight-e.weight
	return e
}

// overfull always leaves two entries, so that neighbours can be paired.
func (f *fifo) overfull() bool {
	return len(f.entries) > pairingRecords || len(f.entries) > 2 && f.weight > pairingBytes
}

func (f *fifo) oldest() *entry {
	if len(f.entries) == 0 {
		return nil
	}
	return f.entries[0]
}

func (f *fifo) newest() *entry {
	if len(f.entries) == 0 {
		return nil
	}
	return f.entries[len(f.entries)-1]
}
