package browser

import (
	"slices"
	"strings"

	"github.com/chromedp/cdproto/domsnapshot"
)

// textStyles are the computed styles that a snapshot brings, in the order of box's fields.
var textStyles = []string{"display", "visibility", "white-space-collapse", "content-visibility"}

// box is how one node is laid out.
type box struct {
	display, visibility, whiteSpace, contentVisibility string
	text                                               string
}

// text returns the rendered text: a line for each block, a tab between table cells.
func (t flatTree) text() string {
	var out lines
	t.writeDocument(&out, t.Documents[0])
	return out.String()
}

func (t flatTree) writeDocument(out *lines, d document) {
	if t.isErrorPage(d) || len(d.Nodes.ParentIndex) == 0 {
		return
	}
	boxes, children, fields := t.boxes(d), t.children(d), t.fieldTexts(d)
	frames := map[int]document{}
	for i, node := range d.Nodes.ContentDocumentIndex.Index {
		frames[int(node)] = t.Documents[d.Nodes.ContentDocumentIndex.Value[i]]
	}
	var write func(node int)
	write = func(node int) {
		b, laidOut := boxes[node]
		gap := b.gap(d.Nodes.NodeType[node])
		out.separate(gap)
		if laidOut && b.visibility == "visible" {
			switch {
			case frames[node] != nil:
				t.writeDocument(out, frames[node])
			case fields[node] != "":
				out.write(" "+fields[node]+" ", "")
			case t.str(d.Nodes.NodeName[node]) == "BR":
				out.separate(newLine)
			default:
				out.write(b.text, b.whiteSpace)
			}
		}
		if b.contentVisibility != "hidden" || d.Nodes.NodeType[node] != elementNode {
			for _, child := range children[node] {
				write(child)
			}
		}
		out.separate(gap)
	}
	out.separate(newLine)
	write(0)
	out.separate(newLine)
}

func (t flatTree) boxes(d document) map[int]box {
	boxes := make(map[int]box, len(d.Layout.NodeIndex))
	for i, node := range d.Layout.NodeIndex {
		b, seen := boxes[int(node)]
		if styles := d.Layout.Styles[i]; !seen && len(styles) >= len(textStyles) {
			style := func(i int) string { return t.str(domsnapshot.StringIndex(styles[i])) }
			b = box{display: style(0), visibility: style(1), whiteSpace: style(2), contentVisibility: style(3)}
		}
		b.text += t.str(d.Layout.Text[i])
		boxes[int(node)] = b
	}
	return boxes
}

// children lists each node's children in reading order. A snapshot has ::after before the real children. List bullets
// are left out, as in a copy from the screen.
func (t flatTree) children(d document) [][]int {
	pseudo := map[int]string{}
	for i, node := range d.Nodes.PseudoType.Index {
		pseudo[int(node)] = t.str(d.Nodes.PseudoType.Value[i])
	}
	children := make([][]int, len(d.Nodes.ParentIndex))
	for _, last := range []bool{false, true} {
		for node, parent := range d.Nodes.ParentIndex {
			if parent >= 0 && pseudo[node] != "marker" && (pseudo[node] == "after") == last {
				children[parent] = append(children[parent], node)
			}
		}
	}
	return children
}

// fieldTexts returns what form controls show, which the browser keeps in trees of its own.
func (t flatTree) fieldTexts(d document) map[int]string {
	texts := map[int]string{}
	unshown := []string{"password", "hidden", "checkbox", "radio", "range", "color", "file", "image"}
	for _, values := range []*domsnapshot.RareStringData{d.Nodes.InputValue, d.Nodes.TextValue} {
		for i, node := range values.Index {
			if !slices.Contains(unshown, strings.ToLower(t.attribute(d, int(node), "type"))) {
				texts[int(node)] = t.str(values.Value[i])
			}
		}
	}
	parents := d.Nodes.ParentIndex
	for _, option := range d.Nodes.OptionSelected.Index {
		list := parents[option]
		if t.str(d.Nodes.NodeName[list]) == "OPTGROUP" {
			list = parents[list]
		}
		if label := int(option) + 1; label < len(parents) && parents[label] == option {
			texts[int(list)] += " " + t.str(d.Nodes.NodeValue[label])
		}
	}
	return texts
}

const elementNode = 1

// gap is what stands between two pieces of text; the greater wins.
type gap int

const (
	noGap gap = iota
	space
	tab
	newLine
)

var gapText = [...]string{"", " ", "\t", "\n"}

func (b box) gap(nodeType int64) gap {
	switch {
	case nodeType != elementNode, b.display == "", b.display == "contents",
		strings.HasPrefix(b.display, "inline"), strings.HasPrefix(b.display, "ruby"), b.display == "math":
		return noGap
	case b.display == "table-cell":
		return tab
	}
	return newLine
}

// lines joins pieces of text, with at most one gap between them and none at either end.
type lines struct {
	strings.Builder
	pending gap
}

func (l *lines) separate(g gap) { l.pending = max(l.pending, g) }

func (l *lines) write(text, whiteSpace string) {
	keepBreaks := whiteSpace != "" && whiteSpace != "collapse"
	for _, r := range text {
		switch {
		case r == '\n' && keepBreaks:
			l.separate(newLine)
		case strings.ContainsRune(" \t\n\r\f", r):
			l.separate(space)
		default:
			if l.Len() > 0 {
				l.WriteString(gapText[l.pending])
			}
			l.pending = noGap
			l.WriteRune(r)
		}
	}
}
