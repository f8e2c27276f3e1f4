package pdf

import (
	"crypto/sha256"
	_ "embed" // for the colour profile
	"errors"

	"github.com/befund/befund/internal/pdf/syntax"
)

//go:embed sRGB2014.icc
var sRGB []byte

// finish rewrites fpdf's file as PDF/A-2b, with the images and links. The metadata goes first, where it survives
// the loss of the file's end.
func (l *layout) finish(drawn []byte) ([]byte, error) {
	in, err := syntax.Open(drawn)
	if err != nil {
		return nil, err
	}
	root, _ := in.Trailer["Root"].(syntax.Ref)
	info, _ := in.Trailer["Info"].(syntax.Ref)
	catalogue := in.Dict(root)
	pages := in.Array(in.Dict(catalogue["Pages"])["Kids"])
	if len(pages) != len(l.pages) {
		return nil, errors.New("fpdf's file lacks pages")
	}
	room := len(drawn) + len(drawn)/8 + 16<<10
	for _, image := range l.images {
		room += len(image.Data) + 400
	}
	w := syntax.NewWriter(append(make([]byte, 0, room), header...), in.Size)

	catalogue["Metadata"] = w.Add(syntax.Stream{
		Dict: syntax.Dict{"Type": syntax.Name("Metadata"), "Subtype": syntax.Name("XML")}, Data: l.xmp(),
	})
	l.completeCatalogue(catalogue, w)
	changed := map[syntax.Object]syntax.Object{root: catalogue, info: l.info()}
	for i, ref := range pages {
		if links := l.pages[i].links; len(links) > 0 {
			page := in.Dict(ref)
			page["Annots"] = l.annotations(links, pages, w)
			changed[ref] = page
		}
	}
	countBookmarks(in, catalogue["Outlines"], changed)
	shared := in.Dict(pages[0])["Resources"]
	resources, images := in.Dict(shared), syntax.Dict{}
	for i, image := range l.images {
		images[imageName(i+1)] = w.Add(image)
	}
	resources["XObject"], changed[shared] = images, resources

	for number := 1; number < in.Size; number++ {
		ref := syntax.Ref{Number: number}
		o, ok := changed[ref]
		if !ok {
			o = in.Resolve(ref)
		}
		if o == nil {
			return nil, errors.New("fpdf's file has an unreadable object")
		}
		w.Put(ref, o)
	}
	sum := sha256.Sum256(w.Data)
	id := syntax.Bytes(sum[:16])
	return w.Finish(syntax.Dict{"Root": root, "Info": info, "ID": syntax.Array{id, id}}), nil
}

// countBookmarks gives each bookmark the number of its descendants, which fpdf writes as 0, and returns that of ref.
func countBookmarks(in *syntax.File, ref syntax.Object, changed map[syntax.Object]syntax.Object) (count int) {
	item := in.Dict(ref)
	if item == nil {
		return 0
	}
	for child := item["First"]; child != nil; child = in.Dict(child)["Next"] {
		count += 1 + countBookmarks(in, child, changed)
	}
	if delete(item, "Count"); count > 0 {
		item["Count"] = syntax.Int(count)
	}
	changed[ref] = item
	return count
}

func (l *layout) completeCatalogue(catalogue syntax.Dict, w *syntax.Writer) {
	// fpdf always writes an empty list of attachments, which a court's portal may take for some.
	delete(catalogue, "Names")
	catalogue["Lang"] = syntax.Text(string(l.lang))
	catalogue["ViewerPreferences"] = syntax.Dict{"DisplayDocTitle": syntax.Word("true")}
	catalogue["OutputIntents"] = syntax.Array{syntax.Dict{
		"Type": syntax.Name("OutputIntent"), "S": syntax.Name("GTS_PDFA1"),
		"OutputConditionIdentifier": syntax.Text("sRGB IEC61966-2.1"),
		"DestOutputProfile":         w.Add(syntax.Stream{Dict: syntax.Dict{"N": syntax.Int(3)}, Data: sRGB}),
	}}
}

func (l *layout) annotations(links []link, pages syntax.Array, w *syntax.Writer) syntax.Array {
	const printed = 4 // the flag that PDF/A demands
	var all syntax.Array
	for _, k := range links {
		all = append(all, w.Add(syntax.Dict{
			"Type": syntax.Name("Annot"), "Subtype": syntax.Name("Link"), "F": syntax.Int(printed),
			"Border": syntax.Array{syntax.Int(0), syntax.Int(0), syntax.Int(0)},
			"Rect": syntax.Array{
				syntax.Real(l.left), syntax.Real(l.paperHeight - k.bottom),
				syntax.Real(l.left + l.width), syntax.Real(l.paperHeight - k.top),
			},
			"Dest": syntax.Array{pages[k.to.page-1], syntax.Name("XYZ"), nil, syntax.Real(l.paperHeight - k.to.y + gap), nil},
		}))
	}
	return all
}
