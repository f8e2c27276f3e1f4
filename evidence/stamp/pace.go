package stamp

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// A pacer keeps requests to one authority apart. The time of the last is kept in memory and, as far as that works,
// in the user's cache folder, where other runs of the program see it.
type pacer struct {
	interval time.Duration
	host     string
	file     string // empty where there is no cache folder
}

// lastRequests is shared by all pacers, since a program may hold several values for one authority.
var lastRequests = struct {
	sync.Mutex
	byHost map[string]time.Time
}{byHost: map[string]time.Time{}}

func newPacer(host string, interval time.Duration) *pacer {
	p := &pacer{interval: max(interval, 0), host: host}
	if cache, err := os.UserCacheDir(); err == nil {
		name := sha256.Sum256([]byte(host))
		p.file = filepath.Join(cache, "befund", "pace", hex.EncodeToString(name[:8]))
	}
	return p
}

// turn waits until a request may be sent. The caller then tells done whether it reached the authority: if not, the
// turn is handed back, so that a machine without a network never waits.
func (p *pacer) turn(ctx context.Context, pause func(context.Context, time.Duration) error) (done func(reached bool), err error) {
	if p.interval == 0 {
		return func(bool) {}, nil
	}
	for {
		var wait time.Duration
		var taken time.Time
		p.update(func(last, now time.Time) time.Time {
			if last.After(now) {
				last = now // the clock was set back
			}
			if wait = last.Add(p.interval).Sub(now); wait > 0 {
				return last
			}
			taken = now
			return now
		})
		if wait <= 0 {
			return func(reached bool) { p.finish(taken, reached) }, nil
		}
		if err := pause(ctx, wait); err != nil {
			return nil, err
		}
	}
}

func (p *pacer) finish(taken time.Time, reached bool) {
	p.update(func(last, now time.Time) time.Time {
		switch {
		case reached:
			return now
		case last.Equal(taken):
			return time.Time{}
		}
		return last
	})
}

// update changes the time of the last request, to the exclusion of other goroutines and processes.
func (p *pacer) update(change func(last, now time.Time) time.Time) {
	lastRequests.Lock()
	defer lastRequests.Unlock()
	last := lastRequests.byHost[p.host]
	shared := p.file != "" && os.MkdirAll(filepath.Dir(p.file), 0o700) == nil
	if shared {
		defer lock(p.file + ".lock")()
		var stored time.Time
		if text, err := os.ReadFile(p.file); err == nil && stored.UnmarshalText(text) == nil && stored.After(last) {
			last = stored
		}
	}
	last = change(last, time.Now())
	lastRequests.byHost[p.host] = last
	// A file that cannot be written is given up, lest a future time in it be waited for again and again.
	if shared && os.WriteFile(p.file, []byte(last.UTC().Format(time.RFC3339Nano)), 0o600) != nil {
		p.file = ""
	}
}

// lock takes a lock that is held for an instant. One that stays for a second was left by a crash, and is taken over.
func lock(dir string) (unlock func()) {
	for range 100 {
		if err := os.Mkdir(dir, 0o700); !errors.Is(err, fs.ErrExist) {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return func() { _ = os.Remove(dir) }
}
