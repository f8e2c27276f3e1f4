package restore

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"html/template"
	"net/http"
	"path"
	"time"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/document"
	"github.com/befund/befund/internal/finding"
	"github.com/befund/befund/internal/version"
	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

// The names in a restored folder.
const (
	FrontPage    = "index.html"
	missingPage  = "missing.html"
	manifestFile = "manifest.json"
	filesDir     = "files"
)

// Manifest says what a restored folder has and lacks.
type Manifest struct {
	URL string      `json:"url"`
	At  when.Period `json:"at,omitzero"`
	// Case, Entry and Head name the state of the case from which it was written.
	Case  string `json:"case"`
	Entry int    `json:"entry"`
	Head  string `json:"head"`
	Tool  string `json:"tool"`
	// Start is the file of the URL itself, if it has one.
	Start   string    `json:"start,omitempty"`
	Files   []File    `json:"files"`
	Missing []Missing `json:"missing"`
	// Complete is true if no page or element is missing or flawed, and the listing is whole.
	Complete bool     `json:"complete"`
	Warnings []string `json:"warnings"`

	// Cautions are the warnings before their translation.
	Cautions []words.Message `json:"-"`
}

// File is one written capture.
type File struct {
	Path           string    `json:"path"`
	URL            string    `json:"url"`
	RedirectedFrom []string  `json:"redirected_from,omitempty"`
	Capture        string    `json:"capture"`
	Source         string    `json:"source"`
	Captured       time.Time `json:"captured"`
	// DeltaSeconds is how long before the period (negative) or after it the capture was made, and 0 inside it.
	DeltaSeconds float64 `json:"delta_seconds"`
	MIME         string  `json:"mime"`
	// SHA256 is that of the body as the case has it, and OriginalSHA256 that of the same without its content coding.
	SHA256         string   `json:"sha256"`
	OriginalSHA256 string   `json:"original_sha256"`
	WrittenSHA256  string   `json:"written_sha256"`
	Bytes          int64    `json:"bytes"`
	Rewritten      bool     `json:"rewritten"`
	Notes          []string `json:"notes,omitempty"`

	notes, flaws []words.Message
}

func (f *File) flaw(m words.Message) { f.flaws = append(f.flaws, m) }

// Missing is an address that has no file.
type Missing struct {
	URL string `json:"url"`
	// Kind is "page", "element", or "outside" for a link that leaves the site.
	Kind    string `json:"kind"`
	FoundIn string `json:"found_in,omitempty"`
	Capture string `json:"capture,omitempty"`
	Reason  string `json:"reason"`

	reason words.Message
}

func (w *walk) describe(c evidence.Capture, name string) File {
	f := File{Path: name, URL: c.URL, Capture: c.ID, Source: c.Source, Captured: c.Captured, MIME: c.MIME, SHA256: c.SHA256, flaws: finding.Flaws(c)}
	switch at := w.site.Want.At; {
	case at.IsZero(), at.Contains(c.Captured):
	case c.Captured.Before(at.Start):
		f.DeltaSeconds = c.Captured.Sub(at.Start).Seconds()
	default:
		f.DeltaSeconds = c.Captured.Sub(at.End).Seconds()
	}
	if c.Status == http.StatusPartialContent {
		f.flaw(words.New("restore.part"))
	}
	return f
}

// Output says where and how a site is written.
type Output struct {
	Dir  string
	Lang words.Lang
	// Head is the newest entry of the case, and Gaps are those of the site's listing.
	Head     evidence.Entry
	Gaps     []words.Message
	Progress func(done, total int)
}

