package viewer

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"

	"github.com/befund/befund/internal/markup"
	"github.com/befund/befund/internal/pick"
	"github.com/befund/befund/internal/replay"
	"github.com/befund/befund/internal/weburl"
	"github.com/befund/befund/internal/words"
)

// gap is why a request has no answer. It is a finding, unlike an error.
type gap struct{ error }

// purpose is what the browser wants a body for, which decides what is rewritten.
type purpose string

const (
	asDocument purpose = "document"
	asSheet    purpose = "sheet"
	asStored   purpose = "stored"
	// asUnknown is that of a client which does not say.
	asUnknown purpose = "unknown"
)

func purposeOf(r *http.Request) purpose {
	switch r.Header.Get("Sec-Fetch-Dest") {
	case "iframe", "frame", "object", "embed":
		return asDocument
	case "style":
		return asSheet
	case "":
		return asUnknown
	}
	return asStored
}

// fetch is one request for archived content.
type fetch struct {
	*frame
	r *http.Request
	// url is the archived URL, origin its origin, and own the origin at which it was asked for.
	url, origin, own string
	purpose          purpose
}

const maxRequestBody = 16 << 20

func (h *Handler) serveContent(w http.ResponseWriter, r *http.Request, label string) {
	f, origin, ok := h.frameAt(label)
	if !ok {
		w.Header().Set("Content-Security-Policy", "default-src 'none'; sandbox")
		h.refuse(w, http.StatusGone, words.Error("viewer.expired"))
		return
	}
	path := target(r)
	q := &fetch{frame: f, r: r, url: archivedURL(origin, path), origin: origin, own: f.scheme + label + "." + f.site, purpose: purposeOf(r)}
	q.confine(w.Header())
	switch {
	case r.Header.Get("Sec-Fetch-Dest") == "document":
		// Outside the frame it would lack the banner, and could leave for the live web.
		redirect(w, http.StatusSeeOther, f.scheme+f.site+h.Prefix+"/"+f.state.link("view", "url", q.url))
	case r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "":
		w.Header().Set("Access-Control-Allow-Methods", r.Header.Get("Access-Control-Request-Method"))
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
	case path == scriptPath:
		q.script(w)
	case path == reportPath:
		f.log.readReport(r.Body, f.site)
		w.WriteHeader(http.StatusNoContent)
	case strings.HasPrefix(path, hopPath):
		if address, err := q.placeOf(q.url); err != nil {
			h.explain(w, q, err)
		} else {
			redirect(w, http.StatusTemporaryRedirect, address)
		}
	default:
		h.answer(w, q)
	}
}

// archivedURL returns the URL that a path stands for on an archived origin.
func archivedURL(origin, path string) string {
	if url, ok := strings.CutPrefix(path, hopPath); ok {
		return url
	}
	return origin + path
}

func (q *fetch) confine(header http.Header) {
	header.Set("Content-Security-Policy", q.policy(q.own))
	header.Set("Cross-Origin-Resource-Policy", "same-site")
	header.Set("Referrer-Policy", "same-origin")
	// A redirect between two origins makes the browser send "null".
	if from := q.r.Header.Get("Origin"); q.isArchived(from) || from == "null" && q.r.Header.Get("Sec-Fetch-Site") == "same-site" {
		header.Set("Access-Control-Allow-Origin", from)
		header.Set("Access-Control-Allow-Credentials", "true")
	}
}

func (q *fetch) placeOf(ref string) (string, error) {
	url, ok := weburl.Resolve(q.url, ref)
	if !ok || !weburl.IsWeb(url) {
		return "", gap{words.Error("viewer.gap.not_web")}
	}
	address, ok := q.place(url)
	if !ok {
		return "", gap{words.Error("viewer.gap.hosts", words.Count("limit", maxOrigins))}
	}
	if _, fragment, ok := strings.Cut(ref, "#"); ok {
		address += "#" + fragment
	}
	return address, nil
}

