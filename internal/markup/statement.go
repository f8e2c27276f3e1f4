package markup

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Statement is something that a page says of itself outside its visible text.
type Statement struct{ Name, Value string }

var statedLinks = set("canonical alternate license author")

// Statements returns the language, the meta elements, the links to the page's other forms, and each value of its
// JSON-LD, in document order.
func (d *Document) Statements() []Statement {
	var all []Statement
	eachElement(d.root, func(n *html.Node) {
		switch name := cmp.Or(keyword(n, "name"), keyword(n, "property"), keyword(n, "itemprop"), keyword(n, "http-equiv")); {
		case n.Data == "html" && has(n, "lang"):
			all = append(all, Statement{"lang", attr(n, "lang")})
		case n.Data == "meta" && name != "":
			all = append(all, Statement{"meta " + name, attr(n, "content")})
		case n.Data == "link" && statedLinks[keyword(n, "rel")]:
			all = append(all, Statement{strings.TrimSpace("link " + keyword(n, "rel") + " " + keyword(n, "hreflang")), attr(n, "href")})
		case n.Data == "script" && keyword(n, "type") == "application/ld+json":
			var value any
			decoder := json.NewDecoder(strings.NewReader(ownText(n)))
			if decoder.UseNumber(); decoder.Decode(&value) != nil {
				value = ownText(n)
			}
			all = appendLeaves(all, "JSON-LD", " ", value)
		}
	})
	for i := range all {
		all[i].Value = strings.Join(strings.Fields(all[i].Value), " ")
	}
	return all
}

// maxStatementName keeps deep nesting from repeating a long path for each value.
const maxStatementName = 200

func appendLeaves(all []Statement, path, separator string, value any) []Statement {
	switch v := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			name := path + separator + key
			all = appendLeaves(all, strings.ToValidUTF8(name[:min(len(name), maxStatementName)], ""), ".", v[key])
		}
	case []any:
		for _, item := range v {
			all = appendLeaves(all, path, separator, item)
		}
	case nil:
	default:
		all = append(all, Statement{path, fmt.Sprint(v)})
	}
	return all
}

// OtherLinks returns what [Document.Links] leaves out because nothing is fetched from the web for it: links such as
// mailto: and tel:, and images written into the page. Such an image is named by its type and a hash.
func (d *Document) OtherLinks() []Link {
	var links []Link
	eachElement(d.root, func(n *html.Node) {
		for _, l := range elementLinks(n) {
			ref := strings.TrimSpace(l.Raw)
			scheme, _, _ := strings.Cut(strings.ToLower(ref[:min(len(ref), 16)]), ":")
			switch l.Tag = n.Data; {
			case scheme == "data" && l.Kind == Image:
				l.URL = fmt.Sprintf("%s;sha256=%x", mediaType(ref[:min(len(ref), 40)]), sha256.Sum256([]byte(ref)))
				l.Raw = l.URL
				links = append(links, l)
			case l.Kind == Navigation && otherSchemes[scheme] && len(ref) > len(scheme):
				l.URL = ref
				links = append(links, l)
			}
		}
	})
	return links
}

var otherSchemes = set("mailto tel fax sms callto ftp ftps sftp news irc magnet webcal whatsapp bitcoin javascript")
