package main

import (
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/befund/befund/internal/warc/warctest"
)

func init() { benchmarks["about"] = aboutGrowth }

// aboutGrowth times a tenfold page. Each picture has a nearer and a better capture, so every step has work to do.
func aboutGrowth(b *bench) {
	const url = "http://shop.example/"
	at := time.Date(2019, 3, 14, 12, 0, 0, 0, time.UTC)
	crawl := func(count int) string {
		var page strings.Builder
		var records []warctest.Record
		for i := range count {
			fmt.Fprintf(&page, "<span>Item %d <img src=%[1]d.gif width=60 height=40></span>\n", i)
			picture := fmt.Sprintf("%s%d.gif", url, i)
			records = append(records,
				warctest.Response(picture, at.AddDate(0, 0, -1), 200, dot(color.Black), "Content-Type: image/gif"),
				warctest.Response(picture, at.AddDate(0, 1, 0), 200, dot(color.White), "Content-Type: image/gif", "Last-Modified: Thu, 14 Mar 2019 06:00:00 GMT"))
		}
		records = append(records, warctest.Response(url, at, 200, page.String(), "Content-Type: text/html"))
		file := b.fresh(fmt.Sprintf("%d.warc.gz", count))
		check(os.WriteFile(file, warctest.Gzip(records...), 0o600))
		return file
	}
	first := func(file string) func() cost {
		return func() cost {
			b.befund("import", file, "--case", b.fresh(filepath.Base(file)+".case"))
			return b.befund("about", url, "--case", file+".case")
		}
	}
	again := func(file string) func() cost {
		return func() cost { return b.befund("about", url, "--case", file+".case") }
	}
	small, large := crawl(100), crawl(1000)
	b.compare("about on 1,000 elements, with its replay", "100 elements", 10, first(large), first(small))
	b.compare("about on 1,000 elements, from the kept replay", "100 elements", 10, again(large), again(small))
}

func dot(c color.Color) string {
	var file strings.Builder
	check(gif.Encode(&file, image.NewPaletted(image.Rect(0, 0, 1, 1), color.Palette{c}), nil))
	return file.String()
}
