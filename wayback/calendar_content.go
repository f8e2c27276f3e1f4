package wayback

import (
	"context"
	"crypto/sha256"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/fulltext"
	"github.com/befund/befund/internal/weburl"
)

// Content says where the content of one URL differs from one capture to the next. Only whole answers to GET with the
// status 200 take part: a redirect or an error among them is no change.
type Content struct {
	// Same counts the pairs of successive captures with the same content, and Unknown those without comparable hashes.
	Same    int `json:"same"`
	Unknown int `json:"unknown"`
	// Changes are the first 2,000 other pairs. Omitted counts the rest, of which only the hashes were compared.
	Changes []Change `json:"changes"`
	Omitted int      `json:"omitted"`
}

const maxChanges = 2000

// Change is a difference between two successive captures. It says nothing of when between them it came about.
type Change struct {
	From Moment     `json:"from"`
	To   Moment     `json:"to"`
	Kind ChangeKind `json:"kind"`

	held *[2]evidence.Capture
}

// ChangeKind says how much is known to differ.
type ChangeKind string

// The kinds.
const (
	ChangeText   ChangeKind = "text"   // both bodies were read, and their text differs
	ChangeCode   ChangeKind = "code"   // both were read; their bytes differ, but not their text
	ChangeBytes  ChangeKind = "bytes"  // both were read; their bytes differ, and there is no text to compare
	ChangeDigest ChangeKind = "digest" // only hashes differ, which another compression or framing causes too
)

// versions compares each capture with the one before it.
type versions struct {
	content Content
	// last has the latest capture of each spelling that may name something else, such as /A beside /a.
	last []evidence.Capture
}

// maxSpellings bounds the work for a key that has ever new spellings.
const maxSpellings = 16

func (v *versions) add(c *evidence.Capture) {
	if c.Status != http.StatusOK || c.Method != http.MethodGet || c.Truncated || c.Damaged {
		return
	}
	i := slices.IndexFunc(v.last, func(l evidence.Capture) bool { return l.URL == c.URL || weburl.Compare(l.URL, c.URL) <= weburl.Variant })
	if i < 0 {
		if len(v.last) < maxSpellings {
			v.last = append(v.last, *c)
		} else {
			v.content.Unknown++
		}
		return
	}
	v.compare(&v.last[i], c)
	v.last[i] = *c
}

func (v *versions) compare(a, b *evidence.Capture) {
	held := genuine(a) && genuine(b)
	algorithm, _, stated := strings.Cut(a.Digest, ":")
	stated = stated && strings.HasPrefix(b.Digest, a.Digest[:len(algorithm)+1])
	switch {
	case held && a.SHA256 == b.SHA256, !held && stated && a.Digest == b.Digest:
		v.content.Same++
	case !held && !stated:
		v.content.Unknown++
	case len(v.content.Changes) == maxChanges:
		v.content.Omitted++
	default:
		change := Change{From: Moment{a.ID, a.Captured}, To: Moment{b.ID, b.Captured}, Kind: ChangeDigest}
		if held {
			change.held = &[2]evidence.Capture{*a, *b}
		}
		v.content.Changes = append(v.content.Changes, change)
	}
}

// genuine reports whether the case has the body, and no archive may have rewritten it.
func genuine(c *evidence.Capture) bool {
	return c.Held && c.SHA256 != "" && (c.Archived == nil || !c.Archived.AsShown)
}

func (v *versions) result() *Content {
	if v.content.Changes == nil {
		v.content.Changes = []Change{}
	}
	return &v.content
}

// Examine reads the bodies of the changes that the case holds, and so finds their kinds. A pair that differs only in
// its content coding is no change.
func (c *Content) Examine(ctx context.Context, r evidence.Reader) error {
	bodies := map[string]*examined{}
	kept := c.Changes[:0]
	for _, change := range c.Changes {
		var pair [2]*examined
		for i := 0; change.held != nil && i < 2; i++ {
			capture := change.held[i]
			if pair[i] = bodies[capture.ID]; pair[i] == nil {
				var err error
				if pair[i], err = examine(ctx, r, capture); err != nil {
					return err
				}
				bodies[capture.ID] = pair[i]
			}
		}
		change.held = nil
		switch a, b := pair[0], pair[1]; {
		case a == nil || !a.whole || !b.whole:
		case a.body == b.body:
			c.Same++
			continue
		case !a.hasText || !b.hasText:
			change.Kind = ChangeBytes
		case a.text == b.text:
			change.Kind = ChangeCode
		default:
			change.Kind = ChangeText
		}
		kept = append(kept, change)
	}
	c.Changes = kept
	return nil
}

type examined struct {
	body, text     [sha256.Size]byte
	whole, hasText bool
}

func examine(ctx context.Context, r evidence.Reader, c evidence.Capture) (*examined, error) {
	response, err := r.Open(ctx, c)
	if err == nil {
		defer response.Body.Close()
		var text fulltext.Text
		if text, err = fulltext.Read(ctx, response.Body, response.Header.Get("Content-Type")); err == nil && errors.Is(text.Fault, evidence.ErrDamaged) {
			err = text.Fault
		} else if err == nil {
			// Where lines break is layout, not text.
			flat := strings.Join(strings.Fields(text.Text), " ")
			return &examined{text.SHA256, sha256.Sum256([]byte(flat)), text.Whole, text.State == fulltext.Readable}, nil
		}
	}
	if errors.Is(err, evidence.ErrDamaged) || ctx.Err() != nil {
		return nil, err
	}
	return &examined{}, nil
}
