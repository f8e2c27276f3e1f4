package markup

import (
	"strings"

	"golang.org/x/net/html"
)

// Flow is a document flattened for those who read what it says about itself.
type Flow struct {
	// Text is the text of the body, hidden parts included. A space or a line break stands at the edge of every element.
	Text string
	// Tags are the elements in document order, and Comments the comments.
	Tags     []Tag
	Comments []string
}

// Tag is an element of a [Flow].
type Tag struct {
	Name string
	// Parent is an index of the flow's tags, or -1.
	Parent int
	// Start and End enclose the element's part of the flow's text. It may begin with a space or a line break.
	Start, End int

	node *html.Node
}

// Attr returns the value of an attribute, or "".
func (t Tag) Attr(name string) string { return attr(t.node, name) }

// Has reports whether the element has the attribute.
func (t Tag) Has(name string) bool { return has(t.node, name) }

// Source returns the text directly inside the element, such as a script's code.
func (t Tag) Source() string { return ownText(t.node) }

// Flow flattens the document.
func (d *Document) Flow() *Flow {
	f := &Flow{}
	var w lineWriter
	var walk func(n *html.Node, parent int, mute bool)
	walk = func(n *html.Node, parent int, mute bool) {
		for c := range n.ChildNodes() {
			switch {
			case c.Type == html.CommentNode:
				f.Comments = append(f.Comments, c.Data)
			case c.Type == html.TextNode && !mute:
				w.write(c.Data, preformatted[n.Data])
			case c.Type == html.ElementNode:
				i, edge := len(f.Tags), byte(' ')
				if blocks[c.Data] {
					edge = '\n'
				}
				w.separate(edge)
				f.Tags = append(f.Tags, Tag{Name: c.Data, Parent: parent, Start: w.text.Len(), node: c})
				walk(c, i, mute || unshown[c.Data] || inert(c))
				f.Tags[i].End = w.text.Len()
				w.separate(edge)
			}
		}
	}
	walk(d.root, -1, false)
	f.Text = w.text.String()
	return f
}

// Backstage is the text of a document that is not part of its [Document.VisibleText], a line for each piece.
type Backstage struct {
	// Hidden is all text of the body as if nothing were hidden, with what stands in noscript, template and inputs.
	Hidden string
	// Metadata has the meta elements and the attributes that describe an element.
	Metadata string
	Comments string
	Scripts  string
}

// Backstage returns what a visitor does not read on the page.
func (d *Document) Backstage() Backstage {
	var b backstageWriter
	b.walk(d.root, true)
	return Backstage{b.hidden.String(), b.metadata.String(), b.comments.String(), b.scripts.String()}
}

type backstageWriter struct {
	hidden                      lineWriter
	metadata, comments, scripts strings.Builder
}

func (b *backstageWriter) walk(n *html.Node, outermost bool) {
	for c := range n.ChildNodes() {
		switch {
		case c.Type == html.CommentNode:
			b.comments.WriteString(withoutTags(c.Data) + "\n")
		case c.Type == html.ElementNode:
			b.element(c, outermost)
		case c.Type != html.TextNode || n.Data == "style":
		case n.Data == "script":
			b.scripts.WriteString(c.Data + "\n")
		case outermost && (n.Data == "noscript" || n.Data == "noframes" || n.Data == "iframe"):
			// The parser leaves their content as it was written.
			if root, err := parseTree(c.Data); err == nil {
				b.walk(root, false)
			}
		default:
			b.hidden.write(c.Data, false)
		}
	}
}

func (b *backstageWriter) element(n *html.Node, outermost bool) {
	for _, a := range n.Attr {
		if describing[a.Key] || strings.HasPrefix(a.Key, "data-") {
			b.metadata.WriteString(a.Val + "\n")
		}
	}
	var edge byte
	if blocks[n.Data] || boxes[n.Data] || unshown[n.Data] || inert(n) {
		edge = '\n'
	}
	b.hidden.separate(edge)
	if n.Data == "input" {
		b.hidden.write(attr(n, "value"), false)
	}
	b.walk(n, outermost)
	b.hidden.separate(edge)
}

var describing = set("content alt title aria-label placeholder")

// withoutTags returns the text of markup that has been commented out.
func withoutTags(source string) string {
	if !strings.ContainsAny(source, "<&") {
		return source
	}
	var text strings.Builder
	z := html.NewTokenizer(strings.NewReader(source))
	for kind := z.Next(); kind != html.ErrorToken; kind = z.Next() {
		if kind == html.TextToken {
			text.Write(z.Text())
		} else if name, _ := z.TagName(); blocks[string(name)] {
			text.WriteByte('\n')
		}
	}
	return text.String()
}
