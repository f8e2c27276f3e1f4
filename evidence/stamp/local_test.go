package stamp

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"
)

func TestLocalIsNeverTrusted(t *testing.T) {
	dir := t.TempDir()
	authority := must(Local(dir))
	before := time.Now().Truncate(time.Second)
	reply := must(authority.Stamp(t.Context(), dataHash))
	ownRoot := must(LoadTrust(filepath.Join(dir, "local-authority", "root.pem")))
	for _, trust := range []*Trust{nil, ownRoot} {
		r := check(reply, trust)
		expect(t, r, Untrusted, "stamp.chain_self_issued")
		if !r.SelfIssued || !strings.Contains(r.Authority, "self-issued") || !strings.Contains(r.Root, "self-issued") ||
			r.Time.Before(before) || r.Time.After(time.Now()) {
			t.Errorf("got %+v", r)
		}
	}

	// Its key gives it away under any other policy.
	l, d := authority.(*local), newDraft()
	d.signer = &party{l.chain[0], l.key}
	d.embedded = []*party{d.signer}
	expect(t, check(d.reply(), ownRoot), Untrusted, "stamp.chain_self_issued")
}

func TestLocalKeyIsMadeOnce(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new", "keys")
	roots := make([]string, 8)
	var group sync.WaitGroup
	for i := range roots {
		group.Go(func() { roots[i] = check(must(must(Local(dir)).Stamp(t.Context(), dataHash)), nil).RootSHA256 })
	}
	group.Wait()
	if roots[0] == "" || strings.Join(roots, "") != strings.Repeat(roots[0], len(roots)) || len(must(os.ReadDir(dir))) != 1 {
		t.Errorf("the roots are %v, and the folder holds %v", roots, must(os.ReadDir(dir)))
	}
	key := filepath.Join(dir, "local-authority", "key.pem")
	if mode := must(os.Stat(key)).Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the key's mode is %o", mode)
	}
	if err := os.Truncate(key, 40); err != nil {
		t.Fatal(err)
	}
	if _, err := Local(dir); err == nil || !strings.Contains(err.Error(), "move that folder away") {
		t.Errorf("a damaged key gives %v", err)
	}
	if _, err := Local(key); err == nil || !strings.Contains(err.Error(), "cannot make") {
		t.Errorf("a file as the folder gives %v", err)
	}
}
