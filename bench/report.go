package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/befund/befund/internal/warc/warctest"
)

func init() { benchmarks["report"] = largeReport }

// largeReport sets twenty tall pages of 25 elements each, and then ten times that. Their replays are filed first, so
// that no browser is measured.
func largeReport(b *bench) {
	at := time.Date(2020, 3, 14, 9, 30, 0, 0, time.UTC)
	var records []warctest.Record
	var urls []string
	for page := range 20 {
		url := fmt.Sprintf("http://shop.example/%d/", page)
		var html strings.Builder
		for i := range 25 {
			fmt.Fprintf(&html, `<p><img src="%d.svg" width="600" height="100"> Article %d of page %d`, i, i, page)
			picture := fmt.Sprintf(`<svg xmlns="http://www.w3.org/2000/svg"><rect width="600" height="100" fill="hsl(%d 60%% 70%%)"/></svg>`, page*25+i)
			records = append(records, warctest.Response(fmt.Sprint(url, i, ".svg"), at.Add(time.Second), 200, picture, "Content-Type: image/svg+xml"))
		}
		records, urls = append(records, warctest.Response(url, at, 200, html.String(), "Content-Type: text/html")), append(urls, url)
	}
	check(os.WriteFile(b.path("shop.warc.gz"), warctest.Gzip(records...), 0o600))
	report := func(times int, more ...string) cost {
		return b.befund(slices.Concat([]string{"report", "--case", b.path("case")}, more, slices.Repeat(urls, times))...)
	}
	report(1, "--import", b.path("shop.warc.gz"))
	fmt.Printf("report with 500 elements and 20 screenshots\n    peak memory %d MB (target 300)\n", report(1).memory/1e6)
	b.compare("report of ten times that", "the first", 10,
		func() cost { return report(10, "--max-pdf", "500MB") },
		func() cost { return report(1) })
}
