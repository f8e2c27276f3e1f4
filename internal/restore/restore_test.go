package restore_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/memcase"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/restore"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

const (
	host = "http://shop.example"
	html = "Content-Type: text/html; charset=utf-8"
	then = "2019-03-14T10:00:00Z"
)

type shop struct {
	memcase.Case
	own []*evidence.Capture
}

func (s *shop) add(path, at string, status int, body string, headers ...string) {
	s.own = append(s.own, s.Add(host+path, at, status, body, headers...))
}

func (s *shop) write(ctx context.Context, dir string, notAfter bool) (*restore.Manifest, error) {
	at, _ := when.Parse("2019-03-14", nil)
	site := restore.Site{Want: pick.Want{URL: host + "/", At: at}, NotAfter: notAfter}
	_ = site.Find(func(yield func(evidence.Capture, error) bool) {
		for _, c := range s.own {
			yield(*c, nil)
		}
	})
	return site.Write(ctx, s, restore.Output{Dir: dir, Lang: words.English, Progress: func(int, int) {}})
}

// restored checks the manifest against the folder, and returns the content of each URL's file.
func restored(t *testing.T, s *shop, notAfter bool) (*restore.Manifest, map[string]string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "out")
	m, err := s.write(t.Context(), dir, notAfter)
	if err != nil {
		t.Fatal(err)
	}
	content := map[string]string{}
	for _, f := range m.Files {
		data, err := os.ReadFile(filepath.Join(dir, f.Path))
		if err != nil || fmt.Sprintf("%x", sha256.Sum256(data)) != f.WrittenSHA256 || f.OriginalSHA256 != f.SHA256 {
			t.Errorf("%+v does not describe its file (%v)", f, err)
		}
		if !regexp.MustCompile(`^files/[a-z0-9][a-z0-9-]{8,49}\.[a-z0-9]+$`).MatchString(f.Path) {
			t.Errorf("unsafe name %q", f.Path)
		}
		content[strings.TrimPrefix(f.URL, host)] = string(data)
	}
	return m, content
}

func TestEveryURLGetsAFileOfItsOwn(t *testing.T) {
	var s shop
	paths := []string{"/", "/img?q=" + strings.Repeat("x", 400), "/" + strings.Repeat("ü", 300), "/a", "/a/b", "/A", "/con", "/..%2f..%2fup", "/run.exe", "/nul.txt."}
	for _, path := range paths {
		s.add(path, then, 200, "body of "+path, "Content-Type: text/plain")
	}
	m, content := restored(t, &s, false)
	for _, path := range paths {
		if content[path] != "body of "+path {
			t.Errorf("%s has %q", path, content[path])
		}
	}
	if !m.Complete {
		t.Errorf("warnings %v", m.Warnings)
	}
}

func TestLinksStayInTheFolder(t *testing.T) {
	var s shop
	s.add("/", then, 200, `<base href="http://shop.example/"><link rel=stylesheet href="//cdn.example/s"><a href="old#part">x</a><a href="logo.svg">x</a>`+
		`<img src="gone.png"><a href="https://other.example/">x</a><form action="http://shop.example/buy"></form><a href="later">x</a>`, html)
	s.add("/old", then, 301, "", "Location: /new")
	s.add("/new", "2019-03-13T00:00:00Z", 200, "<p>before", html)
	s.add("/new", "2019-06-01T00:00:00Z", 200, "<p>after", html)
	s.add("/later", "2020-01-01T00:00:00Z", 200, "<p>later", html)
	s.add("/gone.png", then, 404, "<p>none", html)
	s.add("/logo.svg", then, 200, `<svg xmlns="http://www.w3.org/2000/svg"/>`, "Content-Type: image/svg+xml")
	s.Add("http://cdn.example/s", then, 200, `p::after{content:"ü";background:url(font.woff)}`, "Content-Type: text/css; charset=utf-8")
	m, content := restored(t, &s, true)
	front, sheet := content["/"], content["http://cdn.example/s"]
	for _, want := range []string{`script-src 'none'`, `href="s-\w{8}\.css"`, `href="new-\w{8}\.html#part"`, `href="logo-\w{8}\.svg\.html"`} {
		if !regexp.MustCompile(want).MatchString(front) {
			t.Errorf("no %s in %s", want, front)
		}
	}
	if regexp.MustCompile(` (href|src|action)="(https?:|//)`).MatchString(front) || !strings.HasPrefix(sheet, `@charset "utf-8";`) {
		t.Errorf("page %s\nstylesheet %s", front, sheet)
	}
	var missing []string
	for _, gap := range m.Missing {
		missing = append(missing, gap.Kind+" "+strings.TrimPrefix(gap.URL, host))
	}
	if want := []string{"element /gone.png", "outside https://other.example/", "page /later", "element http://cdn.example/font.woff"}; !slices.Equal(missing, want) || m.Complete {
		t.Errorf("missing %v", missing)
	}
	moved := m.Files[slices.IndexFunc(m.Files, func(f restore.File) bool { return f.URL == host+"/new" })]
	if moved.DeltaSeconds != -86400 || !slices.Equal(moved.RedirectedFrom, []string{host + "/old"}) {
		t.Errorf("%+v", moved)
	}
	if _, content := restored(t, &s, false); content["/later"] == "" {
		t.Error("the nearest capture was not taken")
	}
}

func TestWholeOrNotAtAll(t *testing.T) {
	var s shop
	s.add("/", then, 200, "<p>x", html)
	parent := t.TempDir()
	dir := filepath.Join(parent, "out")
	ended, end := context.WithCancel(t.Context())
	end()
	_, err := s.write(ended, dir, false)
	if left, _ := os.ReadDir(parent); err == nil || len(left) > 0 {
		t.Fatalf("an interrupted run gave %v and left %v", err, left)
	}
	if _, err := s.write(t.Context(), dir, false); err != nil {
		t.Fatal(err)
	}
	_, err = s.write(t.Context(), dir, false)
	if left, _ := os.ReadDir(parent); err == nil || len(left) != 1 {
		t.Errorf("a second run gave %v and left %v", err, left)
	}
}
