package archive

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/befund/befund/internal/when"
	"github.com/befund/befund/internal/words"
)

// link is an entry of a Link header or a TimeMap (RFC 6690).
type link struct {
	target, rel, datetime, mediaType string
}

func (l link) is(relation string) bool { return slices.Contains(strings.Fields(l.rel), relation) }

var linkStart = regexp.MustCompile(`^<([^<>]*>\s*;|https?://[^<>]*$)`)

func isLinkFormat(start []byte) bool { return linkStart.Match(start) }

// readEntry returns the text up to the next comma between links. Dates and URLs hold commas of their own.
func readEntry(in *bufio.Reader) (string, error) {
	var entry []byte
	var closer byte
	for len(entry) <= maxLine {
		b, err := in.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && closer != 0:
			return "", words.Error("archive.index_broken", words.Cause(io.ErrUnexpectedEOF))
		case err != nil, b == ',' && closer == 0:
			return strings.TrimSpace(string(entry)), err
		case closer != 0 && (b == closer || b == '\n'): // one unclosed entry must not swallow the rest
			closer = 0
			if b == '\n' {
				return "… " + strings.TrimSpace(string(entry)), nil
			}
		case closer == 0 && b == '<':
			closer = '>'
		case closer == 0 && b == '"':
			closer = '"'
		}
		entry = append(entry, b)
	}
	return "", words.Error("archive.row_too_long", words.Bytes("limit", maxLine))
}

var linkParameter = regexp.MustCompile(`;\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))`)

func parseLink(entry string) (link, bool) {
	target, rest, closed := strings.Cut(entry, ">")
	if !closed || !strings.HasPrefix(target, "<") {
		return link{}, false
	}
	l := link{target: strings.TrimSpace(target[1:])}
	for _, m := range linkParameter.FindAllStringSubmatch(rest, -1) {
		switch value := m[2] + m[3]; strings.ToLower(m[1]) {
		case "rel":
			l.rel = strings.ToLower(value)
		case "datetime":
			l.datetime = value
		case "type":
			l.mediaType = value
		}
	}
	return l, l.rel != ""
}

// Related returns the target of the first link with the given relation in a reply's Link headers, or "".
func Related(header http.Header, relation string) string {
	for _, value := range header.Values("Link") {
		in := bufio.NewReader(strings.NewReader(value))
		for more := true; more; {
			entry, err := readEntry(in)
			if l, ok := parseLink(entry); ok && l.is(relation) {
				return l.target
			}
			more = err == nil
		}
	}
	return ""
}

func (r *indexReader) timeMap() error {
	original := r.scope.URL
	for {
		entry, err := readEntry(r.in)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		l, ok := parseLink(entry)
		switch l.target = unescaped(l.target, r.scope.URL); {
		case entry == "":
		case !ok:
			r.malformed(entry)
		case l.is("memento"):
			f := fields{url: original, memento: l.target}
			if t, ok := when.HTTPDate(l.datetime); ok {
				f.stamp = Stamp(t)
			}
			// A TimeMap gathers all spellings of a URL, and only the capture's address tells which one it is of.
			if p, ok := SplitPlayback(l.target); ok {
				if f.url = p.URL; p.invalid() {
					f.stamp = p.Stamp
				}
			}
			if err := r.add(f, entry); err != nil {
				return err
			}
		case l.is("original"):
			original = cmp.Or(l.target, original)
		case l.is("timegate"):
			r.page.TimeGate = l.target
		case l.is("self"), l.mediaType != "" && !strings.HasPrefix(l.mediaType, "application/link-format"):
		case l.is("timemap"), l.is("next"):
			r.page.TimeMaps = append(r.page.TimeMaps, l.target)
		}
		if err != nil {
			return nil
		}
	}
}
