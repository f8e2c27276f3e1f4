package wayback

import (
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/befund/befund/internal/archive"
	"github.com/befund/befund/internal/words"
)

// place says where an archive answers.
type place struct {
	name    string
	dialect archive.Dialect
	// origin is scheme and host. Root adds the path under which the archive lies.
	origin, root string
	// index is the index's address; for Common Crawl, that of one crawl or empty for all.
	index string
	// playback is what a timestamp and URL are appended to; for Common Crawl, a file's name.
	playback string
	// timeMaps and timeGates are where a Memento archive may have them. The one that answers is remembered.
	timeMaps, timeGates []string
	timeMap, timeGate   *atomic.Pointer[string]
	user                *url.Userinfo
}

var knownArchives = map[string]string{
	"wayback":     "wayback:https://web.archive.org",
	"arquivo":     "pywb:https://arquivo.pt/wayback",
	"archive-it":  "wayback:https://wayback.archive-it.org/all",
	"commoncrawl": "commoncrawl:https://index.commoncrawl.org",
	"ukwa":        "pywb:https://www.webarchive.org.uk/wayback/archive",
	"perma":       "memento:https://perma.cc",
}

var crawlName = regexp.MustCompile(`(?i)^(CC-MAIN-[\d-]*\d)(-index)?$`)

func parsePlace(text string) (place, error) {
	kind, base, hasBase := strings.Cut(strings.TrimSpace(text), ":")
	kind = strings.ToLower(kind)
	known := knownArchives[kind]
	switch m := crawlName.FindStringSubmatch(base); {
	case !hasBase && known != "":
		return parseKnown(kind, known)
	case kind == "commoncrawl" && m != nil:
		return parseKnown(kind+":"+strings.ToUpper(m[1]), known+"/"+strings.ToUpper(m[1]))
	case kind == "archive-it" && base != "" && strings.Trim(base, "0123456789") == "":
		return parseKnown(kind+":"+base, strings.TrimSuffix(known, "all")+base)
	case !hasBase || !slices.Contains([]archive.Dialect{archive.Wayback, archive.Pywb, archive.Memento, archive.CommonCrawl}, archive.Dialect(kind)):
		return place{}, words.Error("archive.unknown", words.Text("archive", withoutUser(text)),
			words.Text("known", strings.Join(slices.Sorted(maps.Keys(knownArchives)), ", ")))
	}
	p, err := parseBase(archive.Dialect(kind), base)
	// One archive has one name, or its captures would be fetched and counted twice.
	for name, spelt := range knownArchives {
		if err == nil && spelt == p.name {
			p.name = name
		}
	}
	return p, err
}

func parseKnown(name, spelt string) (place, error) {
	p, err := parsePlace(spelt)
	p.name = name
	return p, err
}

var userPart = regexp.MustCompile(`//[^/]*@`)

func withoutUser(text string) string { return userPart.ReplaceAllString(text, "//") }

func parseBase(dialect archive.Dialect, base string) (place, error) {
	spelt := base
	if !strings.Contains(base, "://") {
		spelt = "https://" + base
	}
	u, err := url.Parse(spelt)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return place{}, words.Error("archive.bad_base", words.Text("base", withoutUser(spelt)), words.Text("dialect", string(dialect)))
	}
	p := place{dialect: dialect, origin: originOf(u), user: u.User, timeMap: new(atomic.Pointer[string]), timeGate: new(atomic.Pointer[string])}
	if spelt != base && p.loopback() {
		p.origin = "http://" + strings.ToLower(u.Host)
	}
	given := p.origin + strings.TrimRight(u.EscapedPath(), "/*")
	trimmed := func(endings ...string) string {
		for _, e := range endings {
			if root, ok := strings.CutSuffix(given, e); ok && len(root) >= len(p.origin) {
				return root
			}
		}
		return given
	}
	switch dialect {
	case archive.Wayback:
		p.root = trimmed("/cdx/search/cdx", "/cdx/search", "/web/timemap/link", "/web/timemap/cdx", "/timemap/cdx", "/cdx", "/web")
		p.index, p.playback = p.root+"/cdx/search/cdx", p.root+"/web/"
		if u.Hostname() == "wayback.archive-it.org" || strings.HasSuffix(given, "/timemap/cdx") && !strings.HasSuffix(given, "/web/timemap/cdx") {
			p.index, p.playback = p.root+"/timemap/cdx", p.root+"/"
			if u.Hostname() != "wayback.archive-it.org" {
				p.name = string(dialect) + ":" + given
				return p, nil
			}
		}
	case archive.Pywb:
		p.root = trimmed("/timemap/link", "/timemap/cdxj", "/cdx", "/index")
		p.index, p.playback = p.root+"/cdx", p.root+"/"
	case archive.Memento:
		p.root = trimmed("/timemap/link", "/timemap", "/timegate")
		p.timeMaps, p.timeGates = []string{p.root + "/timemap/link/", p.root + "/timemap/"}, []string{p.root + "/timegate/", p.root + "/"}
		if strings.HasSuffix(given, "/timemap") {
			slices.Reverse(p.timeMaps)
		}
	case archive.CommonCrawl:
		p.root = trimmed("/collinfo.json")
		last := strings.LastIndex(p.root, "/")
		if m := crawlName.FindStringSubmatch(p.root[last+1:]); m != nil && last >= len(p.origin) {
			p.root, p.index = p.root[:last], p.root[:last+1]+m[1]+"-index"
		}
		if p.playback = p.root + "/"; u.Hostname() == "index.commoncrawl.org" {
			p.playback = "https://data.commoncrawl.org/"
		}
		if p.index != "" {
			p.name = string(dialect) + ":" + p.index
			return p, nil
		}
	}
	p.name = string(dialect) + ":" + p.root
	return p, nil
}

func originOf(u *url.URL) string {
	standard := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), standard)
}

func (p place) loopback() bool {
	u, err := url.Parse(p.origin)
	if err != nil {
		return false
	}
	address, err := netip.ParseAddr(u.Hostname())
	return err == nil && address.IsLoopback() || u.Hostname() == "localhost" || strings.HasSuffix(u.Hostname(), ".localhost")
}

// within returns an address that a reply gave, if it lies in the archive. It is never less secure than the archive's own.
func (p place) within(address string) (string, bool) {
	origin, rest, ok := splitAddress(address)
	if !ok {
		return "", false
	}
	_, host, _ := strings.Cut(originOf(origin), "://")
	_, ownHost, _ := strings.Cut(p.origin, "://")
	switch {
	case host != ownHost:
		return "", false
	case origin.Scheme == "https":
		return "https://" + host + rest, true
	}
	return p.origin + rest, true
}

// splitAddress leaves path and query as they are, since they hold a URL of their own.
func splitAddress(address string) (origin *url.URL, rest string, ok bool) {
	scheme, after, _ := strings.Cut(address, "://")
	host, rest := after, "/"
	if i := strings.IndexAny(after, "/?#"); i >= 0 {
		host, rest = after[:i], "/"+strings.TrimPrefix(after[i:], "/")
	}
	origin, err := url.Parse(scheme + "://" + host)
	return origin, rest, err == nil && origin.Host != "" && (origin.Scheme == "http" || origin.Scheme == "https")
}