func (h *Handler) answer(w http.ResponseWriter, q *fetch) {
	if q.r.Header.Get("Service-Worker") != "" {
		// It would answer in the case's place.
		h.explain(w, q, gap{words.Error("viewer.gap.service_worker")})
		return
	}
	plain := q.r.Method == http.MethodGet
	key := q.own + " " + string(q.purpose) + q.r.Header.Get("Sec-Fetch-User") + " " + q.url
	if a, ok := h.replies.get(key); ok && plain {
		h.send(w, q.r, a)
		return
	}
	a, err := q.reply()
	if err != nil {
		h.explain(w, q, err)
		return
	}
	defer a.close()
	// The same URL may redirect once and answer the next time.
	if plain && a.status != http.StatusPartialContent && !pick.IsRedirect(a.capture) {
		h.remember(key, a)
	}
	h.send(w, q.r, a)
}

func (q *fetch) find() (replay.Match, error) {
	request := pick.Request{URL: q.url, Method: q.r.Method}
	if q.r.ContentLength != 0 {
		hash := sha256.New()
		if n, err := io.Copy(hash, io.LimitReader(q.r.Body, maxRequestBody+1)); err != nil || n > maxRequestBody {
			return replay.Match{}, gap{words.Error("viewer.gap.request_body", words.Bytes("limit", maxRequestBody))}
		} else if n > 0 {
			request.BodySHA256 = hex.EncodeToString(hash.Sum(nil))
		}
	}
	match, ok, err := q.lookup.Find(q.r.Context(), request)
	switch c := match.Capture; {
	case err != nil:
		return match, err
	case !ok:
		return match, gap{words.Error("viewer.gap.not_held")}
	case match.Loop:
		return match, gap{words.Error("viewer.gap.loop")}
	case !pick.Readable(c) || !hasFinalStatus(c) || c.Status == http.StatusNotModified:
		return match, gap{words.Error("viewer.gap.no_body", words.Text("capture", c.ID))}
	}
	return match, nil
}

func (q *fetch) reply() (*reply, error) {
	match, err := q.find()
	if err != nil {
		return nil, err
	}
	a, err := openReply(q.r.Context(), q.reader, match.Capture)
	if err != nil {
		return nil, err
	}
	if markup.IsPart(a.status, a.header) {
		a.close()
		a, err = q.storedRange(q.r.Context(), match.Capture, q.r.Header.Get("Range"))
	} else if err = q.adapt(a); err != nil {
		a.close()
	}
	if err != nil {
		return nil, err
	}
	q.log.served(q.url, q.root, match, a.cut)
	return a, nil
}

// passedHeaders is a list of what may pass, not of what may not: headers that make a browser connect somewhere, or
// that carry a session, are too many to name.
func passedHeaders(a *reply) http.Header {
	header := http.Header{}
	for _, name := range []string{"Content-Language", "Last-Modified"} {
		if values := a.header[name]; values != nil {
			header[name] = values
		}
	}
	if contentType := a.contentType(); contentType != "" {
		header.Set("Content-Type", contentType)
	}
	return header
}

// adapt turns the origin's response into the copy for the browser.
func (q *fetch) adapt(a *reply) error {
	location := a.header.Get("Location")
	a.header = passedHeaders(a)
	if a.status == http.StatusPartialContent {
		a.status = http.StatusOK
	}
	if pick.IsRedirect(a.capture) && location != "" {
		address, err := q.placeOf(location)
		a.header.Set("Location", address)
		a.close()
		a.body, a.size = nil, 0
		return err
	}
	format := markup.FormatOf(a.body, a.contentType())
	switch {
	case q.purpose == asSheet, q.purpose == asUnknown && format == markup.CSS:
		return q.rewrite(a, func() (markup.Rewritten, error) {
			return q.rewriter(q.origin, q.own).CSS(a.body, a.contentType(), q.url, "")
		})
	case q.purpose == asDocument, q.purpose == asUnknown && format != markup.Plain:
		return q.document(a, format)
	}
	if recorded, asked := replay.Callback(a.capture.URL), replay.Callback(q.url); recorded != asked && recorded != "" && a.rest == nil {
		a.body = []byte(strings.ReplaceAll(string(a.body), recorded, asked))
		a.size = int64(len(a.body))
	}
	return nil
}

