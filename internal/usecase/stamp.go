package usecase

import (
	"context"
	"crypto"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/evidence/stamp"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/words"
)

// Local names the embedded authority.
const Local = "local"

func (r *Run) chooseAuthorities() ([]stamp.Authority, error) {
	options := stamp.Options{UserAgent: "befund/" + version.String(), Trust: r.trust, Waiting: func(authority string, pause time.Duration) {
		r.observer.Inform(words.New("run.waiting", words.Text("authority", authority), words.Span("pause", pause.Round(time.Second))))
	}}
	if len(r.settings.Authorities) == 0 {
		return stamp.Defaults(options), nil
	}
	names, err := r.settings.Stamping.withPassword(r.settings.Authorities)
	if err != nil {
		return nil, usage(err)
	}
	// A client certificate names its holder, so the default authorities never get it.
	if options.Certificate, err = r.settings.Stamping.clientCertificate(); err != nil {
		return nil, err
	}
	var authorities []stamp.Authority
	for i, name := range names {
		switch {
		case slices.Contains(names[:i], name):
		case strings.EqualFold(name, Local):
			authorities = append(authorities, localAuthority{sync.OnceValues(openLocal)})
		default:
			a, err := stamp.Remote(name, options)
			if err != nil {
				return nil, usage(err)
			}
			authorities = append(authorities, a)
		}
	}
	return authorities, nil
}

// localAuthority makes its key only when a stamp is wanted, so that verbs which only read write nothing.
type localAuthority struct {
	open func() (stamp.Authority, error)
}

func (localAuthority) Name() string { return Local }

func (l localAuthority) Stamp(ctx context.Context, sha256 [32]byte) ([]byte, error) {
	return l.StampDigest(ctx, crypto.SHA256, sha256[:])
}

func (l localAuthority) StampDigest(ctx context.Context, algorithm crypto.Hash, digest []byte) ([]byte, error) {
	a, err := l.open()
	if err != nil {
		return nil, err
	}
	return a.(stamp.DigestAuthority).StampDigest(ctx, algorithm, digest)
}

// openLocal uses a key of its own for this run where the user has no folder to keep one in. Nothing is lost by that:
// each stamp holds its root, and none is trusted.
func openLocal() (stamp.Authority, error) {
	if dir, err := os.UserConfigDir(); err == nil {
		if a, err := stamp.Local(filepath.Join(dir, "befund")); err == nil {
			return a, nil
		}
	}
	dir, err := os.MkdirTemp("", "befund-key-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	return stamp.Local(dir)
}

// seal has the newest entry stamped if this run has written since its last stamp.
func (r *Run) seal(ctx context.Context) error {
	if r.stamped >= r.written {
		return nil
	}
	_, err := r.stampHead(ctx)
	return err
}

// stampHead asks every authority, and says what their stamps are worth.
func (r *Run) stampHead(ctx context.Context) ([]evidence.Stamp, error) {
	return r.stampWith(ctx, r.authorities)
}

func (r *Run) stampWith(ctx context.Context, authorities []stamp.Authority) ([]evidence.Stamp, error) {
	if err := r.fileRevocations(ctx); err != nil {
		return nil, err
	}
	asked, err := r.c.Stamp(ctx, authorities...)
	if err != nil {
		return nil, err
	}
	r.warnAll(asked.Failures)
	if r.unanswered = len(asked.Tokens) == 0; r.unanswered {
		return nil, nil
	}
	r.stamped = asked.Entry
	stamps, err := r.freshStamps(ctx, asked)
	for _, s := range stamps {
		switch {
		case s.SelfIssued:
			r.observer.Warn(words.New("run.self_issued"))
		case s.Verdict != stamp.Trusted:
			r.observer.Warn(words.New("run.untrusted", words.Text("authority", s.Authority), words.Part("reason", s.Reason)))
		}
	}
	return stamps, err
}

// freshStamps verifies the tokens just received, again if that has led to new revocation data.
func (r *Run) freshStamps(ctx context.Context, asked evidence.Stamping) ([]evidence.Stamp, error) {
	held := len(r.revocations.held)
	stamps, err := r.c.Stamps(asked.Entry, r.trust, time.Now())
	stamps = slices.DeleteFunc(stamps, func(s evidence.Stamp) bool { return !slices.Contains(asked.Tokens, s.File) })
	for _, s := range stamps {
		if err == nil && !s.SelfIssued {
			err = r.askAfter(ctx, s.Chain)
		}
	}
	if err == nil && len(r.revocations.held) > held {
		return r.freshStamps(ctx, asked)
	}
	return stamps, err
}

// Stamped is the outcome of [Run.Stamp].
type Stamped struct {
	// Entry is the newest entry, and Stamps are those over it.
	Entry  int
	Stamps []evidence.Stamp
	// Already is true if nothing was pending, so that nobody was asked.
	Already bool
	// Renewal is the entry that [Run.Renew] wrote.
	Renewal *evidence.Entry
}

// Stamp completes what is pending. A stamp that is only self-issued counts as pending if another authority is at hand,
// a revoked one always does, and with again any stamp does.
func (r *Run) Stamp(ctx context.Context, again bool) (Stamped, error) {
	c, err := r.open()
	if err != nil {
		return Stamped{}, err
	}
	chain, err := c.Chain()
	if err != nil {
		return Stamped{}, err
	}
	result := Stamped{Entry: len(chain)}
	if result.Stamps, err = c.Stamps(len(chain), r.trust, time.Now()); err != nil {
		return result, err
	}
	stands := func(s evidence.Stamp) bool { return !s.Revoked && (r.onlyLocal() || !s.SelfIssued) }
	if result.Already = !again && slices.ContainsFunc(result.Stamps, stands); result.Already {
		return result, nil
	}
	r.revocations.always = again
	if err := r.refreshRevocations(ctx); err != nil {
		return result, err
	}
	return r.stampNow(ctx)
}

func (r *Run) stampNow(ctx context.Context) (Stamped, error) {
	stamps, err := r.stampHead(ctx)
	if err == nil && r.unanswered {
		err = words.Mark(ErrUnstamped, words.Error("run.unstamped"))
	}
	return Stamped{Entry: r.stamped, Stamps: stamps}, err
}
