package coherence

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/befund/befund/evidence"
	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// The limits of the search. Reaching one is a warning, and the page is then not complete.
const (
	maxElements = 20_000
	// maxDepth is how many frames and imports deep documents are searched.
	maxDepth = 16
)

func (j *judge) search(ctx context.Context, asked []Request) error {
	if err := j.searchIn(ctx, nil, j.root); err != nil {
		return err
	}
	if err := j.judgeNew(ctx); err != nil {
		return err
	}
	if err := j.addAsked(ctx, asked); err != nil {
		return err
	}
	if err := j.judgeNew(ctx); err != nil {
		return err
	}
	for _, a := range asked {
		if e := j.known[normal(a.request())]; e != nil {
			e.Asked = true
		}
	}
	return nil
}

// judgeNew judges the elements that lack a verdict, and those that they name in turn.
func (j *judge) judgeNew(ctx context.Context) error {
	for ; j.judged < len(j.elements); j.judged++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		e := j.elements[j.judged]
		if err := j.judgeElement(ctx, e); err != nil {
			return err
		}
		if err := j.findBetter(ctx, e); err != nil {
			return err
		}
		if e.State == Missing {
			continue
		}
		if r := j.replies[e.Capture.ID]; e.searchable(r.format) && !r.searched {
			if err := j.searchIn(ctx, e, *e.Capture); err != nil {
				return err
			}
		}
	}
	return nil
}

// searchIn adds what an element names, or the root if parent is nil.
func (j *judge) searchIn(ctx context.Context, parent *element, c evidence.Capture) error {
	url, depth := c.URL, 0
	if parent != nil {
		url, depth = parent.route.URL, parent.depth+1
	}
	if depth > maxDepth {
		j.unsearched(url, words.Error("coherence.too_deep", words.Count("limit", maxDepth)))
		return nil
	}
	r := j.replies[c.ID]
	r.searched = true
	body, err := j.body(ctx, c)
	if err != nil {
		return err
	}
	links, charset, err := linksOf(body, r.contentType, url, parent)
	if err != nil {
		j.unsearched(url, err)
	}
	// Replay resolves links against the URL that it asked for. They are listed as they resolved when captured.
	named := links
	if weburl.Compare(url, c.URL) != weburl.Exact {
		if original, _, _ := linksOf(body, r.contentType, c.URL, parent); len(original) == len(links) {
			named = original
		}
	}
	for i, l := range links {
		if l.Kind == markup.Navigation || l.Kind == markup.Frame && weburl.Compare(l.URL, j.root.URL) == weburl.Exact {
			continue
		}
		e := &element{request: pick.Request{URL: l.URL}, parent: parent, charset: charset, depth: depth, integrity: l.Integrity}
		e.URL, e.Kind, e.FoundIn, e.FoundBy = named[i].URL, string(l.Kind), url, ByMarkup
		if l.InCSS {
			e.FoundBy = ByCSS
		}
		j.add(e)
	}
	return nil
}

func linksOf(body []byte, contentType, url string, of *element) (links []markup.Link, charset string, err error) {
	if len(body) > markup.MaxSize {
		return nil, "", markup.TooLarge()
	}
	if of != nil && of.Kind == string(markup.Stylesheet) {
		sheet := markup.DecodeCSS(body, contentType, of.charset)
		links, err = markup.CSSLinks(sheet, url)
		return links, sheet.Charset, err
	}
	doc, err := markup.Parse(body, contentType)
	if err != nil {
		return nil, "", err
	}
	links, err = doc.Links(url)
	return links, doc.Charset, err
}

// add lists an element once, however often it is named.
func (j *judge) add(e *element) {
	key := normal(e.request)
	first := j.known[key]
	switch {
	case first == nil && len(j.elements) < maxElements:
		e.Method = key.Method
		j.known[key], j.elements = e, append(j.elements, e)
	case first == nil:
		if !slices.ContainsFunc(j.page.Warnings, func(w Warning) bool { return w.Kind == "too-many" }) {
			j.page.Complete = false
			j.warn("too-many", true, words.New("coherence.warn_too_many", words.Count("limit", maxElements)))
		}
	case first.State == "" && first.parent == e.parent:
		// A preload comes first, but says less than the element that uses the file.
		first.integrity = cmp.Or(first.integrity, e.integrity)
		if e.searchable(markup.HTML) && !first.searchable(markup.HTML) {
			first.Kind = e.Kind
		}
	}
}

// normal drops an empty query too, since stylesheets commonly name one font as "f.eot" and as "f.eot?#iefix".
func normal(r pick.Request) pick.Request {
	if path, query, _ := strings.Cut(r.URL, "?"); query == "" {
		r.URL = path
	}
	if r.URL = weburl.Normal(r.URL); r.Method == http.MethodGet {
		r.Method = ""
	}
	return r
}

func (r Request) request() pick.Request {
	url, _, _ := strings.Cut(r.URL, "#")
	return pick.Request{URL: url, Method: r.Method, BodySHA256: r.BodySHA256}
}

// addAsked adds the requests that no markup or CSS explains. A browser also reports the root and each step of a
// redirect, and these are no elements of their own.
func (j *judge) addAsked(ctx context.Context, asked []Request) error {
	explained := map[pick.Request]bool{normal(pick.Request{URL: j.root.URL, Method: j.root.Method, BodySHA256: j.root.RequestSHA256}): true}
	explain := func(route *pick.Route) {
		for _, c := range route.Redirects {
			explained[normal(pick.Request{URL: c.URL})] = true
		}
		if len(route.Redirects) > 0 {
			explained[normal(pick.Request{URL: route.URL})] = true
		}
	}
	for _, e := range j.elements {
		explain(e.route)
	}
	var found []*element
	for _, a := range asked {
		key := normal(a.request())
		if !weburl.IsWeb(a.URL) || j.known[key] != nil || explained[key] || len(found) > maxElements {
			continue
		}
		route, err := pick.Follow(ctx, j.served, j.root, a.request())
		if err != nil {
			return err
		}
		explained[key] = true
		explain(&route)
		e := &element{request: a.request(), route: &route}
		e.URL, e.Kind, e.FoundBy = e.request.URL, kindOf(a.Kind), cmp.Or(a.By, ByReplay)
		if e.Kind != string(markup.Frame) || route.Capture == nil || route.Capture.ID != j.root.ID {
			found = append(found, e)
		}
	}
	// The order in which a browser asks differs from run to run.
	slices.SortFunc(found, func(a, b *element) int {
		x, y := a.request, b.request
		return cmp.Or(strings.Compare(x.URL, y.URL), strings.Compare(x.Method, y.Method), strings.Compare(x.BodySHA256, y.BodySHA256))
	})
	for _, e := range found {
		j.add(e)
	}
	return nil
}

func kindOf(browserWord string) string {
	switch word := strings.ToLower(browserWord); word {
	case "image", "icon", "stylesheet", "script", "font", "frame", "object", "media", "track", "fetch":
		return word
	case "document", "iframe":
		return string(markup.Frame)
	case "style":
		return string(markup.Stylesheet)
	case "texttrack":
		return string(markup.Track)
	case "xhr", "eventsource", "ping":
		return string(markup.Fetch)
	}
	return "other"
}
