package wacz

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/befund/befund/internal/weburl"
)

// Line is what the index says of one record. Numbers are written as text, as the players' own indexers do.
type Line struct {
	URL    string `json:"url"`
	MIME   string `json:"mime"`
	Status int    `json:"status,string"`
	Digest string `json:"digest"`
	// Length and Offset are those of the stored record in File, which is named without its folder.
	Length int64  `json:"length,string"`
	Offset int64  `json:"offset,string"`
	File   string `json:"filename"`
	// Method is empty for GET. Body is the request's, from [BodyQuery].
	Method string `json:"method,omitempty"`
	Body   string `json:"requestBody,omitempty"`

	Time time.Time `json:"-"`
}

// Page is a line of the list of pages.
type Page struct {
	ID    string    `json:"id"`
	URL   string    `json:"url"`
	Time  time.Time `json:"ts"`
	Title string    `json:"title"`
}

// Index collects a package's index and its list of pages.
type Index struct {
	lines [][]byte
	pages []Page
}

var keyBreaks = strings.NewReplacer(" ", "%20", "\n", "%0a", "\r", "%0d")

// Add lists a record.
//
// The key is the one that pywb searches for. ReplayWeb.page computes another, but passes over the keys of an index
// that is not compressed, and goes by the URL, which must be spelt as in the record. So this one form serves both.
func (x *Index) Add(l Line) {
	if l.Method == http.MethodGet {
		l.Method = ""
	}
	asked := l.URL
	if l.Method != "" {
		joint := "?"
		if strings.Contains(asked, "?") {
			joint = "&"
		}
		asked += joint + strings.TrimSuffix("__wb_method="+l.Method+"&"+l.Body, "&")
	}
	at := l.Time.UTC().Truncate(time.Millisecond)
	key := keyBreaks.Replace(weburl.Key(asked))
	stamp := strings.Replace(at.Format("20060102150405.000"), ".", "", 1)
	x.lines = append(x.lines, append([]byte(key+" "+stamp+" "), JSON(l, "")...))
	isPage := slices.Contains([]string{"text/html", "application/xhtml+xml", "application/pdf"}, l.MIME)
	if isPage && l.Method == "" && l.Status == http.StatusOK && l.URL == weburl.Normal(l.URL) {
		x.pages = append(x.pages, Page{ID: strconv.Itoa(len(x.pages) + 1), URL: l.URL, Time: at, Title: l.URL})
	}
}

// Len counts the records.
func (x *Index) Len() int { return len(x.lines) }

// CDXJ returns the index, sorted bytewise.
func (x *Index) CDXJ() []byte {
	slices.SortFunc(x.lines, bytes.Compare)
	return bytes.Join(x.lines, nil)
}

// Pages returns the list of pages.
func (x *Index) Pages() []byte {
	list := []byte(`{"format":"json-pages-1.0","id":"pages","title":"All Pages"}` + "\n")
	slices.SortStableFunc(x.pages, func(a, b Page) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.URL, b.URL)) })
	for _, p := range x.pages {
		list = append(list, JSON(p, "")...)
	}
	return list
}

// Newest returns the newest page of a URL, or the zero page.
func (x *Index) Newest(url string) (newest Page) {
	url = weburl.Normal(url)
	for _, p := range x.pages {
		if p.URL == url && p.Time.After(newest.Time) {
			newest = p
		}
	}
	return newest
}
