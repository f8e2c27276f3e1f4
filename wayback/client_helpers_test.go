package wayback_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/wayback"
)

// bench is a case that asks one archive.
type bench struct {
	*testing.T
	c       *evidence.Case
	archive string
	options wayback.Options
}

func benchFor(t *testing.T, archive string) *bench {
	c, err := evidence.OpenOrCreate(filepath.Join(t.TempDir(), "case"), evidence.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	return &bench{t, c, archive, wayback.Options{Backoff: time.Millisecond}}
}

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// fetch makes one acquisition.
func (b *bench) fetch(ask func(wayback.Client) (evidence.Query, error)) evidence.Query {
	b.Helper()
	d, err := b.c.Begin(b.Context())
	b.check(err)
	defer d.Discard()
	out, err := d.Create(".warc.gz", evidence.RoleRecords)
	b.check(err)
	client, err := wayback.Open(b.archive, out, b.options)
	b.check(err)
	defer client.Close()
	q, err := ask(client)
	b.check(err)
	_, err = d.Commit(evidence.Act{Action: evidence.ActionFetch, Source: client.Name()})
	b.check(err)
	return q
}

func (b *bench) list(url string) evidence.Query {
	b.Helper()
	return b.listScope(evidence.Scope{URL: url})
}

func (b *bench) listScope(scope evidence.Scope) evidence.Query {
	b.Helper()
	return b.fetch(func(c wayback.Client) (evidence.Query, error) { return c.List(b.Context(), scope, "") })
}

func (b *bench) get(url, stamp string) evidence.Query {
	b.Helper()
	return b.fetch(func(c wayback.Client) (evidence.Query, error) {
		return c.Get(b.Context(), wayback.Request{URL: url, At: stampTime(stamp)})
	})
}

func stampTime(stamp string) time.Time {
	t, _, _ := archive.ParseStamp(stamp)
	return t
}

func (b *bench) view() *evidence.View {
	b.Helper()
	v, err := b.c.View(b.Context())
	b.check(err)
	return v
}

func (b *bench) capturesIn(v *evidence.View) (all []evidence.Capture) {
	b.Helper()
	for c, err := range v.List(b.Context(), evidence.Filter{}) {
		b.check(err)
		all = append(all, c)
	}
	return all
}

// captures also checks that an index made afresh has the same.
func (b *bench) captures() []evidence.Capture {
	b.Helper()
	all := b.capturesIn(b.view())
	audit, release, err := b.c.Audit(b.Context())
	b.check(err)
	defer release()
	if again := b.capturesIn(audit); !reflect.DeepEqual(all, again) {
		b.Fatalf("the index has\n%+v\nbut an audit finds\n%+v", all, again)
	}
	return all
}

func (b *bench) held() (held []evidence.Capture) {
	b.Helper()
	for _, c := range b.captures() {
		if c.Held {
			held = append(held, c)
		}
	}
	return held
}

func (b *bench) open(c evidence.Capture) (*evidence.Response, string) {
	b.Helper()
	response, err := b.view().Open(b.Context(), c)
	b.check(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	b.check(err)
	return response, string(body)
}

// records returns the file of the newest acquisition.
func (b *bench) records() string {
	return filepath.Join(b.c.Dir(), b.view().Chain().Head().FilesOf(evidence.RoleRecords)[0].Path)
}

func (b *bench) unpacked() string {
	b.Helper()
	file, err := os.Open(b.records())
	b.check(err)
	defer file.Close()
	z, err := gzip.NewReader(file)
	b.check(err)
	data, err := io.ReadAll(z)
	b.check(err)
	return string(data)
}

func (b *bench) expect(q evidence.Query, outcome evidence.Outcome, reason string) {
	b.Helper()
	if q.Outcome != outcome || q.Reason.ID != reason {
		b.Fatalf("%s (%s), want %s (%s): %s", q.Outcome, q.Reason.ID, outcome, reason, q.Message())
	}
}