func (q *fetch) rewrite(a *reply, do func() (markup.Rewritten, error)) error {
	if err := a.read(markup.MaxSize); err != nil {
		return err
	}
	copied, err := do()
	if err != nil {
		return gap{words.Error("viewer.gap.not_rewritten", words.Cause(err))}
	}
	a.body, a.size = copied.Body, int64(len(copied.Body))
	return nil
}

// document gives a body the type under which it was examined, so that the browser finds no markup that was not rewritten.
func (q *fetch) document(a *reply, format markup.Format) error {
	isRoot := a.capture.ID == q.root.ID
	a.header.Set("X-Content-Type-Options", "nosniff")
	contentType := a.contentType()
	if clicked := q.r.Header.Get("Sec-Fetch-User") != ""; q.purpose == asDocument && !isRoot && !format.IsHTML() &&
		(clicked || format == markup.Binary && !isMedia(binaryType(a))) {
		// A file cannot carry the script that tells the banner of it.
		a.close()
		*a = *q.notice(http.StatusOK, words.New("viewer.not_a_page"), true)
		return nil
	}
	switch format {
	case markup.Binary:
		a.header.Set("Content-Type", binaryType(a))
		return nil
	case markup.Plain, markup.CSS:
		a.header.Set("Content-Type", "text/plain; charset="+markup.Decode(a.body, contentType).Charset)
		return nil
	}
	rewriter := q.rewriter(q.origin, q.own)
	rewriter.Head = q.scriptTag(isRoot, a.capture.Method, a.capture.ID)
	return q.rewrite(a, func() (markup.Rewritten, error) {
		copied, err := rewriter.HTML(a.body, contentType, q.url)
		a.header.Set("Content-Type", documentTypes[format]+"; charset="+copied.Charset)
		return copied, err
	})
}

var documentTypes = map[markup.Format]string{
	markup.HTML: "text/html", markup.XHTML: "application/xhtml+xml", markup.SVG: "image/svg+xml", markup.XML: "application/xml",
}

// binaryType goes by the body where the label is not that of a picture, sound or film.
func binaryType(a *reply) string {
	for _, t := range []string{a.capture.MIME, http.DetectContentType(a.body)} {
		if isMedia(t) || t == "application/pdf" {
			return t
		}
	}
	return "application/octet-stream"
}

func isMedia(mediaType string) bool {
	kind, _, _ := strings.Cut(mediaType, "/")
	return (kind == "image" || kind == "audio" || kind == "video") && !strings.Contains(mediaType, "xml")
}

// scriptTag tells the script whether its document is the one that the banner describes.
func (q *fetch) scriptTag(isRoot bool, method, id string) string {
	data := ""
	if isRoot {
		data = ` data-root=""`
	} else if cmp.Or(method, http.MethodGet) != http.MethodGet {
		data = ` data-capture="` + html.EscapeString(id) + `"`
	}
	return `<script charset="utf-8" src="` + q.own + scriptPath + `"` + data + `></script>`
}

func (q *fetch) script(w http.ResponseWriter) {
	settings, _ := json.Marshal(struct {
		Origin string `json:"origin"`
		Own    string `json:"own"`
		Holder string `json:"holder"`
		Hop    string `json:"hop"`
	}{q.origin, q.own, q.scheme + q.site, hopPath})
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	fmt.Fprintf(w, "(%s)(%s);\n", pageScript, settings)
	if q.state.scripts {
		_, _ = io.WriteString(w, replay.ClockScript(q.root.Captured))
	}
}

// explain answers a request that gets no capture, and notes that for the banner.
func (h *Handler) explain(w http.ResponseWriter, q *fetch, err error) {
	status, kind := http.StatusNotFound, missing
	if reason, ok := errors.AsType[gap](err); ok {
		err = reason.error
	} else if status, kind = http.StatusInternalServerError, flawed; q.r.Context().Err() != nil {
		return
	}
	if kind == flawed {
		h.report(q.r.Context(), err)
	}
	q.log.add(entry{kind, q.url, words.Of(err)})
	if q.purpose == asDocument || q.purpose == asUnknown {
		h.send(w, q.r, q.notice(status, words.Of(err), false))
	} else {
		w.WriteHeader(status)
	}
}
