package pades

import (
	"math"
	"slices"

	"github.com/befund/befund/internal/pdf/syntax"
	"github.com/befund/befund/internal/words"
)

// maxShown is the share of a page that visible signatures may cover. Whatever they show lies on top of the page.
const maxShown = 0.2

// widgetKeys are what a signature's field and widget may have. Actions are not among them.
var widgetKeys = []syntax.Name{
	"Type", "Subtype", "FT", "T", "TU", "V", "Ff", "F", "P", "Rect", "AP", "MK", "DA", "DR", "BS", "Border", "H", "M", "NM",
	"Lock", "SV", "Kids", "Parent",
}

// form allows one new field, and only for the revision's own seal.
func (c *comparison) form() error {
	oldRoot, root := c.roots()
	old, now, part := c.before.Dict(oldRoot["AcroForm"]), c.after.Dict(root["AcroForm"]), words.New("pades.part_form")
	free := []syntax.Name{"Fields", "SigFlags"}
	// The default font and resources would change the look of any other kind of field.
	if !slices.ContainsFunc(c.before.Array(old["Fields"]), func(f syntax.Object) bool { return c.before.Dict(f)["FT"] != syntax.Name("Sig") }) {
		free = append(free, "DA", "DR")
	}
	if err := same(old, now, part, free...); err != nil {
		return err
	}
	c.permit(oldRoot["AcroForm"], root["AcroForm"])
	fields, err := c.added(old, now, "Fields", part)
	switch {
	case err != nil || c.Seal == nil && len(fields) == 0:
		return err
	case c.Seal == nil || len(fields) != 1:
		return words.Error("pades.update_field")
	}
	return c.field(fields[0])
}

func (c *comparison) field(ref syntax.Object) error {
	field := c.after.Dict(ref)
	contents, _ := c.after.Dict(field["V"])["Contents"].(syntax.String)
	kids := c.after.Array(field["Kids"])
	if c.widget = ref; len(kids) == 1 {
		c.widget = kids[0]
	}
	widget := c.after.Dict(c.widget)
	if !c.isNew(ref) || !c.isNew(c.widget) || field["FT"] != syntax.Name("Sig") || int64(contents.Offset) != c.Seal.at ||
		field["Parent"] != nil || widget["Kids"] != nil || len(kids) == 1 && (widget["FT"] != nil || widget["V"] != nil) {
		return words.Error("pades.update_field")
	}
	for _, d := range []syntax.Dict{field, widget} {
		if err := same(nil, d, words.New("pades.part_form"), widgetKeys...); err != nil {
			return err
		}
	}
	return nil
}

func (c *comparison) isNew(o syntax.Object) bool {
	ref, ok := o.(syntax.Ref)
	return ok && c.used[ref.Number] == 0
}

// pages allows a page nothing but the new widget.
func (c *comparison) pages() error {
	root, _ := c.roots()
	for i, p := range pagesOf(c.before, root) {
		old, now, part := c.before.Dict(p.ref), c.after.Dict(p.ref), words.New("pades.part_page", words.Count("number", i+1))
		if err := same(old, now, part, "Annots"); err != nil {
			return err
		}
		c.permitted[p.ref.Number] = true
		annotations, err := c.added(old, now, "Annots", part)
		switch {
		case err != nil:
			return err
		case len(annotations) == 0:
			continue
		case len(annotations) > 1 || c.widget == nil || annotations[0] != c.widget || c.after.Dict(c.widget)["Subtype"] != syntax.Name("Widget"):
			return words.Error("pades.update_annotation", words.Count("number", i+1))
		}
		if err := c.place(i+1, area(c.before, p.box)); err != nil {
			return err
		}
	}
	// Some readers show a widget that no page lists.
	if widget := c.after.Dict(c.widget); widget["Rect"] != nil && area(c.after.File, widget["Rect"]) != 0 {
		return words.Error("pades.update_field")
	}
	return nil
}

// place notes where the widget shows. It may do so once.
func (c *comparison) place(page int, pageArea float64) error {
	size := area(c.after.File, c.after.Dict(c.widget)["Rect"])
	if c.widget = nil; size == 0 {
		return nil
	}
	c.Page = page
	if c.shown[page] += size / pageArea; c.Seal.isStamp || math.IsNaN(c.shown[page]) || c.shown[page] > maxShown {
		return words.Error("pades.update_covers", words.Count("number", page))
	}
	return nil
}

// area returns NaN for what is no rectangle.
func area(doc *syntax.File, rectangle syntax.Object) float64 {
	var n []float64
	for _, o := range doc.Array(rectangle) {
		x, ok := syntax.Number(o)
		if !ok {
			return math.NaN()
		}
		n = append(n, x)
	}
	if len(n) != 4 {
		return math.NaN()
	}
	return math.Abs((n[2] - n[0]) * (n[3] - n[1]))
}

type page struct {
	ref syntax.Ref
	box syntax.Object // its own or the inherited MediaBox
}

func pagesOf(doc *syntax.File, catalogue syntax.Dict) (pages []page) {
	seen := map[int]bool{}
	top, _ := catalogue["Pages"].(syntax.Ref)
	for stack := []page{{ref: top}}; len(stack) > 0; {
		p := stack[len(stack)-1]
		if stack = stack[:len(stack)-1]; seen[p.ref.Number] {
			continue
		}
		seen[p.ref.Number] = true
		node := doc.Dict(p.ref)
		if node["MediaBox"] != nil {
			p.box = node["MediaBox"]
		}
		if node["Type"] == syntax.Name("Page") {
			pages = append(pages, p)
		}
		for _, kid := range slices.Backward(doc.Array(node["Kids"])) {
			if ref, ok := kid.(syntax.Ref); ok {
				stack = append(stack, page{ref, p.box})
			}
		}
	}
	return pages
}
