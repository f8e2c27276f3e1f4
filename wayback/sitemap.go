package wayback

import (
	"cmp"
	"slices"
	"strings"
)

// Sitemap is the tree of the paths that were captured successfully, with their figures for each year.
type Sitemap struct {
	// Root has a child for each host.
	Root *Node `json:"root"`
	// Depth is how many levels of a path are shown. It is less than was asked for if the tree would be too large.
	Depth int `json:"depth"`
	// LeftOut counts the captures without a 2xx status or a usable date.
	LeftOut int `json:"left_out"`
}

// Node is a host or a part of a path. Its figures include everything below it, whether shown or not.
type Node struct {
	Name     string `json:"name"`
	URLs     int    `json:"urls"`
	Captures int    `json:"captures"`
	// Years has the oldest first.
	Years []NodeYear `json:"years"`
	// Children are the hundred with the most URLs, by name. Omitted counts the others.
	Children []*Node `json:"children,omitempty"`
	Omitted  int     `json:"omitted,omitempty"`

	key string
}

// NodeYear is a node's figures in one year.
type NodeYear struct {
	Year     int `json:"year"`
	URLs     int `json:"urls"`
	Captures int `json:"captures"`
}

// In returns the node's figures in a year.
func (n *Node) In(year int) NodeYear {
	if i, ok := n.find(year); ok {
		return n.Years[i]
	}
	return NodeYear{Year: year}
}

func (n *Node) find(year int) (int, bool) {
	return slices.BinarySearchFunc(n.Years, year, func(y NodeYear, year int) int { return cmp.Compare(y.Year, year) })
}

const (
	maxChildren = 100
	maxNodes    = 50_000
)

// SitemapOf computes the site map down to a depth below the hosts. URLs that differ in their query share a node.
func SitemapOf(captures Captures, depth int) (*Sitemap, error) {
	t := tree{Sitemap: Sitemap{Root: &Node{Years: []NodeYear{}}, Depth: max(depth, 0)}}
	var key, url string
	var years []NodeYear
	for s, err := range sightings(captures) {
		if err != nil {
			return nil, err
		}
		if s.newURL {
			t.add(key, url, years)
			key, years = s.URLKey, years[:0]
		}
		if !successful(s.Status) || !s.Dated() {
			t.LeftOut++
			continue
		}
		if year := s.Captured.Year(); len(years) == 0 || years[len(years)-1].Year != year {
			years = append(years, NodeYear{Year: year, URLs: 1})
		}
		url = s.URL
		years[len(years)-1].Captures++
	}
	t.add(key, url, years)
	t.Root.finish()
	return &t.Sitemap, nil
}

type tree struct {
	Sitemap
	// nodes is at least the size of the tree.
	nodes int
}

// add counts one URL on every node of its path.
func (t *tree) add(key, url string, years []NodeYear) {
	if len(years) == 0 {
		return
	}
	host, path, _ := strings.Cut(key, ")")
	path, _, _ = strings.Cut(path, "?")
	t.Root.count(years)
	n, made := t.child(t.Root, host)
	if n.count(years); made {
		n.Name = hostName(host)
	}
	level := 0
	for part := range strings.SplitSeq(path, "/") {
		if part == "" {
			continue
		}
		if level++; level > t.Depth {
			break
		}
		n, made = t.child(n, part)
		if n.count(years); made {
			n.Name = spelling(part, url)
		}
	}
	if t.nodes > 2*maxNodes {
		for t.nodes = t.Root.cut(t.Depth + 1); t.nodes > maxNodes && t.Depth > 0; t.nodes = t.Root.cut(t.Depth + 1) {
			t.Depth--
		}
	}
}

// child relies on the order of keys: a name can only come again while all names since begin with it.
func (t *tree) child(parent *Node, key string) (n *Node, made bool) {
	for _, c := range slices.Backward(parent.Children) {
		if c.key == key {
			return c, false
		}
		if c.key[:min(1, len(c.key))] != key[:min(1, len(key))] {
			break
		}
	}
	if len(parent.Children) >= 2*maxChildren {
		parent.keepLargest(func(c *Node) bool { return strings.HasPrefix(key, c.key) })
	}
	n = &Node{key: key}
	parent.Children = append(parent.Children, n)
	t.nodes++
	return n, true
}

func (n *Node) count(years []NodeYear) {
	n.URLs++
	for _, y := range years {
		n.Captures += y.Captures
		if i, ok := n.find(y.Year); ok {
			n.Years[i].URLs++
			n.Years[i].Captures += y.Captures
		} else {
			n.Years = slices.Insert(n.Years, i, y)
		}
	}
}

// keepLargest drops all but the largest children and those that may still grow, and keeps their order.
func (n *Node) keepLargest(growing func(*Node) bool) {
	if len(n.Children) <= maxChildren {
		return
	}
	sizes := make([]int, len(n.Children))
	for i, c := range n.Children {
		sizes[i] = c.URLs
	}
	slices.Sort(sizes)
	largest := sizes[len(sizes)-maxChildren:]
	least := largest[0]
	ties, _ := slices.BinarySearch(largest, least+1)
	n.Children = slices.DeleteFunc(n.Children, func(c *Node) bool {
		if c.URLs == least {
			ties--
		}
		drop := (c.URLs < least || c.URLs == least && ties < 0) && !growing(c)
		if drop {
			n.Omitted++
		}
		return drop
	})
}

// cut removes what lies more than depth levels below, and returns the number of nodes left.
func (n *Node) cut(depth int) int {
	if depth == 0 {
		n.Children, n.Omitted = nil, 0
	}
	size := 1
	for _, c := range n.Children {
		size += c.cut(depth - 1)
	}
	return size
}

func (n *Node) finish() {
	n.keepLargest(func(*Node) bool { return false })
	slices.SortFunc(n.Children, func(a, b *Node) int { return cmp.Compare(a.key, b.key) })
	for _, c := range n.Children {
		c.finish()
	}
	n.key = ""
}

func hostName(key string) string {
	name, port, hasPort := strings.Cut(key, ":")
	if strings.Contains(port, ":") { // IPv6
		return key
	}
	labels := strings.Split(name, ",")
	slices.Reverse(labels)
	if name = strings.Join(labels, "."); hasPort {
		name += ":" + port
	}
	return name
}

// spelling gives a part of a key the letter case that it has in the URL.
func spelling(part, url string) string {
	lowered := strings.ToLower(url)
	if at := strings.LastIndex(lowered, "/"+part); at >= 0 && len(lowered) == len(url) {
		return url[at+1 : at+1+len(part)]
	}
	return part
}
