package wayback

import (
	"iter"
	"time"

	"github.com/befund/befund/evidence"
)

// Captures is what every view is computed from: captures by URL key, and under each key oldest first, as
// [evidence.View.Within] yields them. A view holds little of them in memory, and ends at the first error.
type Captures = iter.Seq2[evidence.Capture, error]

// Moment names a capture.
type Moment struct {
	ID       string    `json:"id"`
	Captured time.Time `json:"captured"`
}

// Span is the first and the last of some captures. Both are absent if none has a usable date.
type Span struct {
	First Moment `json:"first,omitzero"`
	Last  Moment `json:"last,omitzero"`
}

func (s *Span) include(c *evidence.Capture) {
	if !c.Dated() {
		return
	}
	if s.First.ID == "" || c.Captured.Before(s.First.Captured) {
		s.First = Moment{c.ID, c.Captured}
	}
	if s.Last.ID == "" || !c.Captured.Before(s.Last.Captured) {
		s.Last = Moment{c.ID, c.Captured}
	}
}

// sighting is a capture with what the earlier ones of its URL say of it. It is valid until the next.
type sighting struct {
	evidence.Capture
	// newURL is true for the first capture of a URL key.
	newURL bool
	// known is true if there is a hash of the body, and repeated if an earlier capture of the URL has the same.
	known, repeated bool
}

// response is what a revisit row of an index lacks.
type response struct {
	status int
	mime   string
}

// sightings gives a revisit row the status and type of the latest row of its URL with the same digest.
func sightings(captures Captures) iter.Seq2[*sighting, error] {
	return func(yield func(*sighting, error) bool) {
		var s sighting
		var h history
		for c, err := range captures {
			if err != nil {
				yield(nil, err)
				return
			}
			if s.newURL = h.bodies == nil || c.URLKey != s.URLKey; s.newURL {
				h.reset()
			}
			s.Capture = c
			if h.note(&s); !yield(&s, nil) {
				return
			}
		}
	}
}

// history remembers the bodies of one URL in a few bytes each, since a front page may have a million captures.
type history struct {
	bodies    map[uint64]int32
	responses []response
}

func (h *history) reset() {
	// Clearing a map takes as long as it once was large.
	if h.responses = h.responses[:0]; h.bodies == nil || len(h.bodies) > 256 {
		h.bodies = map[uint64]int32{}
	}
	clear(h.bodies)
}

func (h *history) note(s *sighting) {
	s.known, s.repeated = false, false
	var keys [2]uint64
	for i, hash := range [...]string{s.Digest, s.SHA256} {
		if hash == "" {
			continue
		}
		keys[i], s.known = fingerprint(hash), true
		if earlier, ok := h.bodies[keys[i]]; ok {
			if s.repeated = true; s.Revisit && s.Status == 0 {
				s.Status, s.MIME = h.responses[earlier].status, h.responses[earlier].mime
			}
		}
	}
	if r, n := (response{s.Status, s.MIME}), len(h.responses); n == 0 || h.responses[n-1] != r {
		h.responses = append(h.responses, r)
	}
	for _, key := range keys {
		if key != 0 {
			h.bodies[key] = int32(len(h.responses) - 1)
		}
	}
}

// fingerprint is FNV-1a over a hash without its algorithm's name, so that a declared SHA-256 meets a computed one.
func fingerprint(hash string) uint64 {
	sum := uint64(14695981039346656037)
	for i := len(hash) - 1; i >= 0 && hash[i] != ':'; i-- {
		sum = (sum ^ uint64(hash[i])) * 1099511628211
	}
	return sum
}

func successful(status int) bool { return status/100 == 2 }
