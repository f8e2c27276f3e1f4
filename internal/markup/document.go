package markup

import (
	"errors"
	"strings"

	"golang.org/x/net/html"

	"github.com/befund/befund/internal/words"
)

// The limits of what is read.
const (
	// MaxSize is the size in bytes of the largest document or stylesheet.
	MaxSize = 32_000_000
	// MaxDepth is how deeply elements may nest.
	MaxDepth = 512
	// MaxNodes bounds the elements and attributes of a document's tree.
	MaxNodes = 3_000_000
)

// ErrLimit matches the errors for input beyond a limit.
var ErrLimit = errors.New("markup: limit exceeded")

// Document is parsed HTML, XHTML or SVG.
type Document struct {
	Decoded
	root *html.Node
}

// Parse decodes and parses a body. It fails only beyond a limit.
func Parse(body []byte, contentType string) (*Document, error) {
	if len(body) > MaxSize {
		return nil, TooLarge()
	}
	format := FormatOf(body, contentType)
	d := &Document{Decoded: decode(body, contentType, format, "")}
	source := d.Text
	if format == XHTML || format == XML {
		source = asHTML(source)
	}
	var err error
	if d.root, err = parseTree(source); err != nil {
		return nil, err
	}
	return d, nil
}

// TooLarge returns the error for a body above [MaxSize].
func TooLarge() error {
	return words.Mark(ErrLimit, words.Error("markup.too_large", words.Bytes("limit", MaxSize)))
}

func parseTree(source string) (*html.Node, error) {
	if !affordable(source) {
		return nil, words.Mark(ErrLimit, words.Error("markup.too_many_nodes", words.Count("limit", MaxNodes)))
	}
	root, err := html.Parse(strings.NewReader(source))
	switch {
	case err == nil:
		return root, nil
	case strings.Contains(err.Error(), "open stack of elements"):
		return nil, words.Mark(ErrLimit, words.Error("markup.too_deep", words.Count("limit", MaxDepth)))
	}
	return nil, words.Error("markup.unreadable", words.Cause(err))
}

func set(names string) map[string]bool {
	s := map[string]bool{}
	for name := range strings.FieldsSeq(names) {
		s[name] = true
	}
	return s
}

var void = set("area base br col embed hr img input link meta param source track wbr")

// asHTML rewrites what XML and HTML read differently: an HTML parser would take all that follows <script/> for
// the script, and a CDATA section for a comment.
func asHTML(source string) string {
	var out strings.Builder
	z := html.NewTokenizer(strings.NewReader(source))
	z.AllowCDATA(true)
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		raw := string(z.Raw())
		if text, ok := strings.CutPrefix(raw, "<![CDATA["); ok && kind == html.TextToken {
			raw = html.EscapeString(strings.TrimSuffix(text, "]]>"))
		}
		if kind == html.SelfClosingTagToken {
			z.NextIsNotRawText()
			if name, _ := z.TagName(); !void[string(name)] {
				raw = strings.TrimSuffix(raw, "/>") + "></" + string(name) + ">"
			}
		}
		out.WriteString(raw)
	}
	return out.String()
}

// attr returns the value of an attribute, or "" if it is absent.
func attr(n *html.Node, name string) string {
	value, _ := lookUp(n, name)
	return value
}

func has(n *html.Node, name string) bool {
	_, ok := lookUp(n, name)
	return ok
}

func lookUp(n *html.Node, name string) (string, bool) {
	for _, a := range n.Attr {
		if a.Key == name && a.Namespace == "" {
			return a.Val, true
		}
	}
	return "", false
}

// keyword returns an attribute whose letter case and surrounding space do not count.
func keyword(n *html.Node, name string) string {
	return strings.ToLower(strings.TrimSpace(attr(n, name)))
}

// inert reports whether an element's children are no part of the page. A template with a shadow root mode is shown.
func inert(n *html.Node) bool {
	return n.Namespace == "" && (n.Data == "noscript" || n.Data == "template" && !has(n, "shadowrootmode"))
}

// eachElement visits the page's elements in document order.
func eachElement(n *html.Node, visit func(*html.Node)) {
	for c := range n.ChildNodes() {
		if c.Type == html.ElementNode && !inert(c) {
			visit(c)
			eachElement(c, visit)
		}
	}
}

// ownText returns the text directly inside an element.
func ownText(n *html.Node) string {
	var text strings.Builder
	for c := range n.ChildNodes() {
		if c.Type == html.TextNode {
			text.WriteString(c.Data)
		}
	}
	return text.String()
}
