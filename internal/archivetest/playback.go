package archivetest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/weburl"
)

// find answers by itself where there is no capture to serve.
func (a *Archive) find(w http.ResponseWriter, r *http.Request, rest string) (*Capture, archive.Playback) {
	p, _ := archive.SplitPlayback("/" + rest)
	at, _, _ := archive.ParseStamp(p.Stamp)
	c := a.nearest(p.URL, at)
	switch {
	case a.excludes(p.URL):
		fmt.Fprint(w, "<p>This URL has been excluded from the Wayback Machine.</p>")
		return nil, p
	case c == nil:
		http.NotFound(w, r)
	}
	return c, p
}

func (a *Archive) waybackPlayback(w http.ResponseWriter, r *http.Request, rest string) {
	c, p := a.find(w, r, rest)
	if c == nil {
		return
	}
	own := archive.Playback{Prefix: a.URL + "/web/", Stamp: c.Stamp, Flag: p.Flag, URL: c.URL}
	if p.Stamp != c.Stamp {
		w.Header().Set("Location", own.String())
		w.Header().Set("X-Archive-Redirect-Reason", "found capture at "+c.Stamp)
		w.WriteHeader(http.StatusFound)
		return
	}
	w.Header().Set("X-Archive-Src", "crawl-"+c.Stamp[:4]+"/part.warc.gz")
	location := c.Header.Get("Location")
	if location != "" {
		own.URL, _ = weburl.Resolve(c.URL, location)
		location = own.String()
	}
	a.serve(w, c, location, p.Flag == archive.Raw)
}

// pywbPlayback serves the nearest capture without a redirect.
func (a *Archive) pywbPlayback(w http.ResponseWriter, r *http.Request, rest string) {
	if c, p := a.find(w, r, rest); c != nil {
		a.serve(w, c, c.Header.Get("Location"), p.Flag == archive.Raw)
	}
}

func (a *Archive) mementoURL(c *Capture) string {
	return a.URL + "/memento/m/" + strconv.Itoa(slices.Index(a.all(), c))
}

func (a *Archive) timeGate(w http.ResponseWriter, r *http.Request, url string) {
	at, err := http.ParseTime(r.Header.Get("Accept-Datetime"))
	if err != nil {
		at = time.Now()
	}
	c := a.nearest(url, at)
	if c == nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Vary", "accept-datetime")
	w.Header().Set("Location", a.mementoURL(c))
	w.WriteHeader(http.StatusFound)
}

func (a *Archive) memento(w http.ResponseWriter, _ *http.Request, index string) {
	c := a.all()[number(index)]
	a.serve(w, c, c.Header.Get("Location"), true)
}

func (a *Archive) serve(w http.ResponseWriter, c *Capture, location string, raw bool) {
	h := w.Header()
	for name, values := range c.Header {
		if name != "Content-Type" && name != "Location" {
			h["X-Archive-Orig-"+name] = values
		}
	}
	h["Content-Type"] = c.Header["Content-Type"]
	h.Set("Memento-Datetime", c.time().Format(http.TimeFormat))
	h.Set("Last-Modified", c.time().Format(http.TimeFormat)) // the archive's own, which must not pass for the origin's
	h.Set("Link", "<"+c.URL+`>; rel="original"`)
	if location != "" {
		h.Set("Location", location)
	}
	body := []byte(c.Body)
	if !raw {
		body = append(body, "<!-- rewritten -->"...)
	}
	if a.Gzip {
		h.Set("Content-Encoding", "gzip")
		body = compress(body)
	}
	w.WriteHeader(c.Status)
	_, _ = w.Write(body)
}

func compress(data []byte) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write(data)
	_ = z.Close()
	return b.Bytes()
}

func (c *Capture) record() []byte {
	var block bytes.Buffer
	fmt.Fprintf(&block, "HTTP/1.1 %d %s\r\n", c.Status, http.StatusText(c.Status))
	_ = c.Header.Write(&block)
	block.WriteString("\r\n" + c.Body)
	return compress(fmt.Appendf(nil, "WARC/1.0\r\nWARC-Type: response\r\nWARC-Record-ID: <urn:x:%s>\r\nWARC-Date: %s\r\nWARC-Target-URI: %s\r\n"+
		"Content-Type: application/http; msgtype=response\r\nContent-Length: %d\r\n\r\n%s\r\n\r\n",
		c.Stamp, c.time().Format(time.RFC3339), c.URL, block.Len(), block.Bytes()))
}

func (a *Archive) crawlData(w http.ResponseWriter, r *http.Request, name string) {
	c := a.all()[number(strings.TrimSuffix(name, ".warc.gz"))]
	padding := make([]byte, recordOffset)
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(slices.Concat(padding, c.record(), padding)))
}

type saveJob struct {
	url        string
	screenshot bool
	polled     bool
}

// save is Save Page Now. Each job is pending when first asked about.
func (a *Archive) save(w http.ResponseWriter, r *http.Request, rest string) {
	if r.Header.Get("Authorization") != "LOW "+a.Keys {
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, `{"message": "You need to be logged in, not `+r.Header.Get("Authorization")+`"}`)
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	answer := map[string]string{}
	defer func() { _ = json.NewEncoder(w).Encode(answer) }()
	if r.Method == http.MethodPost {
		answer["job_id"] = strconv.Itoa(len(a.jobs))
		a.jobs = append(a.jobs, &saveJob{url: r.FormValue("url"), screenshot: r.FormValue("capture_screenshot") == "1"})
		return
	}
	switch job := a.jobs[number(strings.TrimPrefix(rest, "/status/"))]; {
	case !job.polled:
		answer["status"], job.polled = "pending", true
	case a.SaveError != "":
		answer["status"], answer["status_ext"] = "error", a.SaveError
	default:
		answer["status"], answer["timestamp"], answer["original_url"] = "success", archive.Stamp(time.Now()), job.url
		if job.screenshot {
			answer["screenshot"] = a.URL + "/screenshot/" + job.url
		}
	}
}