// Write writes the site whole or not at all.
func (s *Site) Write(ctx context.Context, r evidence.Reader, o Output) (*Manifest, error) {
	out, err := newFolder(o.Dir)
	defer out.discard()
	if err != nil {
		return nil, err
	}
	w := newWalk(s, r, out)
	if err := w.run(ctx, o.Progress); err != nil {
		return nil, err
	}
	if len(w.files) == 0 {
		return nil, words.Error("restore.nothing", words.Text("url", s.Want.URL), words.Part("why", w.missing[0].reason))
	}
	m := w.manifest(o)
	if err := w.writeOwn(m, o.Lang); err != nil {
		return nil, err
	}
	return m, out.publish()
}

func (w *walk) manifest(o Output) *Manifest {
	m := &Manifest{URL: w.site.Want.URL, At: w.site.Want.At, Case: o.Head.Case, Entry: o.Head.Number, Head: o.Head.SHA256, Tool: version.Tool(), Missing: []Missing{}}
	var earlier, later, flawed, missing int
	for _, f := range w.files {
		f.Notes = o.Lang.All(append(f.notes, f.flaws...))
		m.Files = append(m.Files, f.File)
		if f.DeltaSeconds < 0 {
			earlier++
		} else if !m.At.IsZero() && !m.At.Contains(f.Captured) {
			later++
		}
		flawed += min(1, len(f.flaws))
	}
	for _, gap := range w.missing {
		if gap.Reason = gap.reason.In(o.Lang); gap.Kind != "outside" {
			missing++
		}
		m.Missing = append(m.Missing, gap)
	}
	m.Cautions = append(m.Cautions, o.Gaps...)
	if start := w.targets[m.URL]; start != nil {
		m.Start, m.Cautions = start.Path, append(m.Cautions, start.notes...)
	} else {
		m.Cautions = append(m.Cautions, words.New("restore.no_start", words.Text("url", m.URL)))
	}
	for i, n := range []int{earlier, later, flawed, missing} {
		if n > 0 {
			m.Cautions = append(m.Cautions, words.New([]string{"restore.earlier", "restore.later", "restore.flawed", "restore.lacking"}[i], words.Count("count", n)))
		}
	}
	m.Complete, m.Warnings = missing+flawed+len(o.Gaps) == 0, append([]string{}, o.Lang.All(m.Cautions)...)
	return m
}

//go:embed pages.html
var pagesSource string

// writeOwn adds the files that are no captures: the manifest, and the pages that explain the folder.
func (w *walk) writeOwn(m *Manifest, lang words.Lang) error {
	subject := words.New("restore.page.newest", words.Text("url", m.URL))
	if !m.At.IsZero() {
		subject = words.New("restore.page.as_of", words.Text("url", m.URL), words.Text("date", m.At.String()))
	}
	pages := template.Must(template.New("").Funcs(template.FuncMap{
		"say": func(key string) string { return lang.Say("restore.page." + key) }, "lang": func() words.Lang { return lang }, "time": lang.Time,
		"title": func() string { return subject.In(lang) }, "safe": func(s string) string { return document.Spell(s, document.Visible) },
		"delta":  func(seconds float64) string { return lang.Delta(time.Duration(seconds * 1e9)) },
		"policy": func() template.HTML { return policy },
		"open": func(name string) string {
			if path.Ext(name) == ".svg" {
				return name + ".html"
			}
			return name
		},
	}).Parse(pagesSource))
	page := func(name, template string, data any) error {
		var b bytes.Buffer
		if err := pages.ExecuteTemplate(&b, template, data); err != nil {
			return err
		}
		_, _, err := w.out.create(name, &b)
		return err
	}
	for _, f := range w.files {
		if f.form.extension == ".svg" {
			if err := page(f.Path+".html", "picture", path.Base(f.Path)); err != nil {
				return err
			}
		}
	}
	data, err := json.MarshalIndent(m, "", "  ")
	if err != nil {
		return err
	}
	if _, _, err := w.out.create(manifestFile, bytes.NewReader(append(data, '\n'))); err != nil {
		return err
	}
	if err := page(missingPage, "missing", nil); err != nil {
		return err
	}
	return page(FrontPage, "front", m)
}
