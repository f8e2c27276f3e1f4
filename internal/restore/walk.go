package restore

import (
	"context"
	"errors"
	"io"
	"net/url"
	"strconv"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// walk chooses a capture for every address and link, and writes each chosen body once.
type walk struct {
	site   *Site
	reader evidence.Reader
	// out is nil for a walk that only finds what is lacking.
	out *folder

	files   []*file
	byBody  map[bodyKey]*file
	names   map[string]bool
	written map[string]bool // the site's addresses that have a file
	// targets has the file that each address leads to, or nil.
	targets map[string]*file
	missing []Missing
	missed  map[string]bool
	lacking Lacking
	lacked  map[string]bool
}

type bodyKey struct {
	url, sha256 string
	stylesheet  bool
}

// file is a body that has its name, and may still have to be written.
type file struct {
	File
	capture evidence.Capture
	// root is the page that first needed it, and parent the file that links to a stylesheet.
	root   evidence.Capture
	parent *file
	// charset is known once the file has been rewritten.
	charset string
	form    form
}

func newWalk(site *Site, r evidence.Reader, out *folder) *walk {
	return &walk{
		site: site, reader: admitted{r, site}, out: out, byBody: map[bodyKey]*file{}, names: map[string]bool{}, written: map[string]bool{},
		targets: map[string]*file{}, missed: map[string]bool{}, lacked: map[string]bool{},
	}
}

// run takes the pages first, so that an element comes from the time of its page.
func (w *walk) run(ctx context.Context, progress func(done, total int)) error {
	done := 0
	for phase, urls := range [][]string{w.site.pages, w.site.others} {
		for _, url := range urls {
			if phase == 1 && w.written[url] {
				continue
			}
			if _, err := w.page(ctx, url, ""); err != nil {
				return err
			}
			for ; done < len(w.files); done++ {
				if err := w.write(ctx, w.files[done]); err != nil {
					return err
				}
				progress(done+1, max(len(w.files), w.site.Size()))
			}
		}
	}
	return ctx.Err()
}

// page returns the file that one of the site's addresses leads to as of the date, or nil.
func (w *walk) page(ctx context.Context, url, foundIn string) (*file, error) {
	key := weburl.Key(url)
	url, _ = w.site.address(key, url)
	if f, ok := w.targets[url]; ok {
		return f, nil
	}
	w.targets[url] = nil
	gap := Missing{URL: url, Kind: "page", FoundIn: foundIn}
	if !w.site.has(key) {
		gap.Kind = "outside"
		w.miss(gap, words.New("restore.missing.outside"))
		return nil, nil
	}
	choice, err := pick.Root(ctx, w.reader, w.site.want(url))
	if errors.Is(err, pick.ErrNoCapture) {
		return nil, w.missUnheld(ctx, gap)
	} else if err != nil {
		return nil, err
	}
	if pick.IsRedirect(choice.Root) {
		// Following it once more tells what its target lacks.
		_, err := w.element(ctx, choice.Root, markup.Link{URL: choice.Root.URL}, gap)
		return nil, err
	}
	f, err := w.place(ctx, choice.Root, choice.Root, false, gap)
	if w.targets[url] = f; f != nil && f.Capture == choice.Root.ID && f.notes == nil {
		f.notes = choice.Notes
	}
	if f != nil && len(choice.Redirects) > 0 {
		f.RedirectedFrom = append(f.RedirectedFrom, url)
	}
	return f, err
}

func (w *walk) missUnheld(ctx context.Context, gap Missing) error {
	captures, err := w.reader.Captures(ctx, gap.URL)
	if len(captures) > 0 {
		w.miss(gap, words.New("restore.missing.not_held"))
	} else {
		w.miss(gap, words.New("restore.missing.no_capture"))
	}
	return err
}

// element returns the file for what a page is built from, chosen as for a replay, or nil.
func (w *walk) element(ctx context.Context, root evidence.Capture, link markup.Link, gap Missing) (*file, error) {
	route, err := pick.Follow(ctx, w.reader, root, pick.Request{URL: link.URL})
	switch {
	case err != nil:
		return nil, err
	case route.Loop:
		w.miss(gap, words.New("restore.missing.loop"))
		return nil, nil
	case route.Capture != nil:
		return w.place(ctx, *route.Capture, root, link.Kind == markup.Stylesheet, gap)
	case len(route.Redirects) > 0:
		w.miss(gap, words.New("restore.missing.redirect", words.Text("url", route.URL)))
	default:
		w.miss(gap, words.New("restore.missing.no_capture"))
	}
	if !w.site.has(weburl.Key(route.URL)) && !w.lacked[route.URL] {
		w.lacked[route.URL], w.lacking.URLs = true, append(w.lacking.URLs, route.URL)
	}
	return nil, nil
}

// place gives a capture's body its file, or notes why it has none.
func (w *walk) place(ctx context.Context, c, root evidence.Capture, stylesheet bool, gap Missing) (*file, error) {
	gap.Capture = c.ID
	switch {
	case !c.Held:
		w.lack(c)
		w.miss(gap, words.New("restore.missing.not_held"))
		return nil, nil
	case c.Unresolved:
		w.miss(gap, words.New("restore.missing.unresolved"))
		return nil, nil
	case c.Status/100 != 2:
		w.miss(gap, words.New("restore.missing.status", words.Text("status", strconv.Itoa(c.Status)), words.Time("captured", c.Captured)))
		return nil, nil
	}
	address, _ := w.site.address(c.URLKey, c.URL)
	key := bodyKey{address, c.SHA256, stylesheet && c.MIME != "text/css"}
	if f := w.byBody[key]; f != nil {
		return f, nil
	}
	response, err := w.reader.Open(ctx, c)
	if err != nil {
		if pick.Fatal(ctx, err) {
			return nil, err
		}
		w.miss(gap, words.New("restore.missing.unreadable", words.Cause(err)))
		return nil, nil
	}
	defer response.Body.Close()
	start, _ := io.ReadAll(io.LimitReader(response.Body, markup.SniffLength)) // a fault recurs when the body is written
	f := &file{capture: c, root: root, form: formOf(start, response.Header.Get("Content-Type"), c.URL, stylesheet)}
	f.File = w.describe(c, w.name(c, f.form.extension))
	w.byBody[key], w.written[address], w.files = f, true, append(w.files, f)
	return f, nil
}

func (w *walk) miss(gap Missing, reason words.Message) {
	if key := strconv.FormatBool(gap.Kind == "outside") + gap.URL; !w.missed[key] {
		gap.reason = reason
		w.missed[key], w.missing = true, append(w.missing, gap)
	}
}

func (w *walk) lack(c evidence.Capture) {
	if !w.lacked[c.ID] {
		w.lacked[c.ID], w.lacking.Captures = true, append(w.lacking.Captures, c)
	}
}

// link returns what to write in place of a link of a file. No link is left to lead to the live web.
func (w *walk) link(ctx context.Context, from *file, l markup.Link) (string, error) {
	var to *file
	var err error
	if isElement(l.Kind) {
		to, err = w.element(ctx, from.root, l, Missing{URL: l.URL, Kind: "element", FoundIn: from.URL})
	} else if l.Kind == markup.Navigation {
		to, err = w.page(ctx, l.URL, from.URL)
	}
	if to == nil {
		return "../" + missingPage + "?" + url.QueryEscape(l.URL), err
	}
	if to.parent == nil && to.form.format == markup.CSS {
		to.parent = from
	}
	name := to.Path[len(filesDir)+1:]
	// As a document, a picture could run its scripts. Inside an img element it cannot.
	if opened := l.Kind == markup.Navigation || l.Kind == markup.Frame || l.Kind == markup.Object; opened && to.form.format == markup.SVG {
		return name + ".html", nil
	}
	return name, nil
}
