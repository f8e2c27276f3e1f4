package main

import (
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/befund/befund/internal/warc/warctest"
)

func init() { benchmarks["date"] = datingVersions }

// datingVersions sets a long history beside one with the same versions captured once. If each version is read once, the
// further captures cost about as much as listing them.
func datingVersions(b *bench) {
	const url, versions = "http://works.example/pump", 50
	history := func(name string, captures int) string {
		var file []byte
		for i := range captures {
			version := i * versions / captures
			body := fmt.Sprintf("<title>Pump</title><p>Model %d has %s.", version, []string{"ball races", "a magnetic bearing"}[version/10%2]) +
				strings.Repeat("<p>The rotor turns in a housing of <b>cast iron</b>, and needs little care.</p>", 400)
			file = append(file, warctest.Gzip(warctest.Response(url, time.Date(2010, 1, 1, i, 0, 0, 0, time.UTC), 200, body, "Content-Type: text/html"))...)
		}
		check(os.WriteFile(b.path(name+".warc.gz"), file, 0o600))
		b.befund("import", b.path(name+".warc.gz"), "--case", b.fresh(name))
		return b.path(name)
	}
	long, short := history("long", 10_000), history("short", versions)
	date := func(dir string) cost {
		return b.befund("date", url, "--text", "magnetic bearing", "--json", "--case", dir)
	}
	b.compare("date over 10,000 captures of 50 versions", "date over the 50 versions alone, plus list of the 10,000", 1.5,
		func() cost { return date(long) },
		func() cost {
			return cost{time: date(short).time + b.befund("list", url, "--json", "--case", long).time}
		})
}
