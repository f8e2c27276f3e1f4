package proxy

import (
	"sync"
	"time"

	"github.com/befund/befund/internal/visit"
)

// MaxRequests is how many requests one visit may make.
const MaxRequests = 10_000

// Log lists the requests of one visit and knows which are still under way. The zero value is empty.
type Log struct {
	mu      sync.Mutex
	entries []*Entry
	awaited map[*Entry]bool
	changes int
}

// Entry is one request in a log.
type Entry struct {
	log     *Log
	request visit.Request
}

// Begin lists a request as under way. It returns nil if the log is full.
func (l *Log) Begin(r *Request, by visit.Actor) *Entry {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.entries) >= MaxRequests {
		return nil
	}
	e := &Entry{l, visit.Request{
		Time:   time.Now().UTC(), //nolint:forbidigo // a log of what happened, not a finding
		Method: r.Method, URL: r.URL, BodySHA256: r.BodySHA256, By: by,
	}}
	switch {
	case r.IsWebSocket():
		e.request.Kind = "websocket"
	case r.IsPreflight():
		e.request.Kind = "preflight"
	}
	if l.awaited == nil {
		l.awaited = map[*Entry]bool{}
	}
	l.entries, l.awaited[e] = append(l.entries, e), true
	l.changes++
	return e
}

// Update changes what the log says of the request.
func (e *Entry) Update(change func(*visit.Request)) {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	change(&e.request)
}

// Release says that nobody should wait for the request any longer: it has ended, or is a stream that need not end.
func (e *Entry) Release() {
	e.log.mu.Lock()
	defer e.log.mu.Unlock()
	delete(e.log.awaited, e)
	e.log.changes++
}

// Activity reports whether a request is awaited, and returns a number that changes when one begins or is released.
func (l *Log) Activity() (busy bool, changes int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.awaited) > 0, l.changes
}

// Abandon gives up waiting for the requests now under way.
func (l *Log) Abandon() {
	l.mu.Lock()
	defer l.mu.Unlock()
	clear(l.awaited)
}

// Requests returns the requests so far, in the order in which they began.
func (l *Log) Requests() []visit.Request {
	l.mu.Lock()
	defer l.mu.Unlock()
	requests := make([]visit.Request, len(l.entries))
	for i, e := range l.entries {
		requests[i] = e.request
	}
	return requests
}
