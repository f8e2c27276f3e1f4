package evidence_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/warc/warctest"
)

func TestWritersAtOnceKeepOneChain(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "case")
	_, tsa, trust := authority(t)
	const writers, each = 8, 3
	var wg sync.WaitGroup
	for w := range writers {
		c := openCase(t, dir)
		var files []string
		for i := range each {
			files = append(files, tempFile(t, "w.warc.gz", warctest.Gzip(warctest.Response(fmt.Sprintf("http://a.example/%d/%d", w, i), day, 200, "x"))))
		}
		wg.Go(func() {
			for _, f := range files {
				_, err := c.Import(t.Context(), f, evidence.ImportOptions{})
				_, stampErr := c.Stamp(t.Context(), tsa)
				_, viewErr := c.View(t.Context())
				if err := errors.Join(err, stampErr, viewErr); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	v := verify(t, dir, trust)
	if !v.Intact() || len(v.Chain) != writers*each || len(v.Stamps) != writers*each || v.Pending > 0 || len(v.Unlisted) > 0 {
		t.Errorf("%d entries, %d stamps, unlisted %v: %+v", len(v.Chain), len(v.Stamps), v.Unlisted, v.Checks)
	}
	if got := len(list(t, view(t, openCase(t, dir)), evidence.Filter{})); got != writers*each {
		t.Errorf("the index has %d captures", got)
	}
}

func TestAFileIsImportedOnce(t *testing.T) {
	c := newCase(t)
	data := warctest.Plain(warctest.Response("http://a.example/", day, 200, "x"))
	first := importFile(t, c, tempFile(t, "one.WARC", data))
	again, err := c.Import(t.Context(), tempFile(t, "two.warc", data), evidence.ImportOptions{})
	check(t, err)
	if !again.Again || again.Entry.ID != first.ID || len(verify(t, c.Dir(), nil).Chain) != 1 {
		t.Errorf("got %+v", again)
	}
	if info, err := os.Stat(filepath.Join(c.Dir(), "files", "A0001.warc")); err != nil || info.Mode().Perm()&0o222 != 0 {
		t.Errorf("the copy is %v, %v", info, err)
	}
}

func TestAFailedStartLeavesNothing(t *testing.T) {
	c := newCase(t)
	if _, err := c.Import(t.Context(), tempFile(t, "letter.warc", []byte("Dear court,")), evidence.ImportOptions{}); err == nil {
		t.Fatal("a letter was imported")
	}
	d, err := c.Begin(t.Context())
	check(t, err)
	check(t, d.Add(".txt", evidence.RoleExhibit, []byte("x")))
	d.Discard()
	check(t, c.Close())
	if _, err := os.Stat(c.Dir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the folder is there: %v", err)
	}
}

func TestAForeignFolderIsNoCase(t *testing.T) {
	if _, err := evidence.OpenOrCreate(filepath.Dir(tempFile(t, "letter.txt", nil)), evidence.Options{}); err == nil {
		t.Error("a case was made among other files")
	}
}

// The test binary runs this as the process that dies.
func TestDyingWriter(t *testing.T) {
	dir := os.Getenv("BEFUND_TEST_DIE_IN")
	if dir == "" {
		return
	}
	d, err := openCase(t, dir).Begin(t.Context())
	check(t, err)
	check(t, d.Add(".warc", evidence.RoleRecords, warctest.Plain(warctest.Response("http://half.example/", day, 200, "x"))))
	os.Exit(9)
}

func TestLeftoversAreRecordedButNeverUsed(t *testing.T) {
	c := newCase(t)
	importRecords(t, c, warctest.Response("http://a.example/", day, 200, "x"))
	dying := exec.Command(os.Args[0], "-test.run=^TestDyingWriter$")
	dying.Env = append(os.Environ(), "BEFUND_TEST_DIE_IN="+c.Dir())
	if err := dying.Run(); dying.ProcessState.ExitCode() != 9 {
		t.Fatal(err)
	}
	planted := warctest.Plain(warctest.Response("http://planted.example/", day, 200, "x"))
	overwrite(t, filepath.Join(c.Dir(), "files", "A0002.warc"), planted)
	overwrite(t, filepath.Join(c.Dir(), "files", ".DS_Store"), []byte("not ours"))
	if v := verify(t, c.Dir(), nil); !v.Intact() || len(v.Unlisted) != 3 {
		t.Fatalf("unlisted: %v", v.Unlisted)
	}

	living, err := c.Begin(t.Context())
	check(t, err)
	check(t, living.Add(".txt", evidence.RoleExhibit, []byte("still being written")))
	entry := importRecords(t, c, warctest.Response("http://b.example/", day, 200, "x"))
	_, err = living.Commit(evidence.Act{Action: evidence.ActionAttach})
	check(t, err)

	v := verify(t, c.Dir(), nil)
	if left := v.Chain[1]; left.Action != evidence.ActionInterrupted || len(left.Files) != 2 || entry.ID != "A0004" || len(v.Chain) != 4 {
		t.Errorf("got %+v, then %s", left, entry.ID)
	}
	if !v.Intact() || !slices.Equal(v.Unlisted, []string{"files/.DS_Store"}) {
		t.Errorf("unlisted %v: %+v", v.Unlisted, v.Checks)
	}
	if got := list(t, view(t, c), evidence.Filter{}); len(got) != 2 {
		t.Errorf("got %+v", got)
	}
}

func TestOneStampCoversAllBeforeIt(t *testing.T) {
	c := newCase(t)
	server, tsa, trust := authority(t)
	importRecords(t, c, warctest.Response("http://a.example/", day, 200, "x"))
	server.SetRejecting(true)
	if s, err := c.Stamp(t.Context(), tsa); err != nil || len(s.Tokens) != 0 || len(s.Failures) != 1 {
		t.Fatalf("got %+v, %v", s, err)
	}
	importRecords(t, c, warctest.Response("http://b.example/", day, 200, "x"))
	if got := verify(t, c.Dir(), trust).Pending; got != 2 {
		t.Errorf("%d entries are pending", got)
	}
	server.SetRejecting(false)
	_, err := c.Stamp(t.Context(), tsa, tsa)
	check(t, err)
	if got := verify(t, c.Dir(), trust); got.Pending != 0 || len(got.Stamps) != 2 {
		t.Errorf("got %+v", got)
	}
	out, err := exec.Command("openssl", "ts", "-verify", "-CAfile", server.RootFile,
		"-data", filepath.Join(c.Dir(), "custody", "000002.json"), "-in", filepath.Join(c.Dir(), "custody", "000002.2.tsr")).CombinedOutput()
	if err != nil {
		t.Errorf("OpenSSL: %v\n%s", err, out)
	}
}
