package archivetest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/httpmsg"
	"github.com/befund/befund/internal/weburl"
)

const crawlID = "CC-MAIN-2020-05"

// matching returns the listed captures that a query asks for, in the index's order.
func (a *Archive) matching(q url.Values) []*Capture {
	key := weburl.Key(q.Get("url"))
	host, _, _ := strings.Cut(key, ")")
	found := slices.DeleteFunc(a.all(), func(c *Capture) bool {
		own := weburl.Key(c.URL)
		matches := own == key
		switch q.Get("matchType") {
		case "prefix":
			matches = strings.HasPrefix(own, key)
		case "domain":
			matches = strings.HasPrefix(own, host+")") || strings.HasPrefix(own, host+",")
		}
		return c.Unlisted || !matches || c.Stamp < q.Get("from") || q.Has("to") && c.Stamp > q.Get("to")
	})
	slices.SortStableFunc(found, func(x, y *Capture) int {
		return cmp.Or(strings.Compare(weburl.Key(x.URL), weburl.Key(y.URL)), strings.Compare(x.Stamp, y.Stamp))
	})
	return found
}

func (c *Capture) typeAndStatus() (mime, status string) {
	if c.Revisit {
		return "warc/revisit", "-"
	}
	return cmp.Or(httpmsg.MediaType(c.Header.Get("Content-Type")), "unk"), strconv.Itoa(c.Status)
}

func number(text string) int {
	n, _ := strconv.Atoi(text)
	return n
}

func (a *Archive) waybackIndex(w http.ResponseWriter, r *http.Request, _ string) {
	q := r.URL.Query()
	if a.excludes(q.Get("url")) {
		w.Header().Set("X-Archive-Wayback-Runtime-Error", "org.archive.wayback.exception.AdministrativeAccessControlException: Blocked Site Error")
		w.WriteHeader(http.StatusForbidden)
		return
	}
	rows := a.matching(q)
	start, limit := number(strings.TrimPrefix(q.Get("resumeKey"), "at%2C")), cmp.Or(number(q.Get("limit")), len(rows))
	if limit < 0 {
		start, limit = max(0, len(rows)+limit), -limit
	} else if q.Has("showResumeKey") {
		limit = min(limit, cmp.Or(a.PageSize, limit))
	}
	end := min(start+limit, len(rows))
	for _, c := range rows[start:end] {
		mime, status := c.typeAndStatus()
		fmt.Fprintln(w, weburl.Key(c.URL), c.Stamp, c.URL, mime, status, c.digest(), len(c.Body)+300)
	}
	if end < len(rows) && q.Has("showResumeKey") {
		fmt.Fprintf(w, "\nat%%2C%d\n", end)
	}
}

func (a *Archive) pages(rows []*Capture) [][]*Capture {
	return slices.Collect(slices.Chunk(rows, cmp.Or(a.PageSize, 1<<30)))
}

func (a *Archive) pywbIndex(w http.ResponseWriter, r *http.Request, _ string) {
	q := r.URL.Query()
	rows := a.matching(q)
	if q.Get("sort") == "reverse" {
		slices.Reverse(rows)
	}
	rows = rows[:min(len(rows), cmp.Or(number(q.Get("limit")), len(rows)))]
	switch pages := a.pages(rows); {
	case a.PageSize > 0 && q.Has("showNumPages"):
		fmt.Fprintf(w, `{"pages": %d, "pageSize": 5, "blocks": %[1]d}`, len(pages))
	case len(rows) == 0:
		noCaptures(w)
	default:
		for _, c := range pages[number(q.Get("page"))] {
			objectRow(w, c, map[string]string{"filename": "own.warc.gz", "source-coll": "pywb"})
		}
	}
}

func noCaptures(w http.ResponseWriter) {
	http.Error(w, `{"message": "No Captures found for: it"}`, http.StatusNotFound)
}

func objectRow(w http.ResponseWriter, c *Capture, row map[string]string) {
	row["urlkey"], row["timestamp"], row["url"], row["digest"] = weburl.Key(c.URL), c.Stamp, c.URL, c.digest()
	row["mime"], row["status"] = c.typeAndStatus()
	_ = json.NewEncoder(w).Encode(row)
}

func (a *Archive) crawls(w http.ResponseWriter, _ *http.Request, _ string) {
	fmt.Fprintf(w, `[{"id": %q}]`, crawlID)
}

// recordOffset is where each record lies in its file.
const recordOffset = 1000

func (a *Archive) crawlIndex(w http.ResponseWriter, r *http.Request, _ string) {
	pages, page := a.pages(a.matching(r.URL.Query())), number(r.URL.Query().Get("page"))
	switch {
	case page > 0 && page >= len(pages):
		http.Error(w, `{"message": "Page invalid"}`, http.StatusBadRequest)
	case len(pages) == 0:
		noCaptures(w)
	default:
		for _, c := range pages[page] {
			objectRow(w, c, map[string]string{
				"filename": fmt.Sprintf("crawl-data/%d.warc.gz", slices.Index(a.all(), c)),
				"offset":   strconv.Itoa(recordOffset), "length": strconv.Itoa(len(c.record())),
			})
		}
	}
}

func (a *Archive) timeMap(w http.ResponseWriter, r *http.Request, url string) {
	a.timeMapPage(w, r, "0/"+url)
}

func (a *Archive) timeMapPage(w http.ResponseWriter, r *http.Request, rest string) {
	text, original, _ := strings.Cut(rest, "/")
	pages, page := a.pages(a.matching(url.Values{"url": {original}})), number(text)
	if page >= len(pages) {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/link-format")
	fmt.Fprintf(w, "<%s>; rel=\"original\",\n<%s/memento/timegate/%[1]s>; rel=\"timegate\"", original, a.URL)
	for _, c := range pages[page] {
		fmt.Fprintf(w, ",\n<%s>; rel=\"memento\"; datetime=\"%s\"", a.mementoURL(c), c.time().Format(http.TimeFormat))
	}
	if page+1 < len(pages) {
		fmt.Fprintf(w, ",\n<%s/memento/page/%d/%s>; rel=\"timemap\"; type=\"application/link-format\"", a.URL, page+1, original)
	}
}
