package secret

import (
	"bufio"
	"context"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/befund/befund/internal/proxy"
	"github.com/befund/befund/internal/warc"
)

// Discover returns the values that a WARC file of befund's own making sends or gets under a secret's name. Masked only
// there, they would still stand wherever the page repeats them, and its links would no longer name their records.
func Discover(ctx context.Context, src io.ReaderAt, size int64) ([]string, error) {
	found := discovered{}
	_, err := warc.Scan(ctx, src, size, warc.Handler{Record: func(r *warc.Record) error {
		if r.Type != "request" && r.Type != "response" {
			return nil
		}
		_, block, err := spooled(src, size, r)
		defer block.Close()
		if err == nil {
			found.fields(r.URL, formField)
			found.message(block.Reader(), r.Type == "response")
		}
		return err
	}})
	return slices.Sorted(maps.Keys(found)), err
}

type discovered map[string]bool

// add leaves out what may be an ordinary word, since masking that everywhere would garble the page.
func (d discovered) add(value string) {
	if len(value) >= shortestInPath && strings.ContainsAny(value, "0123456789") && !strings.ContainsAny(value, " \t") {
		d[value] = true
	}
}

func (d discovered) fields(text string, fields ...*regexp.Regexp) {
	for _, field := range fields {
		for _, m := range field.FindAllStringSubmatch(text, -1) {
			d.add(m[0][len(m[1]):])
		}
	}
}

func (d discovered) message(message *io.SectionReader, isResponse bool) {
	raw, _ := proxy.ReadHead(bufio.NewReader(io.NewSectionReader(message, 0, message.Size())))
	header := proxy.ParseFields(raw)
	for name, values := range header {
		if secretHeader.MatchString(name) {
			for _, value := range values {
				d.add(value)
			}
		}
	}
	body := io.NewSectionReader(message, int64(len(raw)), message.Size()-int64(len(raw)))
	text, _ := searchable(body, header, isResponse)
	d.fields(text, bodyFields(isResponse)...)
}
