package main

import (
	"bufio"
	"os"

	"github.com/befund/befund/internal/warc/warctest"
)

func init() { benchmarks["import"] = importing }

func importing(b *bench) {
	for _, kind := range []struct {
		name  string
		shape warctest.Shape
	}{{"large", warctest.Large}, {"small", warctest.Small}} {
		file := b.fresh("crawl.warc.gz")
		f, err := os.Create(file)
		check(err)
		w := bufio.NewWriter(f)
		_, err = warctest.Generate(w, 200e6, kind.shape)
		check(err)
		check(w.Flush())
		check(f.Sync())
		check(f.Close())
		b.compare("import of a 200 MB .warc.gz of "+kind.name+" records", "gzip -t", 2,
			func() cost { return b.befund("import", file, "--case", b.fresh("case")) },
			func() cost { return b.command("gzip", "-t", file) })
	}
}
