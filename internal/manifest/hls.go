// Package manifest lists the files that make up an HLS or DASH stream.
package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/befund/befund/internal/weburl"
)

// maxParts bounds what one manifest can make us list.
const maxParts = 20_000

// Stream is what a manifest lists. Of several qualities of the same content it has those that the page's player
// chose, or else the best.
type Stream struct {
	// Parts are the URLs of segments, keys and further manifests.
	Parts []string
	// Skipped counts the qualities that are left out.
	Skipped int
	// Open is true if the list is not all there is: the stream is live, or the manifest cannot be fully read.
	Open bool
}

// quality is one version of some content.
type quality struct {
	bandwidth int64
	parts     []string
}

func (s *Stream) add(parts ...string) {
	if room := maxParts - len(s.Parts); len(parts) > room {
		parts, s.Open = parts[:room], true
	}
	s.Parts = append(s.Parts, parts...)
}

func (s *Stream) choose(qualities []quality, asked func(url string) bool) {
	var chosen []quality
	best := quality{bandwidth: -1}
	for _, q := range qualities {
		if len(q.parts) > 0 && asked(q.parts[0]) {
			chosen = append(chosen, q)
		}
		if q.bandwidth > best.bandwidth {
			best = q
		}
	}
	if len(chosen) == 0 && len(qualities) > 0 {
		chosen = []quality{best}
	}
	for _, q := range chosen {
		s.add(q.parts...)
	}
	s.Skipped += len(qualities) - len(chosen)
}

func resolved(base string, references ...string) []string {
	var urls []string
	for _, reference := range references {
		if url, ok := weburl.Resolve(base, reference); ok && weburl.IsWeb(url) {
			urls = append(urls, url)
		}
	}
	return urls
}

var (
	uriAttribute       = regexp.MustCompile(`^#EXT-X-(?:MAP|KEY|SESSION-KEY|MEDIA):(?:.*,)?URI="([^"]*)"`)
	bandwidthAttribute = regexp.MustCompile(`[:,]BANDWIDTH=(\d+)`)
)

// HLS reads a playlist. asked says whether the page requested a URL.
func HLS(url string, body []byte, asked func(url string) bool) Stream {
	var s Stream
	var variants []quality
	var variant *quality
	segments, ended := false, false
	for line := range strings.Lines(strings.TrimPrefix(string(body), "\ufeff")) {
		switch line = strings.TrimSpace(line); {
		case line == "#EXT-X-ENDLIST":
			ended = true
		case strings.HasPrefix(line, "#EXT-X-STREAM-INF"):
			variant = new(quality)
			if m := bandwidthAttribute.FindStringSubmatch(line); m != nil {
				variant.bandwidth, _ = strconv.ParseInt(m[1], 10, 64)
			}
		case strings.HasPrefix(line, "#EXTINF"):
			segments = true
		case line == "" || line[0] == '#':
			if m := uriAttribute.FindStringSubmatch(line); m != nil {
				s.add(resolved(url, m[1])...)
			}
		case variant != nil:
			variants, variant = append(variants, quality{variant.bandwidth, resolved(url, line)}), nil
		case segments:
			s.add(resolved(url, line)...)
		}
	}
	s.choose(variants, asked)
	s.Open = s.Open || segments && !ended
	return s
}
