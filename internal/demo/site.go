package demo

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"mime"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/befund/befund/internal/disk"
	"github.com/befund/befund/internal/warc"
)

//go:embed site
var site embed.FS

// shop is the made-up site at one time.
type shop struct {
	Price, Guarantee, Delivery string
	HasBanner                  bool
	// Banner is the text of a picture that keeps its address while its content changes.
	Banner, BannerColour string
	bannerSince          string
}

var (
	in2019 = shop{Price: "149.00", Guarantee: "five years", Delivery: "Delivery is free."}
	in2021 = shop{Price: "179.00", Guarantee: "two years", Delivery: "Delivery costs 6.90 euros.", HasBanner: true}
	in2023 = shop{Banner: "50 % off all lamps", BannerColour: "#b3261e", bannerSince: "2023-11-20T07:15:00Z"}
	today  = shop{"199.00", "two years", "Delivery costs 6.90 euros.", true, "Winter collection", "#2f5d46", "2025-10-01T09:00:00Z"}
)

const launched = "2018-10-02T10:00:00Z"

// file returns one of the site's files with its headers, or nil if there is no such file.
func (s shop) file(name string) ([]byte, http.Header) {
	t, err := template.ParseFS(site, "site/"+name)
	var body bytes.Buffer
	if err != nil || t.Execute(&body, s) != nil {
		return nil, nil
	}
	header := http.Header{"Content-Type": {mime.TypeByExtension(path.Ext(name))}}
	switch name {
	case "index.html":
	case "banner.svg":
		header.Set("Last-Modified", at(s.bannerSince).Format(http.TimeFormat))
	default:
		header.Set("Last-Modified", at(launched).Format(http.TimeFormat))
	}
	return body.Bytes(), header
}

func at(text string) time.Time {
	t, err := time.Parse(time.RFC3339, text)
	if err != nil {
		panic(err) // the times are constants
	}
	return t
}

func fileOf(urlPath string) string {
	if urlPath == "" {
		return "index.html"
	}
	return urlPath
}

func (s shop) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, header := s.file(fileOf(strings.TrimPrefix(r.URL.Path, "/")))
	if body == nil {
		http.NotFound(w, r)
		return
	}
	for name, values := range header {
		w.Header()[name] = values
	}
	_, _ = w.Write(body)
}

// writePast writes what a crawler might have kept. It missed the banner in 2021, and the only one that it has is
// from a sale in 2023. So a replay of the page of 2021 shows a discount of more than two years later.
func writePast(name, base string) error {
	var file bytes.Buffer
	w := warc.NewWriter(&file)
	if err := w.Info(warc.Field{Name: "description", Value: "Made up by befund demo. Not evidence."}); err != nil {
		return err
	}
	for _, c := range []struct {
		shop     shop
		path, at string
	}{
		{in2019, "", "2019-05-06T10:12:00Z"},
		{in2019, "shop.css", "2019-05-06T10:12:02Z"},
		{in2019, "lamp.svg", "2019-05-06T10:12:03Z"},
		{in2021, "", "2021-03-14T09:30:00Z"},
		{in2021, "shop.css", "2021-03-14T09:30:01Z"},
		{in2021, "lamp.svg", "2021-06-02T17:45:10Z"},
		{in2023, "banner.svg", "2023-11-24T12:00:00Z"},
	} {
		body, header := c.shop.file(fileOf(c.path))
		header.Set("Date", at(c.at).Format(http.TimeFormat))
		var response bytes.Buffer
		fmt.Fprintf(&response, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n", len(body))
		_ = header.Write(&response)
		response.WriteString("\r\n" + string(body))
		if _, err := w.Exchange(warc.Exchange{URL: base + c.path, Date: at(c.at), Response: bytes.NewReader(response.Bytes())}); err != nil {
			return err
		}
	}
	return disk.WriteFile(name, file.Bytes(), 0o666)
}
